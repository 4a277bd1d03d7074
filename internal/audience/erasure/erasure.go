// Package erasure deletes subscribers, with all that is kept about them in the database and in the cluster.
package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
)

// Eraser removes what one part of the operator keeps about a subscriber. It is
// called when the subscriber is deleted, and again once nothing live is left.
type Eraser interface {
	Erase(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, subscriber string) error
}

// Pending says when each of these subscribers was deleted, until nothing live is left of them.
func Pending(ctx context.Context, q postgres.Querier, uid uuid.UUID, ids []string) (map[string]time.Time, error) {
	pending := map[string]time.Time{}
	if len(ids) == 0 {
		return pending, nil
	}
	return pending, postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error {
		var id string
		var at time.Time
		err := rows.Scan(&id, &at)
		pending[id] = at
		return err
	}, `SELECT id, at FROM unnest($2::text[]) AS wanted (id),
		LATERAL (SELECT at FROM erasures WHERE namespace = $1 AND subscriber = wanted.id OFFSET 0) AS found
		WHERE EXISTS (SELECT FROM erasures WHERE namespace = $1)`, postgres.UUID(uid), postgres.Storable(ids))
}
