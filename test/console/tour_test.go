package console_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/test/browser"
	"github.com/pabal-dev/pabal/test/harness"
)

func fixture(name string) string {
	GinkgoHelper()
	text, err := os.ReadFile("testdata/" + name)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func phones(count int) string {
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, `{"to": "+1202555%04d"}`+"\n", 100+n%100)
	}
	return fmt.Sprintf("entries: %q", lines.String())
}

// openShop fills a namespace with a week of a made-up shop, and with something in every state.
func openShop(ctx context.Context, operator *harness.Operator, database harness.Database) *harness.Tenant {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	Expect(cluster.Create(ctx, namespace)).To(Succeed())
	shop := cluster.Tenant(namespace.Name)
	Expect(config.Apply(ctx, cluster, []byte(fixture("shop.yaml")))).NotTo(BeEmpty())
	for _, name := range []string{"mail", "sms-primary", "sms-backup", "kakao"} {
		Eventually(shop.ProviderCondition(name, v1alpha1.ConditionReady)).Should(HaveField("Status", metav1.ConditionTrue))
	}
	api, err := connect(ctx, cluster.Config, shop.Namespace, operator.APIURL)
	Expect(err).NotTo(HaveOccurred())
	Eventually(func() error {
		return api.Do(ctx, http.MethodPost, "subscribers", &v1alpha1.Values{Raw: []byte(fixture("subscribers.json"))}, nil)
	}).Should(Succeed())
	Expect(api.Do(ctx, http.MethodPut, "suppressions/email/mina@example.com", map[string]string{"scope": "marketing"}, nil)).To(Succeed())
	Expect(harness.Column[string](database, fixture("week.sql"), string(namespace.UID))()).Error().NotTo(HaveOccurred())

	shop.Add("MessageBatch", "spring-sale", "channel: sms, provider: sms-slow, priority: low, category: promotion, content: {body: Spring sale}, "+phones(400))
	shop.Add("MessageBatch", "march-statements", `channel: email, category: billing, content: {subject: Statement, body: Ready}, sendAt: "2099-01-01T00:00:00Z", `+harness.Entries(0, 250))
	shop.Add("MessageBatch", "terms-update", "channel: email, category: legal, content: {subject: New terms, body: Please read}, "+harness.Entries(0, 120))
	Eventually(shop.BatchStatus("terms-update")).Should(HaveField("Phase", v1alpha1.PhaseSent))
	// Times of registration are in seconds, and these are to be on top.
	time.Sleep(time.Second)
	const order = "template: order-shipped, category: order, variables: {name: Mina, order: 20931, total: 48000}"
	shop.Add("Message", "order-20931-mail", "channel: email, to: mina@example.com, subscriber: u-1042, "+order)
	shop.Add("Message", "order-20931-shipped", `channel: alimtalk, to: "+821000000142", subscriber: u-1042, locale: ko, idempotencyKey: order-20931,
		priority: high, fallback: [{channel: sms, provider: sms-primary}], `+order)
	shop.Add("Message", "login-code-7731", `channel: sms, to: "+12025550188", provider: sms-backup, priority: critical, category: login, sensitive: true, content: {body: "Code 481516"}`)
	shop.Add("Message", "driver-call-88", "channel: push, to: dGVzdC10b2tlbg, device: {platform: fcm}, priority: high, category: dispatch, content: {body: New pickup}")
	shop.Add("Notification", "comment-5512", "type: comment, to: {subscribers: [u-1042, u-1043, u-1044]}, actor: {name: Jun}")
	shop.Add("Notification", "restock-301", "type: restock, to: {subscribers: [u-1042, u-1043, u-1044]}")
	Eventually(shop.MessageStatus("order-20931-shipped")).Should(HaveField("Phase", v1alpha1.PhaseFailed))
	return shop
}

// stop is a page of the tour, with what it must say in English and in Korean.
type stop struct {
	name, address   string
	english, korean []string
}

