// Package erasure deletes subscribers, with all that is kept about them in the database and in the cluster.
package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Eraser removes what one part of the operator keeps about a subscriber. It is
// called when the subscriber is deleted, and again once nothing live is left.
type Eraser interface {
	Erase(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, subscriber string) error
}

// Deletion is what tells a subscriber who was deleted from a later one with the same id.
type Deletion struct {
	at time.Time
	// returned is when the id was given to a subscriber again, if it was.
	returned pgtype.Timestamptz
}

// Covers reports whether an object that names the id means the person who was deleted.
// A fan-out that had read the person may store its batch long afterwards.
func (d Deletion) Covers(created time.Time, labels map[string]string) bool {
	if !created.After(d.at) {
		return true
	}
	return labels[v1alpha1.FanOutLabel] != "" && (!d.returned.Valid || created.Before(d.returned.Time.Truncate(time.Second)))
}

// Pending returns the deletion of each of these subscribers, until nothing live is left of them.
func Pending(ctx context.Context, q postgres.Querier, uid uuid.UUID, ids []string) (map[string]Deletion, error) {
	pending := map[string]Deletion{}
	if len(ids) == 0 {
		return pending, nil
	}
	return pending, postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error {
		var id string
		var deletion Deletion
		err := rows.Scan(&id, &deletion.at, &deletion.returned)
		pending[id] = deletion
		return err
	}, `SELECT wanted.id, at, (SELECT created FROM subscribers WHERE namespace = $1 AND id = wanted.id) FROM unnest($2::text[]) AS wanted (id),
		LATERAL (SELECT at FROM erasures WHERE namespace = $1 AND subscriber = wanted.id OFFSET 0) AS found
		WHERE EXISTS (SELECT FROM erasures WHERE namespace = $1)`, postgres.UUID(uid), postgres.Storable(ids))
}

// Recipient is the subscriber whom a delivery is for, if it says. An in-app delivery's address is an id.
func Recipient(subscriber string, channel v1alpha1.Channel, to string) string {
	if subscriber == "" && channel == v1alpha1.ChannelInApp {
		return to
	}
	return subscriber
}
