package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// byIndex begins a transaction in which every statement follows an index, as each is
// written to. The planner would choose by statistics, and this week's partitions outgrow theirs.
const byIndex = `BEGIN;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off;
	SET LOCAL enable_mergejoin = off; SET LOCAL enable_material = off; SET LOCAL jit = off;
	SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL idle_in_transaction_session_timeout = '1min'`

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// Call gives do a time limit, and wraps ErrUnavailable around whatever is not the statement's own fault.
func (db *DB) Call(ctx context.Context, limit time.Duration, do func(context.Context, *pgxpool.Pool) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	select {
	case <-db.tried:
	case <-limited.Done():
	}
	if outage := db.outage.Load(); outage != nil {
		return *outage
	}
	err := do(limited, db.pool)
	if err == nil || ctx.Err() != nil || (limited.Err() == nil && !isOutage(err)) {
		return err
	}
	if limited.Err() == nil {
		db.pool.Reset() // The other connections are likely to be as dead.
	}
	if hasCode(err, unwritableCodes) {
		db.noteOutage(err)
	}
	select {
	case db.check <- struct{}{}:
	default:
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// Transact is Call for a transaction.
func (db *DB) Transact(ctx context.Context, limit time.Duration, do func(context.Context, pgx.Tx) error) error {
	return db.Call(ctx, limit, func(ctx context.Context, pool *pgxpool.Pool) error {
		return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: byIndex}, func(tx pgx.Tx) error { return do(ctx, tx) })
	})
}

var (
	// outageCodes start the SQLSTATEs of a lost connection, a lack of resources, a shutdown and a standby.
	outageCodes = []string{"08", "53", "57P", "25006"}
	// unwritableCodes are those that no ping would find: read-only, out of disk and out of memory.
	unwritableCodes = []string{"25006", "53100", "53200"}
)

func hasCode(err error, prefixes []string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(refusal.Code, prefix) })
}

func isOutage(err error) bool {
	if errors.As(err, new(*pgconn.ConnectError)) {
		return true
	}
	return hasCode(err, outageCodes) || errors.As(err, new(net.Error)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Collect runs a query, and scans each row into the fields that a new T offers.
func Collect[T any](ctx context.Context, from Querier, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	rows, _ := from.Query(ctx, sql, args...) // The rows carry the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	})
}

// Exec runs one statement that nobody waits for, and returns the number of rows that it changed.
func (db *DB) Exec(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	err = db.Call(ctx, WriteTimeout, func(ctx context.Context, pool *pgxpool.Pool) error {
		tag, err := pool.Exec(ctx, sql, args...)
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}
