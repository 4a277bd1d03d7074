// Package inbox keeps what was sent on the in-app channel, and tells every replica when an inbox changes.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	expireEvery = 5 * time.Minute
	// itemsPerDelete keeps each transaction that removes expired items short.
	itemsPerDelete = 10_000
)

// Item is one notification in an inbox.
type Item struct {
	ID        ID              `json:"id"`
	Category  string          `json:"category,omitempty"`
	Subject   string          `json:"subject,omitempty"`
	Body      string          `json:"body,omitempty"`
	URL       string          `json:"url,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	CreatedAt time.Time       `json:"createdAt"`
	ReadAt    *time.Time      `json:"readAt,omitempty"`
}

// Store holds every inbox. It runs on every replica.
type Store struct {
	db  *postgres.DB
	log logr.Logger
	// readers keeps subscribers, however many, from taking the connections that sending needs.
	readers  *semaphore.Weighted
	watchers watchers

	mu sync.Mutex
	// waiting has a key for each namespace that is being written, with the items for its next write.
	waiting map[string][]*entry
}

// New returns a store that tells of changes once it is started.
func New(db *postgres.DB, log logr.Logger) *Store {
	return &Store{
		db: db, log: log, readers: semaphore.NewWeighted(concurrentReads),
		watchers: watchers{byTag: map[tag][]*Watch{}}, waiting: map[string][]*entry{},
	}
}

// takeTurn is the statement that each writer of a namespace's inboxes begins with.
const takeTurn = `SELECT pg_advisory_xact_lock(hashtextextended('inbox ' || $1::uuid::text, 0))`

// Erase implements erasure.Eraser. A write that came first is waited for and
// removed, and one that comes later finds no subscriber.
func (s *Store) Erase(ctx context.Context, tx pgx.Tx, _ string, uid uuid.UUID, subscriber string) error {
	var batch pgx.Batch
	batch.Queue(takeTurn, postgres.UUID(uid))
	batch.Queue(`DELETE FROM inbox_items WHERE namespace = $1 AND subscriber = $2`, postgres.UUID(uid), subscriber)
	announce(&batch, uid, subscriber)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("erasing an inbox: %w", err)
	}
	return nil
}

// Expire removes the items that are older than retention: at once, and then now and again until ctx ends.
func (s *Store) Expire(ctx context.Context, retention time.Duration) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for removed := int64(itemsPerDelete); removed == itemsPerDelete; {
			var err error
			removed, err = s.db.Exec(ctx, `DELETE FROM inbox_items WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM inbox_items WHERE created_at <= $1 ORDER BY created_at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
				time.Now().Add(-retention), itemsPerDelete)
			if err != nil && ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) {
				s.log.Error(err, "Could not remove expired items; will try again")
			}
		}
	}, expireEvery)
}
