package tracking_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/html"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/providers"
)

const base = "https://n.example.com"

var (
	reference = delivery.Reference{UID: uuid.MustParse("7f1c2a9e-52b1-4c0e-9d53-0a6f3e1b8c44"), Created: time.Unix(1_800_000_000, 0), Index: 7}
	clickLink = regexp.MustCompile(`"` + base + tracking.ClickPath + `([\w-]+)/([\w-]+)"`)
	pixel     = regexp.MustCompile(`<img src="` + base + tracking.OpenPath + `([\w-]+)"[^>]*>`)
)

var longestTarget = "https://a.example/" + strings.Repeat("x", 1400-len("https://a.example/"))

func newTracker() *tracking.Tracker {
	keyring := &signing.Keyring{}
	keyring.Set([]byte("first"))
	types := map[string]map[string]*v1alpha1.NotificationTypeSpec{"team": {
		"both":    {Tracking: &v1alpha1.Tracking{Opens: true, Clicks: true}},
		"opens":   {Tracking: &v1alpha1.Tracking{Opens: true}},
		"clicks":  {Tracking: &v1alpha1.Tracking{Clicks: true}},
		"neither": {},
	}}
	return &tracking.Tracker{
		Links: tracking.Links{Base: base, Keyring: keyring},
		Types: func(namespace string) map[string]*v1alpha1.NotificationTypeSpec { return types[namespace] },
	}
}

func track(tracker *tracking.Tracker, notificationType, text string) string {
	request := &providers.Request{Channel: v1alpha1.ChannelEmail, Content: v1alpha1.Content{HTML: text}}
	tracker.Track(request, "team", notificationType, reference)
	return request.Content.HTML
}

// tagsOf lists each start tag as a browser reads it, with a tracked link's target in its place.
func tagsOf(tracker *tracking.Tracker, text string) (tags []html.Token) {
	for tokens := html.NewTokenizer(strings.NewReader(text)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		for i, attribute := range token.Attr {
			if parts := clickLink.FindStringSubmatch(`"` + attribute.Val + `"`); parts != nil {
				_, token.Attr[i].Val, _ = tracker.Links.VerifyClick(parts[1], parts[2])
			}
			token.Attr[i].Val = strings.TrimSpace(strings.ReplaceAll(token.Attr[i].Val, "\n", ""))
		}
		tags = append(tags, token)
	}
	return tags
}

