package delivery_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

func (r *run) deferOvernight() {
	r.Defer(&r.policy, r.now.Add(8*time.Hour), v1alpha1.ReasonQuietHours, "Asleep.", r.now)
}

var _ = Describe("a deferred record", func() {
	It("is due when the hold ends, however often the event is applied", func() {
		r := newRun(v1alpha1.DeliverySpec{})
		r.deferOvernight()
		once := r.Record
		r.deferOvernight()
		Expect(r.Record).To(Equal(once))
		Expect(delivery.FromStatus(new(r.Status()))).To(Equal(once))
		Expect(r.NextReview(&r.policy, r.now)).To(Equal(start.Add(8 * time.Hour)))

		r.wait(8*time.Hour - time.Millisecond)
		Expect(r.Due(&r.policy, r.now)).To(BeFalse())
		Expect(r.Record).To(SatisfyAll(HaveField("Reason", v1alpha1.ReasonQuietHours), HaveField("Detail", "Asleep.")))
		r.wait(time.Millisecond)
		Expect(r.Due(&r.policy, r.now)).To(BeTrue())
	})

	It("keeps what was left of its default lifetime, for retries too", func() {
		r := newRun(v1alpha1.DeliverySpec{})
		r.wait(71 * time.Hour)
		r.deferOvernight()
		r.wait(8 * time.Hour)
		r.attempt(outcome(v1alpha1.OutcomeVendorError))
		r.wait(time.Hour - time.Millisecond)
		Expect(r.Due(&r.policy, r.now)).To(BeTrue())
		r.wait(time.Millisecond)
		Expect(r.Reason).To(Equal(v1alpha1.ReasonExpired))
	})

	DescribeTable("expires all the same", func(spec v1alpha1.DeliverySpec) {
		r := newRun(spec)
		r.deferOvernight()
		r.wait(10 * time.Minute)
		Expect(r.Record).To(SatisfyAll(HaveField("Reason", v1alpha1.ReasonExpired), HaveField("Detail", ContainSubstring("Asleep."))))
	},
		Entry("if it is sensitive", v1alpha1.DeliverySpec{Sensitive: true}),
		Entry("at its own expiresAt", v1alpha1.DeliverySpec{ExpiresAt: v1alpha1.NewTime(start.Add(10 * time.Minute))}),
	)

	It("does not fall back for the time that it is held", func() {
		r := newRun(v1alpha1.DeliverySpec{Fallback: toSMS})
		r.Hold(&r.policy, v1alpha1.ReasonNoProvider, "", r.now)
		r.deferOvernight()
		r.wait(time.Hour)
		Expect(r.Step).To(BeZero())
	})
})

var _ = Describe("a record whose channel is passed over", func() {
	It("falls back while it can, and then ends with the reason", func() {
		r := newRun(v1alpha1.DeliverySpec{Fallback: toSMS})
		r.PassOver(&r.policy, v1alpha1.ReasonSuppressed, "", r.now)
		Expect(r.Record).To(SatisfyAll(HaveField("Phase", v1alpha1.PhasePending), HaveField("Step", int32(1))))
		r.PassOver(&r.policy, v1alpha1.ReasonNoConsent, "", r.now)
		Expect(r.Record).To(SatisfyAll(HaveField("Phase", v1alpha1.PhaseFailed), HaveField("Reason", v1alpha1.ReasonNoConsent)))
	})

	It("stays in doubt about an attempt that may have arrived", func() {
		r := newRun(v1alpha1.DeliverySpec{Fallback: toSMS})
		r.attempt(outcome(v1alpha1.OutcomeUnknown))
		r.wait(time.Minute)
		r.PassOver(&r.policy, v1alpha1.ReasonSuppressed, "", r.now)
		Expect(r.Reason).To(Equal(v1alpha1.ReasonOutcomeUnknown))
	})
})
