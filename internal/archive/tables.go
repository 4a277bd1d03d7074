package archive

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
)

// objectRow is what the table objects says of the state of a Message or MessageBatch.
type objectRow struct {
	uid, namespace  uuid.UUID
	namespaceName   string
	version         int64
	open, abandoned bool
}

// lockObjects returns those of the objects that are archived. It locks in one order, so as not to deadlock.
func lockObjects(ctx context.Context, tx pgx.Tx, of positions) (map[uuid.UUID]objectRow, error) {
	rows, err := postgres.Collect(ctx, tx, func(o *objectRow) []any {
		return []any{(*[16]byte)(&o.uid), (*[16]byte)(&o.namespace), &o.namespaceName, &o.version, &o.open, &o.abandoned}
	}, `SELECT o.* FROM (SELECT DISTINCT * FROM unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid) ORDER BY uid) p,
		LATERAL (SELECT uid, namespace, namespace_name, version, open, abandoned FROM objects
			WHERE created = p.created AND uid = p.uid FOR UPDATE) o`, of.created, of.uids)
	byUID := make(map[uuid.UUID]objectRow, len(rows))
	for _, row := range rows {
		byUID[row.uid] = row
	}
	return byUID, err
}

// deliveriesOf reads the rows of whole objects, each object's in order.
func deliveriesOf(ctx context.Context, tx pgx.Tx, of positions) (map[uuid.UUID][]deliveryRow, error) {
	if len(of.uids) == 0 {
		return nil, nil
	}
	rows, err := postgres.Collect(ctx, tx, (*deliveryRow).fields, `SELECT `+selectDelivery+`
		FROM unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid),
		LATERAL (SELECT * FROM deliveries WHERE created = p.created AND uid = p.uid ORDER BY index) d`, of.created, of.uids)
	byUID := make(map[uuid.UUID][]deliveryRow, len(of.uids))
	for _, row := range rows {
		byUID[row.UID] = append(byUID[row.UID], row)
	}
	return byUID, err
}

// deliveriesAt reads those of some deliveries that are archived.
func deliveriesAt(ctx context.Context, tx pgx.Tx, at positions) ([]deliveryRow, error) {
	return postgres.Collect(ctx, tx, (*deliveryRow).fields, `SELECT `+selectDelivery+`
		FROM unnest($1::timestamptz[], $2::uuid[], $3::smallint[]) AS p (created, uid, index),
		LATERAL (SELECT * FROM deliveries WHERE created = p.created AND uid = p.uid AND index = p.index LIMIT 1) d`,
		at.created, at.uids, at.indexes)
}

func deliveriesOfOne(ctx context.Context, tx pgx.Tx, object Position) ([]deliveryRow, error) {
	var of positions
	of.add(object)
	rows, err := deliveriesOf(ctx, tx, of)
	return rows[object.UID], err
}

// rewrite is a change to the deliveries of objects that are locked. It keeps terms, tallies and counts in step with them.
type rewrite struct {
	removed positions
	added   []deliveryRow
	// recounted lists, once each, the objects in which a delivery went, or changed its channel or phase.
	recounted positions
	listed    map[uuid.UUID]bool
	tallies   tallies
	counts    countChanges
}

// add takes an object's deliveries in turn. If it has others already, it needs a recount too.
func (w *rewrite) add(namespace uuid.UUID, row deliveryRow) {
	w.counts.add(namespace, &row, 1)
	w.tallies.add(namespace, &row)
	w.added = append(w.added, row)
}

func (w *rewrite) remove(namespace uuid.UUID, row *deliveryRow) {
	w.counts.add(namespace, row, -1)
	w.removed.add(row.Position)
	w.recount(row.Position)
}

// replace carries over what only the archive knows: the recipient's doings, and their erasure.
func (w *rewrite) replace(namespace uuid.UUID, before *deliveryRow, after deliveryRow) {
	if after.engagement = before.engagement; before.erased || after.erased {
		after.erase()
	}
	w.counts.add(namespace, before, -1)
	w.counts.add(namespace, &after, 1)
	w.removed.add(before.Position)
	w.added = append(w.added, after)
	if before.channel != after.channel || before.record.Phase != after.record.Phase {
		w.recount(after.Position)
	}
}

func (w *rewrite) recount(at Position) {
	if w.listed == nil {
		w.listed = map[uuid.UUID]bool{}
	}
	if !w.listed[at.UID] {
		w.listed[at.UID] = true
		w.recounted.add(at)
	}
}

const deleteDeliveries = `WITH removed AS (
			DELETE FROM deliveries d USING unnest($1::timestamptz[], $2::uuid[], $3::smallint[]) AS p (created, uid, index)
			WHERE (d.created, d.uid, d.index) = (p.created, p.uid, p.index) RETURNING d.created, d.uid, d.index, d.terms)
		DELETE FROM terms t USING (SELECT unnest(terms) AS term, created, uid, index FROM removed) r
		WHERE (t.term, t.created, t.uid, t.index) = (r.term, r.created, r.uid, r.index)`

// apply writes a changed row anew, which costs Postgres what an update would and lets COPY carry it.
func (w *rewrite) apply(ctx context.Context, tx pgx.Tx) error {
	if len(w.removed.uids) > 0 {
		if _, err := tx.Exec(ctx, deleteDeliveries, w.removed.created, w.removed.uids, w.removed.indexes); err != nil {
			return fmt.Errorf("removing outdated deliveries: %w", err)
		}
	}
	if len(w.added) > 0 {
		if err := copyDeliveries(ctx, tx, w.added); err != nil {
			return fmt.Errorf("writing deliveries: %w", err)
		}
		if err := copyTerms(ctx, tx, w.added); err != nil {
			return fmt.Errorf("writing terms: %w", err)
		}
	}
	err := w.tallies.write(ctx, tx)
	if err == nil {
		err = tallyAgain(ctx, tx, w.recounted)
	}
	if err != nil {
		return fmt.Errorf("writing tallies: %w", err)
	}
	return w.counts.write(ctx, tx)
}
