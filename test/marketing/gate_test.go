package marketing_test

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("the check at each claim", func() {
	It("sends marketing only with consent, and says how to record it", func() {
		Eventually(send("stranger", email+ad)).Should(SatisfyAll(failAs(v1alpha1.ReasonNoConsent), say("PUT subscribers/{id}")))
		setKim(addresses + "consent: {sms: {marketing: true}}")
		Eventually(send("unasked", email+ad)).Should(failAs(v1alpha1.ReasonNoConsent))
		setKim(consenting)
		deliver("wanted", email+ad)
		Expect(receiver.IDs()).To(HaveExactElements("wanted"))
	})

	It("stops marketing whose consent is withdrawn between two attempts", func() {
		setKim(addresses + consenting)
		withdrawn := make(chan struct{})
		receiver.Answer(func(harness.Arrival) int {
			<-withdrawn
			return http.StatusInternalServerError
		})
		status := send("offer", email+ad+"subscriber: kim, retry: {maxAttempts: 3, backoff: 100ms}")
		Eventually(receiver.Count).Should(Equal(1))
		setKim("consent: {email: {marketing: false}}")
		close(withdrawn)
		Eventually(status).Should(SatisfyAll(failAs(v1alpha1.ReasonNoConsent), HaveField("Attempts", HaveLen(1))))
		Expect(receiver.Count()).To(Equal(1))
	})

	It("leaves out what is suppressed, as far as the suppression reaches, and falls back", func() {
		api(http.MethodPut, "suppressions/email/kim@example.com", "scope: service")
		Eventually(send("plain", email)).Should(failAs(v1alpha1.ReasonSuppressed))
		deliver("notice", email+"purpose: mandatory")
		Expect(deliver("other", email+`fallback: [{channel: sms, to: "+12025550100"}]`).Channel).To(Equal(v1alpha1.ChannelSMS))
		api(http.MethodDelete, "suppressions/email/kim@example.com", "")
		deliver("again", email)
		Expect(receiver.IDs()).To(HaveExactElements("notice", "other", "again"))
	})

	It("leaves out single entries of a batch", func() {
		api(http.MethodPut, "suppressions/email/user7@example.com", "")
		team.Add("MessageBatch", "all", "channel: email, content: {body: Hi}, "+harness.Entries(0, 200))
		Eventually(team.BatchStatus("all")).Should(HaveField("Counts", v1alpha1.Counts{Sent: 199, Failed: 1}))
		Expect(receiver.IDs()).To(SatisfyAll(HaveLen(199), Not(ContainElement("all:7"))))
	})

	It("checks requests that are stored and claimed together", func() {
		api(http.MethodPut, "suppressions/email/kim@example.com", "")
		var ids []string
		for range 10 { // Each burst finds the lane idle.
			var burst sync.WaitGroup
			bodies := make([]string, 16)
			for i := range bodies {
				burst.Go(func() {
					defer GinkgoRecover()
					bodies[i] = api(http.MethodPost, "messages", email)
				})
			}
			burst.Wait()
			for _, body := range bodies {
				ids = append(ids, decode[v1alpha1.Delivery](body).ID)
			}
		}
		for _, id := range ids {
			Eventually(func() v1alpha1.Delivery {
				return decode[v1alpha1.Delivery](callAPI(http.MethodGet, "messages/"+id, "").body)
			}).
				Should(failAs(v1alpha1.ReasonSuppressed))
		}
		Expect(receiver.Count()).To(BeZero())
	})

	It("waits for a type, and then follows the subscriber's preferences", func() {
		setKim(addresses + "preferences: {news: {email: false}}")
		early := send("early", email+ofNews)
		Eventually(early).Should(waitAs(v1alpha1.ReasonNoType))
		addType("news", "channels: [email, sms]")
		Eventually(early).Should(failAs(v1alpha1.ReasonOptedOut))
		deliver("text", text+ofNews)
		Expect(receiver.IDs()).To(HaveExactElements("text"))
	})

	It("holds through quiet hours all but what is critical or has an end of its own", func() {
		zone := time.FixedZone("Asia/Kathmandu", (5*60+45)*60)
		end := time.Now().Add(3 * time.Hour).Truncate(time.Minute).In(zone)
		setKim(addresses + fmt.Sprintf("timezone: %s, quietHours: {start: %q, end: %q}", zone, end.Add(-5*time.Hour).Format("15:04"), end.Format("15:04")))
		addType("news", "channels: [email]")

		Eventually(send("held", email+ofNews)).Should(SatisfyAll(
			waitAs(v1alpha1.ReasonQuietHours), say("Asia/Kathmandu"), HaveField("NextAttemptAt.Time", BeTemporally("==", end))))
		Eventually(send("brief", email+ofNews+fmt.Sprintf("expiresAt: %q", time.Now().Add(2*time.Second).Format(time.RFC3339)))).
			Should(failAs(v1alpha1.ReasonExpired))
		deliver("urgent", email+ofNews+"priority: critical")
		Expect(receiver.IDs()).To(HaveExactElements("urgent"))
	})

	It("sends plain messages while Postgres is down, and the rest once it is back", func() {
		setKim(addresses + consenting)
		addType("news", "channels: [email]")
		end := postgres.Outage()
		offer, news := send("offer", email+ad), send("news", email+ofNews)
		Eventually(offer).Should(waitAs(v1alpha1.ReasonDatabaseUnavailable))
		Eventually(news).Should(waitAs(v1alpha1.ReasonDatabaseUnavailable))
		deliver("plain", email+"subscriber: kim")

		waiting, err := harness.Read[v1alpha1.Message](team, "offer")()
		Expect(err).NotTo(HaveOccurred())
		Consistently(harness.Read[v1alpha1.Message](team, "offer"), 2*time.Second).Should(HaveField("ResourceVersion", waiting.ResourceVersion), "waiting costs no write")
		Expect(receiver.IDs()).To(HaveExactElements("plain"))
		end()
		Eventually(offer).Should(beAccepted())
		Eventually(news).Should(beAccepted())
	})
})

