package webpush_test

import (
	"context"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/webpush"
	"github.com/pabal-dev/pabal/providers/webpush/webpushfake"
)

func TestWebPush(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "webpush")
}

var _ = conformance.Suite("Web Push", webpush.Vendor, webpushfake.New)

var _ = Describe("the Web Push provider", func() {
	var fake *webpushfake.Fake
	var rig *httpfake.Rig
	BeforeEach(func() {
		fake = webpushfake.New()
		rig = httpfake.NewRig(webpush.Vendor, fake)
		rig.Request.DedupeKey = "key-1"
	})

	It("gives the service worker the content, with every digit of its numbers", func() {
		rig.Request.Priority = v1alpha1.PriorityHigh
		rig.Request.Content = v1alpha1.Content{
			Subject: "Shipped", Body: "A&B", URL: "/orders/1", Data: &v1alpha1.Values{Raw: []byte(`{"order": 123456789012345678901}`)},
		}
		Expect(rig.Send().VendorID).To(Equal("message-1"))
		Expect(fake.Browser.Decrypt(fake.Last().Payload)).To(BeEquivalentTo(
			`{"title":"Shipped","body":"A&B","url":"/orders/1","data":{"order":123456789012345678901},"tag":"key-1"}`))
		Expect(fake.Last().Header.Get("Urgency")).To(Equal("high"))
		Expect(strconv.Atoi(fake.Last().Header.Get("TTL"))).To(BeNumerically("~", 3500, 100))
	})

	It("keeps its token, and never repeats a salt or key", func() {
		rig.Send()
		first := fake.Last()
		rig.Send()
		Expect(fake.Last().Header.Get("Authorization")).To(Equal(first.Header.Get("Authorization")))
		Expect(fake.Last().Payload[:16]).NotTo(Equal(first.Payload[:16]))
		Expect(fake.Last().Payload[21:86]).NotTo(Equal(first.Payload[21:86]))
	})

	It("carries a receipt URL, unless that would not fit", func() {
		rig.Send()
		bare := len(fake.Last().Payload)
		rig.Request.AddReceipt("https://n.example.com/receipts/token")
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(len(fake.Last().Payload)).To(BeNumerically(">", bare))
		rig.Request.Content.Body = strings.Repeat("x", 3993-len(`{"body":"","tag":"key-1"}`))
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(fake.Last().Payload).To(HaveLen(4096))
	})

	It("fills a body of 4096 bytes and refuses more", func() {
		rig.Request.Content.Body = strings.Repeat("x", 3993-len(`{"body":"","tag":"key-1"}`))
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(fake.Last().Payload).To(HaveLen(4096))
		rig.Request.Content.Body += "x"
		Expect(rig.Send()).To(httpfake.BeRefusedFor("limit is 3993"))
	})

	It("refuses content that a browser would get nothing of", func() {
		rig.Request.Content = v1alpha1.Content{HTML: "<p>Hello</p>"}
		Expect(rig.Send()).To(httpfake.BeRefusedFor("needs a subject"))
	})

	DescribeTable("fails a malformed subscription alone, and names the fault", func(old, replacement, complaint string) {
		rig.Request.To = strings.Replace(rig.Request.To, old, replacement, 1)
		Expect(rig.Send()).To(httpfake.BeRefusedFor(complaint))
		Expect(fake.Sends()).To(BeZero())
	},
		Entry("not JSON", "{", "", "as JSON"),
		Entry("plain http", "https://", "http://", "https address"),
		Entry("a user name", "https://", "https://kim@", "user name"),
		Entry("a broken public key", `"p256dh": "`, `"p256dh": "AAAA`, "keys.p256dh"),
		Entry("no auth secret", `"auth"`, `"other"`, "keys.auth"),
	)

	It("dials as for an end user, and blames a refused destination on the delivery", func() {
		rig.Config.DialUntrusted = func(context.Context, string, string) (net.Conn, error) {
			return nil, destination.Guard{}.Check(netip.IPv6Loopback(), destination.Tenant)
		}
		Expect(rig.Send()).To(httpfake.BeRefusedFor("--allow-destinations"))
	})

	It("blames an unknown certificate on the delivery", func() {
		delete(rig.Config.Secret, providers.CAKey)
		Expect(rig.Send()).To(httpfake.BeRefusedFor("certificate"))
	})

	It("does not count a lost answer against the provider", func() {
		fake.Drop()
		Expect(rig.Send()).To(SatisfyAll(HaveField("Outcome", v1alpha1.OutcomeUnknown), HaveField("RecipientOnly", true)))
	})

	DescribeTable("counts no answer of a push service against the provider", func(status int, body string, outcome v1alpha1.Outcome) {
		fake.Script(httpfake.Reply{Status: status, Body: body + " stranger's words"})
		Expect(rig.Send()).To(SatisfyAll(
			HaveField("Outcome", outcome), HaveField("RecipientOnly", true), HaveField("Detail", Not(ContainSubstring("stranger")))))
	},
		Entry("an unknown subscription", 404, "", v1alpha1.OutcomeBadAddress),
		Entry("another key, at Apple", 400, `{"reason":"VapidPkHashMismatch"}`, v1alpha1.OutcomeRejected),
		Entry("another key, at Mozilla", 401, `{"message":"VAPID public key mismatch"}`, v1alpha1.OutcomeRejected),
		Entry("another key, at Google", 403, "the VAPID credentials do not correspond to the credentials used", v1alpha1.OutcomeRejected),
		Entry("a refused token", 401, "", v1alpha1.OutcomeAccountFault),
		Entry("a redirect", 307, "", v1alpha1.OutcomeRejected),
		Entry("a rate limit", 429, "", v1alpha1.OutcomeThrottled),
		Entry("an outage", 503, "", v1alpha1.OutcomeOutage),
	)

	DescribeTable("names a malformed credential", func(key, complaint string) {
		rig.Config.Secret[key] = []byte("c2hvcnQ")
		Expect(rig.Open()).Error().To(MatchError(ContainSubstring(complaint)))
	},
		Entry("the private key", webpush.PrivateKeyKey, "32 bytes in base64url"),
		Entry("the public key", webpush.PublicKeyKey, "not a pair"),
	)
})
