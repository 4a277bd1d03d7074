package sender

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/internal/store"
)

// role is what this replica does about an object.
type role int

const (
	// roleNone leaves it packed.
	roleNone role = iota
	// roleCount is the leader's, for an object that another replica sends.
	roleCount
	roleSend
)

// roleOf needs the job's lock.
func (s *Sender) roleOf(j *job) role {
	standing := s.standing.Load()
	if s.liveKeys != nil && standing.Count > 1 && !j.placed {
		// Only one process's memory can give a key one owner, so all that has a key is in one shard.
		if view, err := j.object.View(); err == nil && hasKeys(view) {
			j.place = shard.First
		}
		j.placed = true
	}
	switch {
	case standing.Holds(j.place):
		return roleSend
	case s.leading.Load():
		return roleCount
	default:
		return roleNone
	}
}

// standBy plans a job that is another replica's.
func (s *Sender) standBy(j *job) {
	if j.object.Latest() == nil {
		s.drop(j, store.ErrGone)
		return
	}
	now := time.Now()
	var groups counter[group]
	if j.role == roleCount {
		// Its sender reports an object that cannot be read.
		if view, err := j.object.View(); err == nil {
			survey := s.newSurvey(j, view, now)
			for i := range view.Records {
				groups.add(survey.groupOf(i, &view.Records[i]), time.Time{})
			}
		}
	}
	s.wakeAt(j, time.Time{}, now)
	s.publish(j, &findings{groups: groups.items}, now)
}

// maySend reports whether sends may begin at a place.
func (s *Sender) maySend(place shard.Place, now time.Time) bool {
	standing := s.standing.Load()
	return s.running.Load() && standing.Holds(place) && !standing.Lapsed(now)
}

// Sends reports whether an object without keys would be sent by this replica, if it had a name.
func (s *Sender) Sends(namespace, name string) bool {
	return s.maySend(shard.PlaceOf(namespace, name), time.Now())
}

// Stand implements shard.Worker.
func (s *Sender) Stand(next *shard.Standing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.standing.Load()
	if s.liveKeys != nil && next.Holds(shard.First) && !before.Holds(shard.First) {
		s.liveKeys.forget()
	}
	s.standing.Store(next)
	s.census.changed = s.census.changed || !reflect.DeepEqual(before.Peers, next.Peers)

	moved := len(next.Shards) != len(before.Shards) || (len(next.Shards) > 0 && next.Count != before.Count) || !slices.Equal(next.Shards, before.Shards)
	if moved || !next.Shares.Equal(before.Shares) {
		now := time.Now()
		for _, l := range s.lanes {
			l.limitRate(next.Shares, now)
			s.pump(l, now)
			l.flush()
		}
	}
	if !moved {
		return
	}
	if len(next.Shards) > 0 {
		s.Log.Info("Sending", "process", s.process, "shards", next.Shards, "of", next.Count)
	} else {
		s.Log.Info("Standing by")
	}
	s.recastSoon()
}

// Unrecorded implements shard.Worker.
func (s *Sender) Unrecorded() []shard.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.unrecordedAt))
}

// countUnrecorded follows the claims whose outcome is not stored yet. It needs the sender's lock.
func (s *Sender) countUnrecorded(r *run, n int) {
	if s.unrecordedAt[r.place] += n; s.unrecordedAt[r.place] == 0 {
		delete(s.unrecordedAt, r.place)
	}
	s.unrecorded.Add(n)
}

// Notes implements shard.Worker.
func (s *Sender) Notes() shard.Notes {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, now := shard.Notes{Outages: map[shard.Provider]string{}}, time.Now()
	for _, l := range s.lanes {
		if l.hungry(now) {
			notes.Hungry = append(notes.Hungry, l.name)
		}
		if l.provider.Spec.Suspend && l.window.held == 0 {
			notes.Quiet = append(notes.Quiet, l.name)
		}
		if !l.circuit.closed() {
			notes.Outages[l.name] = l.circuit.lastFailure
		}
	}
	return notes
}

// Lead does what one replica does for all, until ctx ends: it counts every
// delivery for the providers' statuses, and reads the vendors' feeds.
func (s *Sender) Lead(ctx context.Context) error {
	if err := s.Loaded(ctx); err != nil {
		return ignoreAfterStop(ctx, err)
	}
	s.leading.Store(true)
	s.recastSoon()
	s.collectFeeds(ctx)
	return nil
}

func (s *Sender) recastSoon() {
	select {
	case s.recast <- struct{}{}:
	default:
	}
}

// keepRoles takes up the stored objects whenever this replica's part changes, while new ones are sent as they come.
func (s *Sender) keepRoles(ctx context.Context) {
	var learning sync.WaitGroup
	defer learning.Wait()
	s.Store.Watch(s.follow)
	var learnt int
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.recast:
		}
		s.mu.Lock()
		leading, keysTerm := s.leading.Load(), s.liveKeys.currentTerm()
		s.mu.Unlock()
		s.planWhere(ctx, func(j *job) bool { return j.role != s.roleOf(j) })
		if keysTerm != learnt {
			learnt = keysTerm
			learning.Go(func() { s.learnKeys(ctx, keysTerm) })
		}
		s.mu.Lock()
		s.census.complete, s.census.changed = leading && ctx.Err() == nil, true
		s.mu.Unlock()
		s.maintainSoon()
	}
}

// planWhere plans the stored objects whose jobs pass a test, the most urgent first.
func (s *Sender) planWhere(ctx context.Context, test func(*job) bool) {
	var critical, open, finished []*store.Object
	for _, object := range s.Store.Objects() {
		switch last, _ := object.Last(); {
		case !store.FinishedAt(last).IsZero():
			finished = append(finished, object)
		case store.Priority(last) == v1alpha1.PriorityCritical:
			critical = append(critical, object)
		default:
			open = append(open, object)
		}
	}
	for _, object := range slices.Concat(critical, open, finished) {
		if ctx.Err() != nil {
			return
		}
		j := s.jobOf(object)
		j.mu.Lock()
		if test(j) || object.Latest() == nil {
			s.planLocked(j)
		}
		j.mu.Unlock()
	}
}

// learnKeys lets keys be bound once all that the last holder of their shard claimed is known.
func (s *Sender) learnKeys(ctx context.Context, term int) {
	err := wait.PollUntilContextCancel(ctx, retryKeysAfter, true, func(ctx context.Context) (bool, error) {
		err := s.Store.CatchUp(ctx)
		if ignoreAfterStop(ctx, err) != nil {
			s.Log.Error(err, "Deliveries with idempotency keys wait; will try again")
		}
		return err == nil, nil
	})
	if err == nil {
		s.planWhere(ctx, func(j *job) bool { return j.role != s.roleOf(j) || len(j.liveKeys) > 0 })
		s.liveKeys.completeTerm(term)
	}
}
