package tracking_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/nhncloud/nhncloudfake"
	"github.com/pabal-dev/pabal/providers/sendgrid/sendgridfake"
	"github.com/pabal-dev/pabal/providers/twilio/twiliofake"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	kim    = "kim@example.com"
	mobile = "+821012345678"
	text   = "channel: sms, to: '" + mobile + "', content: {body: Hello}"
)

// suppressed reads why the team does not send to an address, or nothing if it does.
func suppressed(channel v1alpha1.Channel, to string) func() ([]suppression.Reason, error) {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	Expect(team.Get(context.Background(), client.ObjectKey{Name: team.Namespace}, namespace)).To(Succeed())
	return harness.Column[suppression.Reason](database, `SELECT reason FROM suppressions WHERE namespace = $1 AND digest = $2`,
		string(namespace.UID), suppression.Address{Channel: channel, To: to}.Digest())
}

// addVendor returns the provider's report URL.
func addVendor(name string, fake conformance.Fake, channel v1alpha1.Channel) string {
	GinkgoHelper()
	config := conformance.NewConfig()
	fake.Configure(&config)
	config.Spec.Channels, config.Spec.SecretRef = []v1alpha1.Channel{channel}, &v1alpha1.SecretReference{Name: name}
	team.AddSecret(name, config.Secret)
	Expect(team.Create(context.Background(), &v1alpha1.ChannelProvider{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: name}, Spec: *config.Spec})).To(Succeed())
	Eventually(team.ProviderCondition(name, v1alpha1.ConditionReady)).Should(HaveField("Status", metav1.ConditionTrue))
	status, err := team.ProviderStatus(name)()
	Expect(err).NotTo(HaveOccurred())
	return status.ReportURL
}

func callBack(url string, callback providers.Callback) int {
	return call(http.MethodPost, url, string(callback.Body), callback.Header).Status
}

func addTwilioThatRefuses() {
	twilio := twiliofake.New()
	twilio.Answer(v1alpha1.OutcomeOptedOut)
	addVendor("twilio", twilio, v1alpha1.ChannelSMS)
}

