package archive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	keepHouseEvery = 5 * time.Minute
	// keysPerDelete keeps each transaction that removes expired keys short.
	keysPerDelete = 10_000
)

// keepHouse removes what has expired and closes what was left open: at once, and then now and again.
func (a *Archive) keepHouse(ctx context.Context) {
	for {
		pause := keepHouseEvery
		err := errors.Join(a.closeOrphans(ctx), a.dropOldWeeks(ctx), a.dropOldKeys(ctx), a.dropOldCounts(ctx))
		if errors.Is(err, postgres.ErrUnavailable) {
			pause = time.Second
		} else if err != nil && ctx.Err() == nil {
			a.options.Log.Error(err, "Could not tidy the archive; will try again")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// dropOldWeeks takes one table's lock at a time, so it cannot deadlock with a search. It
// waits only briefly for each, since every other call waits behind it.
func (a *Archive) dropOldWeeks(ctx context.Context) error {
	const isOld = `start + interval '168 hours' <= $1`
	cutoff := a.cutoff()
	var partitions []string
	err := a.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		partitions, err = postgres.Collect(ctx, tx, func(name *string) []any { return []any{name} },
			`SELECT child FROM weeks, partitions_of(start) WHERE `+isOld, cutoff)
		return err
	})
	for _, partition := range partitions {
		if err == nil {
			_, err = a.db.Exec(ctx, `SET LOCAL lock_timeout = '1s'; DROP TABLE IF EXISTS `+pgx.Identifier{partition}.Sanitize())
		}
	}
	if err == nil {
		_, err = a.db.Exec(ctx, `DELETE FROM weeks WHERE `+isOld, cutoff)
	}
	if err != nil {
		return fmt.Errorf("dropping old partitions: %w", err)
	}
	return nil
}

func (a *Archive) dropOldKeys(ctx context.Context) error {
	for {
		dropped, err := a.db.Exec(ctx, `DELETE FROM idempotency_keys WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM idempotency_keys WHERE expires_at <= now() ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED))`, keysPerDelete)
		if err != nil {
			return fmt.Errorf("dropping expired keys: %w", err)
		}
		if dropped < keysPerDelete {
			return nil
		}
	}
}

// closeOrphans ends the open deliveries of objects that were deleted while no leader was watching.
func (a *Archive) closeOrphans(ctx context.Context) error {
	var open []Position
	err := a.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		open, err = postgres.Collect(ctx, tx, func(p *Position) []any { return []any{&p.Created, (*[16]byte)(&p.UID)} },
			`SELECT created, uid FROM objects WHERE open AND ($1 OR namespace_name = ANY ($2))`, len(a.db.Watched) == 0, []string(a.db.Watched))
		return err
	})
	for _, object := range open {
		if _, exists := a.ledger.lookup(object.UID); !exists && err == nil {
			err = a.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) error { return abandon(ctx, tx, object) })
		}
	}
	if err != nil {
		return fmt.Errorf("closing the rows of deleted objects: %w", err)
	}
	return nil
}

func abandon(ctx context.Context, tx pgx.Tx, object Position) error {
	namespaces, err := postgres.Collect(ctx, tx, func(uid *uuid.UUID) []any { return []any{(*[16]byte)(uid)} },
		`UPDATE objects SET open = false, abandoned = true WHERE created = $1 AND uid = $2 AND open RETURNING namespace`,
		object.Created, postgres.UUID(object.UID))
	if err != nil || len(namespaces) == 0 {
		return err
	}
	rows, err := deliveriesOfOne(ctx, tx, object)
	if err != nil {
		return err
	}
	var change rewrite
	for i, row := range rows {
		if !row.record.Phase.Finished() {
			row.record.Abandon(false, time.Now())
			change.replace(namespaces[0], &rows[i], row)
		}
	}
	return change.apply(ctx, tx)
}
