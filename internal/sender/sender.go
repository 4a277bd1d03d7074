// Package sender moves stored deliveries to their vendors.
//
// A job follows one stored object and indexes its due deliveries by route: what
// they need of a provider. Each route waits in the fair queue of one provider's
// lane. When the lane has room it grants the next route a claim, and sends what
// was claimed once that is stored. Nothing here outlives the process, and nothing needs to.
//
// Locks are taken in this order: a job's, the sender's, then the store's.
package sender

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// tick is how often the sender looks at what only time changes: circuits, stalled lanes, the budget.
	tick = 100 * time.Millisecond
)

// Templates renders the text of deliveries that name a template.
type Templates interface {
	content.Renderer
	// Check returns why a template cannot be used yet, or nil.
	Check(namespace, name string) error
}

// Options are what the sender works with.
type Options struct {
	Store     *store.Store
	Accounts  *accounts.Directory
	Templates Templates
	// Fleet says which objects this replica sends.
	Fleet shard.Fleet
	Gate  Gate
	// Keys binds idempotency keys. Without it a key is bound while its object lives.
	Keys  Keys
	Links signing.Links
	// Tracker may be nil, and then nothing is tracked.
	Tracker Tracker
	// Reports takes what vendors' feeds and polls tell of. The default is Store, which passes over objections.
	Reports store.ReportTaker
	// Refusals may be nil, and then an opt-out fails only the delivery that met it.
	Refusals Refusals
	// DefaultRegion is where national phone numbers belong. It may be empty.
	DefaultRegion string
	// Loaded returns once the store, the accounts and the templates hold all that existed at start.
	Loaded func(context.Context) error
	// HealthChanged is told of each provider whose Health is new.
	HealthChanged func(context.Context, types.NamespacedName)
	Log           logr.Logger
}

// Sender runs on every replica, and sends the objects in its shards.
type Sender struct {
	Options
	// process names this process in its claims.
	process  string
	liveKeys *liveKeys
	// lifetime ends when the sender begins to stop. Sends in flight do not end with it.
	lifetime context.Context
	running  atomic.Bool
	// unrecorded counts the claims whose outcome is not stored yet.
	unrecorded sync.WaitGroup
	wake       chan struct{}
	// standing is replaced under the lock. inFleet waits until it is handed over.
	standing atomic.Pointer[shard.Standing]
	inFleet  sync.WaitGroup
	leading  atomic.Bool
	// recast asks for the role of every job to be looked at again.
	recast chan struct{}

	mu       sync.Mutex
	jobs     map[*store.Object]*job
	routes   map[routeKey]*route
	lanes    map[types.NamespacedName]*lane
	unstored map[store.Key]unstored
	// unrecordedAt is unrecorded, by place.
	unrecordedAt map[shard.Place]int
	// awaitingTemplates holds the jobs to look at again when a namespace's templates change.
	awaitingTemplates map[string]map[*job]struct{}
	accountsChanged   bool
	census            census
	health            map[types.NamespacedName]Health
	// ticks stop while the sender dozes: nothing is due, and nothing is claimed.
	ticks  *time.Ticker
	dozing bool
}

// New returns a sender that does nothing until it is started.
func New(options Options) *Sender {
	const processIDLength = 10
	s := &Sender{
		Options:           options,
		process:           strings.ToLower(rand.Text()[:processIDLength]),
		ticks:             time.NewTicker(tick),
		wake:              make(chan struct{}, 1),
		recast:            make(chan struct{}, 1),
		unrecordedAt:      map[shard.Place]int{},
		jobs:              map[*store.Object]*job{},
		routes:            map[routeKey]*route{},
		lanes:             map[types.NamespacedName]*lane{},
		unstored:          map[store.Key]unstored{},
		awaitingTemplates: map[string]map[*job]struct{}{},
		census:            census{counts: map[group]int32{}},
	}
	if s.Reports == nil {
		s.Reports = s.Store
	}
	s.standing.Store(&shard.Standing{})
	if s.Keys == nil {
		s.liveKeys = newLiveKeys()
		s.Keys = s.liveKeys
	}
	return s
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Sender) NeedLeaderElection() bool { return false }

