package tracking_test

import (
	"encoding/json"
	"fmt"
	"image/gif"
	"net/http"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	page    = `<body><a href="https://shop.example/상품?a=1&amp;b=2#top">Buy</a></body>`
	target  = "https://shop.example/%EC%83%81%ED%92%88?a=1&b=2#top"
	letter  = "channel: email, to: kim@example.com, content: {subject: Hello, html: '" + page + "'}"
	tracked = letter + ", notificationType: news"
	push    = "channel: push, to: token-1, device: {platform: fcm}, content: {body: Hello, data: {order: 7}}"
)

var trackedPage = regexp.MustCompile(`^<body><a href="([^"]+)">Buy</a><img src="([^"]+)"[^>]*></body>$`)

func addNews() {
	GinkgoHelper()
	team.Add("MessageTemplate", "news", "defaultLocale: en, variants: [{channel: email, locale: en, subject: Hello, body: World}]")
	team.Add("NotificationType", "news", "template: news, channels: [email], tracking: {opens: true, clicks: true}")
	Eventually(func() (bool, error) {
		news, err := harness.Read[v1alpha1.NotificationType](team, "news")()
		return meta.IsStatusConditionTrue(news.Status.Conditions, v1alpha1.ConditionReady), err
	}).Should(BeTrue())
}

func sendTracked(name string) (link, pixel string) {
	GinkgoHelper()
	html := send(name, tracked).Content.HTML
	Expect(html).To(MatchRegexp(trackedPage.String()))
	parts := trackedPage.FindStringSubmatch(html)
	return parts[1], parts[2]
}

func receiptURL(arrival harness.Arrival) string {
	GinkgoHelper()
	var data struct {
		ReceiptURL string
		Order      int
	}
	Expect(json.Unmarshal(arrival.Content.Data.Raw, &data)).To(Succeed())
	Expect(data.Order).To(Equal(7))
	return data.ReceiptURL
}

func leadToTarget() OmegaMatcher {
	return SatisfyAll(HaveField("Status", http.StatusFound), HaveField("Header", HaveKeyWithValue("Location", ConsistOf(target))))
}

