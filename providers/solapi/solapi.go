// Package solapi sends Korean SMS, LMS and KakaoTalk Alimtalk through SOLAPI.
package solapi

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// The Secret's keys. WebhookSecretKey is optional.
const (
	APIKeyKey        = "apiKey"
	APISecretKey     = "apiSecret"
	WebhookSecretKey = "webhookSecret"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "solapi",
	Channels: korea.Channels,
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.Solapi != nil },
	New:      newProvider,
}

// SOLAPI does not say how long it waits for a carrier. The other agencies wait up to 80 hours.
var limits = korea.Limits{SubjectBytes: 40, AlimtalkCharacters: 1000, ReportTimeout: 81 * time.Hour}

type provider struct {
	*httpx.Client
	*korea.Sender
	endpoint          string
	apiKey, apiSecret string
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.Solapi
	p := &provider{endpoint: strings.TrimSuffix(settings.Endpoint.Or("https://api.solapi.com"), "/")}
	common := korea.Settings{From: settings.From, SenderKey: settings.SenderKey, Reports: cmp.Or(settings.Reports, v1alpha1.ReportsPoll)}
	var err error
	if p.Sender, err = korea.NewSender(config, common, limits); err != nil {
		return nil, err
	}
	if p.apiKey, err = httpx.Credential(config.Secret, APIKeyKey); err != nil {
		return nil, err
	}
	if p.apiSecret, err = httpx.Credential(config.Secret, APISecretKey); err != nil {
		return nil, err
	}
	if p.Client, err = httpx.New(config); err != nil {
		return nil, err
	}
	switch p.Reports {
	case v1alpha1.ReportsNone:
		return p, nil
	case v1alpha1.ReportsCallback:
		return reporting{polling{p}, config.Secret.Optional(WebhookSecretKey)}, nil
	default:
		return polling{p}, nil
	}
}

// header signs one call. SOLAPI refuses a signature that it has seen before.
func (p *provider) header() http.Header {
	date, salt := time.Now().UTC().Format(time.RFC3339), rand.Text()
	header := httpx.JSONHeader()
	header.Set("Authorization", fmt.Sprintf("HMAC-SHA256 apiKey=%s, date=%s, salt=%s, signature=%x",
		p.apiKey, date, salt, signature(p.apiSecret, date, salt)))
	return header
}

func signature(secret, date, salt string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(date + salt))
	return mac.Sum(nil)
}

// fault is the body of a reply that is not a 200.
type fault struct {
	ErrorCode    string `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`
}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	message, refusal := p.Prepare(request)
	if message == nil {
		return refusal
	}
	body, err := p.encode(message, request.Reference)
	if err != nil {
		return providers.Refuse(err)
	}
	reply, err := p.Do(ctx, httpx.Request{URL: p.endpoint + "/messages/v4/send-many/detail", Header: p.header(), Body: body})
	if err != nil {
		return httpx.Failed(err)
	}
	var answer struct {
		fault
		Failed []record `json:"failedMessageList"`
		Taken  []record `json:"messageList"`
	}
	switch {
	case json.Unmarshal(reply.Body, &answer) != nil:
		return refusals.Refusal(reply, "", "")
	case len(answer.Failed) > 0:
		return refusals.Refusal(reply, string(answer.Failed[0].StatusCode), answer.Failed[0].StatusMessage)
	case reply.OK() && len(answer.Taken) > 0:
		return p.Accepted(answer.Taken[0].MessageID)
	default:
		return refusals.Refusal(reply, answer.ErrorCode, answer.ErrorMessage)
	}
}

// optedOut are the codes for a number on the account's 080 list.
var optedOut = []string{"1061", "2061"}

// refusals are the codes of a send that do not mean Rejected.
var refusals = korea.Codes{
	v1alpha1.OutcomeThrottled:   {"TooManyRequests"},
	v1alpha1.OutcomeVendorError: {"1024", "2024", "3012", "3024"},
	v1alpha1.OutcomeUnknown:     {"3014", "3048"},
	v1alpha1.OutcomeBadAddress:  {"3010", "3032"},
	v1alpha1.OutcomeOptedOut:    optedOut,
	v1alpha1.OutcomeAccountFault: {
		"InvalidAPIKey", "SignatureDoesNotMatch", "RequestTimeTooSkewed", "DuplicatedSignature",
		"NotEnoughBalance", "1030", "2230", // The balance.
		"1020", "2063", "1064", "2064", // The account.
		"1062", "2062", "3013", "3059", // The sender number.
		"1041", "3101", "3106", // The KakaoTalk channel.
	},
}
