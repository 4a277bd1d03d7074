package webhook_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/webhook"
)

func TestWebhook(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "webhook")
}

const signingSecret = "whsec_c2lnbmluZy1zZWNyZXQtZm9yLXRlc3Rz"

var statuses = map[v1alpha1.Outcome]int{
	v1alpha1.OutcomeThrottled:    http.StatusTooManyRequests,
	v1alpha1.OutcomeVendorError:  http.StatusInternalServerError,
	v1alpha1.OutcomeRejected:     http.StatusUnprocessableEntity,
	v1alpha1.OutcomeAccountFault: http.StatusNotFound,
}

type receiver struct {
	conformance.Ledger
	url string
}

func newReceiver() *receiver {
	fake := &receiver{}
	mux := http.NewServeMux()
	mux.Handle("POST /send", fake.HandleSend(fake.send))
	fake.url = conformance.Serve(mux).URL + "/send"
	return fake
}

func (f *receiver) send(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	verifier, _ := standardwebhooks.NewWebhook(signingSecret)
	var message struct {
		ID, Channel, To, ReportURL string
		Attempt                    int
		Content                    struct{ Body string }
	}
	switch {
	case f.Revoked() || verifier.Verify(body, r.Header) != nil:
		w.WriteHeader(http.StatusUnauthorized)
	case json.Unmarshal(body, &message) != nil || message.ID == "" || message.Channel == "" || message.To == "" || message.Attempt < 1:
		w.WriteHeader(http.StatusBadRequest)
	case f.Refusal() != "":
		http.Error(w, string(body), statuses[f.Refusal()])
	default:
		f.Accept(conformance.Received{Text: message.Content.Body, Reference: path.Base(message.ReportURL)})
		_, _ = io.WriteString(w, `{"id": "r-1"}`)
	}
}

func (f *receiver) Configure(config *providers.Config) {
	config.Spec.Webhook = &v1alpha1.WebhookSettings{URL: v1alpha1.URL(f.url)}
	config.Secret = providers.Secret{webhook.SigningSecretKey: []byte(signingSecret)}
}

func (f *receiver) Address(request *providers.Request) {
	request.Channel, request.To = v1alpha1.ChannelSMS, "+821012345678"
}

func (f *receiver) Answer(outcome v1alpha1.Outcome) bool {
	f.SetAnswer(outcome)
	return statuses[outcome] != 0
}

func (f *receiver) RequiredKeys() []string { return []string{webhook.SigningSecretKey} }

type reportingReceiver struct{ *receiver }

func (f reportingReceiver) Configure(config *providers.Config) {
	f.receiver.Configure(config)
	config.Spec.Webhook.Reports = true
}

func (reportingReceiver) Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	body := `{"status": "delivered"}`
	if outcome == v1alpha1.OutcomeUndelivered {
		body = `{"status": "failed", "reason": "handset off"}`
	}
	return providers.Callback{URL: request.ReportURL, Body: []byte(body)}
}

func (reportingReceiver) Object(request *providers.Request, objection delivery.Objection) providers.Callback {
	status := map[delivery.Objection]string{delivery.Complained: "complained", delivery.Unsubscribed: "unsubscribed"}[objection]
	return providers.Callback{URL: request.ReportURL, Body: []byte(`{"status": "` + status + `"}`)}
}

var _ = conformance.Suite("without reports", webhook.Vendor, newReceiver)

var _ = conformance.Suite("with reports", webhook.Vendor, func() reportingReceiver { return reportingReceiver{newReceiver()} })

var _ = Describe("the webhook provider", func() {
	sendTo := func(ctx context.Context, handler http.HandlerFunc) providers.Result {
		config := conformance.NewConfig()
		config.Spec.Webhook = &v1alpha1.WebhookSettings{URL: v1alpha1.URL(conformance.Serve(handler).URL)}
		return conformance.Open(webhook.Vendor, config).Send(ctx, conformance.NewRequest(1))
	}

	DescribeTable("reads the receiver's id", func(ctx context.Context, body, id string) {
		Expect(sendTo(ctx, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })).
			To(Equal(providers.Result{Outcome: v1alpha1.OutcomeAccepted, VendorID: id}))
	},
		Entry("a string", `{"id": "r-1"}`, "r-1"),
		Entry("a long number", `{"id": 123456789012345678901}`, "123456789012345678901"),
		Entry("none", "", ""),
		Entry("plain text", "OK", ""),
	)

	It("follows no redirect", func(ctx context.Context) {
		var paths []string
		result := sendTo(ctx, func(w http.ResponseWriter, r *http.Request) {
			paths = append(paths, r.URL.Path)
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		})
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeAccountFault))
		Expect(paths).To(Equal([]string{"/"}))
	})

	It("passes on Retry-After", func(ctx context.Context) {
		Expect(sendTo(ctx, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
		}).RetryAfter).To(Equal(7 * time.Second))
	})

	It("is not ready for reports without a public URL", func() {
		config := conformance.NewConfig()
		config.ReportURL = ""
		config.Spec.Webhook = &v1alpha1.WebhookSettings{URL: "https://receiver.example", Reports: true}
		Expect(webhook.Vendor.Open(config)).Error().To(MatchError(providers.ErrNoPublicURL))
	})
})
