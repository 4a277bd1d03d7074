package delivery

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// askFor is how long a vendor that can be polled gets to settle an unknown outcome.
const askFor = 30 * time.Second

// likelyCode matches a word of four or more characters with a digit in it. A vendor
// may echo a one-time code long after the text that would identify it is erased.
var likelyCode = regexp.MustCompile(`\w*(\d\w{3}|\w\d\w{2}|\w{2}\d\w|\w{3}\d)\w*`)

// Vendor is what the state machine needs to know of the provider that gave a result.
type Vendor struct {
	// ReportTimeout is how long to wait for a report.
	ReportTimeout time.Duration
	// CanBeAsked is true if the vendor can tell afterwards whether it got a message.
	CanBeAsked bool
	// Rivals is how many other providers could take the delivery now.
	Rivals int32
}

// Learn takes news of the attempt made under a claim: the vendor's reply, a
// report, a poll's answer, or OutcomeUnknown because the claimant has died.
// News may come early, twice and in any order.
func (r *Record) Learn(p *Policy, claim int32, result Result, vendor Vendor, now time.Time) {
	i := r.indexOf(claim)
	if i < 0 {
		return
	}
	if result.Unsuited && r.Refunds < vendor.Rivals {
		result.Outcome = v1alpha1.OutcomeAccountFault
	}
	if p.Sensitive && !refunded(result.Outcome) {
		result.Detail = likelyCode.ReplaceAllString(result.Detail, "[redacted]")
	}
	attempt := r.Attempts[i]
	attempt.VendorID = cmp.Or(attempt.VendorID, bounded(result.VendorID, maxVendorID))
	isNews := certainty(result.Outcome) > certainty(attempt.Outcome)
	if isNews {
		attempt.Outcome, attempt.Code = result.Outcome, bounded(result.Code, maxCode)
	}
	r.setAttempt(i, attempt)
	if !isNews || r.Reason == v1alpha1.ReasonBounced {
		return
	}
	r.markRepeat()

	switch result.Outcome {
	case v1alpha1.OutcomeAccepted, v1alpha1.OutcomeDelivered:
		r.arrive(result.Outcome, now)
	case v1alpha1.OutcomeAwaitingReport:
		r.awaitReport(i, vendor, now)
	case v1alpha1.OutcomeBounced:
		r.bounce(i, result, now)
	case v1alpha1.OutcomeRejected, v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeUndelivered, v1alpha1.OutcomeOptedOut:
		r.refuse(p, i, result, now)
	default:
		if r.isCurrent(i) && r.Phase == v1alpha1.PhaseSending {
			r.tryAgain(p, result, vendor, now)
		}
	}
	r.Review(p, now)
}

// Refund takes back the charge for a vendor error that turned out to be part of an outage.
func (r *Record) Refund(p *Policy, claim int32, now time.Time) {
	i := r.indexOf(claim)
	if i < 0 || !r.isCurrent(i) || r.Phase != v1alpha1.PhasePending || r.Attempts[i].Outcome != v1alpha1.OutcomeVendorError {
		return
	}
	attempt := r.Attempts[i]
	attempt.Outcome = v1alpha1.OutcomeOutage
	r.setAttempt(i, attempt)
	r.Spent = max(r.Spent-1, 0)
	r.retryFree(p, Result{Detail: r.Detail}, Vendor{}, now)
}

func (r *Record) arrive(outcome v1alpha1.Outcome, now time.Time) {
	r.markSent(now)
	if outcome == v1alpha1.OutcomeDelivered && r.DeliveredAt.IsZero() {
		r.DeliveredAt = now
	}
	reason := v1alpha1.ReasonAccepted
	if !r.DeliveredAt.IsZero() {
		reason = v1alpha1.ReasonDelivered
	}
	r.finish(v1alpha1.PhaseSent, reason, "", now)
}

