package apns_test

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns"
	"github.com/pabal-dev/pabal/providers/apns/apnsfake"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
)

func TestAPNs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "apns")
}

var _ = conformance.Suite("APNs", apns.Vendor, apnsfake.New)

var _ = Describe("the APNs provider", func() {
	var fake *apnsfake.Fake
	var rig *httpfake.Rig
	BeforeEach(func() {
		fake = apnsfake.New()
		rig = httpfake.NewRig(apns.Vendor, fake)
	})

	It("takes only tokens of its platform and app", func() {
		rig.Config.Spec.APNs.App = "rider"
		Expect(rig.Account().Traits.Device).To(Equal(&v1alpha1.Device{Platform: v1alpha1.PlatformAPNs, App: "rider"}))
	})

	It("names each attempt, in ids that differ only at their end within a batch", func() {
		attempt := delivery.Reference{UID: uuid.MustParse("0b7c1f0e-58f3-4a5c-9d3e-6f1a2b3c4d5e"), Index: 999, Claim: 2}
		rig.Request.Reference = attempt.String()
		Expect(rig.Send().VendorID).To(Equal("0b7c1f0e-58f3-4a5c-9d3e-6f1a000203e7"))
	})

	It("sends an alert beside the app's data, whose numbers keep every digit", func() {
		rig.Request.Content = v1alpha1.Content{
			Subject: "Shipped", Body: "A&B", URL: "shop://orders/1", Data: &v1alpha1.Values{Raw: []byte(`{"order": 123456789012345678901}`)},
		}
		Expect(rig.Send().Outcome).To(Equal(v1alpha1.OutcomeAccepted))
		Expect(string(fake.Last().Payload)).To(Equal(
			`{"aps":{"alert":{"title":"Shipped","body":"A&B"},"sound":"default"},"order":123456789012345678901,"url":"shop://orders/1"}`))
		Expect(fake.Last().Header).To(SatisfyAll(
			HaveKeyWithValue("Apns-Collapse-Id", ConsistOf(rig.Request.DedupeKey)),
			HaveKeyWithValue("Apns-Expiration", ConsistOf(strconv.FormatInt(rig.Request.ExpiresAt.Unix(), 10))),
		))
	})

	It("sends data alone in the background, however urgent", func() {
		rig.Request.Priority = v1alpha1.PriorityCritical
		rig.Request.Content = v1alpha1.Content{Data: &v1alpha1.Values{Raw: []byte(`{"sync":true}`)}}
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(fake.Last().Payload).To(MatchJSON(`{"aps": {"content-available": 1}, "sync": true}`))
		Expect(fake.Last().Header.Get("Apns-Push-Type")).To(Equal("background"))
	})

	It("carries a receipt URL, unless that would not fit", func() {
		rig.Request.AddReceipt("https://n.example.com/receipts/token")
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).To(ContainSubstring(`"receiptURL":"https://n.example.com/receipts/token"`))
		rig.Request.Content.Body = strings.Repeat("x", 4040)
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).NotTo(ContainSubstring("receiptURL"))
	})

	It("takes 4096 bytes and refuses more", func() {
		rig.Request.Content.Body = strings.Repeat("<", 4096-len(`{"aps":{"alert":{"body":""},"sound":"default"}}`))
		Expect(rig.Send()).To(httpfake.BeAccepted())
		rig.Request.Content.Body += "x"
		Expect(rig.Send()).To(httpfake.BeRefusedFor("limit is 4096"))
		Expect(fake.Sends()).To(Equal(1))
	})

	It("refuses data that would replace Apple's part", func() {
		rig.Request.Content.Data = &v1alpha1.Values{Raw: []byte(`{"aps":{}}`)}
		Expect(rig.Send()).To(httpfake.BeRefusedFor("reserves"))
	})

	It("lets no token change the path", func() {
		rig.Request.To = "00fc/../../other?x"
		Expect(rig.Send()).To(httpfake.BeRefusedFor("hexadecimal"))
		Expect(fake.Sends()).To(BeZero())
	})

	DescribeTable("classes errors, and signs a new token only for one that expired",
		func(status int, reason string, outcome v1alpha1.Outcome, recipientOnly bool, tokens int) {
			fake.Script(apnsfake.Error(status, reason))
			Expect(rig.Send()).To(SatisfyAll(HaveField("Outcome", outcome), HaveField("Code", reason), HaveField("RecipientOnly", recipientOnly)))
			rig.Send()
			Expect(fake.Tokens()).To(Equal(tokens))
		},
		Entry("a dead token", 410, "ExpiredToken", v1alpha1.OutcomeBadAddress, false, 1),
		Entry("another app's token", 400, "DeviceTokenNotForTopic", v1alpha1.OutcomeRejected, false, 1),
		Entry("a wrong topic", 400, "BadTopic", v1alpha1.OutcomeAccountFault, false, 1),
		Entry("a wrong key", 403, "InvalidProviderToken", v1alpha1.OutcomeAccountFault, false, 1),
		Entry("an old provider token", 403, "ExpiredProviderToken", v1alpha1.OutcomeAccountFault, false, 2),
		Entry("one busy device", 429, "TooManyRequests", v1alpha1.OutcomeThrottled, true, 1),
		Entry("too many provider tokens", 429, "TooManyProviderTokenUpdates", v1alpha1.OutcomeThrottled, false, 1),
		Entry("an idle connection", 400, "IdleTimeout", v1alpha1.OutcomeNotReached, false, 1),
		Entry("a server that stops", 503, "Shutdown", v1alpha1.OutcomeVendorError, false, 1),
	)

	DescribeTable("names a malformed credential", func(key, value string) {
		rig.Config.Secret[key] = []byte(value)
		Expect(rig.Open()).Error().To(MatchError(ContainSubstring(`%q must be`, key)))
	},
		Entry("the key", apns.PrivateKeyKey, "not PEM"),
		Entry("its id", apns.KeyIDKey, "AuthKey_ABC123DEFG.p8"),
	)

	DescribeTable("picks Apple's host by environment", func(environment v1alpha1.APNsEnvironment, host string) {
		rig.Config.Spec.APNs.Endpoint, rig.Config.Spec.APNs.Environment = "", environment
		rig.Config.Dial = func(_ context.Context, _, address string) (net.Conn, error) { return nil, errors.New(address) }
		Expect(rig.Send().Detail).To(HaveSuffix(" " + host + ":443"))
	},
		Entry("by default", v1alpha1.APNsEnvironment(""), "api.push.apple.com"),
		Entry("in development", v1alpha1.APNsDevelopment, "api.sandbox.push.apple.com"),
	)

	It("sends a burst of thousands over few connections, with one token", func(ctx context.Context) {
		const burst = 2000
		var dials atomic.Int32
		dial := rig.Config.Dial
		rig.Config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return dial(ctx, network, address)
		}
		rig.Config.Spec.Concurrency, rig.Config.Spec.Timeout = burst, v1alpha1.NewDuration(2*time.Minute)
		account, results := rig.Account(), make([]providers.Result, burst)
		var group sync.WaitGroup
		for i := range results {
			group.Go(func() { results[i] = account.Send(ctx, rig.Request) })
		}
		group.Wait()
		AddReportEntry("dials", dials.Load(), ReportEntryVisibilityFailureOrVerbose)
		Expect(results).To(HaveEach(httpfake.BeAccepted()))
		Expect(fake.Sends()).To(Equal(burst))
		Expect(fake.Tokens()).To(Equal(1))
		Expect(dials.Load()).To(BeNumerically("<", burst/10))
	})
})
