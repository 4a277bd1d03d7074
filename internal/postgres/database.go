package archive

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// ErrUnavailable means that Postgres cannot be reached, takes no writes, or is not migrated yet.
var ErrUnavailable = errors.New("the database is unavailable")

const (
	defaultConnections    = 10
	defaultConnectTimeout = 3 * time.Second
	reconnectEvery        = 500 * time.Millisecond
	// pingEvery finds an outage before a caller has to wait for it.
	pingEvery = 5 * time.Second

	// callTimeout bounds what somebody waits for, and writeTimeout what nobody does.
	callTimeout  = 5 * time.Second
	writeTimeout = time.Minute
)

// byIndex begins a transaction in which every statement follows an index, as each is
// written to. The planner would choose by statistics, and this week's partitions outgrow theirs.
const byIndex = `BEGIN;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off;
	SET LOCAL enable_mergejoin = off; SET LOCAL enable_material = off; SET LOCAL jit = off;
	SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL idle_in_transaction_session_timeout = '1min'`

//go:embed migrations/*.sql
var migrations embed.FS

// database is a pool that refuses calls at once during an outage.
type database struct {
	pool *pgxpool.Pool
	log  logr.Logger
	// outage is why calls are refused, or nil.
	outage atomic.Pointer[error]
	// tried is closed after the first attempt to connect.
	tried chan struct{}
	check chan struct{}
}

func openDatabase(url string, log logr.Logger) (*database, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The cause repeats the URL, and cannot hide the password of one that is malformed.
		return nil, errors.New("not a URL such as postgres://user:password@host:5432/pabal, or a file that it names cannot be read")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = defaultConnectTimeout
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	db := &database{pool: pool, log: log, tried: make(chan struct{}), check: make(chan struct{}, 1)}
	db.outage.Store(new(fmt.Errorf("%w: not connected yet", ErrUnavailable)))
	return db, nil
}

func (db *database) stayConnected(ctx context.Context) {
	markTried := sync.OnceFunc(func() { close(db.tried) })
	defer markTried()
	for {
		pause := pingEvery
		if !db.probe(ctx) {
			pause = reconnectEvery
		}
		markTried()
		select {
		case <-ctx.Done():
			return
		case <-db.check:
		case <-time.After(pause):
		}
	}
}

// probe finds out whether calls can be made, and logs each change.
func (db *database) probe(ctx context.Context) bool {
	before := db.outage.Load()
	err := db.ping(ctx)
	if err == nil && before != nil {
		err = db.tryWriting(ctx)
	}
	if err == nil && before != nil {
		err = db.migrate(ctx)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		db.pool.Reset()
		db.noteOutage(err)
	case before != nil && db.outage.CompareAndSwap(before, nil):
		db.log.Info("The database is ready")
	}
	return err == nil
}

// noteOutage has calls refused until a probe succeeds, and logs a cause that is new.
func (db *database) noteOutage(cause error) {
	err := fmt.Errorf("%w: %w", ErrUnavailable, cause)
	if before := db.outage.Swap(&err); before == nil || (*before).Error() != err.Error() {
		db.log.Error(err, "Going on without the database; keyed messages wait, and nothing is deleted")
	}
}

// tryWriting fills a new table and takes it back. A row would fit into an old page of a disk that is full.
func (db *database) tryWriting(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := db.pool.Exec(ctx, `BEGIN; CREATE TABLE pabal_probe AS SELECT generate_series(1, 10000); ROLLBACK`)
	return err
}

// ping makes a connection of its own if none is idle, so that a busy pool is not taken for an outage.
func (db *database) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if db.pool.Stat().IdleConns() > 0 && db.pool.Ping(ctx) == nil {
		return nil
	}
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// migrate holds an advisory lock, so replicas that start together take turns.
func (db *database) migrate(ctx context.Context) error {
	const lockEverySeconds, lockTries = 1, 300
	locker, lockErr := lock.NewPostgresSessionLocker(lock.WithLockTimeout(lockEverySeconds, lockTries))
	files, filesErr := fs.Sub(migrations, "migrations")
	if err := errors.Join(lockErr, filesErr); err != nil {
		return err
	}
	conns := stdlib.OpenDB(*db.pool.Config().ConnConfig)
	defer conns.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conns, files,
		goose.WithSessionLocker(locker), goose.WithTableName("pabal_migrations"), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}

// call gives do a time limit, and wraps ErrUnavailable around whatever is not the statement's own fault.
func (db *database) call(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	select {
	case <-db.tried:
	case <-limited.Done():
	}
	if outage := db.outage.Load(); outage != nil {
		return *outage
	}
	err := do(limited)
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

// transact is call for a transaction.
func (db *database) transact(ctx context.Context, limit time.Duration, do func(context.Context, pgx.Tx) error) error {
	return db.call(ctx, limit, func(ctx context.Context) error {
		return pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{BeginQuery: byIndex}, func(tx pgx.Tx) error { return do(ctx, tx) })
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

// collect runs a query, and scans each row into the fields that a new T offers.
func collect[T any](ctx context.Context, tx pgx.Tx, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	rows, _ := tx.Query(ctx, sql, args...) // The rows carry the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	})
}

// exec runs one statement that nobody waits for, and returns the number of rows that it changed.
func (db *database) exec(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	err = db.call(ctx, writeTimeout, func(ctx context.Context) error {
		tag, err := db.pool.Exec(ctx, sql, args...)
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}
