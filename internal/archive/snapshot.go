package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// snapshot is one version of an object on its way into the archive.
type snapshot struct {
	object    *store.Object
	namespace uuid.UUID
	version   int64
	// gone is true if the object is deleted, and open if a delivery had yet to end.
	gone, open bool
	// view is unpacked only once the version is known to be news.
	view *store.View
	// inherited is true if its records are those of an earlier self, under which the archive has them.
	inherited bool
}

func (s *snapshot) position() Position { return Position{Created: s.object.Created, UID: s.object.UID} }

func (s *snapshot) abandoned() bool { return s.gone && s.open }

// supersedes reports whether the snapshot says more than what is archived.
func (s *snapshot) supersedes(archived objectRow) bool {
	return s.version > archived.version || (s.version == archived.version && s.abandoned() != archived.abandoned)
}

// unpack moves on to the version that the object has now.
func (s *snapshot) unpack() (err error) {
	if s.view, err = s.object.LastView(); err == nil {
		s.version, s.open = versionOf(s.view.Object()), s.view.FinishedAt().IsZero()
	}
	return err
}

// archive stores the newest version of each object, in one transaction.
func (w *writer) archive(ctx context.Context, objects []*store.Object) error {
	snapshots, err := w.snapshotsOf(ctx, objects)
	if err != nil || len(snapshots) == 0 {
		return err
	}
	for _, s := range snapshots {
		if err := w.addWeek(ctx, s.object.Created); err != nil {
			return err
		}
	}
	if err := w.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) error { return w.store(ctx, tx, snapshots) }); err != nil {
		return err
	}
	for _, s := range snapshots {
		if w.ledger.settle(s); !s.open {
			s.object.Rest()
		}
	}
	return nil
}

// snapshotsOf settles the objects that need no write, and returns the others.
func (w *writer) snapshotsOf(ctx context.Context, objects []*store.Object) (snapshots []*snapshot, err error) {
	for _, object := range objects {
		found, ok := w.ledger.lookup(object.UID)
		if !ok {
			continue
		}
		last, gone := object.Last()
		s := &snapshot{object: object, version: versionOf(last), gone: gone, open: store.FinishedAt(last).IsZero()}
		if w.pastRetention(object.Created) || (s.version == found.archived && !s.abandoned()) {
			w.ledger.settle(s)
			continue
		}
		// The rows of a namespace that was gone before it was seen are nobody's until they are adopted.
		if s.namespace, err = w.namespaceOf(ctx, found); err != nil && !errors.Is(err, postgres.ErrNoNamespace) {
			return nil, err
		}
		snapshots = append(snapshots, s)
	}
	return snapshots, nil
}

// addWeek sees to it that there are partitions for what is registered at a time. It uses a
// connection of its own, so that the locks that this takes do not last as long as a transaction.
func (a *Archive) addWeek(ctx context.Context, created time.Time) error {
	// The zero time, from which Truncate counts, is a Monday.
	week := created.UTC().Truncate(7 * 24 * time.Hour)
	if _, known := a.weeks.Load(week); known {
		return nil
	}
	if _, err := a.db.Exec(ctx, `SELECT add_week($1)`, week); err != nil {
		return fmt.Errorf("adding partitions: %w", err)
	}
	a.weeks.Store(week, true)
	return nil
}

