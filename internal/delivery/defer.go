package delivery

import (
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Defer keeps a due delivery from being claimed before a time. The wait counts
// neither toward the default lifetime nor toward the next fallback.
func (r *Record) Defer(p *Policy, until time.Time, reason v1alpha1.Reason, detail string, now time.Time) {
	// Rounded up to what is stored, so that it is not due a moment early.
	until = until.Add(time.Millisecond - 1).Truncate(time.Millisecond)
	if !r.Due(p, now) || !until.After(now) {
		return
	}
	r.retryAt(until, reason, detail)
	r.BlockedSince = time.Time{}
	r.DeferredSeconds += int32((until.Sub(now) + time.Second - 1) / time.Second)
}

// ExpiresAt is when the delivery is given up.
func (r *Record) ExpiresAt(p *Policy) time.Time {
	if p.FixedExpiry || r.DeferredSeconds == 0 {
		return p.ExpiresAt
	}
	return p.ExpiresAt.Add(time.Duration(r.DeferredSeconds) * time.Second)
}

// PassOver moves a due delivery that may not go by its present channel to its next fallback, or else ends it.
func (r *Record) PassOver(p *Policy, reason v1alpha1.Reason, detail string, now time.Time) {
	if r.Due(p, now) {
		r.fallBackOrFail(p, reason, detail, now)
	}
}
