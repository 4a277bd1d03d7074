package nhncloud_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/korea/koreafake"
	"github.com/pabal-dev/pabal/providers/nhncloud"
	"github.com/pabal-dev/pabal/providers/nhncloud/nhncloudfake"
)

func TestNHNCloud(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "nhncloud")
}

var _ = koreafake.AskableSuites(nhncloud.Vendor, nhncloudfake.New)

var _ = koreafake.Suite(nhncloud.Vendor, nhncloudfake.New, koreafake.Traits{AlimtalkCharacters: 1300})

var _ = Describe("the NHN Cloud provider", func() {
	const sms, alimtalk = "SMS", "KakaoTalk Bizmessage"
	reference := conformance.NewRequest(1).Reference

	var fake *nhncloudfake.Fake
	var account *providers.Account
	BeforeEach(func() {
		fake = koreafake.SetUp(nhncloudfake.New(), v1alpha1.ChannelSMS, v1alpha1.ReportsCallback)
		config := koreafake.Config(fake)
		delete(config.Secret, nhncloud.WebhookSignatureKey)
		account = conformance.Open(nhncloud.Vendor, config)
	})
	parse := func(ctx context.Context, product, event, hooks string) ([]providers.Report, error) {
		body := fmt.Sprintf(`{"productName": %q, "event": %q, "hooks": [%s]}`, product, event, hooks)
		return account.ParseReports(ctx, providers.Callback{Body: []byte(body)})
	}

	It("needs the keys of its own channels only", func() {
		config := koreafake.Config(fake)
		delete(config.Secret, nhncloud.AlimtalkAppKeyKey)
		Expect(nhncloud.Vendor.Open(config)).Error().To(MatchError(ContainSubstring("alimtalkAppKey")))
		config.Spec.Channels = []v1alpha1.Channel{v1alpha1.ChannelSMS}
		conformance.Open(nhncloud.Vendor, config)
	})

	It("heads an LMS that has no subject with its first line", func(ctx context.Context) {
		account.Send(ctx, koreafake.Request(fake, 1, v1alpha1.ChannelSMS, "[배송 안내]\n"+strings.Repeat("한", 50)))
		Expect(fake.Messages()).To(HaveExactElements(HaveField("Subject", "[배송 안내]")))
	})

	It("sends advertising by the paths that honour the 080 number", func(ctx context.Context) {
		for n, text := range []string{"할인", strings.Repeat("한", 50)} {
			request := koreafake.Request(fake, n+1, v1alpha1.ChannelSMS, "(광고)파발\n"+text+"\n무료수신거부 080-123-4567")
			request.Advertising = true
			Expect(account.Send(ctx, request).Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport))
		}
	})

	It("doubts a system error that comes in a 200", func(ctx context.Context) {
		fake.RefuseWith(koreafake.Refusal{Status: http.StatusOK, Code: "-9999"})
		Expect(account.Send(ctx, koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, "hello")).Outcome).To(Equal(v1alpha1.OutcomeUnknown))
	})

	DescribeTable("reads a result by its product", func(ctx context.Context, product, fields string, want v1alpha1.Outcome) {
		hook := fmt.Sprintf(`{"requestId": "R1", "recipientGroupingKey": %q, %s}`, reference, fields)
		Expect(parse(ctx, product, "MESSAGE_RESULT_UPDATE", hook)).To(HaveExactElements(HaveField("Outcome", want)))
	},
		Entry("3005 is a busy handset for SMS", sms, `"resultCode": "3005"`, v1alpha1.OutcomeUndelivered),
		Entry("3005 may yet arrive for Alimtalk", alimtalk, `"resultCode": "3005"`, v1alpha1.OutcomeAwaitingReport),
		Entry("3001 is no subscriber for SMS", sms, `"resultCode": 3001`, v1alpha1.OutcomeBadAddress),
		Entry("3020 has blocked Alimtalk", alimtalk, `"resultCode": "3020"`, v1alpha1.OutcomeUndelivered),
		Entry("completed, with no result yet", alimtalk, `"messageStatus": "COMPLETED", "resultCode": null`, v1alpha1.OutcomeAwaitingReport),
		Entry("failed, with no result", sms, `"messageStatus": "FAILED"`, v1alpha1.OutcomeUndelivered),
		Entry("held back as a repeat", sms, `"messageStatus": "DUPLICATED", "resultCode": "E999"`, v1alpha1.OutcomeAwaitingReport),
		Entry("waiting for the morning", sms, `"msgStatus": "7", "resultCode": "E919"`, v1alpha1.OutcomeAwaitingReport),
	)

	It("reads the misspelt key, and passes over other systems' messages", func(ctx context.Context) {
		hooks := fmt.Sprintf(`{"resultCode": "1000"}, {"resultCode": "1000", "recipientGroupingKey": "order-7"},
			{"resultCode": "1000", "recipientGropuingKey": %q}`, reference)
		Expect(parse(ctx, sms, "MESSAGE_RESULT_UPDATE", hooks)).To(HaveExactElements(HaveField("Reference", reference)))
	})

	It("reads a call to the 080 number as an opt-out", func(ctx context.Context) {
		Expect(parse(ctx, sms, "UNSUBSCRIBE", `{"recipientNo": "01012345678", "unsubscribeNo": "0801234567"}, {"recipientNo": ""}`)).
			To(HaveExactElements(providers.Report{To: "+821012345678", Result: providers.Result{Objection: delivery.Unsubscribed}}))
	})

	It("acknowledges other events, and the console's check of the address", func(ctx context.Context) {
		Expect(parse(ctx, sms, "TEMPLATE_STATUS_UPDATE", fmt.Sprintf(`{"recipientGroupingKey": %q}`, reference))).To(BeEmpty())
		Expect(account.ParseReports(ctx, providers.Callback{})).To(BeEmpty())
	})
})
