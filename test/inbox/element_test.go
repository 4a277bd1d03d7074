package inbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/browser"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	element = `document.querySelector("pabal-inbox")`
	// hostPage takes the language, the operator's address and the token.
	hostPage = `<!doctype html><html lang="%s"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
		<title>Shop</title><link rel="stylesheet" href="/app.css"><script src="%s/inbox.js" defer></script>
		<nav><b>Shop</b><pabal-inbox token="%s"></pabal-inbox></nav>`
	hostStyle = `:root { color-scheme: light dark; font-family: system-ui, sans-serif } body { margin: 0 }
		nav { display: flex; align-items: center; justify-content: space-between; padding: 8px 24px; border-bottom: 1px solid #8884 }`
)

// tab is a page of an app on another origin, with a strict content security policy.
type tab struct{ *browser.Page }

func openTab(chromium *browser.Browser, language, token string) tab {
	GinkgoHelper()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(
			"default-src 'none'; style-src 'self'; img-src 'self'; script-src %[1]s; connect-src %[1]s %s; require-trusted-types-for 'script'",
			follower.PublicURL, leader.PublicURL))
		if r.URL.Path == "/app.css" {
			w.Header().Set("Content-Type", "text/css")
			fmt.Fprint(w, hostStyle)
		} else {
			fmt.Fprintf(w, hostPage, language, follower.PublicURL, token)
		}
	}))
	DeferCleanup(host.Close)
	t := tab{chromium.Open(host.URL)}
	DeferCleanup(func() { Expect(t.Problems()).To(BeEmpty()) })
	return t
}

func within(selector string) string {
	return fmt.Sprintf("%s.shadowRoot.querySelector(%q)", element, selector)
}

func (t tab) click(selector string) {
	GinkgoHelper()
	t.Do(chromedp.Click(chromedp.JSPath(within(selector))))
}

func (t tab) run(script string) {
	GinkgoHelper()
	t.Do(chromedp.Evaluate[chromedp.Void](script))
}

// shown reads the text of what can be seen.
func (t tab) shown(selector string) func() ([]string, error) {
	return browser.Eval[[]string](t.Page, fmt.Sprintf(
		"[...%s.shadowRoot.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", element, selector))
}

func (t tab) badge() func() ([]string, error) { return t.shown("[part=badge]") }

func (t tab) picture(name string) {
	GinkgoHelper()
	for _, scheme := range []string{"light", "dark"} {
		t.Prefer(scheme)
		Eventually(browser.Eval[int](t.Page, element+".shadowRoot.getAnimations().length")).Should(BeZero())
		t.Screenshot("inbox-" + name + "-" + scheme)
	}
}

