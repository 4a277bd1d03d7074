package sender

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/shard"
)

// lane sends through one provider. The sender's lock guards it.
type lane struct {
	provider *accounts.Provider
	// name is the provider's among the replicas.
	name    shard.Provider
	removed bool

	queue   fairQueue
	window  window
	pace    paceMeter
	circuit circuit
	// ready holds the stored claims that wait for a slot, oldest first.
	ready [classes][]*ticket
	// lingering counts each job's outcomes that wait for a write.
	lingering map[*job]int

	// limiter is nil without a rate limit.
	limiter    *rate.Limiter
	tokenTimer *time.Timer
	// limitedAt is when a send last had to wait for the limiter.
	limitedAt time.Time
	// share is the deliveries taken, over the provider's weight.
	share float64
	// servedAt is when the vendor last answered a send as a working one does.
	servedAt time.Time
	// fullSince is since when the lane has had no room for the work that waits, or zero.
	fullSince time.Time
	// polls bounds the questions to the vendor.
	polls   chan struct{}
	metrics laneMetrics
}

// syncLanes gives each provider a lane, and retires the lanes of deleted ones.
func (s *Sender) syncLanes() {
	for key, l := range s.lanes {
		if s.Accounts.Lookup(key) == nil {
			l.removed = true
			s.pump(l, time.Now())
			l.metrics.forget()
			delete(s.lanes, key)
		}
	}
	for _, provider := range s.Accounts.All() {
		l := s.lanes[provider.Key]
		if l == nil {
			l = &lane{lingering: map[*job]int{}, polls: make(chan struct{}, concurrentPolls), metrics: laneMetrics{provider.Key}}
			l.name, s.lanes[provider.Key] = shard.ProviderOf(provider.Key), l
		}
		if l.provider != provider {
			l.configure(provider)
			l.limitRate(s.standing.Load().Shares, time.Now())
		}
	}
}

func (l *lane) configure(provider *accounts.Provider) {
	l.provider = provider
	l.circuit = circuit{} // New settings or credentials deserve a try at once.
	if provider.Account != nil {
		l.window.concurrency = provider.Account.Config.Concurrency()
	}
}

func (l *lane) usable() bool {
	return !l.removed && l.provider.Account != nil && !l.provider.Spec.Suspend
}

func (l *lane) available(now time.Time) bool { return l.usable() && l.circuit.admits(now) }

func (l *lane) busy() bool { return l.window.held > 0 || l.queue.head() != nil }

// obstacle completes a sentence that begins with the provider's name.
func (l *lane) obstacle(namespace string) string {
	switch {
	case l.provider.Fault != nil:
		return "is not ready; its status says why."
	case l.provider.Spec.Suspend:
		return "is suspended."
	case l.provider.Key.Namespace != namespace:
		return "is failing." // What the vendor said was about another tenant's message.
	default:
		return "is failing. " + l.circuit.lastFailure
	}
}

// pump does all that a lane can do now: it starts the claimed sends that have a
// slot, and grants the claims that it has room for.
func (s *Sender) pump(l *lane, now time.Time) {
	for t := s.nextTicket(l, now); t != nil; t = s.nextTicket(l, now) {
		go s.work(t)
	}
	for s.running.Load() && !s.standing.Load().Lapsed(now) && s.grantNext(l, now) {
	}
}

// nextTicket takes a slot and a rate token for the next stored claim. Claims that
// may no longer be used are given back on the way.
func (s *Sender) nextTicket(l *lane, now time.Time) *ticket {
	for c := range l.ready {
		for len(l.ready[c]) > 0 {
			t := l.ready[c][0]
			void := !l.usable() || !s.maySend(t.run.place, now) || !now.Before(t.run.startBy) || (!l.circuit.closed() && !t.run.probe)
			if !void && (!l.hasSlotFor(class(c), t, now) || !s.takeToken(l, now)) {
				break
			}
			l.ready[c][0], l.ready[c] = nil, l.ready[c][1:]
			l.window.waiting[c]--
			if !void {
				l.window.inFlight++
				return t
			}
			s.release(t)
		}
	}
	return nil
}