var _ = Describe("tracking", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() { operator = cluster.StartOperator(database.Flag()) })
	BeforeEach(addGateway)

	It("counts an open and a click for their own delivery, and no HEAD", func() {
		addNews()
		scannedLink, scannedPixel := sendTracked("scanned")
		link, pixel := sendTracked("read")
		Expect(call(http.MethodHead, scannedLink, "", nil)).To(leadToTarget())
		Expect(call(http.MethodHead, scannedPixel, "", nil).Status).To(Equal(http.StatusOK))

		Expect(gif.DecodeConfig(strings.NewReader(get(pixel).Body))).To(HaveField("Width", 1))
		Eventually(engagement("read")).Should(SatisfyAll(have("OpenedAt"), Not(have("ClickedAt"))))
		Expect(get(link)).To(leadToTarget())
		Eventually(engagement("read")).Should(have("ClickedAt"))
		Expect(engagement("scanned")()).To(BeZero())
	})

	It("redirects nowhere if a link was cut or changed", func() {
		addNews()
		link, _ := sendTracked("read")
		for _, changed := range []string{link[:len(link)-4], link[:strings.LastIndexByte(link, '/')] + "/aHR0cHM6Ly9vdGhlci5leGFtcGxl"} {
			Expect(get(changed)).To(SatisfyAll(HaveField("Status", http.StatusNotFound), HaveField("Header", Not(HaveKey("Location")))))
		}
	})

	It("leaves an email without a type, and a sensitive one, as it is", func() {
		addNews()
		Expect(send("plain", letter).Content.HTML).To(Equal(page))
		Expect(send("code", tracked+", sensitive: true").Content.HTML).To(Equal(page))
	})

	It("takes an app's receipts, from any origin, and keeps the first of each", func() {
		url := receiptURL(send("alert", push))
		Expect(call(http.MethodOptions, url, "", nil)).To(SatisfyAll(HaveField("Status", http.StatusNoContent), HaveField("Header", SatisfyAll(
			HaveKeyWithValue("Access-Control-Allow-Origin", ConsistOf("*")), HaveKey("Access-Control-Allow-Headers")))))
		Expect(post(url, `{"event": "delivered", "deviceType": "ios", "osVersion": "18.1", "appVersion": "3.2"}`).Status).To(Equal(http.StatusNoContent))
		for _, action := range []string{"reply", "mute"} {
			Expect(post(url, fmt.Sprintf(`{"event": "clicked", "action": %q}`, action)).Status).To(Equal(http.StatusNoContent))
		}
		Eventually(engagement("alert")).Should(SatisfyAll(have("ReceivedAt"), have("ClickedAt"),
			HaveField("Action", "reply"), HaveField("DeviceType", "ios"), HaveField("OSVersion", "18.1"), HaveField("AppVersion", "3.2")))
	})

	It("says what is wrong with a receipt", func() {
		url := receiptURL(send("alert", push))
		refusal := func(status int, words string) OmegaMatcher {
			return SatisfyAll(HaveField("Status", status), HaveField("Body", ContainSubstring(words)), HaveField("Header", HaveKey("Access-Control-Allow-Origin")))
		}
		Expect(post(url, `{"event": "seen"}`)).To(refusal(http.StatusBadRequest, "event must be"))
		Expect(post(url, `event=opened`)).To(refusal(http.StatusBadRequest, "JSON object"))
		Expect(post(url, `{"event": "opened", "os": "18"}`)).To(refusal(http.StatusBadRequest, `unknown field \"os\"`))
		Expect(post(url, `{"event": "opened", "action": "`+strings.Repeat("x", 65)+`"}`)).To(refusal(http.StatusBadRequest, "action must be"))
		Expect(post(url, strings.Repeat(" ", 4097))).To(refusal(http.StatusRequestEntityTooLarge, "4096"))
		Expect(post(url[:len(url)-1], `{"event": "opened"}`)).To(refusal(http.StatusForbidden, "handed out"))
		Expect(get(url)).To(refusal(http.StatusMethodNotAllowed, "POST"))
	})

	It("credits each of a batch's receipts, sent at once, to its own entry", func() {
		const entries = 40
		team.Add("MessageBatch", "alerts", strings.Replace(push, "to: token-1", harness.Entries(0, entries), 1))
		Eventually(receiver.Count).Should(Equal(entries))
		var apps sync.WaitGroup
		for _, arrival := range receiver.Arrivals() {
			apps.Go(func() {
				defer GinkgoRecover()
				Expect(post(receiptURL(arrival), fmt.Sprintf(`{"event": "opened", "action": %q}`, arrival.ID)).Status).To(Equal(http.StatusNoContent))
				Expect(post(arrival.ReportURL, `{"status": "sent"}`).Status).To(Equal(http.StatusOK))
			})
		}
		apps.Wait()
		for _, id := range receiver.IDs() {
			Eventually(engagement(id)).Should(HaveField("Action", id))
		}
	})

	It("redirects while Postgres is down and counts the click later, but has an app try again", func() {
		addNews()
		link, _ := sendTracked("read")
		url := receiptURL(send("alert", push))
		end := outage()
		Expect(get(link)).To(leadToTarget())
		Expect(post(url, `{"event": "opened"}`)).To(SatisfyAll(HaveField("Status", http.StatusServiceUnavailable), HaveField("Header", HaveKey("Retry-After"))))
		end()
		Eventually(engagement("read")).Should(have("ClickedAt"))
	})
})

var _ = Describe("without a database", func() {
	It("tracks nothing, and accepts a complaint", func() {
		operator = cluster.StartOperator()
		addGateway()
		addNews()
		Expect(receiptURL(send("alert", push))).To(BeEmpty())
		arrival := send("read", tracked)
		Expect(arrival.Content.HTML).To(Equal(page))
		Expect(post(arrival.ReportURL, `{"status": "complained"}`).Status).To(Equal(http.StatusOK))
	})
})
