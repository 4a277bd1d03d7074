package sender

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/internal/store"
)

// awaitCreationFor is how long a claim on a new batch keeps its room while the batch is not seen.
const awaitCreationFor = 15 * time.Second

// ClaimOnCreation lets the write that creates a small batch be its claim too, which
// spares one write in three. It does so only if the name is in a shard of this replica, nothing else is
// waiting and every entry can go to one provider now; otherwise it leaves the batch as it is. The sends begin
// once the watch shows the batch. withdraw is to be called if it was surely not created.
func (s *Sender) ClaimOnCreation(batch *v1alpha1.MessageBatch) (withdraw func()) {
	r := s.prepareUnstored(batch)
	if r == nil {
		return func() {}
	}
	r.startBy = time.Now().Add(startWithin)
	store.ClaimOnCreation(batch, s.claimOf(r))
	withdraw = func() {
		if s.takeUnstored(r.view.Key) != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.returnRoom(r, len(r.tickets))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unstored[r.view.Key] = unstored{run: r, expiry: time.AfterFunc(awaitCreationFor, withdraw)}
	return withdraw
}

// unstored is a run whose batch is being created.
type unstored struct {
	run    *run
	expiry *time.Timer
}

// prepareUnstored returns a run of all of a batch's entries that has room on its lane, or nil.
func (s *Sender) prepareUnstored(batch *v1alpha1.MessageBatch) *run {
	if !s.Sends(batch.Namespace, batch.Name) {
		return nil
	}
	now, preview := time.Now(), *batch
	preview.CreationTimestamp, preview.Generation = metav1.NewTime(now), 1
	view, err := store.Open(&preview)
	if err != nil {
		return nil
	}
	survey := s.newSurvey(&job{}, view, now)
	r := &run{view: view, place: shard.PlaceOf(batch.Namespace, batch.Name), key: survey.routeOf(0, &view.Records[0])}
	for i := range view.Records {
		record, policy := &view.Records[i], view.Policy(i)
		// What is likely to be stopped at the gate would cost a write more, not one less.
		doubtful := view.Entries[i].Purpose == v1alpha1.PurposeMarketing || view.Entries[i].NotificationType != ""
		if doubtful || !survey.claimable(i, record, &policy) || survey.routeOf(i, record) != r.key {
			return nil
		}
		r.tickets = append(r.tickets, &ticket{run: r, index: i, claim: 1})
	}
	if !r.key.ahead || !s.reserveIdleLane(r, now) {
		return nil
	}
	return r
}

func (s *Sender) reserveIdleLane(r *run, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	candidates, n := s.candidatesFor(r.key.Need), len(r.tickets)
	l := chooseLane(&r.key, candidates, now)
	if !s.running.Load() || l == nil || !l.circuit.closed() || l.queue.head() != nil || l.window.room(classOf(&r.key), n, l.pace.count(now), 0) < n {
		return false
	}
	s.reserve(r, l, candidates, n, now)
	return true
}

func (s *Sender) takeUnstored(key store.Key) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.unstored[key]
	if ok {
		found.expiry.Stop()
		delete(s.unstored, key)
	}
	return found.run
}

// adopt hands a batch that was claimed as it was created to its lane.
func (s *Sender) adopt(j *job, r *run) {
	j.mu.Lock()
	if !j.object.MatchesPreview(r.view) {
		r.startBy = time.Time{} // It was cancelled, or changed on admission: the claims are given back.
	}
	view, err := j.object.View()
	if r.job = j; err == nil && len(view.Records) == len(r.tickets) {
		r.view = view
		j.taken = make([]bool, len(view.Records))
	}
	for _, t := range r.tickets {
		// An admission webhook may have dropped the claim.
		if r.view == view && view.Records[t.index].Claimant == s.process {
			j.taken[t.index] = true
		} else {
			t.claim = 0
		}
	}
	j.mu.Unlock()
	if r.view != view || r.startBy.IsZero() {
		s.claimed(r, len(r.tickets), nil)
		return
	}
	// The callers have their answer by now, and need not wait for the gate. A key can be bound only to what is stored.
	go func() {
		if s.prepare(r); hasKeys(view) && !s.ownsKeys(view) {
			r.startBy = time.Time{} // The next claim sorts the owners from the duplicates.
		}
		s.claimed(r, len(r.tickets), nil)
	}()
}

// fetchUnstored stands in for the watch, which ends before the sender does, so
// that the claims on the last batches can be given back.
func (s *Sender) fetchUnstored(ctx context.Context) {
	s.mu.Lock()
	keys := slices.Collect(maps.Keys(s.unstored))
	s.mu.Unlock()
	for _, key := range keys {
		if view, err := s.Store.Fetch(ctx, key); err == nil {
			s.Store.Observe(view.Object())
		}
	}
}
