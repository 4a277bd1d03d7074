package delivery_test

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

var start = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

// run is a delivery that a spec walks by hand.
type run struct {
	delivery.Record
	policy delivery.Policy
	vendor delivery.Vendor
	now    time.Time
}

func newRun(spec v1alpha1.DeliverySpec) *run {
	return &run{Record: delivery.New(), policy: delivery.NewPolicy(&spec, start), vendor: delivery.Vendor{ReportTimeout: time.Hour}, now: start}
}

// attempt waits until the delivery is due, claims it and learns the result.
func (r *run) attempt(result delivery.Result) {
	GinkgoHelper()
	if r.NextAttemptAt.After(r.now) {
		r.now = r.NextAttemptAt
	}
	claim := r.Claim(&r.policy, delivery.Claim{Claimant: "p", Provider: delivery.ProviderID{Name: "agency", Shared: true}, Step: r.Step}, r.now)
	Expect(claim).NotTo(BeZero())
	r.Learn(&r.policy, claim, result, r.vendor, r.now)
}

func (r *run) wait(d time.Duration) {
	r.now = r.now.Add(d)
	r.Review(&r.policy, r.now)
}

func outcome(o v1alpha1.Outcome) delivery.Result { return delivery.Result{Outcome: o} }

func beJittered(wait time.Duration) OmegaMatcher {
	return SatisfyAll(BeNumerically(">=", wait), BeNumerically("<=", wait+wait/5))
}

var toSMS = []v1alpha1.Fallback{{Channel: v1alpha1.ChannelSMS}}

