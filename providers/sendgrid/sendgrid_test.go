package sendgrid_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/sendgrid"
	"github.com/pabal-dev/pabal/providers/sendgrid/sendgridfake"
)

func TestSendGrid(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sendgrid")
}

var _ = conformance.Suite("sendgrid", sendgrid.Vendor, sendgridfake.New)

var _ = Describe("the SendGrid provider", func() {
	var (
		fake    *sendgridfake.Fake
		config  providers.Config
		request *providers.Request
		mail    emailtest.Mail
	)
	BeforeEach(func() {
		fake, config = sendgridfake.New(), conformance.NewConfig()
		fake.Configure(&config)
		request, mail = emailtest.FullRequest()
	})
	open := func() *providers.Account { return conformance.Open(sendgrid.Vendor, config) }

	It("carries every field", func(ctx context.Context) {
		Expect(open().Send(ctx, request)).To(Equal(providers.Accepted(sendgridfake.MessageID, true)))
		Expect(fake.Arrivals()).To(HaveExactElements(HaveField("Mail", mail)))
		Expect(fake.Received()).To(HaveExactElements(HaveField("Reference", request.Reference)))
	})

	It("makes requests that SendGrid's own schema takes", func(ctx context.Context) {
		document := emailtest.Must(jsonschema.UnmarshalJSON(bytes.NewReader(conformance.VendorSpec("sendgrid-mail-v3.openapi.json"))))
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		Expect(compiler.AddResource("mail.json", document)).To(Succeed())
		schema := emailtest.Must(compiler.Compile("mail.json#/components/requestBodies/PostMailSend/content/application~1json/schema"))

		request.Sensitive = true
		open().Send(ctx, request)
		open().Send(ctx, emailtest.NewRequest(2))
		Expect(fake.Arrivals()).To(HaveLen(2))
		for _, arrival := range fake.Arrivals() {
			Expect(schema.Validate(emailtest.Must(jsonschema.UnmarshalJSON(bytes.NewReader(arrival.Request))))).To(Succeed())
		}
	})

	It("switches click tracking off for a sensitive message only", func(ctx context.Context) {
		open().Send(ctx, request)
		request.Sensitive = true
		open().Send(ctx, request)
		off := ContainSubstring(`"click_tracking":{"enable":false,"enable_text":false}`)
		Expect(fake.Arrivals()).To(HaveExactElements(HaveField("Request", Not(off)), HaveField("Request", off)))
	})

	DescribeTable("refuses without a call", func(ctx context.Context, spoil func(), detail string) {
		spoil()
		Expect(open().Send(ctx, request)).To(SatisfyAll(
			HaveField("Outcome", v1alpha1.OutcomeRejected), HaveField("Detail", ContainSubstring(detail))))
		Expect(fake.Sends()).To(BeZero())
	},
		Entry("no subject", func() { request.Content.Subject = "" }, "needs a subject"),
		Entry("an empty attachment", func() { request.Email.Attachments[0].Data = nil }, "attachments[0] is empty"),
		Entry("too much", func() { request.Content.HTML = strings.Repeat("x", 30_000_000) }, "limit is 30000000"),
	)

	It("blames the account for a refused sender", func(ctx context.Context) {
		config.Spec.SendGrid.From = "other@shop.example"
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAccountFault))
	})

	DescribeTable("doubts a server fault that may follow the send", func(ctx context.Context, status int, outcome v1alpha1.Outcome) {
		config.Spec.SendGrid.Endpoint = v1alpha1.URL(conformance.Serve(httpfake.Reply{Status: status}).URL)
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", outcome))
	},
		Entry(nil, 500, v1alpha1.OutcomeUnknown),
		Entry(nil, 502, v1alpha1.OutcomeUnknown),
		Entry(nil, 503, v1alpha1.OutcomeVendorError),
	)

	It("waits for the rate limit to reset, and only when throttled", func(ctx context.Context) {
		fake.Answer(v1alpha1.OutcomeThrottled)
		Expect(open().Send(ctx, request).RetryAfter).To(BeNumerically("~", time.Minute, 30*time.Second))
		fake.Answer(v1alpha1.OutcomeVendorError)
		Expect(open().Send(ctx, request).RetryAfter).To(BeZero())
	})

	It("awaits no report unless reports are set up", func(ctx context.Context) {
		config.Spec.SendGrid.Reports, config.ReportURL = nil, ""
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAccepted))
		Expect(open().TakesReports()).To(BeFalse())
	})

	DescribeTable("is not ready", func(spoil func(), cause string) {
		spoil()
		Expect(sendgrid.Vendor.Open(config)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("for reports without a public URL", func() { config.ReportURL = "" }, providers.ErrNoPublicURL.Error()),
		Entry("with a key's id for the key", func() { config.Secret[sendgrid.APIKeyKey] = []byte("key-id") }, `starts with "SG."`),
		Entry("with a bad verification key", func() { config.Spec.SendGrid.Reports.VerificationKey = "AAAA" }, "verificationKey"),
	)

	Describe("events", func() {
		type event = sendgridfake.Event
		BeforeEach(func(ctx context.Context) {
			Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAwaitingReport))
		})

		DescribeTable("are classed", func(ctx context.Context, e event, outcome v1alpha1.Outcome) {
			Expect(open().ParseReports(ctx, fake.Post(request, e))).To(HaveExactElements(HaveField("Outcome", outcome)))
		},
			Entry(nil, event{"event": "processed"}, v1alpha1.OutcomeAwaitingReport),
			Entry(nil, event{"event": "deferred"}, v1alpha1.OutcomeAwaitingReport),
			Entry(nil, event{"event": "bounce", "type": "bounce"}, v1alpha1.OutcomeBounced),
			Entry(nil, event{"event": "bounce", "type": "expired"}, v1alpha1.OutcomeUndelivered),
			Entry(nil, event{"event": "dropped", "reason": "Bounced Address"}, v1alpha1.OutcomeBadAddress),
			Entry(nil, event{"event": "dropped", "reason": "Unsubscribed Address"}, v1alpha1.OutcomeOptedOut),
			Entry(nil, event{"event": "dropped", "reason": "Spam Reporting Address"}, v1alpha1.OutcomeOptedOut),
			Entry(nil, event{"event": "bounce", "type": "bounce", "status": "5.7.1"}, v1alpha1.OutcomeUndelivered),
			Entry(nil, event{"event": "bounce", "type": "bounce", "bounce_classification": "Reputation"}, v1alpha1.OutcomeUndelivered),
			Entry(nil, event{"event": "dropped", "reason": "Recipient List over Package Quota"}, v1alpha1.OutcomeUndelivered),
		)

		It("count only if they are on the fate of `to`", func(ctx context.Context) {
			Expect(open().ParseReports(ctx, fake.Post(request,
				event{"event": "bounce", "type": "bounce", "email": mail.CC[0]},
				event{"event": "delivered", "email": mail.CC[1]},
				event{"event": "spamreport", "email": mail.CC[1]},
				event{"event": "open"},
				event{"event": "group_resubscribe"},
				event{"event": "bounce", "type": "blocked", "status": "5.2.2", "reason": "<kim@example.com> is full"},
			))).To(HaveExactElements(providers.Report{Reference: request.Reference, Result: providers.Result{
				Outcome: v1alpha1.OutcomeUndelivered, Code: "blocked 5.2.2", Detail: "<k***@example.com> is full",
			}}))
		})

		It("of the account's other mail are passed over", func(ctx context.Context) {
			Expect(open().ParseReports(ctx, fake.Sign([]byte(
				`[{"event": "delivered"}, {"event": "delivered", "type": {"a": 1}}, {"event": "delivered", "pabal_reference": "ours"}]`,
			)))).To(HaveExactElements(HaveField("Reference", "ours")))
		})

		It("verify as SendGrid's published vectors do", func(ctx context.Context) {
			var vectors struct {
				Signed []struct {
					PublicKey                  string `json:"public_key"`
					Timestamp, Signature, Body string
				} `json:"sendgrid_event_signature"`
			}
			Expect(json.Unmarshal(conformance.VendorSpec("vectors.json"), &vectors)).To(Succeed())
			Expect(vectors.Signed).NotTo(BeEmpty())
			for _, vector := range vectors.Signed {
				config.Spec.SendGrid.Reports.VerificationKey = vector.PublicKey
				header := http.Header{sendgrid.SignatureHeader: {vector.Signature}, sendgrid.TimestampHeader: {vector.Timestamp}}
				Expect(open().ParseReports(ctx, providers.Callback{Header: header, Body: []byte(vector.Body)})).To(BeEmpty())
				trimmed := providers.Callback{Header: header, Body: []byte(strings.TrimSpace(vector.Body))}
				Expect(open().ParseReports(ctx, trimmed)).Error().To(MatchError(providers.ErrForged))
			}
		})
	})
})
