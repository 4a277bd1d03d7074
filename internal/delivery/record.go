// Package delivery is the state machine of one delivery: one content to one
// address. It does no I/O and reads no clock. Every event is a method of Record
// that is safe to apply again, since a write may be repeated after a conflict.
package delivery

import (
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// MaxAttemptsKept bounds a record's list of attempts.
const MaxAttemptsKept = 10

// ProviderID names a provider as seen from a delivery's namespace.
type ProviderID struct {
	Name string
	// Shared is true for a provider in the operator's namespace that serves another.
	Shared bool
}

// Attempt is one call to a vendor.
type Attempt struct {
	Claim    int32
	Time     time.Time
	Channel  v1alpha1.Channel
	Step     int32
	Provider ProviderID
	Outcome  v1alpha1.Outcome
	Code     string
	VendorID string
}

// Record is all that is stored about one delivery. Events never write into the
// array behind Attempts, so a plain copy of a Record is independent of it.
type Record struct {
	Phase  v1alpha1.Phase
	Reason v1alpha1.Reason
	// Detail says more than the reason does. It is empty where there is no more to say.
	Detail            string
	Attempts          []Attempt
	PossibleDuplicate bool

	// Claims is the number of the latest claim. It only grows.
	Claims int32
	// Claimant is the process whose call to the vendor is under way.
	Claimant string
	// Step is 0 on the first channel, and n on the nth fallback.
	Step int32
	// Spent counts the attempts charged in this step.
	Spent int32
	// Refunds counts the attempts in a row that were not charged.
	Refunds int32
	// DeferredSeconds is the length of all of its deferrals.
	DeferredSeconds int32

	// NextAttemptAt is when a PENDING delivery is due; zero means now.
	NextAttemptAt time.Time
	// Deadline is when a SENDING delivery stops waiting for its claimant or vendor.
	Deadline time.Time
	// BlockedSince is since when no provider has been able to take this step.
	BlockedSince time.Time

	SentAt      time.Time
	DeliveredAt time.Time
	FinishedAt  time.Time
}

// New returns the record of a delivery that nothing has happened to.
func New() Record { return Record{Phase: v1alpha1.PhasePending} }

// Equal reports whether two records would be stored alike.
func (r *Record) Equal(o *Record) bool {
	return r.Phase == o.Phase && r.Reason == o.Reason && r.Detail == o.Detail &&
		r.PossibleDuplicate == o.PossibleDuplicate && r.Claims == o.Claims && r.Claimant == o.Claimant &&
		r.Step == o.Step && r.Spent == o.Spent && r.Refunds == o.Refunds && r.DeferredSeconds == o.DeferredSeconds &&
		r.NextAttemptAt.Equal(o.NextAttemptAt) && r.Deadline.Equal(o.Deadline) &&
		r.BlockedSince.Equal(o.BlockedSince) && r.SentAt.Equal(o.SentAt) &&
		r.DeliveredAt.Equal(o.DeliveredAt) && r.FinishedAt.Equal(o.FinishedAt) &&
		slices.EqualFunc(r.Attempts, o.Attempts, func(a, b Attempt) bool {
			sameTime := a.Time.Equal(b.Time)
			a.Time = b.Time
			return sameTime && a == b
		})
}

// Latest returns the newest attempt, if there is one.
func (r *Record) Latest() (Attempt, bool) {
	if len(r.Attempts) == 0 {
		return Attempt{}, false
	}
	return r.Attempts[len(r.Attempts)-1], true
}

// Attempt returns the attempt made under a claim, if it is still kept.
func (r *Record) Attempt(claim int32) (Attempt, bool) {
	if i := r.indexOf(claim); i >= 0 {
		return r.Attempts[i], true
	}
	return Attempt{}, false
}

// Decisive returns the attempt that arrived, or else the newest.
func (r *Record) Decisive() (Attempt, bool) {
	best, found := r.Latest()
	for _, attempt := range r.Attempts {
		if arrived(attempt.Outcome) && (!arrived(best.Outcome) || certainty(attempt.Outcome) > certainty(best.Outcome)) {
			best = attempt
		}
	}
	return best, found
}

// InDoubt reports whether an attempt may have arrived without our knowing.
func (r *Record) InDoubt() bool { return r.count(undecided) > 0 }

// InFlight reports whether a call to the vendor is claimed and has no result yet.
func (r *Record) InFlight() bool { return r.Phase == v1alpha1.PhaseSending && r.Claimant != "" }

// AwaitsVendor reports whether the call is over, and a report or poll is to decide.
func (r *Record) AwaitsVendor() bool { return r.Phase == v1alpha1.PhaseSending && r.Claimant == "" }

func (r *Record) indexOf(claim int32) int {
	return slices.IndexFunc(r.Attempts, func(a Attempt) bool { return a.Claim == claim })
}

// isCurrent reports whether the record's next move hangs on the attempt at i.
func (r *Record) isCurrent(i int) bool {
	return i == len(r.Attempts)-1 && r.Attempts[i].Step == r.Step
}

func (r *Record) count(matches func(v1alpha1.Outcome) bool) int {
	n := 0
	for i := range r.Attempts {
		if matches(r.Attempts[i].Outcome) {
			n++
		}
	}
	return n
}

func (r *Record) setAttempt(i int, attempt Attempt) {
	r.Attempts = slices.Clone(r.Attempts)
	r.Attempts[i] = attempt
}

func (r *Record) dropAttempt(i int) {
	r.Attempts = slices.Concat(r.Attempts[:i], r.Attempts[i+1:])
}

// addAttempt makes room by dropping the oldest attempt that matters least. One
// that may have arrived is never dropped: it carries the doubt, and may yet get a report.
func (r *Record) addAttempt(attempt Attempt) {
	if len(r.Attempts) >= MaxAttemptsKept {
		i := slices.IndexFunc(r.Attempts, func(a Attempt) bool { return refunded(a.Outcome) })
		if i < 0 {
			i = slices.IndexFunc(r.Attempts, func(a Attempt) bool { return !mayHaveArrived(a.Outcome) })
		}
		if i >= 0 {
			r.dropAttempt(i)
		}
	}
	r.Attempts = append(slices.Clip(r.Attempts), attempt)
	r.markRepeat()
}

func (r *Record) markRepeat() {
	r.PossibleDuplicate = r.PossibleDuplicate || r.count(mayHaveArrived) > 1
}
