package solapi

import (
	"context"
	"encoding/hex"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/korea"
	"github.com/pabal-dev/pabal/providers/korea/koreafake"
	"github.com/pabal-dev/pabal/providers/solapi/solapifake"
)

func TestSolapi(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "solapi")
}

var _ = koreafake.AskableSuites(Vendor, solapifake.New)

var _ = koreafake.Suite(Vendor, solapifake.New, koreafake.Traits{AlimtalkCharacters: 1000, RepeatsButtons: true})

var _ = Describe("the SOLAPI provider", func() {
	var fake *solapifake.Fake
	var account *providers.Account
	BeforeEach(func() {
		fake = solapifake.New()
		account = conformance.Open(Vendor, koreafake.Config(fake))
	})

	It("signs the date and the salt", func() {
		Expect(hex.EncodeToString(signature("test-secret", "2026-01-02T03:04:05Z", "0123456789abcdef"))).
			To(Equal("f5389e340b6d478f975781a548b5b33ee9e6fabcf4201aa0ce53b959caf09666"))
	})

	It("sends Alimtalk without a sender number", func(ctx context.Context) {
		config := koreafake.Config(fake)
		config.Spec.Channels, config.Spec.Solapi.From = korea.Channels[1:], ""
		result := conformance.Open(Vendor, config).Send(ctx, koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, "hello"))
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport), result.Detail)
	})

	It("names a variable that SOLAPI would not take", func(ctx context.Context) {
		request := koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, "hello")
		request.Content.Alimtalk.Variables["user.name"] = "Kim"
		Expect(account.Send(ctx, request)).To(SatisfyAll(HaveField("Outcome", v1alpha1.OutcomeRejected), HaveField("Detail", ContainSubstring("user.name"))))
		Expect(fake.Sends()).To(BeZero())
	})

	It("does not repeat a variable that a refusal echoes", func(ctx context.Context) {
		request := koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, "482913")
		request.Content.Body = ""
		fake.Answer(v1alpha1.OutcomeRejected)
		Expect(account.Send(ctx, request).Detail).To(HaveSuffix("[redacted]"))
	})

	DescribeTable("classes a result", func(ctx context.Context, code string, want v1alpha1.Outcome) {
		request := koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, "hello")
		query := koreafake.Query(request, account.Send(ctx, request).VendorID)
		fake.SettleWith(request, code)
		Expect(account.Poll(ctx, query)).To(SatisfyAll(HaveField("Outcome", want), HaveField("Code", code)))
	},
		Entry("handed to the carrier", "3000", v1alpha1.OutcomeAwaitingReport),
		Entry("no word from the carrier", "3048", v1alpha1.OutcomeAwaitingReport),
		Entry("an opt-out", "2061", v1alpha1.OutcomeOptedOut),
		Entry("no such subscriber", "3032", v1alpha1.OutcomeBadAddress),
		Entry("Alimtalk blocked", "3107", v1alpha1.OutcomeUndelivered),
		Entry("a fault of the account's", "3059", v1alpha1.OutcomeUndelivered),
	)

	It("reads both shapes of report, and passes over other systems' messages", func(ctx context.Context) {
		config := koreafake.Config(koreafake.SetUp(fake, v1alpha1.ChannelSMS, v1alpha1.ReportsCallback))
		delete(config.Secret, WebhookSecretKey)
		flat, wrapped := conformance.NewRequest(1).Reference, conformance.NewRequest(2).Reference
		body := fmt.Sprintf(`[
			{"messageId": "M1", "statusCode": "4000", "customFields": {"pabalReference": %q}},
			{"eventDataId": "E2", "data": {"messageId": "M2", "statusCode": 3104, "customFields": {"pabalReference": %q}}},
			{"messageId": "M3", "statusCode": "4000", "customFields": null},
			{"messageId": "M4", "statusCode": "4000", "customFields": {"order": 7, "pabalReference": "x"}}]`, flat, wrapped)
		Expect(conformance.Open(Vendor, config).ParseReports(ctx, providers.Callback{Body: []byte(body)})).To(HaveExactElements(
			SatisfyAll(HaveField("Reference", flat), HaveField("VendorID", "M1"), HaveField("Outcome", v1alpha1.OutcomeDelivered)),
			SatisfyAll(HaveField("Reference", wrapped), HaveField("VendorID", "M2"), HaveField("Outcome", v1alpha1.OutcomeUndelivered)),
		))
	})
})
