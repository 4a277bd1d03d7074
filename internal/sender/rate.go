package sender

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/pabal-dev/pabal/internal/shard"
)

// hungryFor is how long after work last waited on a lane with a rate limit the other replicas lend what they can spare.
const hungryFor = time.Second

// limitRate gives a lane this replica's share of its provider's rate limit.
func (l *lane) limitRate(shares shard.Shares, now time.Time) {
	limit := l.provider.Spec.RateLimit
	if limit == nil {
		l.window.perSecond, l.limiter = 0, nil
		return
	}
	perSecond := float64(limit.PerSecond) * shares.Of(l.name)
	l.window.perSecond = max(1, int(math.Ceil(perSecond)))
	// A hundredth of a second's burst makes up for timers that fire late.
	burst := 1 + int(perSecond/100)
	if l.limiter == nil {
		l.limiter = rate.NewLimiter(rate.Limit(perSecond), burst)
	} else {
		l.limiter.SetLimitAt(now, rate.Limit(perSecond))
		l.limiter.SetBurstAt(now, burst)
	}
	if l.tokenTimer != nil {
		l.tokenTimer.Reset(0)
	}
}

// hungry counts a backlog too. A small share makes small claims, and those may take
// so long to store that no send ever has to wait for the limiter.
func (l *lane) hungry(now time.Time) bool {
	if l.queue.head() != nil {
		l.limitedAt = now
	}
	return l.limiter != nil && now.Sub(l.limitedAt) < hungryFor
}

func (s *Sender) takeToken(l *lane, now time.Time) bool {
	if l.limiter == nil {
		return true
	}
	hasShare := l.limiter.Limit() > 0
	if hasShare && l.limiter.AllowN(now, 1) {
		return true
	}
	l.limitedAt = now
	if hasShare && l.tokenTimer == nil {
		seconds := (1 - l.limiter.TokensAt(now)) / float64(l.limiter.Limit())
		l.tokenTimer = time.AfterFunc(time.Duration(min(seconds, 1)*float64(time.Second)), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			l.tokenTimer = nil
			s.pump(l, time.Now())
		})
	}
	return false
}