func (r *Record) markSent(now time.Time) {
	if r.SentAt.IsZero() {
		r.SentAt = now
	}
}

func (r *Record) awaitReport(i int, vendor Vendor, now time.Time) {
	r.markSent(now)
	if r.isCurrent(i) && !r.Phase.Finished() {
		r.moveTo(v1alpha1.PhaseSending, v1alpha1.ReasonAwaitingReport, "")
		r.Deadline, r.BlockedSince = now.Add(vendor.ReportTimeout), time.Time{}
	} else if r.Attempts[i].Step != r.Step && r.Phase == v1alpha1.PhasePending {
		r.finish(v1alpha1.PhaseFailed, v1alpha1.ReasonOutcomeUnknown, "The vendor has the message after all, so its fallback is not sent.", now)
	}
}

// decides reports whether bad news of the attempt at i is bad news of the
// delivery: no other attempt has arrived, and none has taken its place.
func (r *Record) decides(i int) bool {
	if r.count(arrived) > 0 {
		return false
	}
	return r.isCurrent(i) || r.Phase == v1alpha1.PhaseSent
}

func (r *Record) bounce(i int, result Result, now time.Time) {
	if r.decides(i) {
		r.DeliveredAt = time.Time{}
		r.finish(v1alpha1.PhaseFailed, v1alpha1.ReasonBounced, result.Detail, now)
	}
}

func (r *Record) refuse(p *Policy, i int, result Result, now time.Time) {
	if r.decides(i) {
		// These outcomes are spelled like the reasons they lead to.
		r.fallBackOrFail(p, v1alpha1.Reason(result.Outcome), result.Detail, now)
	}
}

func (r *Record) tryAgain(p *Policy, result Result, vendor Vendor, now time.Time) {
	if refunded(result.Outcome) {
		r.retryFree(p, result, vendor, now)
		return
	}
	r.Refunds, r.BlockedSince = 0, time.Time{}
	switch {
	case result.Outcome == v1alpha1.OutcomeUnknown && vendor.CanBeAsked:
		r.moveTo(v1alpha1.PhaseSending, v1alpha1.ReasonAskingVendor, result.Detail)
		r.Deadline = now.Add(askFor)
	case result.Outcome == v1alpha1.OutcomeUnknown:
		r.resendOrGiveUp(p, result, now)
	default:
		r.Spent++
		wait := outageGrace
		if r.Spent < p.MaxAttempts {
			wait = result.wait(p.retryWait(r.Spent, r.Claims))
		}
		r.retryAt(now.Add(wait), v1alpha1.ReasonRetrying, result.Detail)
	}
}

// retryFree hands the delivery to the next provider at once, and backs off only
// when each has had its turn.
func (r *Record) retryFree(p *Policy, result Result, vendor Vendor, now time.Time) {
	r.Refunds++
	r.block(now)
	var at time.Time
	if providers := vendor.Rivals + 1; r.Refunds%providers == 0 {
		at = now.Add(result.wait(p.freeWait(r.Refunds/providers, r.Claims)))
	}
	r.retryAt(at, v1alpha1.ReasonProviderUnavailable, result.Detail)
}

// Stumbled returns the provider that the next attempt should pass over if it can.
// After an unknown outcome there is none: only the same vendor can spot the repeat.
func (r *Record) Stumbled() (ProviderID, bool) {
	latest, ok := r.Latest()
	if !ok || latest.Step != r.Step || !ProviderFault(latest.Outcome) || latest.Outcome == v1alpha1.OutcomeUnknown {
		return ProviderID{}, false
	}
	return latest.Provider, true
}

// LastFailedAt is when the latest attempt that a provider failed was made, or zero.
func (r *Record) LastFailedAt(provider ProviderID) time.Time {
	for _, attempt := range slices.Backward(r.Attempts) {
		if attempt.Provider == provider && ProviderFault(attempt.Outcome) {
			return attempt.Time
		}
	}
	return time.Time{}
}
