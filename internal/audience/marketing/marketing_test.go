package marketing_test

import (
	"strings"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/unicode/norm"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/signing"
)

var shop = &v1alpha1.Advertising{Sender: "파발", Contact: "02-123-4567", OptOutNumber: "080-123-4567"}

var _ = DescribeTable("a Korean text",
	func(settings *v1alpha1.Advertising, body, want string) {
		text := v1alpha1.Content{Body: body}
		Expect(marketing.MarkText(&text, settings)).To(Equal(want != ""))
		if want != "" {
			Expect(text).To(Equal(v1alpha1.Content{Body: want}))
			Expect(marketing.MarkText(&text, settings)).To(BeTrue())
			Expect(text.Body).To(Equal(want))
		}
	},
	Entry("gets both lines", shop, "할인\n", "(광고)파발 02-123-4567\n할인\n무료수신거부 080-123-4567"),
	Entry("keeps its own opening", shop, " (광고)상점 할인", "(광고)상점 할인\n무료수신거부 080-123-4567"),
	Entry("keeps its own closing", shop, "할인 [무료 수신거부]0801112222", "(광고)파발 02-123-4567\n할인 [무료 수신거부]0801112222"),
	Entry("does not count lines in the middle", shop, "무료거부 0801112222 (광고)", "(광고)파발 02-123-4567\n무료거부 0801112222 (광고)\n무료수신거부 080-123-4567"),
	Entry("needs no settings if it has both, even decomposed", nil, norm.NFD.String("(광고)상점\n무료거부 080-111-2222\r\n"), "(광고)상점\n무료거부 080-111-2222"),
	Entry("cannot do without an opening", nil, "할인\n무료거부 0801112222", ""),
	Entry("cannot do without a number", &v1alpha1.Advertising{Sender: "파발"}, "(광고)상점 할인", ""),
)

var _ = DescribeTable("a Korean push",
	func(settings *v1alpha1.Advertising, text, want v1alpha1.Content) {
		for range 2 {
			marketing.MarkPush(&text, settings)
			Expect(text).To(Equal(want))
		}
	},
	Entry("without settings", nil, v1alpha1.Content{Subject: "세일", Body: "할인"}, v1alpha1.Content{Subject: "(광고)세일", Body: "(광고) 할인\n수신거부: 알림 설정"}),
	Entry("with them", shop, v1alpha1.Content{Body: "할인"}, v1alpha1.Content{Body: "(광고)파발 02-123-4567 할인\n무료수신거부 080-123-4567"}),
	Entry("that shows nothing", shop, v1alpha1.Content{URL: "app://sale"}, v1alpha1.Content{URL: "app://sale"}),
)

var _ = Describe("an email's footer", func() {
	urls := marketing.SampleURLs

	It("ends each part, inside the body", func() {
		text := v1alpha1.Content{Body: "Sale\n", HTML: "<BODY><p>İ Sale</p></BODY></html>"}
		urls.AddFooter(&text, marketing.English)
		Expect(text.Body).To(Equal("Sale\n\nUnsubscribe or change your preferences: " + urls.Preferences + "\n"))
		Expect(text.HTML).To(MatchRegexp(`^<BODY><p>İ Sale</p><p .*href="%s".*</p></BODY></html>$`, urls.Preferences))
	})

	It("is left out of a part that has a link, and makes no part of its own", func() {
		text := v1alpha1.Content{HTML: `<a href="` + urls.Unsubscribe + `">Stop</a>`}
		before := text
		urls.AddFooter(&text, marketing.Korean)
		Expect(text).To(Equal(before))
	})
})

var _ = It("reads a link back, which fits a header's line at its longest", func() {
	links := signing.Links{Base: "https://notifications.example.com", Keyring: &signing.Keyring{}}
	links.Keyring.Set([]byte("key"))
	link := &marketing.Link{
		Namespace: strings.Repeat("n", 63), NamespaceUID: uuid.New(), Language: marketing.Korean,
		Delivery: delivery.Reference{UID: uuid.New(), Created: time.Unix(1_800_000_000, 0), Index: 999},
		Address:  strings.Repeat("a", 254), Subscriber: strings.Repeat("s\n", 127), SubscriberSince: time.UnixMicro(1_700_000_000_000_001),
	}
	url := link.URLs(links).Unsubscribe
	Expect(len("List-Unsubscribe: <>" + url)).To(BeNumerically("<=", 998))
	parsed, ok := marketing.ParseLink(links.Keyring, strings.TrimPrefix(url, links.Base+marketing.UnsubscribePath))
	Expect(ok).To(BeTrue())
	Expect(parsed).To(Equal(link))
})
