package ses_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/ses/sesfake"
)

var _ = Describe("events", func() {
	BeforeEach(func(ctx context.Context) {
		setUp()
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAwaitingReport))
	})

	DescribeTable("are classed", func(ctx context.Context, members string, outcome v1alpha1.Outcome, code, detail string) {
		Expect(open().ParseReports(ctx, fake.Event(request, members))).To(HaveExactElements(providers.Report{
			Reference: request.Reference,
			Result:    providers.Result{Outcome: outcome, VendorID: sesfake.MessageID, Code: code, Detail: detail},
		}))
	},
		Entry("sent", `"eventType": "Send"`, v1alpha1.OutcomeAwaitingReport, "Send", ""),
		Entry("a virus", `"eventType": "Reject", "reject": {"reason": "Bad content"}`, v1alpha1.OutcomeUndelivered, "Reject", "Bad content"),
		Entry("delivered to several", `"eventType": "Delivery", "delivery": {"recipients": ["lee@example.com", "kim@example.com"]}`,
			v1alpha1.OutcomeDelivered, "Delivery", ""),
		Entry("bounced for several", `"eventType": "Bounce", "bounce": {"bounceType": "Permanent", "bounceSubType": "General", "bouncedRecipients": [
			{"emailAddress": "lee@example.com"}, {"emailAddress": "kim@example.com", "diagnosticCode": "550 kim@example.com unknown"}]}`,
			v1alpha1.OutcomeBounced, "Permanent General", "550 k***@example.com unknown"),
		Entry("blocked for good", `"eventType": "Bounce", "bounce": {"bounceType": "Permanent", "bounceSubType": "General", "bouncedRecipients": [
			{"emailAddress": "kim@example.com", "status": "5.7.1"}]}`, v1alpha1.OutcomeUndelivered, "Permanent General", ""),
		Entry("not sent after a complaint", `"eventType": "Complaint", "complaint": {"complaintSubType": "OnAccountSuppressionList",
			"complainedRecipients": [{"emailAddress": "kim@example.com"}]}`,
			v1alpha1.OutcomeOptedOut, "OnAccountSuppressionList", "SES did not send it, since the recipient has complained before."),
	)

	DescribeTable("on a cc decide nothing", func(ctx context.Context, outcome v1alpha1.Outcome) {
		onCC := *request
		onCC.To = mail.CC[0]
		Expect(open().ParseReports(ctx, fake.Callback(&onCC, outcome))).To(BeEmpty())
	}, Entry(nil, v1alpha1.OutcomeDelivered), Entry(nil, v1alpha1.OutcomeUndelivered), Entry(nil, v1alpha1.OutcomeBounced))

	DescribeTable("are no objection of `to`", func(ctx context.Context, members string) {
		Expect(open().ParseReports(ctx, fake.Event(request, members))).To(BeEmpty())
	},
		Entry("a cc's complaint", `"eventType": "Complaint", "complaint": {"complainedRecipients": [{"emailAddress": "lee@example.com"}]}`),
		Entry("not spam", `"eventType": "Complaint", "complaint": {"complaintFeedbackType": "not-spam", "complainedRecipients": [{"emailAddress": "kim@example.com"}]}`),
		Entry("an opt-out that may be a cc's", `"eventType": "Subscription", "subscription": {"newTopicPreferences": {"unsubscribeAll": true}}`),
	)

	It("on mail that others sent are passed over", func(ctx context.Context) {
		Expect(open().ParseReports(ctx, fake.Event(emailtest.NewRequest(2), `"eventType": "Send"`))).To(BeEmpty())
	})
})

var _ = Describe("SNS messages", func() {
	type fields = sesfake.Fields
	BeforeEach(setUp)

	It("verify in both versions, with one fetch of the certificate", func(ctx context.Context) {
		account := open()
		for _, version := range []string{"1", "2"} {
			Expect(account.ParseReports(ctx, fake.Topic.Post(fields{"SignatureVersion": version}))).To(BeEmpty())
		}
		Expect(fake.Topic.Fetches.Load()).To(BeEquivalentTo(1))
	})

	It("confirm a subscription, but not a forged one or another topic's", func(ctx context.Context) {
		confirmation := fake.Topic.Confirmation()
		Expect(open().ParseReports(ctx, fake.Topic.Post(confirmation))).To(BeEmpty())
		Expect(open().ParseReports(ctx, fake.Forge(fake.Topic.Post(confirmation)))).Error().To(MatchError(providers.ErrForged))
		confirmation["TopicArn"] = "arn:aws:sns:ap-northeast-2:999999999999:ses-events"
		Expect(open().ParseReports(ctx, fake.Topic.Post(confirmation))).Error().To(MatchError(providers.ErrForged))
		Expect(fake.Topic.Confirmations.Load()).To(BeEquivalentTo(1))
	})

	It("do not undo an unsubscription", func(ctx context.Context) {
		notice := fake.Topic.Confirmation()
		notice["Type"] = "UnsubscribeConfirmation"
		Expect(open().ParseReports(ctx, fake.Topic.Post(notice))).To(BeEmpty())
		Expect(fake.Topic.Confirmations.Load()).To(BeZero())
	})

	DescribeTable("can name a certificate only at SNS in the topic's region", func(ctx context.Context, address string, expected error) {
		config.Spec.SES.Region, config.Spec.SES.Reports.Endpoint, config.Dial = "us-east-1", "", dialNowhere
		callback := fake.Topic.Post(fields{"SigningCertURL": strings.Replace(address, "/PATH", sesfake.CertificatePath, 1)})
		Expect(open().ParseReports(ctx, callback)).Error().To(MatchError(expected))
	},
		Entry("which is tried again if it is down", "https://sns.ap-northeast-2.amazonaws.com/PATH", providers.ErrTryLater),
		Entry(nil, "http://sns.ap-northeast-2.amazonaws.com/PATH", providers.ErrForged),
		Entry(nil, "https://sns.us-east-1.amazonaws.com/PATH", providers.ErrForged),
		Entry(nil, "https://sns.ap-northeast-2.amazonaws.com.other.example/PATH", providers.ErrForged),
		Entry(nil, "https://sns.ap-northeast-2.amazonaws.com@other.example/PATH", providers.ErrForged),
		Entry(nil, "https://sns.ap-northeast-2.amazonaws.com/?Action=Publish&x=/PATH", providers.ErrForged),
	)

	DescribeTable("are forged", func(ctx context.Context, given func() fields) {
		Expect(open().ParseReports(ctx, fake.Topic.Post(given()))).Error().To(MatchError(providers.ErrForged))
	},
		Entry("in an unknown version", func() fields { return fields{"SignatureVersion": "3"} }),
		Entry("under a certificate that SNS lacks", func() fields {
			return fields{"SigningCertURL": fake.Topic.Server.URL + "/SimpleNotificationService-00.pem"}
		}),
	)

	It("name raw delivery as the fault when the envelope is missing", func(ctx context.Context) {
		Expect(open().ParseReports(ctx, providers.Callback{Body: []byte(`{"eventType": "Send"}`)})).
			Error().To(MatchError(ContainSubstring("raw message delivery")))
	})
})
