package email_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
)

func TestEmail(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "email")
}

func roundTrip(from v1alpha1.Mailbox, request *providers.Request) emailtest.Mail {
	GinkgoHelper()
	sender, err := email.ParseSender(from)
	Expect(err).NotTo(HaveOccurred())
	var raw bytes.Buffer
	sender.Compose(&raw, request, time.Now())
	mail, err := emailtest.Parse(raw.Bytes())
	Expect(err).NotTo(HaveOccurred(), raw.String())
	return mail
}

var _ = Describe("a composed mail", func() {
	It("reads as it was written, whatever the text", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		ascii := []string{"a", "word", " ", "  ", ".", "=", `"`, `\`, ";", "%41", "+", "'", strings.Repeat("x", 90)}
		awkward := append([]string{"\t", "\n", "\r", "\r\n", "\n.\n", "\r\nBcc: x@example.com", "\n--=_mixed--\n", "é", "🎉", "주문"}, ascii...)
		text := func(extra ...string) string {
			alphabet := append(extra, [][]string{ascii, awkward, {"주문", "가", " "}}[random.IntN(3)]...)
			var built strings.Builder
			for range 1 + random.IntN(1<<random.IntN(9)) {
				built.WriteString(alphabet[random.IntN(len(alphabet))])
			}
			return built.String()
		}
		withLF := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

		for range 300 {
			request := emailtest.NewRequest(1)
			request.Content = v1alpha1.Content{Subject: text("=?utf-8?q?x?="), Body: text(), HTML: text()}
			if drop := random.IntN(3); drop < 2 {
				*[]*string{&request.Content.Body, &request.Content.HTML}[drop] = ""
			}
			request.Email = &v1alpha1.EmailOptions{}
			for range random.IntN(3) {
				attachment := v1alpha1.Attachment{Filename: text(), ContentType: "text/csv", Data: []byte(text("\x00\xff"))}
				request.Email.Attachments = append(request.Email.Attachments, attachment)
			}

			mail := roundTrip(emailtest.From, request)
			Expect(mail.Subject).To(Equal(request.Content.Subject))
			Expect(mail.Text).To(Equal(withLF(request.Content.Body)))
			Expect(mail.HTML).To(Equal(withLF(request.Content.HTML)))
			Expect(mail.Attachments).To(Equal(request.Email.Attachments))
		}
	})

	It("keeps encoded lines within 76 characters, with no blank at the end for a relay to strip", func() {
		sender, err := email.ParseSender(emailtest.From)
		Expect(err).NotTo(HaveOccurred())
		for length := range 160 {
			for _, end := range []string{"", " ", "\t\n", " \r", "=", "=\n", "é \n"} {
				request := emailtest.NewRequest(1)
				request.Content = v1alpha1.Content{Body: "Dear customer" + strings.Repeat("x", length) + end}
				var raw bytes.Buffer
				sender.Compose(&raw, request, time.Now())
				_, body, _ := strings.Cut(raw.String(), "quoted-printable\r\n\r\n")
				Expect(body).To(MatchRegexp(`^((.{0,75}\S)?\r\n)+$`))
				Expect(roundTrip(emailtest.From, request).Text).To(Equal(strings.ReplaceAll(request.Content.Body, "\r", "\n")))
			}
		}
	})

	DescribeTable("shows its sender", func(from, name, address string) {
		mail := roundTrip(v1alpha1.Mailbox(from), emailtest.NewRequest(1))
		Expect([]string{mail.FromName, mail.From}).To(Equal([]string{name, address}))
	},
		Entry("bare", "a@shop.example", "", "a@shop.example"),
		Entry("quoted", `"Shop, Inc." <a@Shop.Example>`, "Shop, Inc.", "a@shop.example"),
		Entry("Korean, with punctuation", `"(주)파발, 고객센터" <a@한국.example>`, "(주)파발, 고객센터", "a@xn--3e0b707e.example"),
		Entry("Korean, with brackets and no quotes", `(주)파발 <a@shop.example>`, "(주)파발", "a@shop.example"),
		Entry("with a comma and no quotes", `Shop, Inc. <a@shop.example>`, "Shop, Inc.", "a@shop.example"),
		Entry("long", strings.Repeat("파", 300)+" <a@shop.example>", strings.Repeat("파", 300), "a@shop.example"),
	)

	DescribeTable("needs one sender", func(from string) {
		Expect(email.ParseSender(v1alpha1.Mailbox(from))).Error().To(MatchError(ContainSubstring("from")))
	}, Entry(nil, "shop"), Entry(nil, "a@shop.example, b@shop.example"), Entry(nil, "Shop <가@shop.example>"))

	It("attaches a mail as a plain file", func() {
		request, _ := emailtest.FullRequest()
		request.Email.Attachments[0].ContentType = "message/rfc822"
		Expect(roundTrip(emailtest.From, request).Attachments).To(HaveExactElements(HaveField("ContentType", "application/octet-stream")))
	})
})

var _ = Describe("tags", func() {
	It("tell `to` from a cc, without holding an address", func() {
		request, _ := emailtest.FullRequest()
		tags := email.TagsOf(request)
		Expect(tags.Recipient).To(MatchRegexp(`^[0-9a-f]{16}$`))
		Expect(tags.Decides("KIM@example.com")).To(BeTrue())
		Expect(tags.Decides(request.Email.CC[0])).To(BeFalse())
	})

	It("take any address for `to` if there is no cc, since mail is forwarded", func() {
		Expect(email.TagsOf(emailtest.NewRequest(1)).Decides("forwarded@example.org")).To(BeTrue())
	})

	It("decide nothing for mail that others sent", func() {
		Expect(email.Tags{}.Decides(emailtest.To)).To(BeFalse())
	})
})
