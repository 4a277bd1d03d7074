package twilio_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/twilio"
	"github.com/pabal-dev/pabal/providers/twilio/twiliofake"
)

func TestTwilio(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "twilio")
}

func newFake(reports v1alpha1.ReportMode) *twiliofake.Fake {
	fake := twiliofake.New()
	fake.Reports = reports
	return fake
}

var _ = conformance.Suite("by default", twilio.Vendor, twiliofake.New)

var _ = conformance.Suite("with polling", twilio.Vendor, func() conformance.WithPolling {
	fake := newFake(v1alpha1.ReportsPoll)
	return conformance.WithPolling{Service: fake, Settling: fake}
})

var _ = conformance.Suite("without reports", twilio.Vendor, func() conformance.WithoutReports {
	return conformance.WithoutReports{Service: newFake(v1alpha1.ReportsNone)}
})

var _ = Describe("the Twilio provider", func() {
	var fake *twiliofake.Fake
	var config providers.Config
	var request *providers.Request
	BeforeEach(func() {
		fake, config, request = twiliofake.New(), conformance.NewConfig(), conformance.NewRequest(1)
		fake.Configure(&config)
		fake.Address(request)
	})
	open := func() *providers.Account { return conformance.Open(twilio.Vendor, config) }
	apiKey := func() providers.Secret {
		return providers.Secret{twilio.APIKeySIDKey: []byte(twiliofake.APIKeySID), twilio.APIKeySecretKey: []byte(twiliofake.APIKeySecret)}
	}

	It("awaits nothing without a public URL, unless it is told to", func(ctx context.Context) {
		config.ReportURL, request.ReportURL = "", ""
		Expect(open().Send(ctx, request).Outcome).To(Equal(v1alpha1.OutcomeAccepted))
		Expect(fake.Forms()[0]).NotTo(HaveKey("StatusCallback"))
		config.Spec.Twilio.Reports = v1alpha1.ReportsCallback
		Expect(twilio.Vendor.Open(config)).Error().To(MatchError(providers.ErrNoPublicURL))
	})

	It("sends with an API key, and needs the auth token for callbacks only", func(ctx context.Context) {
		config.Secret = apiKey()
		Expect(twilio.Vendor.Open(config)).Error().To(MatchError(ContainSubstring(`"authToken", with which Twilio signs callbacks`)))
		config.Spec.Twilio.Reports = v1alpha1.ReportsPoll
		Expect(open().Send(ctx, request).Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport))
	})

	DescribeTable("names a malformed credential", func(secret providers.Secret, cause string) {
		config.Secret = secret
		Expect(twilio.Vendor.Open(config)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("the SID as the token", providers.Secret{"authToken": []byte(twiliofake.AccountSID)}, "holds the Account SID"),
		Entry("two lines", providers.Secret{"authToken": []byte("abcd\nefgh")}, `"authToken" holds a space`),
		Entry("half an API key", providers.Secret{"apiKeySID": []byte(twiliofake.APIKeySID)}, "apiKeySecret"),
		Entry("an API key the wrong way round", providers.Secret{"apiKeySID": []byte("secret"), "apiKeySecret": []byte("SK12")}, "starts with SK"),
	)

	It("takes 1,600 characters and no more", func(ctx context.Context) {
		request.Content.Body = strings.Repeat("한", 1600)
		Expect(open().Send(ctx, request).Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport))
		request.Content.Body += "."
		Expect(open().Send(ctx, request)).To(Equal(providers.OverLimit("body", 1601, 1600, "characters")))
		Expect(fake.Sends()).To(Equal(1))
	})

	It("keeps a message in Twilio's queue no longer than it is valid", func(ctx context.Context) {
		for _, left := range []time.Duration{10 * time.Minute, -time.Second, 72 * time.Hour} {
			request.ExpiresAt = time.Now().Add(left)
			open().Send(ctx, request)
		}
		forms := fake.Forms()
		Expect(strconv.Atoi(forms[0].Get("ValidityPeriod"))).To(BeNumerically("~", 570, 30))
		Expect(forms[1].Get("ValidityPeriod")).To(Equal("1"))
		Expect(forms[2]).NotTo(HaveKey("ValidityPeriod"))
	})

	DescribeTable("classes the refusal of a recipient", func(ctx context.Context, to string, want v1alpha1.Outcome) {
		request.To = to
		Expect(open().Send(ctx, request)).To(SatisfyAll(HaveField("Outcome", want), HaveField("Detail", Not(ContainSubstring(to)))))
	},
		Entry("a landline", "+15005550009", v1alpha1.OutcomeBadAddress),
		Entry("an opt-out", "+15005550004", v1alpha1.OutcomeOptedOut),
		Entry("a country that is not enabled", "+15005550003", v1alpha1.OutcomeRejected),
	)

	It("doubts a server fault, and cannot ask about it", func(ctx context.Context) {
		fake.Answer(v1alpha1.OutcomeUnknown)
		Expect(open().Send(ctx, request).Outcome).To(Equal(v1alpha1.OutcomeUnknown))
		Expect(open().Poll(ctx, providers.Query{Reference: request.Reference})).To(HaveField("Outcome", v1alpha1.OutcomeUnknown))
	})

	DescribeTable("classes a status", func(ctx context.Context, status string, code int, want v1alpha1.Outcome) {
		sent := open().Send(ctx, request)
		Expect(open().ParseReports(ctx, fake.Advance(request, status, code))).
			To(HaveExactElements(SatisfyAll(HaveField("Outcome", want), HaveField("VendorID", sent.VendorID))))
	},
		Entry("sent, which a failure may follow", "sent", 0, v1alpha1.OutcomeAwaitingReport),
		Entry("one that Twilio adds later", "paused", 0, v1alpha1.OutcomeAwaitingReport),
		Entry("a landline", "undelivered", 30006, v1alpha1.OutcomeBadAddress),
		Entry("an opt-out", "failed", 21610, v1alpha1.OutcomeOptedOut),
		Entry("an unknown handset", "undelivered", 30005, v1alpha1.OutcomeUndelivered),
		Entry("a suspended account", "failed", 30002, v1alpha1.OutcomeUndelivered),
		Entry("a queue that overflowed", "failed", 30001, v1alpha1.OutcomeUndelivered),
		Entry("an unverified toll-free sender", "undelivered", 30032, v1alpha1.OutcomeUndelivered),
		Entry("an unregistered sender", "undelivered", 30034, v1alpha1.OutcomeUndelivered),
	)

	It("settles for sent once the carrier has had time for a receipt", func(ctx context.Context) {
		query := providers.Query{VendorID: open().Send(ctx, request).VendorID, ClaimedAt: time.Now().Add(-11 * time.Minute)}
		Expect(open().Poll(ctx, query)).To(HaveField("Outcome", v1alpha1.OutcomeAwaitingReport))
		fake.Advance(request, "sent", 0)
		Expect(open().Poll(ctx, query)).To(HaveField("Outcome", v1alpha1.OutcomeAccepted))
		query.ClaimedAt = time.Now().Add(-time.Minute)
		Expect(open().Poll(ctx, query)).To(HaveField("Outcome", v1alpha1.OutcomeAwaitingReport))
		config.Spec.ReportTimeout = v1alpha1.NewDuration(time.Minute)
		Expect(open().Poll(ctx, query)).To(HaveField("Outcome", v1alpha1.OutcomeAccepted))
	})

	DescribeTable("verifies a URL with or without its port", func(ctx context.Context, signedHost, calledHost string) {
		request.ReportURL = "https://" + signedHost + "/reports/a%2Fb/" + request.Reference
		open().Send(ctx, request)
		callback := fake.Callback(request, v1alpha1.OutcomeDelivered)
		callback.URL = strings.Replace(callback.URL, signedHost, calledHost, 1)
		Expect(open().ParseReports(ctx, callback)).To(HaveLen(1))
	},
		Entry("signed without", "pabal.example", "pabal.example:8443"),
		Entry("signed with", "pabal.example:443", "pabal.example"),
	)

	DescribeTable("refuses a callback that was altered", func(ctx context.Context, alter func(*providers.Callback)) {
		open().Send(ctx, request)
		callback := fake.Callback(request, v1alpha1.OutcomeDelivered)
		alter(&callback)
		Expect(open().ParseReports(ctx, callback)).Error().To(MatchError(providers.ErrForged))
	},
		Entry("for another attempt", func(c *providers.Callback) { c.URL = conformance.NewRequest(2).ReportURL }),
		Entry("with another field", func(c *providers.Callback) { c.Body = append(c.Body, "&ErrorCode=30006"...) }),
		Entry("without its signature", func(c *providers.Callback) { c.Header = http.Header{} }),
	)
})