// Start sends until ctx ends, and then gives back the claims that it has not begun.
// It does not keep its shards for a slow send, which its claim protects: see Drain.
func (s *Sender) Start(ctx context.Context) error {
	if err := s.Loaded(ctx); err != nil {
		return ignoreAfterStop(ctx, err)
	}
	s.lifetime = ctx
	s.running.Store(true)
	s.Accounts.Watch(s.noteAccountsChanged)
	s.noteAccountsChanged()
	s.maintain(time.Now())

	var background sync.WaitGroup
	background.Go(func() { s.keepRoles(ctx) })
	s.inFleet.Go(func() { s.Fleet.Run(ctx, s) })
	s.keepTime(ctx)

	s.stop()
	background.Wait()
	s.Drain(shard.HandOverWithin)
	return nil
}

// Drain reports whether, within a time, the sends that were in flight when the sender stopped are recorded, and its shards handed over.
func (s *Sender) Drain(within time.Duration) bool {
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	go wait.UntilWithContext(ctx, s.fetchUnstored, tick)
	recorded := make(chan struct{})
	go func() {
		s.unrecorded.Wait()
		s.inFleet.Wait()
		close(recorded)
	}()
	select {
	case <-recorded:
		return true
	case <-ctx.Done():
		return false
	}
}

func ignoreAfterStop(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being asked to stop is no failure.
	}
	return err
}

func (s *Sender) keepTime(ctx context.Context) {
	censuses := time.NewTicker(censusEvery)
	defer censuses.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.ticks.C:
			s.maintain(time.Now())
		case <-s.wake:
			s.maintain(time.Now())
			s.publishHealth()
		case <-censuses.C:
			s.publishHealth()
		}
	}
}

func (s *Sender) noteAccountsChanged() {
	s.mu.Lock()
	s.accountsChanged = true
	s.mu.Unlock()
	s.maintainSoon()
}

func (s *Sender) maintainSoon() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Sender) maintain(now time.Time) {
	s.mu.Lock()
	if s.accountsChanged {
		s.accountsChanged, s.census.changed = false, true
		s.syncLanes()
		for _, route := range s.routes {
			route.candidates = s.candidatesFor(route.key.Need)
		}
	}
	var newlyHeld []*job
	for _, route := range s.routes {
		s.steer(route, now)
		newlyHeld = append(newlyHeld, route.announceHold(now)...)
	}
	idle := len(s.routes) == 0
	for _, lane := range s.lanes {
		if lane.busy() {
			idle = false
			s.pump(lane, now)
		}
	}
	if idle {
		s.dozing = true
		s.ticks.Stop()
	}
	s.mu.Unlock()
	s.planAll(newlyHeld)
}

// rouse is for a new route or claim. It needs the sender's lock.
func (s *Sender) rouse() {
	if s.dozing {
		s.dozing = false
		s.ticks.Reset(tick)
	}
}

func (s *Sender) stop() {
	s.running.Store(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lane := range s.lanes {
		s.pump(lane, time.Now())
		lane.flush()
	}
}

// TemplatesChanged wakes the deliveries of a namespace that wait for a template.
func (s *Sender) TemplatesChanged(namespace string) {
	s.mu.Lock()
	var jobs []*job
	for j := range s.awaitingTemplates[namespace] {
		jobs = append(jobs, j)
	}
	delete(s.awaitingTemplates, namespace)
	s.mu.Unlock()
	s.planAll(jobs)
}

func (s *Sender) planAll(jobs []*job) {
	if len(jobs) > 0 {
		go func() {
			for _, j := range jobs {
				s.plan(j)
			}
		}()
	}
}
