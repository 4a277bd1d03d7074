// Package vendors_test sends a Message through the real operator to each vendor's strict fake.
package vendors_test

import (
	"bytes"
	"context"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns/apnsfake"
	"github.com/pabal-dev/pabal/providers/bizppurio/bizppuriofake"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/discord/discordfake"
	"github.com/pabal-dev/pabal/providers/fcm/fcmfake"
	"github.com/pabal-dev/pabal/providers/nhncloud/nhncloudfake"
	"github.com/pabal-dev/pabal/providers/sendgrid/sendgridfake"
	"github.com/pabal-dev/pabal/providers/ses/sesfake"
	"github.com/pabal-dev/pabal/providers/slack/slackfake"
	"github.com/pabal-dev/pabal/providers/smtp/smtpfake"
	"github.com/pabal-dev/pabal/providers/solapi/solapifake"
	"github.com/pabal-dev/pabal/providers/teams/teamsfake"
	"github.com/pabal-dev/pabal/providers/telegram/telegramfake"
	"github.com/pabal-dev/pabal/providers/twilio/twiliofake"
	"github.com/pabal-dev/pabal/providers/webpush/webpushfake"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestVendors(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "vendors")
}

var (
	cluster *harness.Cluster
	team    *harness.Tenant
)

var _ = BeforeSuite(func() {
	cluster = harness.StartCluster()
	cluster.StartOperator()
})

var _ = BeforeEach(func() { team = cluster.NewTenant() })

// account is a fake vendor, and the ChannelProvider that reaches it.
type account struct {
	name string
	fake conformance.Fake
	// request is a recipient and text that the fake takes.
	request *providers.Request
}

func open(name string, fake conformance.Fake, channel v1alpha1.Channel, edits ...func(*v1alpha1.ChannelProviderSpec)) *account {
	GinkgoHelper()
	config, request := conformance.NewConfig(), conformance.NewRequest(0)
	config.Name, request.Channel = name, channel
	fake.Configure(&config)
	fake.Address(request)
	spec := config.Spec
	spec.Channels, spec.SecretRef = []v1alpha1.Channel{channel}, &v1alpha1.SecretReference{Name: name}
	for _, edit := range edits {
		edit(spec)
	}
	team.AddSecret(name, config.Secret)
	Expect(team.Create(context.Background(), &v1alpha1.ChannelProvider{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: name}, Spec: *spec})).To(Succeed())
	Eventually(team.ProviderCondition(name, v1alpha1.ConditionReady)).Should(HaveField("Status", metav1.ConditionTrue))
	return &account{name: name, fake: fake, request: request}
}

func (a *account) send(name string, edits ...func(*v1alpha1.MessageSpec)) {
	GinkgoHelper()
	spec := v1alpha1.MessageSpec{To: a.request.To, DeliverySpec: v1alpha1.DeliverySpec{
		Channel: a.request.Channel, Device: a.request.Device, Content: a.request.Content.DeepCopy(),
	}}
	for _, edit := range edits {
		edit(&spec)
	}
	Expect(team.Create(context.Background(), &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: name}, Spec: spec})).To(Succeed())
}

// arrived waits for the one message that the vendor should get, and returns the request as the vendor knows it.
func (a *account) arrived() *providers.Request {
	GinkgoHelper()
	Eventually(a.fake.Received).Should(HaveExactElements(HaveField("Text", conformance.Text)))
	status, err := team.ProviderStatus(a.name)()
	Expect(err).NotTo(HaveOccurred())
	request := *a.request
	request.Reference, request.ReportURL = a.fake.Received()[0].Reference, status.ReportURL
	return &request
}

func post(callback providers.Callback, url string) int {
	GinkgoHelper()
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(callback.Body))
	Expect(err).NotTo(HaveOccurred())
	request.Header = callback.Header
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode
}

func fake[F conformance.Fake](newFake func() F, edits ...func(F)) func() conformance.Fake {
	return func() conformance.Fake {
		made := newFake()
		for _, edit := range edits {
			edit(made)
		}
		return made
	}
}

var (
	beDelivered = harness.BeIn(v1alpha1.PhaseSent, v1alpha1.ReasonDelivered)
	awaitReport = harness.BeIn(v1alpha1.PhaseSending, v1alpha1.ReasonAwaitingReport)
)

