package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/browser"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	text      = `channel: sms, to: "+821000000142", content: {body: Your parcel is here}`
	nextYears = `sendAt: "2099-01-01T00:00:00Z"`
)

// newTeam is a namespace whose vendor refuses everything, until it is told otherwise.
func newTeam() (*harness.Tenant, *harness.Receiver) {
	GinkgoHelper()
	tenant, receiver := cluster.NewTenant(), harness.NewReceiver()
	tenant.AddProvider("gateway", receiver.Provider())
	receiver.AnswerAll(http.StatusUnprocessableEntity)
	return tenant, receiver
}

func addFailed(tenant *harness.Tenant, name, spec string) {
	GinkgoHelper()
	tenant.Add("Message", name, spec)
	Eventually(tenant.MessageStatus(name)).Should(HaveField("Phase", v1alpha1.PhaseFailed))
}

var _ = Describe("The console in a browser", Ordered, ContinueOnFailure, func() {
	var operator *harness.Operator
	var chromium *browser.Browser
	var tenant *harness.Tenant
	var receiver *harness.Receiver
	BeforeAll(func() {
		operator, chromium = cluster.StartOperator(postgres.NewDatabase().Flag(), "--default-region=KR"), browser.Start()
	})
	BeforeEach(func() { tenant, receiver = newTeam() })

	openAs := func(role, address string) page {
		GinkgoHelper()
		p := open(chromium, linkFor(operator, tenant.Token(role)))
		p.shows("aside", role)
		p.visit("#/%s/%s", tenant.Namespace, address)
		return p
	}

	It("signs in from a kubeconfig, finds a failed message, says why it failed, and sends it again once", func() {
		addFailed(tenant, "parcel", text)
		receiver.AnswerAll(http.StatusOK)
		link, err := cluster.Command("console", "--print", "-n", tenant.Namespace).Output()
		Expect(err).NotTo(HaveOccurred())

		p := open(chromium, strings.TrimSpace(string(link)))
		p.shows("h1", "Overview")
		Expect(browser.Eval[string](p.Page, "location.href")()).NotTo(ContainSubstring("ticket"))
		p.run("document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '/', bubbles: true}))")
		p.shows("h1", "Deliveries")
		p.Do(chromedp.KeyEvent("010-0000-0142\r"))
		Eventually(browser.Eval[string](p.Page, "location.hash")).Should(HaveSuffix("?q=010-0000-0142"))
		p.settle()
		p.shows("tbody", "parcel", "Failed")
		p.click("tbody a")
		p.shows(".verdict", "Refused by the vendor", "The vendor would not take this message.")
		p.shows(".timeline", "gateway refused it", "422")
		p.shows(".message", "Your parcel is here")

		p.click("button.retry")
		p.Screenshot("retry")
		p.Do(chromedp.DoubleClick(chromedp.CSS("dialog .primary")))
		p.shows(".verdict", "Accepted by the vendor")
		Expect(receiver.IDs()).To(HaveExactElements("parcel", HavePrefix("parcel.retry-")))
		Expect(receiver.Arrivals()[1]).To(HaveField("Content.Body", "Your parcel is here"))

		p.visit("#/%s/deliveries/parcel", tenant.Namespace)
		p.shows(".verdict", "sent again already", "See the retry")
	})

	It("warns before it repeats what may have arrived", func() {
		tenant.AddProvider("silent", "channels: [sms], sandbox: {outcome: Unknown}")
		addFailed(tenant, "doubtful", text+", provider: silent, onUnknownOutcome: Fail")
		p := openAs("pabal-admin", "deliveries/doubtful")
		p.click("button.retry")
		p.shows("dialog", "could get it twice", "Send anyway")
		p.Screenshot("retry-warning")
		p.click("dialog .primary")
		p.shows(".facts", "doubtful.retry-")
	})

	It("lets support cancel, and offers it no retry", func() {
		tenant.Add("Message", "later", text+", "+nextYears)
		p := openAs("pabal-support", "deliveries/later")
		p.shows(".verdict", "Scheduled")
		p.click("button.cancel")
		p.click("dialog .danger")
		p.shows(".verdict", "It was cancelled before it went out.")
		Expect(p.count("button.retry")()).To(BeZero())
	})

	It("shows a bulk send's progress as it happens", func() {
		receiver.AnswerAll(http.StatusOK)
		tenant.Add("MessageBatch", "news", "channel: email, content: {body: Hello}, suspend: true, "+harness.Entries(0, 30))
		p := openAs("pabal-support", "sends")
		p.shows(".progress", "news", "Paused", "Recipients: 30")
		tenant.Edit("MessageBatch", "news", "spec: {suspend: false}")
		p.shows(".progress", "100%")
	})

	It("shows hostile content as text, and HTML in a frame that runs and loads nothing", func() {
		var requests atomic.Int32
		outside := httptest.NewUnstartedServer(http.NotFoundHandler())
		outside.Config.ConnState = func(net.Conn, http.ConnState) { requests.Add(1) }
		outside.Start()
		DeferCleanup(outside.Close)
		hostile := strings.ReplaceAll(`<p>Dear you</p><img src="URL/i" onerror="top.document.title='ran'"><script>fetch('URL/s'); top.postMessage('ran', '*')</script>`+
			`<link rel="preconnect" href="URL"><meta http-equiv="refresh" content="0;URL/m"><iframe src="URL/f"></iframe><style>@import 'URL/c'; p {background: url(URL/b)}</style>`, "URL", outside.URL)
		addFailed(tenant, "hostile", fmt.Sprintf("channel: email, to: a@example.com, idempotencyKey: <img src=x>, content: {subject: %q, html: %[1]q, url: 'javascript:alert(1)'}", hostile))

		// The browser reports what it blocks in the frame, so this page is not held to having no problems.
		p := page{chromium.Open(linkFor(operator, tenant.Token("pabal-support")))}
		p.shows("aside", "pabal-support")
		p.run(`addEventListener('message', () => { document.title = 'ran' }); document.addEventListener('load', event => { window.framed = event.target.tagName }, true)`)
		p.visit("#/%s/deliveries/hostile", tenant.Namespace)
		p.shows("main", hostile, "<img src=x>", "javascript:alert(1)")
		Eventually(browser.Eval[bool](p.Page, "document.querySelector('iframe').contentDocument === null && window.framed === 'IFRAME'")).Should(BeTrue())
		Consistently(requests.Load, "1s").Should(BeZero())
		p.Screenshot("hostile")
		Expect(p.count("main img, main script, a[href^=javascript]")()).To(BeZero())
		Expect(browser.Eval[string](p.Page, "document.title")()).To(HavePrefix("hostile"))
	})

	It("says that the database is down, and recovers by itself", func() {
		addFailed(tenant, "parcel", text)
		p := openAs("pabal-support", "providers")
		end := postgres.Outage()
		p.visit("#/%s/deliveries?q=%%2B821000000142", tenant.Namespace)
		p.shows("main", "Unavailable for now")
		p.Screenshot("outage")
		end()
		p.shows("tbody", "parcel")
	})

	It("gives another server on the same host nothing of its session, and keeps it for a new tab", func() {
		openAs("pabal-support", "providers").shows("main", "gateway")
		neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "cookie=%q authorization=%q", r.Header.Get("Cookie"), r.Header.Get("Authorization"))
		}))
		DeferCleanup(neighbour.Close)
		other := page{chromium.Open(neighbour.URL + "/v1/caller")}
		other.shows("body", `cookie="" authorization=""`)
		Expect(browser.Eval[int](other.Page, "localStorage.length")()).To(BeZero())
		open(chromium, operator.APIURL+"/console/#/"+tenant.Namespace+"/providers").shows("main", "gateway")
	})

	It("signs out, and then asks for a new link", func() {
		link := linkFor(operator, tenant.Token("pabal-support"))
		p := open(chromium, link)
		p.click("[aria-label='Sign out']")
		p.click("dialog .primary")
		p.shows("main", "pabal console")
		Expect(browser.Eval[[]string](p.Page, "Object.keys(localStorage)")()).NotTo(ContainElement("pabal-session"))
		p.Do(chromedp.Navigate(link))
		p.shows("main", "That link has been used")
	})
})

var _ = It("works without Postgres, and says what needs it", func() {
	operator := cluster.StartOperator()
	tenant, _ := newTeam()
	addFailed(tenant, "parcel", text)
	p := open(browser.Start(), linkFor(operator, tenant.Token("pabal-admin")))
	p.shows("main", "This needs Postgres", "Backlog by priority", "gateway")
	p.Screenshot("no-postgres")
	p.visit("#/%s/deliveries?q=parcel", tenant.Namespace)
	p.shows("tbody", "+821000000142")
	p.visit("#/%s/subscribers", tenant.Namespace)
	p.shows("main", "Subscribers", "This needs Postgres")
	p.visit("#/%s/templates", tenant.Namespace)
	p.shows("main", "No templates yet")
	p.visit("#/kube-system/providers")
	p.shows("main", "You may not see this")
})