var _ = Describe("a record", func() {
	DescribeTable("retries as its priority says",
		func(priority v1alpha1.Priority, waits ...time.Duration) {
			r := newRun(v1alpha1.DeliverySpec{Priority: priority})
			for _, wait := range waits {
				r.attempt(outcome(v1alpha1.OutcomeVendorError))
				Expect(r.NextAttemptAt.Sub(r.now)).To(beJittered(wait))
			}
			r.attempt(outcome(v1alpha1.OutcomeVendorError))
			r.wait(time.Second)
			Expect(r.Reason).To(Equal(v1alpha1.ReasonAttemptsExhausted))
		},
		Entry("critical", v1alpha1.PriorityCritical, time.Second, 2*time.Second, 4*time.Second, 8*time.Second),
		Entry("high", v1alpha1.PriorityHigh, 2*time.Second, 4*time.Second),
		Entry("normal", v1alpha1.PriorityNormal, time.Minute),
		Entry("low", v1alpha1.PriorityLow),
	)

	DescribeTable("expires",
		func(spec v1alpha1.DeliverySpec, after time.Duration) {
			r := newRun(spec)
			r.wait(after - time.Millisecond)
			Expect(r.Phase).To(Equal(v1alpha1.PhasePending))
			r.wait(time.Millisecond)
			Expect(r.Reason).To(Equal(v1alpha1.ReasonExpired))
		},
		Entry("after 72 hours", v1alpha1.DeliverySpec{}, 72*time.Hour),
		Entry("72 hours after it is due", v1alpha1.DeliverySpec{SendAt: v1alpha1.NewTime(start.Add(time.Hour))}, 73*time.Hour),
		Entry("after 10 minutes if it is sensitive", v1alpha1.DeliverySpec{Sensitive: true}, 10*time.Minute),
	)

	It("backs off for free, obeys Retry-After, and keeps a bounded list", func() {
		r := newRun(v1alpha1.DeliverySpec{Priority: v1alpha1.PriorityLow})
		for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30, 30, 30, 30, 30, 30} {
			r.attempt(outcome(v1alpha1.OutcomeNotReached))
			Expect(r.NextAttemptAt.Sub(r.now)).To(beJittered(seconds * time.Second))
		}
		r.attempt(delivery.Result{Outcome: v1alpha1.OutcomeThrottled, RetryAfter: 10 * time.Minute})
		Expect(r.NextAttemptAt.Sub(r.now)).To(Equal(10 * time.Minute))
		r.attempt(delivery.Result{Outcome: v1alpha1.OutcomeUnknown, RetryAfter: time.Minute})
		Expect(r.NextAttemptAt.Sub(r.now)).To(Equal(time.Minute))
		Expect(r.Attempts).To(HaveLen(delivery.MaxAttemptsKept))
	})

	It("gives each provider a turn before it backs off", func() {
		r := newRun(v1alpha1.DeliverySpec{})
		r.vendor.Rivals = 2
		for _, waits := range []bool{false, false, true, false} {
			r.attempt(outcome(v1alpha1.OutcomeNotReached))
			Expect(r.Due(&r.policy, r.now)).To(Equal(!waits))
		}
	})

	It("gets its last attempt back if an outage shows in time", func() {
		r := newRun(v1alpha1.DeliverySpec{Priority: v1alpha1.PriorityLow})
		r.attempt(outcome(v1alpha1.OutcomeVendorError))
		r.Refund(&r.policy, 1, r.now)
		r.wait(time.Minute)
		Expect(r.Due(&r.policy, r.now)).To(BeTrue())
	})

	DescribeTable("falls back only after a sure failure",
		func(result v1alpha1.Outcome, step int) {
			r := newRun(v1alpha1.DeliverySpec{Priority: v1alpha1.PriorityLow, OnUnknownOutcome: v1alpha1.UnknownOutcomeFail, Fallback: toSMS})
			r.attempt(outcome(result))
			r.wait(2 * time.Hour)
			Expect(r.Step).To(BeEquivalentTo(step))
			Expect(r.Phase.Finished()).To(Equal(step == 0))
		},
		EntryDescription("%s leads to step %d"),
		Entry(nil, v1alpha1.OutcomeRejected, 1), Entry(nil, v1alpha1.OutcomeBadAddress, 1),
		Entry(nil, v1alpha1.OutcomeUndelivered, 1), Entry(nil, v1alpha1.OutcomeVendorError, 1),
		Entry(nil, v1alpha1.OutcomeUnknown, 0), Entry(nil, v1alpha1.OutcomeAwaitingReport, 0), Entry(nil, v1alpha1.OutcomeBounced, 0),
	)

	It("falls back after two minutes in which no provider could take it", func() {
		r := newRun(v1alpha1.DeliverySpec{Fallback: toSMS})
		r.attempt(delivery.Result{Outcome: v1alpha1.OutcomeThrottled, RetryAfter: time.Hour})
		Expect(r.NextReview(&r.policy, r.now)).To(Equal(start.Add(2 * time.Minute)))
		r.wait(2 * time.Minute)
		Expect(r.Step).To(BeEquivalentTo(1))
	})

	It("does not count two short outages as one long one", func() {
		r := newRun(v1alpha1.DeliverySpec{Fallback: toSMS})
		r.Hold(&r.policy, v1alpha1.ReasonProviderUnavailable, "", r.now)
		r.wait(10 * time.Minute)
		r.Unblock(r.now.Add(-time.Second))
		r.Hold(&r.policy, v1alpha1.ReasonProviderUnavailable, "", r.now)
		Expect(r.Step).To(BeZero())
		Expect(r.NextReview(&r.policy, r.now)).To(Equal(r.now.Add(2 * time.Minute)))
	})

	It("drops a fallback that is yet to go when the first channel turns out to be under way", func() {
		r := newRun(v1alpha1.DeliverySpec{Priority: v1alpha1.PriorityLow, Fallback: toSMS})
		r.attempt(outcome(v1alpha1.OutcomeVendorError))
		r.wait(time.Second)
		Expect(r.Step).To(BeEquivalentTo(1))
		r.Learn(&r.policy, 1, outcome(v1alpha1.OutcomeAwaitingReport), r.vendor, r.now)
		Expect(r.Reason).To(Equal(v1alpha1.ReasonOutcomeUnknown))
	})

	It("keeps no one-time code that a vendor echoes", func() {
		r := newRun(v1alpha1.DeliverySpec{Sensitive: true})
		r.attempt(delivery.Result{Outcome: v1alpha1.OutcomeUndelivered, Detail: "550 spam: 인증번호 493817, or X7KQ"})
		Expect(r.Detail).To(Equal("550 spam: 인증번호 [redacted], or [redacted]"))
	})

	It("lets a vendor that can be asked settle an unknown outcome", func() {
		r := newRun(v1alpha1.DeliverySpec{})
		r.vendor.CanBeAsked = true
		r.attempt(outcome(v1alpha1.OutcomeUnknown))
		Expect(r.Reason).To(Equal(v1alpha1.ReasonAskingVendor))
		r.Learn(&r.policy, 1, delivery.Result{Outcome: v1alpha1.OutcomeDelivered, VendorID: "v1"}, r.vendor, r.now)
		Expect(r.Status()).To(SatisfyAll(
			HaveField("Reason", v1alpha1.ReasonDelivered), HaveField("ProviderMessageID", "v1"), HaveField("PossibleDuplicate", false)))
	})

	DescribeTable("takes a report only from the provider that was claimed",
		func(from delivery.Origin, taken bool) {
			r := newRun(v1alpha1.DeliverySpec{})
			r.attempt(outcome(v1alpha1.OutcomeAwaitingReport))
			report := delivery.Report{Reference: delivery.Reference{Claim: 1}, Result: outcome(v1alpha1.OutcomeDelivered)}
			Expect(r.TakeReport(&r.policy, "shop", report, from, r.now)).To(Equal(taken))
			Expect(r.Phase.Finished()).To(Equal(taken))
		},
		Entry("that one", delivery.Origin{Namespace: "pabal-system", Name: "agency", MayBeShared: true}, true),
		Entry("another shared one", delivery.Origin{Namespace: "pabal-system", Name: "other", MayBeShared: true}, false),
		Entry("the tenant's own of that name", delivery.Origin{Namespace: "shop", Name: "agency"}, false),
		Entry("another tenant's of that name", delivery.Origin{Namespace: "rival", Name: "agency"}, false),
	)

	It("bounds a vendor's words, and shows where they were cut", func() {
		r := newRun(v1alpha1.DeliverySpec{})
		r.attempt(delivery.Result{Outcome: v1alpha1.OutcomeRejected, Detail: "a\x00\n\xff" + strings.Repeat("가", 1000)})
		Expect(r.Detail).To(SatisfyAll(HavePrefix("a  \ufffd가"), HaveSuffix("가…"), Satisfy(utf8.ValidString)))
		Expect(len(r.Detail)).To(BeNumerically("<=", 300))
	})

	It("keeps a vendor's reason, code and id whole up to their limits", func() {
		kept := func(past int) []string {
			r := newRun(v1alpha1.DeliverySpec{})
			r.attempt(delivery.Result{
				Outcome: v1alpha1.OutcomeRejected, Detail: strings.Repeat("a", 300+past), Code: strings.Repeat("a", 64+past), VendorID: strings.Repeat("a", 160+past),
			})
			return []string{r.Detail, r.Attempts[0].Code, r.Attempts[0].VendorID}
		}
		sizes := HaveExactElements(HaveLen(300), HaveLen(64), HaveLen(160))
		Expect(kept(0)).To(SatisfyAll(sizes, HaveEach(HaveSuffix("a"))))
		Expect(kept(1)).To(SatisfyAll(sizes, HaveEach(HaveSuffix("…"))))
	})
})

var _ = Describe("names", func() {
	It("fit an attempt into 32 safe characters", func() {
		reference := delivery.Reference{UID: uuid.New(), Created: time.Unix(start.Unix(), 0), Index: 999, Claim: 65535}
		Expect(reference.String()).To(MatchRegexp(`^[A-Za-z0-9_-]{32}$`))
		Expect(delivery.ParseReference(reference.String())).To(Equal(reference))
		for _, foreign := range []string{"", "order-1234", strings.Repeat("A", 33), strings.Repeat("!", 32)} {
			Expect(delivery.ParseReference(foreign)).Error().To(MatchError(delivery.ErrForeignReference))
		}
	})

	It("tell a Message from an entry", func() {
		Expect(delivery.ParseID("order.1")).To(Equal(delivery.ID{Name: "order.1"}))
		Expect(delivery.ParseID("june:999")).To(Equal(delivery.ID{Name: "june", InBatch: true, Index: 999}))
		for _, bad := range []string{"", ":1", "june:", "june:x", "june:-1", "june:1000"} {
			Expect(delivery.ParseID(bad)).Error().To(MatchError(ContainSubstring("not an id")))
		}
	})
})