var _ = Describe("an email", func() {
	var tracker *tracking.Tracker
	BeforeEach(func() { tracker = newTracker() })

	// shown writes each tracked link as [its verified target], and the pixel as [pixel].
	shown := func(notificationType, text string) string {
		text = clickLink.ReplaceAllStringFunc(track(tracker, notificationType, text), func(link string) string {
			parts := clickLink.FindStringSubmatch(link)
			of, target, ok := tracker.Links.VerifyClick(parts[1], parts[2])
			Expect([]any{of, ok}).To(HaveExactElements(reference, true))
			return "[" + target + "]"
		})
		return pixel.ReplaceAllString(text, "[pixel]")
	}

	DescribeTable("has only the hrefs of its links changed", func(text, want string) { Expect(shown("clicks", text)).To(Equal(want)) },
		Entry(nil, "<P>Tom &amp Jerry\r\n<A  CLASS=x HREF = 'HTTP://a.example/' >go</A>", "<P>Tom &amp Jerry\r\n<A  CLASS=x HREF = [HTTP://a.example/] >go</A>"),
		Entry(nil, `<a href=https://a.example/x/>`, `<a href=[https://a.example/x/]>`),
		Entry(nil, `<a href="https://a.example/?a=1&amp;b=2&copy=3&#38;d#top">`, `<a href=[https://a.example/?a=1&b=2&copy=3&d#top]>`),
		Entry(nil, `<a title='href="https://b.example" >' data-href="x" download href="https://a.example">`, `<a title='href="https://b.example" >' data-href="x" download href=[https://a.example]>`),
		Entry(nil, "<a href=\" https://a.example/\n한글 \" href=\"https://b.example\">", `<a href=[https://a.example/한글] href="https://b.example">`),
		Entry("the longest", `<a href="`+longestTarget+`">`, `<a href=[`+longestTarget+`]>`),
		Entry(nil, `<area href="https://a.example"/>`, `<area href=[https://a.example]/>`),
		Entry(nil, `<!--[if !mso]><!--><a href="https://a.example"><!--<![endif]-->`, `<!--[if !mso]><!--><a href=[https://a.example]><!--<![endif]-->`),
		Entry(nil, `<a href="`+base+`.example.org/">`, `<a href=[`+base+`.example.org/]>`),
	)

	DescribeTable("keeps", func(text string) { Expect(track(tracker, "clicks", text)).To(Equal(text)) },
		Entry("other schemes", `<a href="mailto:a@example.com"><a href="tel:1"><a href="app://x"><a href="#top"><a href="/x?u=https://a.example"><a href><a>`),
		Entry("what is no link", `<link href="https://a.example"><img src="https://a.example"><abbr href="https://a.example"> https://a.example`),
		Entry("what only Outlook sees", `<!--[if mso]><a href="https://a.example"><![endif]-->`),
		Entry("text that looks like a link", `<style>/* <a href="https://a.example"> */</style><textarea><a href="https://a.example"></textarea>`),
		Entry("links to the operator", `<a href="`+base+`/unsubscribe/x"><a href="HTTPS://N.example.com">`),
		Entry("a link that asks for it", `<a href="https://a.example" DATA-PABAL-UNTRACKED>`),
		Entry("a link that would grow too long", `<a href="`+longestTarget+`x">`),
		Entry("a link that no header can carry", "<a href=\"https://a.example/\x01\"><a href=\"https://a.example/\xb0\">"),
		Entry("a tag that never ends", `<a href="https://a.example`),
	)

	DescribeTable("has its pixel at the end of its body", func(text, want string) { Expect(shown("both", text)).To(Equal(want)) },
		Entry(nil, `<body>Hi</BODY ><!-- </body> --></html>`, `<body>Hi[pixel]</BODY ><!-- </body> --></html>`),
		Entry(nil, `Hi`, `Hi[pixel]`),
		Entry(nil, `<a href="http://a.example"></body><a href="http://b.example">`, `<a href=[http://a.example]>[pixel]</body><a href=[http://b.example]>`),
	)

	It("is tracked only as far as its type asks", func() {
		const text = `<a href="https://a.example">`
		Expect(shown("opens", text)).To(Equal(text + "[pixel]"))
		for _, untracked := range []string{"neither", "missing", ""} {
			Expect(track(tracker, untracked, text)).To(Equal(text))
		}
		Expect(track(tracker, "both", "")).To(BeEmpty())
		secret := &providers.Request{Channel: v1alpha1.ChannelEmail, Sensitive: true, Content: v1alpha1.Content{HTML: text}}
		tracker.Track(secret, "team", "both", reference)
		Expect(secret.Content.HTML).To(Equal(text))
	})

	It("reads the same afterwards, however it is malformed", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		pieces := []string{"<a ", "<a ", "<a/", ">", ">", " ", "\n", "/", "=", `"`, "'", "href", " href=", `href="https://a.example/?x&amp;y"`, "HREF='http://b.example'", "http://c.example", "t", "<!--", "-->"}
		tracked := 0
		for range 20_000 {
			var text strings.Builder
			for range random.IntN(14) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			if after := track(tracker, "clicks", text.String()); after != text.String() {
				tracked++
				Expect(tagsOf(tracker, after)).To(Equal(tagsOf(tracker, text.String())), text.String())
			}
		}
		Expect(tracked).To(BeNumerically(">", 200))
	})

	It("has tokens that hold for one delivery, use and target, through one rotation", func() {
		text := track(tracker, "both", `<a href="https://a.example"><a href="https://b.example">`)
		links, open := clickLink.FindAllStringSubmatch(text, -1), pixel.FindStringSubmatch(text)[1]
		leads := func(token, target string) bool { _, _, ok := tracker.Links.VerifyClick(token, target); return ok }
		opens := func(token string) bool { _, ok := tracker.Links.VerifyOpen(token); return ok }
		neighbour := reference
		neighbour.Index++

		tracker.Links.Keyring.Set([]byte("second"), []byte("first"))
		Expect(leads(links[0][1], links[0][2])).To(BeTrue())
		Expect(opens(open)).To(BeTrue())
		Expect([]bool{
			leads(links[0][1], links[1][2]), leads(open, ""), leads(links[0][1], links[0][2]+"!"),
			opens(links[0][1]), opens(neighbour.String() + open[32:]), opens(open[:32]), opens(""),
		}).To(HaveEach(BeFalse()))
	})
})

var _ = Describe("an app's payload", func() {
	DescribeTable("carries a receipt URL", func(channel v1alpha1.Channel, carries bool) {
		tracker := newTracker()
		request := &providers.Request{Channel: channel, Content: v1alpha1.Content{Body: "Hi"}}
		tracker.Track(request, "team", "", reference)
		Expect(request.HasReceipt()).To(Equal(carries))
		if carries {
			var data map[string]string
			Expect(json.Unmarshal(request.Content.Data.Raw, &data)).To(Succeed())
			of, ok := tracker.Links.VerifyReceipt(strings.TrimPrefix(data[providers.ReceiptKey], base+tracking.ReceiptPath))
			Expect([]any{of, ok}).To(HaveExactElements(reference, true))
		}
	},
		Entry(nil, v1alpha1.ChannelPush, true), Entry(nil, v1alpha1.ChannelWebPush, true), Entry(nil, v1alpha1.ChannelInApp, true),
		Entry(nil, v1alpha1.ChannelEmail, false), Entry(nil, v1alpha1.ChannelSMS, false), Entry(nil, v1alpha1.ChannelWebhook, false),
	)
})

func BenchmarkTrack(b *testing.B) {
	row := `<tr><td style="padding:8px;font-family:Arial,sans-serif;color:#333333">` + strings.Repeat("Some words of a newsletter. ", 5) + "</td></tr>\n"
	letter := strings.Repeat(strings.Repeat(row, 11)+`<a href="https://shop.example.com/item?id=1&amp;from=mail" style="color:#0066cc">Buy</a>`, 20)
	tracker := newTracker()
	for name, texts := range map[string][]string{"same": {letter}, "personal": {"Kim" + letter, "Lee" + letter}} {
		b.Run(fmt.Sprintf("%s %d KB", name, len(letter)/1000), func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				track(tracker, "both", texts[n%len(texts)])
			}
		})
	}
	b.Run("receipt", func(b *testing.B) {
		for b.Loop() {
			tracker.Track(&providers.Request{Channel: v1alpha1.ChannelPush, Content: v1alpha1.Content{Body: "Hi"}}, "team", "", reference)
		}
	})
}