// yieldFor is how long after its claim a send of a batch gives way to critical ones.
const yieldFor = 500 * time.Millisecond

// hasSlotFor keeps a slot for each critical claim that is being stored. At first a batch
// starts nothing at all meanwhile, which on a busy machine leaves the processor to that write.
func (l *lane) hasSlotFor(c class, t *ticket, now time.Time) bool {
	free, critical := l.window.concurrency-l.window.inFlight, l.window.waiting[classCritical]
	if c != classAhead || critical == 0 {
		return free > 0
	}
	return free > critical && !now.Before(t.run.startBy.Add(yieldFor-startWithin))
}

// grantNext lets the route whose turn it is claim what the lane has room for.
func (s *Sender) grantNext(l *lane, now time.Time) bool {
	r := l.queue.head()
	if r == nil || !l.available(now) {
		if l.window.waitingUpTo(classAhead) == 0 && l.window.inFlight < l.window.concurrency {
			l.fullSince = time.Time{}
		}
		return false
	}
	b, c, pace := r.next(), classOf(&r.key), l.pace.count(now)
	n := l.window.room(c, b.count, pace, l.lingering[b.job])
	if n == 0 {
		l.makeRoom(c, b, pace, now)
		return false
	}

	granted := &run{job: b.job, place: b.place, key: r.key, probe: !l.circuit.closed()}
	shared := len(equalsOf(l, r.key.Namespace, r.candidates)) > 0
	if shared {
		n = min(n, weighRun)
	}
	if granted.probe {
		n, l.circuit.probing = 1, true
	}
	s.reserve(granted, l, r.candidates, n, now)
	l.queue.charge(r, n)
	go s.claim(granted, n)

	if b.count -= n; b.count == 0 {
		s.removeBacklog(b)
	}
	if shared || granted.probe {
		s.resteer(r, l, now)
	}
	return true
}

// reserve gives a run room for n claims on one of its candidate lanes.
func (s *Sender) reserve(r *run, l *lane, candidates []*lane, n int, now time.Time) {
	s.rouse()
	r.lane, r.provider, r.reservedAt = l, l.provider, now
	for _, rival := range candidates {
		if rival != l && rival.available(now) {
			r.rivals++
		}
	}
	l.fullSince = time.Time{}
	if l.window.claim(classOf(&r.key), n); r.key.ahead {
		l.window.aheadPace = l.pace.count(now)
	}
	l.chargeShare(n, equalsOf(l, r.key.Namespace, candidates))
	s.countUnrecorded(r, n)
}

// returnRoom gives a lane back the room of claims that were not made, and lets it go on.
func (s *Sender) returnRoom(r *run, unused int) {
	r.lane.window.claim(classOf(&r.key), -unused)
	s.pump(r.lane, time.Now())
	s.countUnrecorded(r, -unused)
}

// resteer moves a route on from a lane, if another should take its next delivery.
func (s *Sender) resteer(r *route, from *lane, now time.Time) {
	if s.steer(r, now); r.lane != nil && r.lane != from {
		s.pump(r.lane, now)
	}
}

// makeRoom hurries the outcomes that keep a lane from claiming work that it needs.
func (l *lane) makeRoom(c class, b *backlog, pace int, now time.Time) {
	if l.fullSince.IsZero() {
		l.fullSince = now
	}
	if !c.ahead() || (l.window.hungry(c, pace) && l.window.room(c, b.count, pace, l.lingering[b.job]+l.beingStored()) == 0) {
		l.flush()
	}
}

// beingStored counts the outcomes of the jobs that have nothing left to send, whose write waits for nothing.
func (l *lane) beingStored() (outcomes int) {
	for j, n := range l.lingering {
		if j.unsettled == 0 && len(j.backlogs) == 0 {
			outcomes += n
		}
	}
	return outcomes
}

func (l *lane) flush() {
	for j := range l.lingering {
		j.object.Flush()
	}
}
