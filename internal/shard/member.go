package shard

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

const (
	// HandOverWithin is the longest that a shard stands idle for a slow send, which its claim protects.
	HandOverWithin = 2 * time.Second
	// lookEvery is how often a member asks its worker for news, and hurriedLook how often during a hand-over.
	lookEvery   = 100 * time.Millisecond
	hurriedLook = 10 * time.Millisecond
)

// Options are what a member works with.
type Options struct {
	Client    coordinationclient.LeasesGetter
	Namespace string
	// Count is the number of shards that this replica asks for.
	Count int
	Timing
	Log logr.Logger
}

// Member is a replica's place in a fleet that shares the sending through Leases.
type Member struct {
	Options
	wake chan struct{}

	// Only Run's goroutine changes the rest.
	worker   Worker
	presence presence
	roster   *roster
	report   report
	terms    map[int]*term
	shares   Shares
	alone    bool
}

// NewMember returns a member that joins its fleet when it runs.
func NewMember(options Options) *Member {
	const idLength = 10
	return &Member{
		Options: options, wake: make(chan struct{}, 1), terms: map[int]*term{}, report: report{Asks: options.Count, Count: options.Count},
		presence: presence{
			Timing: options.Timing, leases: options.Client.Leases(options.Namespace),
			name: "pabal-replica-" + strings.ToLower(rand.Text()[:idLength]),
		},
	}
}

// Run implements Fleet.
func (m *Member) Run(ctx context.Context, worker Worker) {
	// The hand-over comes after ctx, and ends in time even without an API server.
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(HandOverWithin+m.RenewDeadline(), cancel)
		m.wakeUp()
	})()
	m.worker, m.roster = worker, watchRoster(calls, m.presence.leases, m.wakeUp)
	m.Log.Info("Joining the replicas", "lease", m.presence.name)

	for calls.Err() == nil && (ctx.Err() == nil || len(m.terms) > 0) {
		m.report.Leaving = ctx.Err() != nil
		err := m.round(calls)
		wake, pause := m.wake, lookEvery
		switch {
		case err != nil:
			m.Log.Error(err, "Could not keep the replicas' Leases; will try again")
			wake, pause = nil, min(m.RetryPeriod(), time.Second)
		case m.handingOver():
			pause = hurriedLook
		case m.alone:
			pause = max(lookEvery, m.RetryPeriod()/2) // Nobody waits for its news, and a newcomer wakes it.
		}
		select {
		case <-wake:
		case <-time.After(pause):
		}
	}
	if err := m.presence.remove(calls, m.presence.name, nil); err != nil {
		m.Log.Error(err, "Could not remove the replica's Lease; the others will when it runs out")
	}
}

func (m *Member) wakeUp() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

func (m *Member) handingOver() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.terms)), func(t *term) bool { return !t.yieldingSince.IsZero() })
}

// round acts on the newest reports, and then stores its own. The worker always
// gives a thing up before the others are told that it has.
func (m *Member) round(ctx context.Context) error {
	maps.DeleteFunc(m.terms, func(_ int, t *term) bool { return t.ended.Load() })
	m.report.Shards, m.report.Notes = slices.Sorted(maps.Keys(m.terms)), m.worker.Notes().bounded()

	self, peers := m.roster.read(m.presence.name)
	others := reportsOf(peers)
	m.alone = len(peers) == 0 && len(m.terms) == m.report.Count
	// The others' reports are no older than this replica's only once the watch has shown that.
	var announced Shares
	current := self != nil && self.version == m.presence.version
	if current {
		announced = self.Takes
	}
	if self != nil {
		rank, _ := slices.BinarySearchFunc(peers, self, compareAge)
		m.steer(ctx, rank, others, current)
	} else if m.report.Leaving {
		m.yieldAll()
	}
	m.report.Takes = fairShares(&m.report, append(slices.Clip(others), &m.report))
	m.shares = nextShares(m.shares, m.report.Takes, announced, others)
	m.stand(others)
	m.letGo()

	err := m.presence.announce(ctx, &m.report)
	if errors.Is(err, errEvicted) {
		m.Log.Info("The other replicas took this one for dead; joining again")
		m.yieldAll()
		m.shares = Shares{}
		m.stand(others)
		return nil
	}
	for _, peer := range peers {
		if err == nil && time.Now().After(peer.silentAt) {
			m.Log.Info("Removing a silent replica", "lease", peer.name)
			err = m.presence.remove(ctx, peer.name, &peer.version)
		}
	}
	return err
}

// steer yields the shards that should be another's, and asks for those that should be this replica's once they are free.
func (m *Member) steer(ctx context.Context, rank int, others []*report, mayAsk bool) {
	fleet := slices.Insert(slices.Clone(others), rank, &m.report)
	count := agreedCount(fleet)
	if count != m.report.Count {
		if len(m.terms) > 0 {
			m.yieldAll()
			return
		}
		m.Log.Info("Following the oldest replica's --shards", "shards", count)
		m.report.Count = count
	}
	due := divide(count, fleet)[rank]
	for shard, t := range m.terms {
		if !slices.Contains(due, shard) {
			t.yield()
		}
	}
	for _, shard := range due {
		if mayAsk && m.terms[shard] == nil && isFree(shard, count, others) {
			m.terms[shard] = m.campaign(ctx, shard)
		}
	}
	m.report.Shards = slices.Sorted(maps.Keys(m.terms))
}

func (m *Member) yieldAll() {
	for _, t := range m.terms {
		t.yield()
	}
}

func (m *Member) stand(others []*report) {
	standing := &Standing{Count: m.report.Count, Shares: m.shares, Until: m.presence.renewedAt.Add(m.Duration)}
	for _, shard := range m.report.Shards {
		if m.terms[shard].sends() {
			standing.Shards = append(standing.Shards, shard)
		}
	}
	for _, other := range others {
		if len(other.Shards) > 0 {
			standing.Peers = append(standing.Peers, other.Notes)
		}
	}
	m.worker.Stand(standing)
}

// letGo releases each yielded shard once all that was in flight there is recorded.
func (m *Member) letGo() {
	if !m.handingOver() {
		return
	}
	busy := map[int]bool{}
	for _, place := range m.worker.Unrecorded() {
		busy[place.Shard(m.report.Count)] = true
	}
	for shard, t := range m.terms {
		if !t.yieldingSince.IsZero() && (!busy[shard] || time.Since(t.yieldingSince) > HandOverWithin) {
			t.resign()
		}
	}
}