var tour = []stop{
	{"overview", "overview", []string{"Volume and failures", "No such address", "Alimtalk", "250 for later", "No credentials"}, []string{"발송량과 실패", "없는 주소"}},
	{"types", "overview?days=1&by=type", []string{"newsletter"}, []string{"유형별"}},
	{"deliveries", "deliveries", []string{"+821000000142", "Show more"}, []string{"더 보기"}},
	{"nothing", "deliveries?q=nobody@example.com", []string{"Nothing matches"}, []string{"검색 결과가 없습니다"}},
	{"failed", "deliveries/order-20931-shipped", []string{"Fell back to SMS", "Send again", "주문 20931"}, []string{"대체 발송: 문자", "다시 보내기"}},
	{"email", "deliveries/order-20931-mail", []string{"Delivered", "Order 20931 is on its way"}, []string{"도착"}},
	{"sensitive", "deliveries/login-code-7731", []string{"is never shown"}, []string{"민감한 내용"}},
	{"subscribers", "subscribers", []string{"u-1042", "jun@example.com"}, []string{"구독자", "u-1042"}},
	{"subscriber", "subscribers/u-1042", []string{"Asia/Seoul", "Marketing blocked", "Gathering a digest", "No consent", "If this were sent now", "Until "}, []string{"묶는 중"}},
	{"sends", "sends", []string{"spring-sale", "Scheduled", "comment-5512"}, []string{"예약됨"}},
	{"providers", "providers", []string{"sms-backup", "No credentials"}, []string{"정상"}},
	{"templates", "templates/order-shipped", []string{"Order [order] is on its way"}, []string{"시험해 볼 변수"}},
	{"alimtalk", "templates/order-shipped?channel=alimtalk", []string{"배송 조회"}, []string{"배송 조회"}},
}

// With PABAL_SCREENSHOTS, this leaves a picture of every page in that folder.
var _ = It("shows every page in both languages, both themes, and on a phone", func(ctx context.Context) {
	database := postgres.NewDatabase()
	operator := cluster.StartOperator(database.Flag())
	shop := openShop(ctx, operator, database)
	bindGroup(ctx, shop, "care", "pabal-admin")
	agent := rest.CopyConfig(cluster.Config)
	agent.Impersonate = rest.ImpersonationConfig{UserName: "support@example.com", Groups: []string{"care"}}
	api, err := connect(ctx, agent, shop.Namespace, operator.APIURL)
	Expect(err).NotTo(HaveOccurred())
	var link struct{ Path string }
	Expect(api.DoAt(ctx, http.MethodPost, "/v1/caller/link", nil, &link)).To(Succeed())

	p := open(browser.Start(), operator.APIURL+"/")
	p.shows("main", "pabal console")
	p.Screenshot("sign-in")
	p.Do(chromedp.Navigate(operator.APIURL + link.Path))
	p.shows("aside", "support@example.com")
	p.visit("#/shop/overview")
	p.shows(".last", "Alimtalk")
	p.run("document.querySelector('.last .tabs a:last-child').click()")
	p.shows(".last", "newsletter")
	for _, look := range []struct {
		name, language, theme string
		width, height         int64
	}{{"light", "en", "light", 1280, 1130}, {"dark", "ko", "dark", 1280, 1130}, {"phone", "ko", "light", 375, 1400}} {
		p.Prefer(look.theme)
		p.run(fmt.Sprintf("localStorage.setItem('language', %q)", look.language))
		p.Do(chromedp.EmulateViewport(look.width, look.height), chromedp.Reload())
		for _, stop := range tour {
			By(look.name + " " + stop.name)
			p.visit("#/shop/%s", stop.address)
			p.shows("main", map[string][]string{"en": stop.english, "ko": stop.korean}[look.language]...)
			p.settle()
			p.Screenshot(look.name + "-" + stop.name)
			Expect(p.text("main")()).NotTo(MatchRegexp(`undefined|NaN|\[object|\bnull\b|\bfalse\b`))
			Expect(browser.Eval[int64](p.Page, "document.documentElement.scrollWidth")()).To(BeNumerically("<=", look.width), "nothing sticks out")
		}
	}
})
