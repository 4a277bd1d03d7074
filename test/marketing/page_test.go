package marketing_test

import (
	"net/http"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/browser"
)

var _ = Describe("a subscriber's preferences", func() {
	BeforeEach(func() {
		setKim(addresses + consenting + "preferences: {news: {sms: {provider: vendor}}}")
		addType("news", `channels: [email, sms], description: "News <script>alert(1)</script>"`)
		addType("security", "channels: [email], purpose: mandatory")
	})

	It("are set on a page that fits a phone", func() {
		_, link := linksOf(deliver("offer", email+ad))
		Expect(call(http.MethodGet, link, "").header).To(SatisfyAll(
			HaveKeyWithValue("Referrer-Policy", ConsistOf("no-referrer")), HaveKeyWithValue("Content-Security-Policy", ConsistOf(HavePrefix("default-src 'none'")))))
		page := browser.Start().Open(link)
		shown := browser.Eval[string](page, "document.body.innerText")
		click := func(selector string) { page.Do(chromedp.Click(chromedp.CSS(selector))) }
		page.Do(chromedp.EmulateViewport(375, 1100, chromedp.EmulateMobile))
		Expect(shown()).To(SatisfyAll(ContainSubstring("News <script>alert(1)</script>"), ContainSubstring("always sent"), Not(ContainSubstring("kim@"))))
		Expect(browser.Eval[int](page, "document.documentElement.scrollWidth")()).To(Equal(375))
		Expect(browser.Eval[bool](page, `document.querySelector('[value="type/security/email"]').matches(':checked:disabled')`)()).To(BeTrue())

		By("changing only what was touched, though consent was withdrawn meanwhile")
		setKim("consent: {sms: {marketing: false}}")
		click(`[type=checkbox][value="type/news/email"]`)
		page.Do(chromedp.Evaluate[chromedp.Void](`for (const [name, value] of Object.entries({start: "22:00", end: "07:00", timezone: "Europe/Paris"}))
			document.querySelector("[name=" + name + "]").value = value`))
		click("#save")
		Eventually(shown).Should(ContainSubstring("saved"))
		page.Screenshot("preferences")
		Expect(storedKim()).To(SatisfyAll(
			HaveField("Preferences", Equal(map[string]map[v1alpha1.Channel]v1alpha1.Preference{"news": {"email": {}, "sms": {Enabled: true, Provider: "vendor"}}})),
			HaveField("QuietHours", &v1alpha1.DailyWindow{Start: "22:00", End: "07:00"}), HaveField("Timezone", "Europe/Paris"),
			HaveField("Consent", HaveKeyWithValue(v1alpha1.ChannelSMS, HaveField("Marketing", false)))))

		By("unsubscribing, and then consenting again in Korean")
		click("#unsubscribe")
		Eventually(shown).Should(ContainSubstring("You are unsubscribed"))
		Expect(consents()).To(BeFalse())
		setKim("locale: ko-KR")
		click("a")
		Eventually(shown).Should(ContainSubstring("방해 금지 시간"))
		click(`[type=checkbox][value="marketing//email"]`)
		click("#save")
		Eventually(shown).Should(ContainSubstring("저장했습니다"))
		page.Screenshot("preferences-ko")
		deliver("welcome", email+ad)
		Expect(page.Problems()).To(BeEmpty())
	})

	Describe("with their token", func() {
		var token string
		BeforeEach(func() {
			token = decode[struct{ Token string }](api(http.MethodPost, "subscribers/kim/token", "")).Token
		})
		withToken := func(method, body string) reply {
			return call(method, operator.PublicURL+"/preferences", body, "Authorization", "Bearer "+token)
		}

		It("are read and changed as JSON, from any origin", func() {
			Expect(call(http.MethodOptions, operator.PublicURL+"/preferences", "").header.Get("Access-Control-Allow-Methods")).To(ContainSubstring("PUT"))
			read, before := withToken(http.MethodGet, ""), storedKim()
			Expect(read.header.Get("Access-Control-Allow-Origin")).To(Equal("*"))
			Expect(read.body).To(ContainSubstring(`"preferences":{"news":{"email":true,"sms":true},"security":{"email":true}}`))
			Expect(withToken(http.MethodPut, read.body).body).To(MatchJSON(read.body))
			Expect(storedKim()).To(Equal(before))

			Expect(withToken(http.MethodPut, asJSON(`preferences: {news: {email: false}}, consent: {email: {marketing: false}}`)).status).To(Equal(http.StatusOK))
			Eventually(send("news", email+ofNews)).Should(failAs(v1alpha1.ReasonOptedOut))
			Eventually(send("offer", email+ad)).Should(failAs(v1alpha1.ReasonNoConsent))
		})

		It("stay as they are after a change that is refused", func() {
			before := storedKim()
			for fields, cause := range map[string]string{
				`preferences: {security: {email: false}}`:    "mandatory",
				`preferences: {news: {chat: true}}`:          "no type",
				`quietHours: {start: "22:00", end: "24:00"}`: "quietHours",
				`quietHours: {start: "22:00", end: "07:00"}`: "quiet hours need",
				`timezone: Local`:                            "timezone",
				`email: other@example.com`:                   "unknown field",
			} {
				answer := withToken(http.MethodPut, asJSON("consent: {email: {marketing: false}}, "+fields))
				Expect(answer.status).To(BeElementOf(http.StatusBadRequest, http.StatusUnprocessableEntity), fields)
				Expect(answer.body).To(ContainSubstring(cause))
			}
			answer := call(http.MethodPost, operator.PublicURL+"/preferences?token="+token, "was=marketing//email&start=22:00&end=&timezone=", "Content-Type", urlencoded)
			Expect(answer.body).To(ContainSubstring("Nothing was saved. Give quiet hours"))
			Expect(storedKim()).To(Equal(before))
		})

		It("are closed without a valid one", func() {
			Expect(call(http.MethodGet, operator.PublicURL+"/preferences", "").status).To(Equal(http.StatusUnauthorized))
			api(http.MethodDelete, "subscribers/kim", "")
			setKim(addresses)
			Expect(withToken(http.MethodGet, "").status).To(Equal(http.StatusUnauthorized))
		})
	})
})
