package sender

import (
	"container/list"
	"fmt"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/shard"
)

// holdAfter is how long a route goes without a lane before its deliveries say so.
// A provider applied together with its messages then costs them no write.
const holdAfter = 500 * time.Millisecond

// routeKey is all that decides which lane takes a delivery, and when.
type routeKey struct {
	accounts.Need
	priority v1alpha1.Priority
	inBatch  bool
	// ahead is true if deliveries may be claimed before a slot is free for them.
	ahead bool
	// passOver is the provider that failed them last.
	passOver delivery.ProviderID
}

func (k *routeKey) critical() bool { return k.priority == v1alpha1.PriorityCritical }

// route is the due deliveries that share a key, in the order in which their jobs came.
type route struct {
	key        routeKey
	backlogs   list.List
	candidates []*lane
	// lane is the one in whose queue the route waits, or nil.
	lane *lane
	turn turn

	// strandedSince is since when no healthy lane could take the route, or zero.
	strandedSince time.Time
	hold          hold
}

// hold is why a route's deliveries wait. The zero one means they only wait their turn.
type hold struct {
	reason v1alpha1.Reason
	detail string
	// servedAt is when a provider for the route last took anything.
	servedAt time.Time
}

// backlog is one job's due deliveries on one route.
type backlog struct {
	job     *job
	place   shard.Place
	route   *route
	count   int
	since   time.Time
	element *list.Element
}

func (r *route) next() *backlog { return r.backlogs.Front().Value.(*backlog) }

// setBacklogs replaces what a job has due. A backlog that goes on keeps its turn. It needs the job's lock too.
func (s *Sender) setBacklogs(j *job, due []counted[routeKey], now time.Time) (joinedHeldRoute bool) {
	before := map[routeKey]*backlog{}
	for _, b := range j.backlogs {
		before[b.route.key] = b
	}
	j.backlogs = nil
	for _, d := range due {
		b := before[d.key]
		if delete(before, d.key); b == nil {
			b = &backlog{job: j, route: s.routeFor(d.key)}
			b.element = b.route.backlogs.PushBack(b)
			joinedHeldRoute = joinedHeldRoute || b.route.hold.reason != ""
		}
		b.count, b.since, b.place = d.count, d.since, j.place
		j.backlogs = append(j.backlogs, b)
	}
	for _, b := range before {
		s.removeBacklog(b)
	}
	// A grant removes a backlog from the job's list, so the list is walked as a copy.
	for _, b := range slices.Clone(j.backlogs) {
		if b.route.lane == nil {
			s.steer(b.route, now)
		}
		if b.route.lane != nil {
			s.pump(b.route.lane, now)
		}
	}
	return joinedHeldRoute
}

func (s *Sender) routeFor(key routeKey) *route {
	r := s.routes[key]
	if r == nil {
		r = &route{key: key, candidates: s.candidatesFor(key.Need)}
		s.routes[key] = r
		s.rouse()
	}
	return r
}

func (s *Sender) removeBacklog(b *backlog) {
	r := b.route
	r.backlogs.Remove(b.element)
	b.job.backlogs = slices.DeleteFunc(b.job.backlogs, func(other *backlog) bool { return other == b })
	if r.backlogs.Len() == 0 {
		r.moveTo(nil)
		delete(s.routes, r.key)
	}
}

func (s *Sender) candidatesFor(need accounts.Need) []*lane {
	var lanes []*lane
	for _, provider := range s.Accounts.Candidates(need) {
		if l := s.lanes[provider.Key]; l != nil {
			lanes = append(lanes, l)
		}
	}
	return lanes
}

// steer puts a route in the queue of the lane that should take its next delivery.
func (s *Sender) steer(r *route, now time.Time) {
	if r.backlogs.Len() == 0 {
		return
	}
	chosen := chooseLane(&r.key, r.candidates, now)
	switch {
	case chosen != nil && chosen.circuit.closed():
		r.strandedSince, r.hold = time.Time{}, hold{}
	case r.strandedSince.IsZero():
		r.strandedSince = now
	}
	if r.key.inBatch && !r.key.critical() && !s.Store.Budget().LetsSend(r.key.Namespace) {
		chosen = nil
	}
	r.moveTo(chosen)
}

func (r *route) moveTo(l *lane) {
	if r.lane == l {
		return
	}
	if r.lane != nil {
		r.lane.queue.leave(r)
	}
	if r.lane = l; l != nil {
		l.queue.join(r)
	}
}

// announceHold settles why a stranded route waits, and returns the jobs that have yet to learn it.
func (r *route) announceHold(now time.Time) []*job {
	if r.strandedSince.IsZero() || now.Sub(r.strandedSince) < holdAfter {
		return nil
	}
	before := r.hold
	if r.hold = r.explain(); r.hold.reason == before.reason {
		return nil
	}
	jobs := make([]*job, 0, r.backlogs.Len())
	for element := r.backlogs.Front(); element != nil; element = element.Next() {
		jobs = append(jobs, element.Value.(*backlog).job)
	}
	return jobs
}

func (r *route) explain() hold {
	if len(r.candidates) > 0 {
		first := r.candidates[0]
		return hold{
			reason: v1alpha1.ReasonProviderUnavailable, servedAt: r.servedAt(),
			detail: fmt.Sprintf("No provider can take it now: %s %s", first.provider.Key.Name, first.obstacle(r.key.Namespace)),
		}
	}
	detail := fmt.Sprintf("No ChannelProvider for this namespace carries the channel %s", r.key.Channel)
	if r.key.Provider != "" {
		detail += " under the name " + r.key.Provider
	}
	if device := r.key.Device; device.Platform != "" {
		detail += fmt.Sprintf(" for the platform %s and the app %q", device.Platform, device.App)
	} else if r.key.Channel == v1alpha1.ChannelPush {
		detail += " for a token of any platform; an FCM or APNs provider needs the message's device.platform"
	}
	return hold{reason: v1alpha1.ReasonNoProvider, detail: detail + "."}
}

func (r *route) servedAt() (at time.Time) {
	for _, l := range r.candidates {
		at = latest(at, l.servedAt)
	}
	return at
}

func (s *Sender) holdOf(key routeKey) hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.routes[key]; r != nil {
		return r.hold
	}
	return hold{}
}

// paceFor is how many sends the lanes that can meet a need have ended in the last aheadSpan.
func (s *Sender) paceFor(need accounts.Need, now time.Time) (pace int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.candidatesFor(need) {
		pace += l.pace.count(now)
	}
	return pace
}
