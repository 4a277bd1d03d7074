// Package webhook posts each message to an HTTP endpoint, as Standard Webhooks describes.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
	"github.com/pabal-dev/pabal/providers/httpx"
)

// SigningSecretKey is the Secret's key that signs requests.
const SigningSecretKey = "signingSecret"

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "webhook",
	Channels: v1alpha1.Channels(),
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.Webhook != nil },
	New:      newProvider,
}

type provider struct {
	*httpx.Client
	settings *v1alpha1.WebhookSettings
	signer   *standardwebhooks.Webhook
}

func newProvider(config providers.Config) (providers.Provider, error) {
	client, err := httpx.New(config)
	if err != nil {
		return nil, err
	}
	p := &provider{Client: client, settings: config.Spec.Webhook}
	if config.Secret.HasCredentials() {
		secret, err := config.Secret.Required(SigningSecretKey)
		if err != nil {
			return nil, err
		}
		if p.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
			return nil, fmt.Errorf(`the Secret's key %q must be "whsec_" followed by base64`, SigningSecretKey)
		}
	}
	if !p.settings.Reports {
		return p, nil
	}
	if config.ReportURL == "" {
		return nil, providers.ErrNoPublicURL
	}
	return reporting{p}, nil
}

type payload struct {
	ID        string                 `json:"id"`
	Channel   v1alpha1.Channel       `json:"channel"`
	To        string                 `json:"to"`
	Attempt   int                    `json:"attempt"`
	Content   *v1alpha1.Content      `json:"content"`
	Email     *v1alpha1.EmailOptions `json:"email,omitempty"`
	Device    *v1alpha1.Device       `json:"device,omitempty"`
	ReportURL string                 `json:"reportURL,omitempty"`
	// Headers are for the receiver to put in the mail.
	Headers map[string]string `json:"headers,omitempty"`
}

// post is the room for one request, which the next one uses again.
type post struct {
	payload payload
	header  http.Header
	body    []byte
}

var posts = sync.Pool{New: func() any { return &post{header: http.Header{}} }}

var contentType = httpx.JSONHeader()["Content-Type"]

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	room := posts.Get().(*post)
	defer posts.Put(room)
	if err := p.fill(room, request); err != nil {
		return providers.Refuse(err)
	}
	reply, err := p.Do(ctx, httpx.Request{URL: string(p.settings.URL), Header: room.header, Body: room.body})
	if err != nil {
		return httpx.Failed(err)
	}
	if !reply.OK() {
		return reply.Failure()
	}
	return providers.Accepted(vendorID(reply.Body), p.settings.Reports)
}

func (p *provider) fill(room *post, request *providers.Request) (err error) {
	room.payload = payload{
		ID: request.ID, Channel: request.Channel, To: request.To, Attempt: request.Attempt,
		Content: &request.Content, Email: request.Email, Device: request.Device, ReportURL: request.ReportURL,
		Headers: email.UnsubscribeHeaders(request),
	}
	room.body, err = httpx.AppendJSON(room.body[:0], &room.payload)
	if room.payload = (payload{}); err != nil {
		return err
	}

	header, now := room.header, time.Now()
	clear(header)
	header["Content-Type"] = contentType
	header["Webhook-Id"] = []string{request.DedupeKey}
	header["Webhook-Timestamp"] = []string{strconv.FormatInt(now.Unix(), 10)}
	if request.Traceparent != "" {
		header["Traceparent"] = []string{request.Traceparent}
	}
	if p.signer != nil {
		signature, err := p.signer.Sign(request.DedupeKey, now, room.body)
		if err != nil {
			return fmt.Errorf("signing the request: %w", err)
		}
		header["Webhook-Signature"] = []string{signature}
	}
	return nil
}

// vendorID reads the optional {"id": …} of a reply, a string or a number.
func vendorID(body []byte) string {
	var reply struct {
		ID httpx.Scalar `json:"id"`
	}
	if len(body) == 0 || json.Unmarshal(body, &reply) != nil {
		return ""
	}
	return string(reply.ID)
}

// reporting is a provider whose receiver posts to each request's report URL.
type reporting struct{ *provider }

func (reporting) Traits() providers.Traits { return providers.Traits{ReportsByAttempt: true} }

var statuses = map[string]providers.Result{
	"sent":         {Outcome: v1alpha1.OutcomeAccepted},
	"delivered":    {Outcome: v1alpha1.OutcomeDelivered},
	"failed":       {Outcome: v1alpha1.OutcomeUndelivered},
	"bounced":      {Outcome: v1alpha1.OutcomeBounced},
	"opted-out":    {Outcome: v1alpha1.OutcomeOptedOut},
	"complained":   {Objection: delivery.Complained},
	"unsubscribed": {Objection: delivery.Unsubscribed},
}

func (reporting) ParseReports(_ context.Context, callback providers.Callback) ([]providers.Report, error) {
	var report struct {
		Status string       `json:"status"`
		Reason httpx.Scalar `json:"reason"`
	}
	if err := json.Unmarshal(callback.Body, &report); err != nil {
		return nil, errors.New(`the report must be a JSON object such as {"status": "delivered"}`)
	}
	result, ok := statuses[report.Status]
	if !ok {
		return nil, errors.New("the report's status must be sent, delivered, failed, bounced, opted-out, complained or unsubscribed")
	}
	result.Code, result.Detail = report.Status, string(report.Reason)
	return []providers.Report{{Result: result}}, nil
}