var _ = Describe("an objection", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() { operator = cluster.StartOperator(database.Flag()) })

	It("by SendGrid's complaint stops further mail, and leaves the delivery SENT", func() {
		sendgrid := sendgridfake.New()
		url := addVendor("sendgrid", sendgrid, v1alpha1.ChannelEmail)
		team.Add("Message", "first", letter)
		Eventually(sendgrid.Received).Should(HaveLen(1))
		request := &providers.Request{To: kim, Reference: sendgrid.Received()[0].Reference}

		Expect(callBack(url, sendgrid.Post(request, sendgridfake.Event{"event": "delivered"}, sendgridfake.Event{"event": "spamreport"}))).To(Equal(http.StatusOK))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(ConsistOf(suppression.Complained))
		Eventually(engagement("first")).Should(have("ComplainedAt"))
		Expect(team.MessageStatus("first")()).To(harness.BeIn(v1alpha1.PhaseSent, v1alpha1.ReasonDelivered))
		// With a subscriber and a type it waits for a slow database, where a plain message would go unchecked.
		team.Add("Message", "second", tracked+", subscriber: kim")
		Eventually(team.MessageStatus("second")).Should(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonSuppressed))
	})

	It("counts only from the provider that was claimed", func() {
		addGateway()
		sendgrid := sendgridfake.New()
		url := addVendor("sendgrid", sendgrid, v1alpha1.ChannelEmail)
		reference := path.Base(send("first", letter+", provider: gateway").ReportURL)
		Expect(delivery.ParseReference(reference)).Error().NotTo(HaveOccurred())
		Expect(callBack(url, sendgrid.Sign(fmt.Appendf(nil, `[{"event": "spamreport", "email": %q, "pabal_reference": %q}]`, kim, reference)))).To(Equal(http.StatusOK))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(BeEmpty())
	})

	It("withdraws consent after its message is gone, and spares service mail", func() {
		addGateway()
		Expect(api(http.MethodPut, "subscribers/u1", `{"email": "kim@example.com", "consent": {"email": {"marketing": true}}}`).Status).To(BeNumerically("<", 300))
		url := send("first", letter+", ttlAfterFinished: 0s").ReportURL
		Expect(post(url, `{"status": "delivered"}`).Status).To(Equal(http.StatusOK))
		Eventually(func() error { _, err := team.MessageStatus("first")(); return err }).Should(Satisfy(apierrors.IsNotFound))

		// It is asked for again until the deletion is archived.
		Eventually(post).WithArguments(url, `{"status": "unsubscribed"}`).Should(HaveField("Status", http.StatusOK))
		var subscriber v1alpha1.Subscriber
		Expect(json.Unmarshal([]byte(api(http.MethodGet, "subscribers/u1", "").Body), &subscriber)).To(Succeed())
		Expect(subscriber.Consent).To(HaveKeyWithValue(v1alpha1.ChannelEmail, HaveField("Marketing", false)))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(ConsistOf(suppression.OptedOut))
		Eventually(engagement("first")).Should(have("OptedOutAt"))
		send("second", letter)
	})

	It("is about the address of the fallback that it follows", func() {
		addGateway()
		Expect(post(send("first", text+", fallback: [{channel: email, to: "+kim+", content: {subject: Hi, body: Hello}}]").ReportURL, `{"status": "failed"}`).Status).To(Equal(http.StatusOK))
		Eventually(receiver.Count).Should(Equal(2))
		Eventually(post).WithArguments(receiver.Arrivals()[1].ReportURL, `{"status": "complained"}`).Should(HaveField("Status", http.StatusOK))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(ConsistOf(suppression.Complained))
		Expect(suppressed(v1alpha1.ChannelSMS, mobile)()).To(BeEmpty())
	})

	It("in Twilio's reply takes effect before the delivery fails, which does not count as one that arrived", func() {
		addTwilioThatRefuses()
		team.Add("Message", "first", text)
		Eventually(team.MessageStatus("first")).Should(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOptedOut))
		Expect(suppressed(v1alpha1.ChannelSMS, mobile)()).To(ConsistOf(suppression.OptedOut))
		funnel := func() string { return api(http.MethodGet, "stats", "").Body }
		Eventually(funnel).Should(ContainSubstring(`"leftOut":1`))
		Expect(engagement("first")()).To(BeZero())
	})

	It("in a reply is remembered for thirty days", func() {
		Expect(harness.Column[int](database, `INSERT INTO refusals (noted, uid, index, claim)
			SELECT now() - days * interval '1 day', gen_random_uuid(), 0, days FROM unnest(ARRAY[29, 31]) AS days RETURNING claim`)()).To(HaveLen(2))
		addTwilioThatRefuses()
		team.Add("Message", "first", text)
		Eventually(harness.Column[int](database, `SELECT claim FROM refusals WHERE claim > 1`)).Should(ConsistOf(29))
	})

	It("by a call to NHN Cloud's 080 number needs no message", func() {
		nhn := nhncloudfake.New()
		nhn.Reports = v1alpha1.ReportsCallback
		url := addVendor("nhn", nhn, v1alpha1.ChannelSMS)
		Expect(callBack(url, nhn.OptOut("01012345678"))).To(Equal(http.StatusOK))
		Expect(suppressed(v1alpha1.ChannelSMS, mobile)()).To(ConsistOf(suppression.OptedOut))
	})

	It("comes by a poll too", func() {
		team.AddProvider("sandbox", "channels: [email], sandbox: {reportAfter: 1ms}")
		team.Add("Message", "first", "channel: email, to: "+kim+", content: {subject: Hi, body: Hello, data: {sandbox: Complained}}")
		Eventually(team.MessageStatus("first")).Should(harness.BeIn(v1alpha1.PhaseSent, v1alpha1.ReasonDelivered))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(ConsistOf(suppression.Complained))
	})

	It("waits while Postgres is down, and holds up no outcome", func() {
		addGateway()
		addTwilioThatRefuses()
		url := send("first", letter).ReportURL
		end := outage()
		team.Add("Message", "refused", text+", provider: twilio, purpose: mandatory")
		Eventually(team.MessageStatus("refused")).Should(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOptedOut))
		Expect(post(url, `{"status": "delivered"}`).Status).To(Equal(http.StatusOK))
		Expect(post(url, `{"status": "complained"}`).Status).To(Equal(http.StatusServiceUnavailable))
		end()
		Eventually(suppressed(v1alpha1.ChannelSMS, mobile)).Should(ConsistOf(suppression.OptedOut))
		Expect(post(url, `{"status": "complained"}`).Status).To(Equal(http.StatusOK))
		Expect(suppressed(v1alpha1.ChannelEmail, kim)()).To(ConsistOf(suppression.Complained))
	})
})

var _ = Describe("a refusal in a reply", func() {
	It("outlives an outage of Postgres and a kill, and takes effect only once", func() {
		operator = cluster.StartOperator(database.Flag())
		addTwilioThatRefuses()
		resume := postgres.Outage()
		team.Add("Message", "first", text+", purpose: mandatory")
		Eventually(team.MessageStatus("first")).Should(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOptedOut))
		operator.Kill().Wait(time.Minute)
		resume()

		operator = cluster.StartOperator(database.Flag())
		Eventually(suppressed(v1alpha1.ChannelSMS, mobile)).Should(ConsistOf(suppression.OptedOut))
		Expect(api(http.MethodDelete, "suppressions/sms/"+mobile, "").Status).To(BeNumerically("<", 300))
		operator.Kill().Wait(time.Minute)

		operator = cluster.StartOperator(database.Flag())
		Consistently(suppressed(v1alpha1.ChannelSMS, mobile), 3*time.Second).Should(BeEmpty())
	})
})
