// Package nhncloud sends Korean SMS, LMS and KakaoTalk Alimtalk through NHN Cloud.
package nhncloud

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// The Secret's keys: a pair for each channel in use. WebhookSignatureKey is optional.
const (
	SMSAppKeyKey         = "smsAppKey"
	SMSSecretKeyKey      = "smsSecretKey"
	AlimtalkAppKeyKey    = "alimtalkAppKey"
	AlimtalkSecretKeyKey = "alimtalkSecretKey"
	WebhookSignatureKey  = "webhookSignature"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "nhncloud",
	Channels: korea.Channels,
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.NHNCloud != nil },
	New:      newProvider,
}

// NHN Cloud gives its last word on an LMS after 80 hours.
var limits = korea.Limits{SubjectBytes: 40, AlimtalkCharacters: 1300, ReportTimeout: 81 * time.Hour}

type provider struct {
	*httpx.Client
	*korea.Sender
	subscriptions map[v1alpha1.Channel]*subscription
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.NHNCloud
	sender, err := korea.NewSender(config, korea.Settings{
		From: settings.From, SenderKey: settings.SenderKey, Reports: cmp.Or(settings.Reports, v1alpha1.ReportsPoll),
	}, limits)
	if err != nil {
		return nil, err
	}
	p := &provider{Sender: sender, subscriptions: map[v1alpha1.Channel]*subscription{}}
	for _, channel := range config.Spec.Channels {
		if p.subscriptions[channel], err = products[channel].subscribe(config); err != nil {
			return nil, err
		}
	}
	if p.Client, err = httpx.New(config); err != nil {
		return nil, err
	}
	if p.Reports == v1alpha1.ReportsNone {
		return p, nil
	}
	if p.Reports == v1alpha1.ReportsCallback {
		return reporting{polling{p}, config.Secret.Optional(WebhookSignatureKey)}, nil
	}
	return polling{p}, nil
}

func (p *provider) subscription(channel v1alpha1.Channel) (*subscription, error) {
	if found := p.subscriptions[channel]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the provider's channels do not include %s", channel)
}

// sendRequest has the fields of both products.
type sendRequest struct {
	Title        string      `json:"title,omitempty"`
	Body         string      `json:"body,omitempty"`
	SendNo       string      `json:"sendNo,omitempty"`
	SenderKey    string      `json:"senderKey,omitempty"`
	TemplateCode string      `json:"templateCode,omitempty"`
	Recipients   []recipient `json:"recipientList"`
}

type recipient struct {
	Number    string            `json:"recipientNo"`
	Reference string            `json:"recipientGroupingKey"`
	Variables map[string]string `json:"templateParameter,omitempty"`
	Resend    *resend           `json:"resendParameter,omitempty"`
}

// resend is NHN Cloud's own fallback, which is on unless each request says otherwise.
type resend struct {
	Enabled bool `json:"isResend"`
}

var sendPaths = map[korea.Kind]string{korea.SMS: smsPath, korea.LMS: lmsPath, korea.Alimtalk: alimtalkPath}

func (p *provider) encode(message *korea.Message, reference string) ([]byte, error) {
	to := recipient{Number: message.To, Reference: reference}
	if message.Kind == korea.Alimtalk {
		to.Variables, to.Resend = message.Variables, &resend{Enabled: false}
		return json.Marshal(sendRequest{SenderKey: p.SenderKey, TemplateCode: message.TemplateCode, Recipients: []recipient{to}})
	}
	out := sendRequest{Body: message.Text, SendNo: p.From, Recipients: []recipient{to}}
	if message.Kind == korea.LMS {
		out.Title = cmp.Or(message.Subject, korea.Headline(message.Text, limits.SubjectBytes))
	}
	return json.Marshal(out)
}

// verdict is NHN Cloud's word on a whole call, or on one recipient.
type verdict struct {
	Code    httpx.Scalar `json:"resultCode"`
	Message string       `json:"resultMessage"`
}

const codeSuccess = "0"

type receipt struct {
	RequestID string    `json:"requestId"`
	SMS       []verdict `json:"sendResultList"`
	Alimtalk  []verdict `json:"sendResults"`
}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	product, err := p.subscription(request.Channel)
	if err != nil {
		return providers.Result{Outcome: v1alpha1.OutcomeAccountFault, Detail: err.Error()}
	}
	message, refusal := p.Prepare(request)
	if message == nil {
		return refusal
	}
	body, err := p.encode(message, request.Reference)
	if err != nil {
		return providers.Refuse(err)
	}
	path := sendPaths[message.Kind]
	if request.Advertising {
		path = advertisingPaths[message.Kind]
	}
	reply, err := p.Do(ctx, httpx.Request{URL: product.url + path, Header: product.header(), Body: body})
	if err != nil {
		return httpx.Failed(err)
	}
	requestID, verdict := readReceipt(reply.Body)
	if reply.OK() && verdict.Code == codeSuccess {
		return p.Accepted(requestID)
	}
	return product.refusals.Refusal(reply, string(verdict.Code), verdict.Message)
}

// readReceipt prefers the recipient's refusal to the header, which says either
// that the call succeeded or merely that all recipients failed.
func readReceipt(body []byte) (requestID string, decisive verdict) {
	var answer struct {
		Header verdict `json:"header"`
		Body   struct {
			Data *receipt `json:"data"`
		} `json:"body"`
		Message receipt `json:"message"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return "", verdict{}
	}
	receipt := cmp.Or(answer.Body.Data, &answer.Message)
	for _, recipient := range append(receipt.SMS, receipt.Alimtalk...) {
		if recipient.Code != codeSuccess {
			return receipt.RequestID, recipient
		}
	}
	return receipt.RequestID, answer.Header
}