var _ = Describe("<pabal-inbox>", Ordered, ContinueOnFailure, func() {
	var chromium *browser.Browser
	var shop *app
	var kim user
	BeforeAll(func() { chromium = browser.Start() })
	BeforeEach(func() {
		shop = newApp()
		kim = shop.signUp("kim")
	})

	It("updates live, and follows a link as a read and a click", func() {
		page := openTab(chromium, "en", kim.Token)
		page.click("[part=bell]")
		Eventually(page.shown(".blank strong")).Should(ConsistOf("No notifications yet"))
		page.picture("empty")

		shop.send("kim", "subject: Payment received, body: Thank you")
		shipped := shop.send("kim", "subject: Your order has shipped, url: /orders/1")
		Eventually(page.shown(".unread .subject")).Should(Equal([]string{"Your order has shipped", "Payment received"}))
		Eventually(page.badge()).Should(ConsistOf("2"))
		Expect(page.shown("[aria-live]")()).To(ConsistOf("New notification: Your order has shipped"))

		Expect(kim.post("/inbox/" + kim.items()[1].ID + "/read")).To(succeed())
		Eventually(page.shown(".unread .subject")).Should(ConsistOf("Your order has shipped"))

		page.click("a.item")
		Eventually(browser.Eval[string](page.Page, "location.pathname")).Should(Equal("/orders/1"))
		Eventually(kim.unread).Should(BeZero())
		Eventually(func() v1alpha1.Delivery {
			return decode[v1alpha1.Delivery](shop.rest(http.MethodGet, "messages/"+shipped, ""))
		}).
			Should(HaveField("ClickedAt", Not(BeNil())))
	})

	It("shows content as text, and links only to the web", func() {
		shop.send("kim", `subject: "<img src=x>", body: "<b>&amp;</b>", url: " JavaScript:void(0)"`)
		page := openTab(chromium, "en", kim.Token)
		page.click("[part=bell]")
		Eventually(page.shown(".subject, .body")).Should(Equal([]string{"<img src=x>", "<b>&amp;</b>"}))
		Expect(page.shown("a, img, b")()).To(BeEmpty())
	})

	It("works by keyboard, loads older items, and tells the app", func() {
		shop.fill("kim", 25)
		page := openTab(chromium, "en", kim.Token)
		Eventually(page.badge()).Should(ConsistOf("25"))
		page.run(`heard = []; for (const name of ["pabal-click", "pabal-unread"]) addEventListener(name, e => heard.push(e.detail.item?.body ?? "" + e.detail.unread))`)

		page.Do(chromedp.KeyEvent(kb.Tab + kb.Enter))
		Eventually(page.shown(".item")).Should(HaveLen(20))
		page.Do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.Enter))
		Eventually(browser.Eval[[]string](page.Page, "heard")).Should(Equal([]string{"Filler", "24"}))
		Expect(kim.items()[1].ReadAt).NotTo(BeNil())

		page.click(".older")
		Eventually(page.shown(".item")).Should(HaveLen(25))
		page.click(".mark-all")
		Eventually(page.shown(".unread, .older, [part=badge]")).Should(BeEmpty())
		Expect(kim.unread()).To(BeZero())
		page.Do(chromedp.KeyEvent(kb.Escape))
		Eventually(browser.Eval[string](page.Page, element+".shadowRoot.activeElement.ariaLabel")).Should(Equal("Notifications"))
		Eventually(page.shown("[part=panel]")).Should(BeEmpty())
	})

	It("gets a new token from the app, and forgets the last user when another signs in", func() {
		page := openTab(chromium, "en", shop.signIn("kim", `{"ttl": "1s"}`).Token)
		page.click("[part=bell]")
		Eventually(page.shown("[part=panel]")).Should(ConsistOf(ContainSubstring("Your session has ended")))
		shop.send("kim", "body: While signed out")

		page.run(fmt.Sprintf("%s.getToken = async () => %q; dispatchEvent(new Event('online'))", element, kim.Token))
		Eventually(page.shown(".body")).Should(ConsistOf("While signed out"))

		lee := shop.signUp("lee")
		shop.send("lee", "body: For Lee")
		page.run(fmt.Sprintf("%s.token = %q", element, lee.Token))
		Eventually(page.shown(".body")).Should(ConsistOf("For Lee"))
	})

	It("says when it cannot load, and recovers by itself", func() {
		shop.send("kim", "body: Waiting")
		end := postgres.Outage()
		page := openTab(chromium, "en", kim.Token)
		page.click("[part=bell]")
		Eventually(page.shown(".blank strong")).Should(ConsistOf("Notifications could not be loaded"))
		page.picture("error")
		end()
		Eventually(page.shown(".body")).Should(ConsistOf("Waiting"))

		page.run(`Object.defineProperty(navigator, "onLine", {value: false}); dispatchEvent(new Event("offline"))`)
		Eventually(page.shown(".notice, .body")).Should(ConsistOf("You are offline", "Waiting"))
		page.picture("offline")
	})

	DescribeTable("speaks the page's language, on a desk and on a phone", func(language string, ages []string, contents ...string) {
		for _, content := range contents {
			shop.send("kim", content)
		}
		items := kim.items()
		for i, age := range []string{"0", "12 minutes", "3 hours", "49 hours"} {
			Expect(harness.Column[int](database, `UPDATE inbox_items SET created_at = now() - $1::text::interval WHERE id::text = $2`, age, items[i].ID)()).To(BeEmpty())
		}
		Expect(kim.post("/inbox/read?through=" + items[2].ID)).To(succeed())
		page := openTab(chromium, language, kim.Token)
		page.click("[part=bell]")
		Eventually(page.shown("li:nth-child(n+3) time")).Should(Equal(ages))
		page.picture(language)

		page.Do(chromedp.EmulateViewport(375, 667, chromedp.EmulateMobile, chromedp.EmulateTouch))
		Eventually(browser.Eval[int](page.Page, within("[part=panel]")+".offsetWidth")).Should(Equal(375))
		page.picture(language + "-phone")
	},
		Entry("English", "en-GB", []string{"3 hours ago", "2 days ago"},
			`subject: Welcome to Shop, body: "Add a delivery address, and your first order ships free."`,
			`body: Your payment of $48.20 was received.`,
			`subject: Order 1234 has shipped, body: It arrives on Thursday between 2 and 6 pm., url: /orders/1234`,
			`subject: Minji and 12 others commented, body: "“Does the walnut one come in a larger size? It would be perfect for our hallway.”", url: /reviews/9`),
		Entry("Korean", "ko-KR", []string{"3시간 전", "2일 전"},
			`subject: 가입을 환영합니다, body: 배송지를 등록하면 첫 주문은 배송비가 무료입니다.`,
			`body: "48,200원 결제가 완료되었습니다."`,
			`subject: 주문하신 상품이 출발했습니다, body: 목요일 오후 2시에서 6시 사이에 도착할 예정입니다., url: /orders/1234`,
			`subject: 민지님 외 12명이 댓글을 남겼습니다, body: "“월넛 색상은 더 큰 사이즈도 있나요? 현관에 두면 딱 좋을 것 같아요.”", url: /reviews/9`),
	)
})
