package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// watchLag is how long an object may take from the API server to the store.
const watchLag = 2 * time.Second

// note is a row of erasures.
type note struct {
	Deletion
	uid                   uuid.UUID
	namespace, subscriber string
	settled               pgtype.Timestamptz
	addresses             []archive.OwnAddress
	// live says that an object of the person's is left.
	live bool
}

// readNotes returns up to limit notes that follow one, those of a namespace together.
func readNotes(ctx context.Context, db *postgres.DB, after note, limit int) (notes []note, err error) {
	err = db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) error {
		notes, err = postgres.Collect(ctx, tx, func(n *note) []any {
			return []any{&n.uid, &n.namespace, &n.subscriber, &n.at, &n.settled, &n.addresses, &n.returned}
		}, `SELECT namespace, namespace_name, subscriber, at, settled, addresses,
				(SELECT created FROM subscribers WHERE namespace = erasures.namespace AND id = erasures.subscriber)
			FROM erasures WHERE (namespace, subscriber) > ($1, $2) ORDER BY namespace, subscriber LIMIT $3`,
			postgres.UUID(after.uid), after.subscriber, limit)
		return err
	})
	return notes, err
}
