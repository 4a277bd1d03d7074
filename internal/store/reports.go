package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/delivery"
)

const (
	// watchLag is the longest that the watch is taken to lag. An unknown object that
	// is younger may yet appear; an older one is gone.
	watchLag = 10 * time.Minute
	// awaitObject is how long an early report waits for its object to appear.
	awaitObject = 2 * time.Second

	// Reports on a batch wait for company, since each write stores the whole batch:
	// hardly at all in an empty store, and the longer the more of the budget is spent.
	shortestLinger = 10 * time.Millisecond
	longestLinger  = 2 * time.Second
)

// ErrNotSeenYet means that a report is ahead of this replica's watch, and should be sent again.
var ErrNotSeenYet = errors.New("the report's message has not been seen yet")

// ReportTaker makes reports durable.
type ReportTaker interface {
	TakeReports(ctx context.Context, from delivery.Origin, reports []delivery.Report) error
}

// Archive knows the objects that are gone.
type Archive interface {
	ReportTaker
	// Locate names the object of a reference, if it is archived.
	Locate(ctx context.Context, ref delivery.Reference) (key Key, found bool, err error)
}

// TakeReports returns once the reports are stored. Those whose objects are gone go to LateReports.
func (s *Store) TakeReports(ctx context.Context, from delivery.Origin, reports []delivery.Report) error {
	late, err := s.reportOnObjects(ctx, from, reports)
	if len(late) > 0 && s.LateReports != nil {
		err = errors.Join(err, s.LateReports.TakeReports(ctx, from, late))
	}
	return err
}

func (s *Store) reportOnObjects(ctx context.Context, from delivery.Origin, reports []delivery.Report) (late []delivery.Report, err error) {
	byObject := map[uuid.UUID][]delivery.Report{}
	for _, report := range reports {
		byObject[report.Reference.UID] = append(byObject[report.Reference.UID], report)
	}

	type outcome struct {
		reports []delivery.Report
		err     error
	}
	outcomes := make(chan outcome, len(byObject))
	by := time.Now().Add(awaitObject)
	for _, reports := range byObject {
		done := func(err error) { outcomes <- outcome{reports, err} }
		if object, err := s.await(ctx, reports[0].Reference, by); err != nil {
			done(err)
		} else {
			object.Submit(Change{Apply: applyReports(from, reports), Done: done, Within: s.lingerFor(object), Urgency: Normal})
		}
	}

	for range byObject {
		select {
		case outcome := <-outcomes:
			if errors.Is(outcome.err, ErrGone) {
				late = append(late, outcome.reports...)
			} else {
				err = errors.Join(err, outcome.err)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return late, err
}

func applyReports(from delivery.Origin, reports []delivery.Report) func(*Draft) {
	return func(draft *Draft) {
		for _, report := range reports {
			index := report.Reference.Index
			if index >= len(draft.Records) {
				continue
			}
			policy := draft.Policy(index)
			if !draft.Records[index].TakeReport(&policy, draft.Namespace, report, from, draft.Now) {
				draft.SuspectStale() // The report may have overtaken the claim.
			}
		}
	}
}

func (s *Store) lingerFor(object *Object) time.Duration {
	if object.Kind == KindMessage {
		return 0
	}
	limit, spent := s.budget.Usage()
	full := min(float64(spent.sum())/float64(limit), 1)
	return shortestLinger + time.Duration(full*full*float64(longestLinger))
}

// await finds the object that a reference names.
func (s *Store) await(ctx context.Context, ref delivery.Reference, by time.Time) (object *Object, err error) {
	waiting, cancel := context.WithDeadline(ctx, by)
	defer cancel()
	// Another system's reference may decode as one of ours, with any time at all.
	recent := time.Since(ref.Created).Abs() < watchLag
	err = wait.PollUntilContextCancel(waiting, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		s.mu.RLock()
		defer s.mu.RUnlock()
		if object = s.byUID[ref.UID]; object == nil && (!recent || s.departed.has(ref.UID)) {
			return false, ErrGone
		}
		return object != nil, nil
	})
	if wait.Interrupted(err) {
		err = s.whyUnseen(ctx, ref)
	}
	return object, err
}

// whyUnseen tells an object that the watch has yet to bring from one that it never will,
// because it was deleted before this replica started or while the watch was broken.
func (s *Store) whyUnseen(ctx context.Context, ref delivery.Reference) error {
	if s.LateReports == nil {
		return ErrNotSeenYet
	}
	key, archived, err := s.LateReports.Locate(ctx, ref)
	if !archived {
		return errors.Join(ErrNotSeenYet, err)
	}
	stored, err := s.api.get(ctx, key)
	if errors.Is(goneIfNotFound(err, key), ErrGone) || (err == nil && uidOf(stored) != ref.UID) {
		s.departed.add(ref.UID, ref.Created)
		return ErrGone
	}
	return errors.Join(ErrNotSeenYet, err)
}

type departures struct{ uids *cache.Expiring }

func newDepartures() *departures { return &departures{uids: cache.NewExpiring()} }

func (d *departures) add(uid uuid.UUID, created time.Time) {
	if left := watchLag - time.Since(created); left > 0 {
		d.uids.Set(uid, nil, left)
	}
}

func (d *departures) has(uid uuid.UUID) bool {
	_, ok := d.uids.Get(uid)
	return ok
}
