package delivery

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// moveTo enters a phase, and forgets what belonged to the one before.
func (r *Record) moveTo(phase v1alpha1.Phase, reason v1alpha1.Reason, detail string) {
	r.Phase, r.Reason, r.Detail = phase, reason, bounded(detail, maxDetail)
	r.Claimant, r.Deadline, r.NextAttemptAt = "", time.Time{}, time.Time{}
}

func (r *Record) retryAt(at time.Time, reason v1alpha1.Reason, detail string) {
	r.moveTo(v1alpha1.PhasePending, reason, detail)
	r.NextAttemptAt = at
}

func (r *Record) finish(phase v1alpha1.Phase, reason v1alpha1.Reason, detail string, now time.Time) {
	r.moveTo(phase, reason, detail)
	r.BlockedSince = time.Time{}
	if r.FinishedAt.IsZero() {
		r.FinishedAt = now
	}
}

// giveUp ends the delivery as FAILED. Doubt is sticky: if an attempt may have
// arrived, the reason says so, whatever else went wrong afterwards.
func (r *Record) giveUp(reason v1alpha1.Reason, detail string, now time.Time) {
	if r.InDoubt() {
		detail = fmt.Sprintf("An earlier attempt may have arrived. Then it ended as %s: %s",
			reason, cmp.Or(detail, Sentence(v1alpha1.PhaseFailed, reason)))
		reason = v1alpha1.ReasonOutcomeUnknown
	}
	r.finish(v1alpha1.PhaseFailed, reason, detail, now)
}

func (r *Record) mayFallBack(p *Policy) bool {
	return int(r.Step) < len(p.Fallbacks) && !r.InDoubt() && !p.Cancelled
}

func (r *Record) fallBack(p *Policy, because v1alpha1.Reason) {
	r.moveTo(v1alpha1.PhasePending, v1alpha1.ReasonRetrying,
		fmt.Sprintf("Falling back to %s after %s.", p.Fallbacks[r.Step].Channel, because))
	r.Step++
	r.Spent, r.Refunds, r.BlockedSince = 0, 0, time.Time{}
}

func (r *Record) fallBackOrFail(p *Policy, reason v1alpha1.Reason, detail string, now time.Time) {
	if !r.Phase.Finished() && r.mayFallBack(p) && now.Before(r.ExpiresAt(p)) {
		r.fallBack(p, reason)
		return
	}
	r.giveUp(reason, detail, now)
}

func (r *Record) resendOrGiveUp(p *Policy, result Result, now time.Time) {
	doubts := r.count(undecided)
	if p.FailOnUnknown || doubts > maxResends {
		r.finish(v1alpha1.PhaseFailed, v1alpha1.ReasonOutcomeUnknown, result.Detail, now)
		return
	}
	r.retryAt(now.Add(result.wait(p.freeWait(int32(doubts), r.Claims))), v1alpha1.ReasonRetrying, result.Detail)
}