func (w *writer) store(ctx context.Context, tx pgx.Tx, snapshots []*snapshot) error {
	var all, known positions
	for _, s := range snapshots {
		all.add(s.position())
	}
	archived, err := lockObjects(ctx, tx, all)
	if err != nil {
		return err
	}
	var fresh, changed []*snapshot
	var added int
	for _, s := range snapshots {
		before, isKnown := archived[s.object.UID]
		if isKnown && !s.supersedes(before) {
			continue
		}
		if err := s.unpack(); err != nil {
			return err
		}
		if isKnown {
			s.namespace = before.namespace // It may have been adopted.
			changed = append(changed, s)
			known.add(s.position())
		} else {
			fresh, added = append(fresh, s), added+len(s.view.Records)
		}
	}

	rows, err := deliveriesOf(ctx, tx, known)
	if err != nil {
		return err
	}
	change := rewrite{added: make([]deliveryRow, 0, added)}
	dead := deadAddresses{}
	for _, s := range slices.Concat(fresh, changed) {
		if s.inherited, err = s.hasInherited(ctx, tx, rows[s.object.UID]); err != nil {
			return fmt.Errorf("looking for a restored object's earlier self: %w", err)
		}
		w.compare(&change, s, rows[s.object.UID])
		s.findDead(dead, rows[s.object.UID])
	}
	if err := insertObjects(ctx, tx, fresh); err != nil {
		return fmt.Errorf("writing objects: %w", err)
	}
	if err := updateObjects(ctx, tx, changed); err != nil {
		return fmt.Errorf("updating objects: %w", err)
	}
	if err := change.apply(ctx, tx); err != nil {
		return err
	}
	return dead.suppress(ctx, tx)
}

// findDead adds the addresses that the archived rows do not know to be dead.
func (s *snapshot) findDead(dead deadAddresses, archived []deliveryRow) {
	if s.inherited {
		return
	}
	var none delivery.Record
	for i := range s.view.Records {
		before := &none
		if i < len(archived) {
			before = &archived[i].record
		}
		for _, attempt := range newlyDead(before, &s.view.Records[i]) {
			dead.add(s.namespace, attempt, s.view.Entries[i].Step(attempt.Step).To)
		}
	}
}

// compare adds to a change the deliveries that differ from their archived rows.
func (w *writer) compare(change *rewrite, s *snapshot, archived []deliveryRow) {
	records, now := s.view.Records, time.Now()
	if s.inherited {
		records = nil
	}
	for i, record := range records {
		if s.gone {
			record.Abandon(true, now)
		}
		at, entry := Position{Created: s.view.Created, UID: s.view.UID, Index: i}, &s.view.Entries[i]
		if i >= len(archived) {
			change.add(s.namespace, w.newDeliveryRow(s.view.Namespace, at, entry, &record))
		} else if before := &archived[i]; !before.reported && !before.record.Equal(&record) {
			change.replace(s.namespace, before, w.newDeliveryRow(s.view.Namespace, at, entry, &record))
		}
	}
	for i := len(records); i < len(archived); i++ {
		change.remove(s.namespace, &archived[i])
	}
	if len(archived) > 0 && len(records) > len(archived) {
		change.recount(s.position())
	}
}

var objectColumns = []string{"created", "uid", "version", "open", "abandoned", "restored", "namespace", "namespace_name", "kind", "name", "spec", "entries"}

func insertObjects(ctx context.Context, tx pgx.Tx, snapshots []*snapshot) error {
	if len(snapshots) == 0 {
		return nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"objects"}, objectColumns, pgx.CopyFromSlice(len(snapshots), func(i int) ([]any, error) {
		s := snapshots[i]
		kept, err := keepSpec(s.view)
		return append(s.state(), postgres.UUID(s.namespace), s.view.Namespace, string(s.view.Kind), s.view.Name, kept.spec, kept.entries), err
	}))
	return err
}

func updateObjects(ctx context.Context, tx pgx.Tx, snapshots []*snapshot) error {
	if len(snapshots) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, s := range snapshots {
		batch.Queue(`UPDATE objects SET version = $3, open = $4, abandoned = $5, restored = $6 WHERE created = $1 AND uid = $2`, s.state()...)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// state is an object's key, and the columns that change.
func (s *snapshot) state() []any {
	restored := s.view.Restored && (s.inherited || !slices.ContainsFunc(s.view.Records, claimed))
	return []any{s.object.Created, postgres.UUID(s.object.UID), s.version, s.open && !s.gone, s.abandoned(), restored}
}