var _ = DescribeTable("a vendor whose answer is final",
	func(newFake func() conformance.Fake, channel v1alpha1.Channel) {
		vendor := open("vendor", newFake(), channel)
		vendor.send("m")
		vendor.arrived()
		Eventually(team.MessageStatus("m")).Should(harness.BeAccepted())
	},
	Entry("SMTP", fake(smtpfake.New), v1alpha1.ChannelEmail),
	Entry("FCM", fake(fcmfake.New), v1alpha1.ChannelPush),
	Entry("APNs", fake(apnsfake.New), v1alpha1.ChannelPush),
	Entry("Web Push", fake(webpushfake.New), v1alpha1.ChannelWebPush),
	Entry("Slack", fake(slackfake.New), v1alpha1.ChannelChat),
	Entry("Discord", fake(discordfake.New), v1alpha1.ChannelChat),
	Entry("Telegram", fake(telegramfake.New), v1alpha1.ChannelChat),
	Entry("Teams", fake(teamsfake.New), v1alpha1.ChannelChat),
)

var _ = DescribeTable("a vendor that calls back",
	func(newFake func() conformance.Fake, channel v1alpha1.Channel) {
		vendor := open("vendor", newFake(), channel)
		vendor.send("m")
		request := vendor.arrived()
		Eventually(team.MessageStatus("m")).Should(awaitReport)
		callback := vendor.fake.(conformance.Reporting).Callback(request, v1alpha1.OutcomeDelivered)
		url := request.ReportURL
		if _, namesItsOwnURL := vendor.fake.(*twiliofake.Fake); namesItsOwnURL {
			url = callback.URL
		}
		if signing, ok := vendor.fake.(conformance.Signing); ok {
			Expect(post(signing.Forge(callback), url)).To(Equal(http.StatusForbidden))
			Expect(team.MessageStatus("m")()).To(awaitReport)
		}
		Expect(post(callback, url)).To(Equal(http.StatusOK))
		Expect(team.MessageStatus("m")()).To(SatisfyAll(beDelivered, HaveField("ProviderMessageID", Not(BeEmpty()))))
	},
	Entry("SendGrid", fake(sendgridfake.New), v1alpha1.ChannelEmail),
	Entry("SES", fake(sesfake.New), v1alpha1.ChannelEmail),
	Entry("Twilio", fake(twiliofake.New), v1alpha1.ChannelSMS),
	Entry("SOLAPI", fake(solapifake.New, func(f *solapifake.Fake) { f.Reports = v1alpha1.ReportsCallback }), v1alpha1.ChannelAlimtalk),
	Entry("NHN Cloud", fake(nhncloudfake.New, func(f *nhncloudfake.Fake) { f.Reports = v1alpha1.ReportsCallback }), v1alpha1.ChannelSMS),
	Entry("Bizppurio", fake(bizppuriofake.New, func(f *bizppuriofake.Fake) { f.Reports = v1alpha1.ReportsCallback }), v1alpha1.ChannelAlimtalk),
)

var _ = DescribeTable("a vendor that is polled",
	func(newFake func() conformance.Fake, channel v1alpha1.Channel) {
		vendor := open("vendor", newFake(), channel)
		vendor.send("m", func(spec *v1alpha1.MessageSpec) { spec.To = "010-1234-5678" })
		request := vendor.arrived()
		Eventually(team.MessageStatus("m")).Should(awaitReport)
		vendor.fake.(conformance.Settling).Settle(request, v1alpha1.OutcomeDelivered)
		Eventually(team.MessageStatus("m")).Should(beDelivered)
	},
	Entry("SOLAPI", fake(solapifake.New), v1alpha1.ChannelSMS),
	Entry("NHN Cloud", fake(nhncloudfake.New), v1alpha1.ChannelAlimtalk),
	Entry("Bizppurio", fake(bizppuriofake.New), v1alpha1.ChannelSMS),
)

