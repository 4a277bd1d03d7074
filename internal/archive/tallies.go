package archive

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const longestCategory = 63

// tallyKey is what the deliveries of one tally share.
type tallyKey struct {
	uid      uuid.UUID
	channel  v1alpha1.Channel
	phase    v1alpha1.Phase
	category string
}

// tallyKey has an invalid entry's channel or category, which may be of any length, as none.
func (r *deliveryRow) tallyKey() tallyKey {
	key := tallyKey{uid: r.UID, phase: r.record.Phase}
	if slices.Contains(channels, v1alpha1.Channel(r.channel)) {
		key.channel = v1alpha1.Channel(r.channel)
	}
	if utf8.RuneCountInString(r.category) <= longestCategory {
		key.category = r.category
	}
	return key
}

// tallies gathers the tallies of objects that had no deliveries, which spares Postgres reading the new rows again.
type tallies []*tally

type tally struct {
	tallyKey
	object    Position
	namespace uuid.UUID
	indexes   []int16
}

// add takes an object's rows together, and in order.
func (t *tallies) add(namespace uuid.UUID, row *deliveryRow) {
	key := row.tallyKey()
	for _, known := range slices.Backward(*t) {
		if known.tallyKey == key {
			known.indexes = append(known.indexes, int16(row.Index))
			return
		} else if known.uid != key.uid {
			break
		}
	}
	*t = append(*t, &tally{key, row.Position, namespace, []int16{int16(row.Index)}})
}

func (t tallies) write(ctx context.Context, tx pgx.Tx) error {
	if len(t) == 0 {
		return nil
	}
	columns := []string{"created", "uid", "namespace", "channel", "phase", "category", "indexes"}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"tallies"}, columns, pgx.CopyFromSlice(len(t), func(i int) ([]any, error) {
		one := t[i]
		return []any{one.object.Created, postgres.UUID(one.uid), postgres.UUID(one.namespace), string(one.channel), string(one.phase), one.category, one.indexes}, nil
	}))
	return err
}

const (
	deleteTallies = `DELETE FROM tallies t USING unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid)
		WHERE (t.created, t.uid) = (p.created, p.uid)`

	insertTallies = `INSERT INTO tallies (created, uid, namespace, channel, phase, category, indexes)
		SELECT p.created, p.uid, (SELECT namespace FROM objects WHERE created = p.created AND uid = p.uid), t.*
		FROM unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid),
		LATERAL (SELECT CASE WHEN channel = ANY ($3::text[]) THEN channel ELSE '' END, phase,
				CASE WHEN char_length(category) <= $4 THEN category ELSE '' END, array_agg(index ORDER BY index)
			FROM deliveries WHERE created = p.created AND uid = p.uid GROUP BY 1, 2, 3) t`
)

// tallyAgain replaces objects' tallies with what their rows say now.
func tallyAgain(ctx context.Context, tx pgx.Tx, objects positions) error {
	if len(objects.uids) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(deleteTallies, objects.created, objects.uids)
	batch.Queue(insertTallies, objects.created, objects.uids, v1alpha1.Channels(), longestCategory)
	return tx.SendBatch(ctx, &batch).Close()
}
