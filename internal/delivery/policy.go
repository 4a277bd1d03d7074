package delivery

import (
	"math/rand/v2"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	defaultLifetime      = 72 * time.Hour
	sensitiveLifetime    = 10 * time.Minute
	defaultFallbackAfter = 2 * time.Minute

	// maxResends is how often a delivery is sent again after unknown outcomes.
	maxResends = 2

	maxBackoff     = time.Hour
	freeBackoff    = time.Second
	maxFreeBackoff = 30 * time.Second

	// outageGrace is how long a last failed attempt may still be refunded, because
	// it took a few more failures to show that the vendor is down.
	outageGrace = time.Second
)

// lastStorable is the last time that a status, which is in UTC, can hold.
var lastStorable = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// Policy is what the spec says about one delivery.
type Policy struct {
	SendAt time.Time
	// ExpiresAt is moved by deferrals, unless FixedExpiry is true: see Record.ExpiresAt.
	ExpiresAt   time.Time
	FixedExpiry bool

	MaxAttempts int32
	Backoff     time.Duration
	// FlatBackoff keeps the backoff from doubling.
	FlatBackoff   bool
	FailOnUnknown bool
	Sensitive     bool
	Fallbacks     []v1alpha1.Fallback

	Cancelled bool
	Suspended bool
	// Restored is true for an object that came back from a backup and has not been released.
	Restored bool

	// Seed sets this delivery's jitter apart from that of others.
	Seed uint64
}

// NewPolicy applies the defaults to the spec of a delivery registered at created.
func NewPolicy(spec *v1alpha1.DeliverySpec, created time.Time) Policy {
	policy := Policy{
		SendAt:        spec.SendAt.Or(time.Time{}).Truncate(time.Millisecond), // As it is stored.
		FailOnUnknown: spec.OnUnknownOutcome == v1alpha1.UnknownOutcomeFail,
		FixedExpiry:   spec.Sensitive || spec.ExpiresAt != nil,
		Sensitive:     spec.Sensitive,
		Fallbacks:     spec.Fallback,
		Cancelled:     spec.Cancel,
	}

	if policy.SendAt.After(lastStorable) {
		policy.SendAt = lastStorable
	}

	lifetime := defaultLifetime
	if spec.Sensitive {
		lifetime = sensitiveLifetime
	}
	policy.ExpiresAt = spec.ExpiresAt.Or(later(created, policy.SendAt).Add(lifetime)).Truncate(time.Millisecond)

	switch spec.Priority {
	case v1alpha1.PriorityCritical:
		policy.MaxAttempts, policy.Backoff = 5, time.Second
	case v1alpha1.PriorityHigh:
		policy.MaxAttempts, policy.Backoff = 3, 2*time.Second
	case v1alpha1.PriorityLow:
		policy.MaxAttempts, policy.Backoff, policy.FlatBackoff = 1, time.Minute, true
	default:
		policy.MaxAttempts, policy.Backoff, policy.FlatBackoff = 2, time.Minute, true
	}
	if retry := spec.Retry; retry != nil {
		if retry.MaxAttempts > 0 {
			policy.MaxAttempts = retry.MaxAttempts
		}
		if retry.Backoff != nil {
			policy.Backoff, policy.FlatBackoff = retry.Backoff.Or(0), false
		}
	}
	return policy
}

// retryWait is the backoff after the spent'th charged attempt.
func (p *Policy) retryWait(spent, claim int32) time.Duration {
	if p.FlatBackoff {
		spent = 1
	}
	return p.jitter(doubled(p.Backoff, spent-1, max(maxBackoff, p.Backoff)), claim)
}

// freeWait is the backoff after the nth round of attempts that cost nothing.
func (p *Policy) freeWait(round, claim int32) time.Duration {
	return p.jitter(doubled(freeBackoff, round-1, maxFreeBackoff), claim)
}

// jitter lengthens a wait by up to a fifth, the same way each time it is asked.
func (p *Policy) jitter(wait time.Duration, claim int32) time.Duration {
	source := rand.NewPCG(p.Seed, uint64(claim))
	return (wait + wait/5000*time.Duration(source.Uint64()%1000)).Truncate(time.Millisecond)
}

func doubled(wait time.Duration, times int32, limit time.Duration) time.Duration {
	for ; times > 0 && wait < limit; times-- {
		wait *= 2
	}
	return min(wait, limit)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
