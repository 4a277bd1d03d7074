package erasure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	sweepEvery   = time.Second
	forgetEvery  = time.Hour
	notesPerScan = 10_000
	// notesPerTurn bounds how long a namespace's fan-outs wait for the lock.
	notesPerTurn = 20
)

// Unsettled reports whether something that was decided before a time may yet become a batch.
type Unsettled func(ctx context.Context, uid uuid.UUID, before time.Time) (bool, error)

// Sweeper finishes what the Deleter began. It runs on the leader, and all that it must know is in the notes.
type Sweeper struct {
	DB      *postgres.DB
	Store   *store.Store
	Erasers []Eraser
	// History is the one of the Erasers that runs again even if the id is in use again by then.
	History *archive.Archive
	// Retention is that of history.
	Retention time.Duration
	// Unsettled may be nil.
	Unsettled Unsettled
	// Loaded returns once the store knows every object.
	Loaded func(context.Context) error
	Log    logr.Logger

	mentions mentions
}

// Start implements manager.Runnable.
func (s *Sweeper) Start(ctx context.Context) error {
	s.mentions = mentions{s.History, map[*store.Object]mention{}}
	if s.Loaded(ctx) == nil {
		go s.repeat(ctx, forgetEvery, "forget past addresses", s.forgetPastAddresses)
		s.repeat(ctx, sweepEvery, "finish erasing subscribers", s.sweep)
	}
	return nil
}

func (s *Sweeper) repeat(ctx context.Context, period time.Duration, what string, do func(context.Context) error) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := do(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) {
			s.Log.Error(err, "Could not "+what+"; trying again")
		}
	}, period)
}

func (s *Sweeper) sweep(ctx context.Context) (failures error) {
	s.mentions.forgetGone()
	for after := (note{}); ; {
		notes, err := readNotes(ctx, s.DB, after, notesPerScan)
		if err != nil || len(notes) == 0 {
			return errors.Join(failures, err)
		}
		if end := slices.IndexFunc(notes, func(n note) bool { return n.uid != notes[0].uid }); end > 0 {
			notes = notes[:end]
		}
		after = notes[len(notes)-1]
		if s.DB.Watched.Has(after.namespace) {
			failures = errors.Join(failures, s.sweepNamespace(ctx, notes))
		}
	}
}

// sweepNamespace takes notes of one namespace a step further.
func (s *Sweeper) sweepNamespace(ctx context.Context, notes []note) error {
	began := time.Now()
	// The objects in a later namespace of the same name are other people's.
	current, err := s.DB.NamespaceUID(ctx, notes[0].namespace)
	if err != nil && !errors.Is(err, postgres.ErrNoNamespace) {
		return err
	}
	failures := s.settle(ctx, notes)
	if current == notes[0].uid {
		failures = errors.Join(failures, s.retireObjects(ctx, notes))
	}
	done := slices.DeleteFunc(notes, func(n note) bool { return n.live || !n.settled.Valid || began.Sub(n.settled.Time) < watchLag })
	for turn := range slices.Chunk(done, notesPerTurn) {
		if err := s.DB.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) error { return s.finish(ctx, tx, turn) }); err != nil {
			return errors.Join(failures, err)
		}
	}
	return failures
}

// settle marks the notes from before which nothing is on its way into the cluster any more.
func (s *Sweeper) settle(ctx context.Context, notes []note) error {
	var times []time.Time
	for i := range notes {
		if !notes[i].settled.Valid {
			times = append(times, notes[i].at)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	var upTo time.Time
	for _, at := range slices.CompactFunc(times, time.Time.Equal) {
		if s.Unsettled != nil {
			if unsettled, err := s.Unsettled(ctx, notes[0].uid, at); err != nil {
				return err
			} else if unsettled {
				break
			}
		}
		upTo = at
	}
	if upTo.IsZero() {
		return nil
	}
	_, err := s.DB.Exec(ctx, `UPDATE erasures SET settled = $3 WHERE namespace = $1 AND at <= $2 AND settled IS NULL`, notes[0].uid, upTo, time.Now())
	return err
}

// retireObjects cancels what the people have open, and marks the notes of those who have an object left.
func (s *Sweeper) retireObjects(ctx context.Context, notes []note) (failure error) {
	deleted := stakesOf(notes)
	for _, object := range s.Store.ObjectsIn(notes[0].namespace) {
		version := object.Latest()
		if version == nil || s.staysForGood(version) {
			continue
		}
		mention := s.mentions.of(object, version)
		var indexes []int32
		for index, recipient := range mention.recipients {
			if deleted.claim(recipient, object.Created, version.GetLabels()) {
				indexes = append(indexes, int32(index))
			}
		}
		var copied bool
		for _, address := range mention.copied {
			copied = deleted.claim(address, object.Created, nil) || copied
		}
		// An email with the person in cc is somebody else's, and is left to finish.
		if len(indexes) == 0 && (!copied || store.FinishedAt(version).IsZero()) {
			continue
		}
		// A patch is invalid if the spec has changed meanwhile. The next sweep has the new one.
		if err := s.Store.Retire(ctx, version, indexes); err != nil && !errors.Is(err, store.ErrGone) && !apierrors.IsInvalid(err) {
			failure = err
		}
	}
	return failure
}

// staysForGood is true of a finished object that only its repository can remove.
func (s *Sweeper) staysForGood(version client.Object) bool {
	return store.ManagedByGitOps(version) && !store.FinishedAt(version).IsZero() && s.History.Holds(version)
}

// finish erases what the people's last deliveries left behind, and drops their notes.
func (s *Sweeper) finish(ctx context.Context, tx pgx.Tx, notes []note) error {
	if err := directory.LockNamespace(ctx, tx, notes[0].uid); err != nil {
		return err
	}
	for _, n := range notes {
		var returned bool
		err := tx.QueryRow(ctx, `DELETE FROM erasures WHERE namespace = $1 AND subscriber = $2 AND at = $3
			RETURNING EXISTS (SELECT FROM subscribers WHERE namespace = $1 AND id = $2)`, n.uid, n.subscriber, n.at).Scan(&returned)
		erasers := s.Erasers
		switch {
		case errors.Is(err, pgx.ErrNoRows): // The id was deleted once more.
			continue
		case err != nil:
			return err
		case returned: // What waits or is unread now is the newcomer's, and must not be lost.
			erasers = []Eraser{s.History}
		}
		if err := erase(ctx, tx, erasers, n.namespace, n.uid, n.subscriber); err != nil {
			return err
		}
		if err := s.History.EraseAddresses(ctx, tx, n.namespace, n.uid, n.addresses); err != nil {
			return err
		}
	}
	return nil
}
