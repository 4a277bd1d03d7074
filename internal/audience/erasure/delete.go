package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Deleter deletes subscribers. It runs on every replica.
type Deleter struct {
	// DB is nil without a database.
	DB      *postgres.DB
	Erasers []Eraser
}

// Delete removes subscribers, whose ids have passed directory.CheckName, and leaves a note of each for the
// Sweeper. An id that the directory does not have is erased all the same, since Messages may have named it.
func (d *Deleter) Delete(ctx context.Context, namespace string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var at time.Time
	err := d.DB.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		if err := directory.LockNamespace(ctx, tx, uid); err != nil {
			return err
		}
		if err := directory.Remove(ctx, tx, uid, ids); err != nil {
			return err
		}
		for _, id := range ids {
			if err := erase(ctx, tx, d.Erasers, namespace, uid, id); err != nil {
				return err
			}
		}
		at = time.Now()
		_, err := tx.Exec(ctx, `INSERT INTO erasures (namespace, namespace_name, at, subscriber)
			SELECT $1, $2, $3, id FROM (SELECT DISTINCT unnest($4::text[])) AS given (id)
			ON CONFLICT (namespace, subscriber) DO UPDATE SET at = excluded.at, settled = NULL`, postgres.UUID(uid), namespace, at, ids)
		return err
	})
	if err == nil {
		// An object's time of creation has whole seconds. What the caller sends next must not look older than the deletion.
		time.Sleep(time.Until(at.Truncate(time.Second).Add(time.Second)))
	}
	return err
}

func erase(ctx context.Context, tx pgx.Tx, erasers []Eraser, namespace string, uid uuid.UUID, id string) error {
	for _, eraser := range erasers {
		if err := eraser.Erase(ctx, tx, namespace, uid, id); err != nil {
			return err
		}
	}
	return nil
}
