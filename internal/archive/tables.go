package archive

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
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
	// recounted lists, once each, the objects in which a delivery came, went, or changed its channel or phase.
	recounted positions
	listed    map[uuid.UUID]bool
	counts    countChanges
}

func (w *rewrite) add(namespace uuid.UUID, row deliveryRow) {
	w.counts.add(namespace, &row, 1)
	w.added = append(w.added, row)
	w.recount(row.Position)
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

const (
	deleteDeliveries = `WITH removed AS (
			DELETE FROM deliveries d USING unnest($1::timestamptz[], $2::uuid[], $3::smallint[]) AS p (created, uid, index)
			WHERE (d.created, d.uid, d.index) = (p.created, p.uid, p.index) RETURNING d.created, d.uid, d.index, d.terms)
		DELETE FROM terms t USING (SELECT unnest(terms) AS term, created, uid, index FROM removed) r
		WHERE (t.term, t.created, t.uid, t.index) = (r.term, r.created, r.uid, r.index)`

	deleteTallies = `DELETE FROM tallies t USING unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid)
		WHERE (t.created, t.uid) = (p.created, p.uid)`

	// An invalid entry's channel or category, which may be of any length, is tallied as none.
	insertTallies = `INSERT INTO tallies (created, uid, namespace, channel, phase, category, indexes)
		SELECT p.created, p.uid, (SELECT namespace FROM objects WHERE created = p.created AND uid = p.uid), t.*
		FROM unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid),
		LATERAL (SELECT CASE WHEN channel = ANY ($3::text[]) THEN channel ELSE '' END, phase,
				CASE WHEN char_length(category) <= 63 THEN category ELSE '' END, array_agg(index ORDER BY index)
			FROM deliveries WHERE created = p.created AND uid = p.uid GROUP BY 1, 2, 3) t`
)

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
	if len(w.recounted.uids) > 0 {
		var batch pgx.Batch
		batch.Queue(deleteTallies, w.recounted.created, w.recounted.uids)
		batch.Queue(insertTallies, w.recounted.created, w.recounted.uids, v1alpha1.Channels())
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return fmt.Errorf("writing tallies: %w", err)
		}
	}
	return w.counts.write(ctx, tx)
}

func copyDeliveries(ctx context.Context, tx pgx.Tx, rows []deliveryRow) error {
	var values []any
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"deliveries"}, deliveryColumns, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		values = rows[i].values(values[:0])
		return values, nil
	}))
	return err
}

func copyTerms(ctx context.Context, tx pgx.Tx, rows []deliveryRow) error {
	var values []any
	next := 0 // of the terms of rows[0]
	columns := []string{"term", "created", "uid", "index", "facets"}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"terms"}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		for len(rows) > 0 && next == len(rows[0].terms) {
			rows, next = rows[1:], 0
		}
		if len(rows) == 0 {
			return nil, nil
		}
		row := &rows[0]
		facets, _ := Facets(row.category, v1alpha1.Channel(row.channel), row.record.Phase)
		values = append(values[:0], row.terms[next], postgres.Timestamp(row.Created), postgres.UUID(row.UID), int16(row.Index), facets)
		next++
		return values, nil
	}))
	return err
}
