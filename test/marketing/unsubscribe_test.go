package marketing_test

import (
	"encoding/base64"
	"net/http"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	urlencoded = "application/x-www-form-urlencoded"
	oneClick   = "List-Unsubscribe=One-Click"
)

func linksOf(arrival harness.Arrival) (unsubscribe, preferences string) {
	unsubscribe = strings.Trim(arrival.MailHeaders["List-Unsubscribe"], "<>")
	return unsubscribe, operator.PublicURL + "/preferences/" + path.Base(unsubscribe)
}

func consents() bool { return storedKim().Consent[v1alpha1.ChannelEmail].Marketing }

var _ = Describe("marketing email", func() {
	var offer harness.Arrival
	var unsubscribe, preferences string
	BeforeEach(func() {
		setKim(addresses + consenting)
		offer = deliver("offer", ad+`channel: email, to: kim@example.com, content: {subject: Sale, body: Sale, html: "<body>Sale</body>"}`)
		unsubscribe, preferences = linksOf(offer)
	})

	It("has the headers and a footer, which other email has not", func() {
		Expect(offer.MailHeaders).To(HaveKeyWithValue("List-Unsubscribe-Post", oneClick))
		Expect(unsubscribe).To(HavePrefix(operator.PublicURL + "/unsubscribe/"))
		Expect(base64.RawURLEncoding.DecodeString(path.Base(unsubscribe))).NotTo(ContainSubstring("kim"))
		Expect(offer.Content.Body).To(HaveSuffix(preferences + "\n"))
		Expect(offer.Content.HTML).To(SatisfyAll(ContainSubstring(`href="`+preferences+`"`), HaveSuffix("</body>")))
		Expect(deliver("receipt", email)).To(SatisfyAll(HaveField("MailHeaders", BeEmpty()), HaveField("Content.Body", "World")))
	})

	It("lets a template place the links, which no variable can replace", func() {
		team.Add("MessageTemplate", "sale", `variables: [unsubscribe_url], variants: [{channel: email, subject: Sale,
			body: "Stop: {{unsubscribe_url}}", html: '<a href="{{preferences_url}}">Settings</a>'}]`)
		own := deliver("own", ad+`channel: email, to: kim@example.com, template: sale, variables: {unsubscribe_url: "https://example.com"}`)
		unsubscribe, preferences := linksOf(own)
		Expect(own.Content.Body).To(Equal("Stop: " + unsubscribe))
		Expect(own.Content.HTML).To(Equal(`<a href="` + preferences + `">Settings</a>`))
	})

	It("is not unsubscribed by a GET, nor by a link that was changed", func() {
		Expect(call(http.MethodGet, unsubscribe+"?"+oneClick, "").body).To(ContainSubstring(`<form method="post"`))
		Expect(call(http.MethodHead, unsubscribe, "").status).To(Equal(http.StatusOK))
		Expect(call(http.MethodPost, unsubscribe[:len(unsubscribe)-4], oneClick, "Content-Type", urlencoded).status).To(Equal(http.StatusNotFound))
		Expect(consents()).To(BeTrue())
		deliver("next", email+ad)
	})

	DescribeTable("is unsubscribed by a POST, which counts once", func(contentType, body string) {
		for range 2 {
			Expect(call(http.MethodPost, unsubscribe, body, "Content-Type", contentType).status).To(Equal(http.StatusOK))
		}
		Expect(storedKim().Consent).To(SatisfyAll(
			HaveKeyWithValue(v1alpha1.ChannelEmail, HaveField("Marketing", false)), HaveKeyWithValue(v1alpha1.ChannelSMS, HaveField("Marketing", true))))
		Eventually(send("next", email+ad)).Should(failAs(v1alpha1.ReasonSuppressed))
		deliver("receipt", email)
		Eventually(func() string { return api(http.MethodGet, "stats", "") }).Should(ContainSubstring(`"optedOut":1,`))
	},
		Entry("urlencoded", urlencoded, oneClick),
		Entry("multipart", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"List-Unsubscribe\"\r\n\r\nOne-Click\r\n--b--\r\n"),
	)

	It("asks for another try while Postgres is down", func() {
		end := postgres.Outage()
		Expect(call(http.MethodPost, unsubscribe, oneClick).status).To(Equal(http.StatusServiceUnavailable))
		end()
		Eventually(func() int { return call(http.MethodPost, unsubscribe, oneClick).status }).Should(Equal(http.StatusOK))
		Expect(consents()).To(BeFalse())
	})

	It("only unsubscribes once its address is no longer the subscriber's", func() {
		setKim("email: KIM@example.com")
		Expect(call(http.MethodGet, preferences, "").body).To(ContainSubstring("Quiet hours"))

		setKim("email: new@example.com")
		before := storedKim()
		Expect(call(http.MethodGet, preferences, "").body).To(SatisfyAll(ContainSubstring(`id="unsubscribe"`), Not(ContainSubstring("Quiet hours"))))
		Expect(call(http.MethodPut, preferences, asJSON("consent: {push: {marketing: true}}")).status).To(Equal(http.StatusUnauthorized))
		Expect(storedKim()).To(Equal(before))
		Expect(call(http.MethodPost, unsubscribe, oneClick).status).To(Equal(http.StatusOK))
		Expect(consents()).To(BeFalse())
	})

	It("opens nothing of a later subscriber with the same id, and still unsubscribes its own address", func() {
		api(http.MethodDelete, "subscribers/kim", "")
		setKim("email: other@example.com, " + consenting)
		Expect(call(http.MethodGet, preferences, "").status).To(Equal(http.StatusUnauthorized))
		Expect(call(http.MethodGet, preferences, "").body).To(ContainSubstring(`id="unsubscribe"`))
		Expect(call(http.MethodPost, unsubscribe, oneClick).status).To(Equal(http.StatusOK))
		Expect(consents()).To(BeTrue())
		Eventually(send("next", email+ad+"subscriber: kim")).Should(failAs(v1alpha1.ReasonSuppressed))
	})
})
