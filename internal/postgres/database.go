// Package postgres is the connection to the database, and its schema. During an
// outage it refuses calls at once, so that what needs no database goes on.
package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/pabal-dev/pabal/internal/watched"
)

// ErrUnavailable means that Postgres cannot be reached, takes no writes, or is not migrated yet.
var ErrUnavailable = errors.New("the database is unavailable")

// ErrNotConfigured is for what cannot be done by an operator that has no database.
var ErrNotConfigured = errors.New("this needs Postgres, and the operator has none: set its --database-url")

const (
	defaultConnections    = 16
	defaultConnectTimeout = 3 * time.Second
	// ReconnectEvery is how often the database is tried during an outage.
	ReconnectEvery = 500 * time.Millisecond
	// pingEvery finds an outage before a caller has to wait for it.
	pingEvery = 5 * time.Second

	// CallTimeout bounds what somebody waits for.
	CallTimeout = 5 * time.Second
	// WriteTimeout bounds what nobody waits for.
	WriteTimeout = time.Minute
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is a pool that refuses calls at once during an outage.
type DB struct {
	// Watched, if set before the DB is used, are the only namespaces whose rows background work may touch.
	Watched watched.Namespaces

	namespaces NamespaceUIDs
	pool       *pgxpool.Pool
	log        logr.Logger
	// outage is why calls are refused, or nil.
	outage atomic.Pointer[error]
	// tried is closed after the first attempt to connect.
	tried chan struct{}
	check chan struct{}
}

// Open checks the URL, which never appears in an error or a log. It does not connect yet.
func Open(url string, namespaces NamespaceUIDs, log logr.Logger) (*DB, error) {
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
	db := &DB{namespaces: namespaces, pool: pool, log: log, tried: make(chan struct{}), check: make(chan struct{}, 1)}
	db.outage.Store(new(fmt.Errorf("%w: not connected yet", ErrUnavailable)))
	return db, nil
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*DB) NeedLeaderElection() bool { return false }

// Close ends the connections.
func (db *DB) Close() { db.pool.Close() }

// Up reports whether the database is migrated, answers and takes writes.
func (db *DB) Up() bool { return db.outage.Load() == nil }

// Start connects and migrates, and does so again after each outage, until ctx ends.
func (db *DB) Start(ctx context.Context) error {
	markTried := sync.OnceFunc(func() { close(db.tried) })
	defer markTried()
	for {
		pause := pingEvery
		if !db.probe(ctx) {
			pause = ReconnectEvery
		}
		markTried()
		select {
		case <-ctx.Done():
			return nil
		case <-db.check:
		case <-time.After(pause):
		}
	}
}

// probe finds out whether calls can be made, and logs each change.
func (db *DB) probe(ctx context.Context) bool {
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
func (db *DB) noteOutage(cause error) {
	err := fmt.Errorf("%w: %w", ErrUnavailable, cause)
	if before := db.outage.Swap(&err); before == nil || (*before).Error() != err.Error() {
		db.log.Error(err, "Going on without the database; what needs it waits, and nothing is deleted")
	}
}

// tryWriting fills a new table and takes it back. A row would fit into an old page of a disk that is full.
func (db *DB) tryWriting(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	_, err := db.pool.Exec(ctx, `BEGIN; CREATE TABLE pabal_probe AS SELECT generate_series(1, 10000); ROLLBACK`)
	return err
}

// ping makes a connection of its own if none is idle, so that a busy pool is not taken for an outage.
func (db *DB) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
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
func (db *DB) migrate(ctx context.Context) error {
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
