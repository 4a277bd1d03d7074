package bizppurio

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/bizppurio/bizppuriofake"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/korea"
	"github.com/pabal-dev/pabal/providers/korea/koreafake"
)

func TestBizppurio(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "bizppurio")
}

var _ = Describe("on each channel", func() {
	for _, channel := range korea.Channels {
		newFake := func(reports v1alpha1.ReportMode) *bizppuriofake.Fake {
			return koreafake.SetUp(bizppuriofake.New(), channel, reports)
		}
		conformance.Suite(string(channel)+" without reports", Vendor, func() conformance.WithoutReports {
			return conformance.WithoutReports{Service: newFake(v1alpha1.ReportsNone)}
		})
		conformance.Suite(string(channel)+" with a feed", Vendor, func() conformance.WithPolling {
			fake := newFake(v1alpha1.ReportsPoll)
			return conformance.WithPolling{Service: fake, Settling: fake}
		})
		conformance.Suite(string(channel)+" with callbacks", Vendor, func() conformance.WithCallbacks {
			fake := newFake(v1alpha1.ReportsCallback)
			return conformance.WithCallbacks{Service: fake, Reporting: fake}
		})
	}
})

var _ = koreafake.Suite(Vendor, bizppuriofake.New, koreafake.Traits{AlimtalkCharacters: 1300, RepeatsButtons: true})

var _ = Describe("the Bizppurio provider", func() {
	var fake *bizppuriofake.Fake
	var config providers.Config
	BeforeEach(func() {
		fake = bizppuriofake.New()
		config = koreafake.Config(fake)
	})
	text := func(n int) *providers.Request { return koreafake.Request(fake, n, v1alpha1.ChannelSMS, "hello") }
	collect := func(ctx context.Context, account *providers.Account) (stored []providers.Report, more bool) {
		GinkgoHelper()
		more, err := account.Collect(ctx, func(reports []providers.Report) error { stored = reports; return nil })
		Expect(err).NotTo(HaveOccurred())
		return stored, more
	}

	It("awaits no report that nobody arranged, and will not skip Alimtalk's fallback unasked", func(ctx context.Context) {
		config.Spec.Bizppurio.Reports = ""
		Expect(Vendor.Open(config)).Error().To(MatchError(ContainSubstring("set reports to Poll")))
		config.Spec.Channels = []v1alpha1.Channel{v1alpha1.ChannelSMS}
		Expect(conformance.Open(Vendor, config).Send(ctx, text(1)).Outcome).To(Equal(v1alpha1.OutcomeAccepted))
	})

	It("names an account that holds the password too", func() {
		config.Secret[AccountKey] = []byte("acme:secret")
		Expect(Vendor.Open(config)).Error().To(MatchError(ContainSubstring("colon")))
	})

	It("needs the finished Alimtalk text", func(ctx context.Context) {
		result := conformance.Open(Vendor, config).Send(ctx, koreafake.Request(fake, 1, v1alpha1.ChannelAlimtalk, ""))
		Expect(result).To(SatisfyAll(HaveField("Outcome", v1alpha1.OutcomeRejected), HaveField("Detail", ContainSubstring("finished text"))))
	})

	It("shares a token, and replaces a refused one on the next attempt", func(ctx context.Context) {
		account := conformance.Open(Vendor, config)
		Expect(account.Send(ctx, text(1)).Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport))
		fake.ExpireTokens()
		Expect(account.Send(ctx, text(2)).Outcome).To(Equal(v1alpha1.OutcomeNotReached))
		Expect(fake.TokensIssued()).To(Equal(1))
		Expect(account.Send(ctx, text(3)).Outcome).To(Equal(v1alpha1.OutcomeAwaitingReport))
		Expect(fake.Sends()).To(Equal(3))
	})

	DescribeTable("blames neither the message nor its fate for a missing token", func(ctx context.Context, status int, body string, want v1alpha1.Outcome) {
		config.Spec.Bizppurio.Endpoint = v1alpha1.URL(conformance.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})).URL)
		Expect(conformance.Open(Vendor, config).Send(ctx, text(1)).Outcome).To(Equal(want))
	},
		Entry("a dropped connection", 0, "", v1alpha1.OutcomeNotReached),
		Entry("a server fault", http.StatusInternalServerError, `{"code": 9000}`, v1alpha1.OutcomeNotReached),
		Entry("a page that is not JSON", http.StatusOK, "<html>", v1alpha1.OutcomeNotReached),
		Entry("a rate limit", http.StatusTooManyRequests, `{"code": "5002"}`, v1alpha1.OutcomeThrottled),
		Entry("a code that is not listed", http.StatusBadRequest, `{"code": 3999}`, v1alpha1.OutcomeAccountFault),
	)

	DescribeTable("renews a token before it expires", func(expiry string, want time.Duration) {
		now := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
		Expect(renewalTime(expiry, now).Sub(now)).To(Equal(want))
	},
		Entry("an hour from now in Seoul", "20260102130000", 50*time.Minute),
		Entry("later than a token lasts", "20260110000000", 23*time.Hour),
		Entry("unreadable", "soon", time.Minute),
	)

	DescribeTable("classes a result", func(ctx context.Context, code string, want v1alpha1.Outcome) {
		account := conformance.Open(Vendor, config)
		account.Send(ctx, text(1))
		fake.SettleWith(text(1), code)
		stored, _ := collect(ctx, account)
		Expect(stored).To(HaveExactElements(SatisfyAll(HaveField("Outcome", want), HaveField("Code", code))))
	},
		Entry("an LMS that arrived", "6600", v1alpha1.OutcomeDelivered),
		Entry("Alimtalk that may yet arrive", "7305", v1alpha1.OutcomeAwaitingReport),
		Entry("an opt-out", "7523", v1alpha1.OutcomeOptedOut),
		Entry("a wrong number", "4410", v1alpha1.OutcomeBadAddress),
		Entry("a line that may only be suspended", "4414", v1alpha1.OutcomeUndelivered),
		Entry("an empty balance", "9070", v1alpha1.OutcomeUndelivered),
	)

	It("gets past a whole page of other systems' reports", func(ctx context.Context) {
		for n := range reportsPerPage {
			Expect(fake.Take(koreafake.Message{
				From: "0212345678", To: "01011112222", Text: "theirs", Reference: fmt.Sprintf("%032x", n), Code: "4100",
			})).Error().NotTo(HaveOccurred())
		}
		account := conformance.Open(Vendor, config)
		account.Send(ctx, text(1))
		fake.Settle(text(1), v1alpha1.OutcomeDelivered)

		stored, more := collect(ctx, account)
		Expect(stored).To(BeEmpty())
		Expect(more).To(BeTrue())
		stored, more = collect(ctx, account)
		Expect(stored).To(HaveExactElements(HaveField("Reference", text(1).Reference)))
		Expect(more).To(BeFalse())
	})

	It("passes over a callback on another system's message", func(ctx context.Context) {
		config.Spec.Bizppurio.Reports = v1alpha1.ReportsCallback
		callback := providers.Callback{Body: []byte(`{"CMSGID": "1", "RESULT": "4100", "REFKEY": "order-7"}`)}
		Expect(conformance.Open(Vendor, config).ParseReports(ctx, callback)).To(BeEmpty())
	})
})
