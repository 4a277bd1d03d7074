// Package ses sends email through Amazon SES v2, and reads its events from SNS.
// It uses the AWS SDK for credentials and signing only, so nothing is retried.
package ses

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/awsauth"
	"github.com/pabal-dev/pabal/providers/email"
	"github.com/pabal-dev/pabal/providers/httpx"
)

const maxMail = 40_000_000

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "ses",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelEmail},
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.SES != nil },
	New:      newProvider,
}

type provider struct {
	*httpx.Client
	settings    *v1alpha1.SESSettings
	url         string
	sender      email.Sender
	credentials aws.CredentialsProvider
	signer      *sigv4.Signer
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.SES
	sender, err := email.ParseSender(settings.From)
	if err != nil {
		return nil, err
	}
	credentials, err := awsauth.Credentials(config.Secret, config.Spec.SES.Region, config.InOperatorNamespace)
	if err != nil {
		return nil, err
	}
	client, err := httpx.New(config)
	if err != nil {
		return nil, err
	}
	p := &provider{
		Client: client, settings: settings, sender: sender, credentials: credentials, signer: sigv4.NewSigner(),
		url: baseURL(settings.Endpoint, "email", settings.Region) + "/v2/email/outbound-emails",
	}
	if settings.Reports == nil {
		return p, nil
	}
	if config.ReportURL == "" {
		return nil, providers.ErrNoPublicURL
	}
	topic, err := newTopic(settings.Reports, client)
	if err != nil {
		return nil, err
	}
	return reporting{provider: p, topic: topic}, nil
}

// baseURL returns the endpoint if it is set, or else that of a service in a region.
func baseURL(endpoint v1alpha1.URL, service, region string) string {
	standard := "https://" + service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		standard += ".cn"
	}
	return strings.TrimSuffix(endpoint.Or(standard), "/")
}

// sendEmail is the body of a request. The sender is in the mail's own From header.
type sendEmail struct {
	Destination struct {
		ToAddresses []string
		CcAddresses []string `json:",omitempty"`
	}
	Content              struct{ Raw struct{ Data []byte } }
	ConfigurationSetName string `json:",omitempty"`
	EmailTags            []tag
}

type tag struct{ Name, Value string }

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	var mail bytes.Buffer
	p.sender.Compose(&mail, request, time.Now())
	if mail.Len() > maxMail {
		return providers.OverLimit("encoded mail", mail.Len(), maxMail, "bytes")
	}
	body, err := json.Marshal(p.newSendEmail(request, mail.Bytes()))
	if err != nil {
		return providers.Refuse(err)
	}
	call, err := p.sign(ctx, body)
	if err != nil {
		return providers.Result{Outcome: v1alpha1.OutcomeAccountFault, Detail: "The request could not be signed: " + err.Error()}
	}
	reply, err := p.Do(ctx, call)
	if err != nil {
		return httpx.Failed(err)
	}
	if !reply.OK() {
		return failure(reply)
	}
	var accepted struct{ MessageID string }
	_ = json.Unmarshal(reply.Body, &accepted) // The mail was taken, with or without an id.
	return providers.Accepted(accepted.MessageID, p.settings.Reports != nil)
}

func (p *provider) newSendEmail(request *providers.Request, mail []byte) *sendEmail {
	tags := email.TagsOf(request)
	send := &sendEmail{ConfigurationSetName: p.settings.ConfigurationSet, EmailTags: []tag{{email.ReferenceTag, tags.Reference}}}
	if tags.Recipient != "" {
		send.EmailTags = append(send.EmailTags, tag{email.RecipientTag, tags.Recipient})
	}
	send.Destination.ToAddresses, send.Destination.CcAddresses = []string{request.To}, email.Options(request).CC
	send.Content.Raw.Data = mail
	return send
}

func (p *provider) sign(ctx context.Context, body []byte) (httpx.Request, error) {
	credentials, err := p.credentials.Retrieve(ctx)
	if err != nil {
		return httpx.Request{}, err
	}
	signed, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, nil)
	if err != nil {
		return httpx.Request{}, err
	}
	signed.Header.Set("Content-Type", "application/json")
	digest := sha256.Sum256(body)
	err = p.signer.SignHTTP(ctx, credentials, signed, hex.EncodeToString(digest[:]), "ses", p.settings.Region, time.Now())
	signed.URL.Host = signed.Host // The signer drops a default port from the host that it signs.
	return httpx.Request{URL: signed.URL.String(), Header: signed.Header, Body: body}, err
}
