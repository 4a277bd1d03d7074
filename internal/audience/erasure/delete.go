package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Deleter deletes subscribers. It runs on every replica.
type Deleter struct {
	// DB is nil without a database.
	DB      *postgres.DB
	Erasers []Eraser
	// History is one of the Erasers.
	History *archive.Archive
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
		people, err := directory.Load(ctx, tx, uid, ids, directory.WithDevices)
		if err != nil {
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
		addresses, err := d.takeAddresses(ctx, tx, namespace, uid, ids, people, at)
		if err != nil {
			return err
		}
		var notes pgx.Batch
		for _, id := range ids {
			if err := d.History.EraseAddresses(ctx, tx, namespace, uid, addresses[id]); err != nil {
				return err
			}
			notes.Queue(`INSERT INTO erasures AS e (namespace, namespace_name, at, subscriber, addresses) VALUES ($1, $2, $3, $4, coalesce($5::jsonb, '[]'))
				ON CONFLICT (namespace, subscriber) DO UPDATE SET at = excluded.at, settled = NULL, addresses = e.addresses || excluded.addresses`,
				postgres.UUID(uid), namespace, at, id, addresses[id])
		}
		return tx.SendBatch(ctx, &notes).Close()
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