var _ = Describe("marketing to a Korean number", func() {
	const advertising = `spec: {advertising: {sender: 파발상점, contact: 02-123-4567, optOutNumber: 080-123-4567}}`
	BeforeEach(func() { setKim(addresses + consenting) })

	It("waits for the provider's settings unless its text has the marking", func() {
		status := send("bare", text+ad)
		Eventually(status).Should(SatisfyAll(waitAs(v1alpha1.ReasonNotConfigured), say("advertising.optOutNumber")))
		const own = "(광고)상점 할인 무료거부 0801112222"
		Expect(deliver("marked", ad+`channel: sms, to: "+821012345678", content: {body: `+own+`}`).Content.Body).To(Equal(own))
		Expect(deliver("service", text).Content.Body).To(Equal("봄 할인"))

		team.Edit("ChannelProvider", "vendor", advertising)
		Eventually(status).Should(beAccepted())
		Expect(receiver.Arrivals()[2].Content.Body).To(Equal("(광고)파발상점 02-123-4567\n봄 할인\n무료수신거부 080-123-4567"))
	})

	It("never goes by Alimtalk", func() {
		const alimtalk = ad + `channel: alimtalk, to: "+821012345678", content: {body: 할인}, `
		team.Edit("ChannelProvider", "vendor", advertising)
		Eventually(send("alone", alimtalk)).Should(SatisfyAll(failAs(v1alpha1.ReasonInvalid), say("Alimtalk")))
		deliver("backed", alimtalk+"fallback: [{channel: sms}]")
		Expect(receiver.Arrivals()).To(HaveExactElements(SatisfyAll(HaveField("Channel", v1alpha1.ChannelSMS), HaveField("Content.Body", HavePrefix("(광고)")))))
	})
})
