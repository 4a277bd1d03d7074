package postgres

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"k8s.io/client-go/util/retry"
)

// bulkTimeout bounds a caller's write of a thousand items, which may have to wait for locks.
const bulkTimeout = 20 * time.Second

// raceCodes are the SQLSTATEs of a unique violation and a deadlock.
var raceCodes = []string{"23505", "40P01"}

// ReadIn is Call for a caller who names a namespace. A nil DB returns ErrNotConfigured.
func (db *DB) ReadIn(ctx context.Context, namespace string, do func(context.Context, Querier, uuid.UUID) error) error {
	if db == nil {
		return ErrNotConfigured
	}
	uid, err := db.NamespaceUID(ctx, namespace)
	if err != nil {
		return err
	}
	return db.Call(ctx, CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) error { return do(ctx, pool, uid) })
}

// WriteIn is ReadIn for a transaction, which starts again if it loses a race for a row.
func (db *DB) WriteIn(ctx context.Context, namespace string, do func(context.Context, pgx.Tx, uuid.UUID) error) error {
	if db == nil {
		return ErrNotConfigured
	}
	uid, err := db.NamespaceUID(ctx, namespace)
	if err != nil {
		return err
	}
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return hasCode(err, raceCodes) }, func() error {
		return db.Transact(ctx, bulkTimeout, func(ctx context.Context, tx pgx.Tx) error { return do(ctx, tx, uid) })
	})
}
