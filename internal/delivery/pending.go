package delivery

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Review applies the passing of time and the user's controls. A claim whose
// holder has died is not its business: only the sender can tell, see Learn.
func (r *Record) Review(p *Policy, now time.Time) {
	if r.AwaitsVendor() && !now.Before(r.Deadline) {
		if r.Reason == v1alpha1.ReasonAwaitingReport {
			r.finish(v1alpha1.PhaseFailed, v1alpha1.ReasonNoReport, "", now)
		} else {
			r.resendOrGiveUp(p, Result{Detail: r.Detail}, now)
		}
	}
	if r.Phase != v1alpha1.PhasePending {
		return
	}

	backingOff := now.Before(r.NextAttemptAt)
	switch {
	case p.Cancelled:
		r.Fail(v1alpha1.ReasonCancelled, "", now)
	case p.Restored:
		r.wait(v1alpha1.ReasonRestored, "")
	case r.Spent >= p.MaxAttempts:
		if !backingOff {
			r.fallBackOrFail(p, v1alpha1.ReasonAttemptsExhausted, r.Detail, now)
		}
	case !now.Before(r.ExpiresAt(p)):
		r.Fail(v1alpha1.ReasonExpired, r.expiryDetail(), now)
	case p.Suspended:
		r.wait(v1alpha1.ReasonSuspended, "")
	case now.Before(p.SendAt):
		r.wait(v1alpha1.ReasonScheduled, "")
		r.NextAttemptAt = p.SendAt
	case r.Reason == v1alpha1.ReasonSuspended || r.Reason == v1alpha1.ReasonRestored:
		r.wait("", "")
	case backingOff:
		r.fallBackIfBlocked(p, now)
	}
}

// Due reports whether the delivery may be claimed now.
func (r *Record) Due(p *Policy, now time.Time) bool {
	return r.Phase == v1alpha1.PhasePending && !p.Cancelled && !p.Suspended && !p.Restored &&
		r.Spent < p.MaxAttempts && !now.Before(r.DueAt(p)) && now.Before(r.ExpiresAt(p))
}

// DueAt is the earliest time of the next attempt, or zero if nothing delays it.
func (r *Record) DueAt(p *Policy) time.Time { return later(p.SendAt, r.NextAttemptAt) }

// NextReview is the next time after now at which time alone changes something,
// or zero if there is none.
func (r *Record) NextReview(p *Policy, now time.Time) time.Time {
	if r.AwaitsVendor() {
		return r.Deadline
	}
	if r.Phase != v1alpha1.PhasePending || p.Restored {
		return time.Time{}
	}
	var next time.Time
	for _, moment := range [...]time.Time{r.ExpiresAt(p), r.DueAt(p), r.fallbackAt(p)} {
		if moment.After(now) && (next.IsZero() || moment.Before(next)) {
			next = moment
		}
	}
	return next
}

// Hold notes why a due delivery cannot be claimed. Time spent without a provider
// counts toward the next fallback.
func (r *Record) Hold(p *Policy, reason v1alpha1.Reason, detail string, now time.Time) {
	if !r.Due(p, now) {
		return
	}
	r.wait(reason, detail)
	if reason == v1alpha1.ReasonNoProvider || reason == v1alpha1.ReasonProviderUnavailable {
		r.block(now)
		r.fallBackIfBlocked(p, now)
	}
}

// Unblock forgets a wait for a provider that began before one last took a message,
// so that two short outages do not count as one long one.
func (r *Record) Unblock(servedAt time.Time) {
	if r.BlockedSince.Before(servedAt.Truncate(time.Millisecond)) {
		r.BlockedSince = time.Time{}
	}
}

// Fail ends a PENDING delivery without another attempt.
func (r *Record) Fail(reason v1alpha1.Reason, detail string, now time.Time) {
	if r.Phase == v1alpha1.PhasePending {
		r.giveUp(reason, detail, now)
	}
}

// Claim is the right to call one provider once.
type Claim struct {
	Claimant string
	Provider ProviderID
	Channel  v1alpha1.Channel
	// Step is the step that the content was prepared for.
	Step int32
	// Lease covers the start of the call and its timeout.
	Lease time.Duration
}

// Claim moves a due delivery to SENDING, and returns the claim's number, or 0 if
// it is not due. The vendor may be called only once the record is stored.
func (r *Record) Claim(p *Policy, claim Claim, now time.Time) int32 {
	if !r.Due(p, now) || r.Step != claim.Step {
		return 0
	}
	r.Claims++
	r.addAttempt(Attempt{Claim: r.Claims, Time: now, Channel: claim.Channel, Step: r.Step, Provider: claim.Provider})
	r.moveTo(v1alpha1.PhaseSending, "", "")
	r.Claimant, r.Deadline = claim.Claimant, now.Add(claim.Lease)
	return r.Claims
}

// Release gives back a claim under which the vendor was never called.
func (r *Record) Release(claim int32) {
	i := r.indexOf(claim)
	if i < 0 || r.Attempts[i].Outcome != "" {
		return
	}
	r.dropAttempt(i)
	if r.InFlight() && r.Claims == claim {
		r.moveTo(v1alpha1.PhasePending, "", "")
	}
}

// wait keeps a reason's first words, which spares a write each time that a vendor's change.
// What is wrong with a template changes only when somebody edits it, who then needs to know.
func (r *Record) wait(reason v1alpha1.Reason, detail string) {
	wordsKept := r.Detail != "" // A full batch drops them, and would again.
	if r.Reason != reason || (reason == v1alpha1.ReasonNoTemplate && wordsKept) {
		r.Reason, r.Detail = reason, bounded(detail, maxDetail)
	}
}

func (r *Record) block(since time.Time) {
	if r.BlockedSince.IsZero() {
		r.BlockedSince = since
	}
}

func (r *Record) fallbackAt(p *Policy) time.Time {
	if r.BlockedSince.IsZero() || !r.mayFallBack(p) {
		return time.Time{}
	}
	return r.BlockedSince.Add(p.Fallbacks[r.Step].After.Or(defaultFallbackAfter))
}

func (r *Record) fallBackIfBlocked(p *Policy, now time.Time) {
	if at := r.fallbackAt(p); !at.IsZero() && !now.Before(at) {
		r.fallBack(p, v1alpha1.ReasonProviderUnavailable)
	}
}

func (r *Record) expiryDetail() string {
	if r.Reason == "" || r.Reason == v1alpha1.ReasonScheduled {
		return ""
	}
	return fmt.Sprintf("It expired while waiting (%s): %s", r.Reason, cmp.Or(r.Detail, Sentence(r.Phase, r.Reason)))
}