var _ = Describe("a push token", func() {
	It("goes only to a provider of its platform and app", func() {
		apple := open("apple", apnsfake.New(), v1alpha1.ChannelPush)
		riders := open("riders", fcmfake.New(), v1alpha1.ChannelPush, func(spec *v1alpha1.ChannelProviderSpec) { spec.FCM.App = "rider" })
		drivers := open("drivers", fcmfake.New(), v1alpha1.ChannelPush, func(spec *v1alpha1.ChannelProviderSpec) { spec.FCM.App, spec.Order = "driver", 5 })
		for name, device := range map[string]*v1alpha1.Device{
			"driver": {Platform: v1alpha1.PlatformFCM, App: "driver"}, "other-app": {Platform: v1alpha1.PlatformFCM, App: "shop"}, "no-device": nil,
		} {
			drivers.send(name, func(spec *v1alpha1.MessageSpec) { spec.Device = device })
		}
		Eventually(team.MessageStatus("driver")).Should(harness.BeAccepted())
		for _, name := range []string{"other-app", "no-device"} {
			Eventually(team.MessageStatus(name)).Should(harness.BeIn(v1alpha1.PhasePending, v1alpha1.ReasonNoProvider))
		}
		Expect(drivers.fake.Received()).To(HaveLen(1))
		Expect(append(apple.fake.Received(), riders.fake.Received()...)).To(BeEmpty())
	})
})

var _ = Describe("what a Korean agency cannot send", func() {
	later := func(spec *v1alpha1.ChannelProviderSpec) { spec.Order = 1 }

	It("goes to the next provider if it is for a foreign number", func() {
		open("agency", solapifake.New(), v1alpha1.ChannelSMS)
		abroad := open("abroad", twiliofake.New(), v1alpha1.ChannelSMS, later)
		abroad.send("m", func(spec *v1alpha1.MessageSpec) { spec.To, spec.Priority = "+14155552671", v1alpha1.PriorityLow })
		abroad.arrived()
	})

	It("goes to the agency that has approved its template, and is Rejected if none has", func() {
		open("new", nhncloudfake.New(), v1alpha1.ChannelAlimtalk)
		old := open("old", solapifake.New(), v1alpha1.ChannelAlimtalk, later)
		old.send("m")
		old.send("nowhere", func(spec *v1alpha1.MessageSpec) { spec.Content.Alimtalk.Codes = nil })
		old.arrived()
		Eventually(team.MessageStatus("nowhere")).Should(SatisfyAll(
			harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonRejected), HaveField("Attempts", HaveLen(2))))
	})
})

var _ = Describe("Alimtalk with an SMS fallback", func() {
	var kakao, sms *account
	withFallback := func(spec *v1alpha1.MessageSpec) { spec.Fallback = []v1alpha1.Fallback{{Channel: v1alpha1.ChannelSMS}} }
	send := func(reportTimeout time.Duration) {
		kakao = open("kakao", solapifake.New(), v1alpha1.ChannelAlimtalk, func(spec *v1alpha1.ChannelProviderSpec) {
			spec.ReportTimeout = v1alpha1.NewDuration(reportTimeout)
		})
		sms = open("sms", nhncloudfake.New(), v1alpha1.ChannelSMS)
		kakao.send("m", withFallback)
	}

	It("sends the SMS once Alimtalk has surely failed", func() {
		send(time.Hour)
		kakao.fake.(conformance.Settling).Settle(kakao.arrived(), v1alpha1.OutcomeUndelivered)
		sms.fake.(conformance.Settling).Settle(sms.arrived(), v1alpha1.OutcomeDelivered)
		Eventually(team.MessageStatus("m")).Should(SatisfyAll(beDelivered, HaveField("Provider", "sms"), HaveField("Attempts", HaveLen(2))))
	})

	It("sends no SMS when Alimtalk arrives", func() {
		send(time.Hour)
		kakao.fake.(conformance.Settling).Settle(kakao.arrived(), v1alpha1.OutcomeDelivered)
		Eventually(team.MessageStatus("m")).Should(beDelivered)
		Expect(sms.fake.Received()).To(BeEmpty())
	})

	It("sends no SMS when Alimtalk may have arrived", func() {
		send(2 * time.Second)
		Eventually(team.MessageStatus("m")).Should(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonNoReport))
		Expect(sms.fake.Received()).To(BeEmpty())
	})
})
