package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/providers"
)

const (
	// itemsPerWrite is as many as one announcement can name.
	itemsPerWrite = 1000
	// writeWithin is shorter than a provider's default timeout, so that a slow write has a known outcome.
	writeWithin = 10 * time.Second
)

// entry is an item on its way into an inbox.
type entry struct {
	subscriber, dedupeKey, category string
	delivery                        delivery.Reference
	content                         v1alpha1.Content

	// taken is set by whichever comes first: its write, or its sender giving up.
	taken atomic.Bool
	done  chan error
}

// Put implements providers.Inbox. What comes while a namespace's write is under way shares its next.
func (s *Store) Put(ctx context.Context, request *providers.Request) error {
	reference, err := delivery.ParseReference(request.Reference)
	if err != nil {
		return err
	}
	e := &entry{
		subscriber: request.To, dedupeKey: request.DedupeKey, category: request.Category,
		delivery: reference, content: request.Content, done: make(chan error, 1),
	}
	s.mu.Lock()
	queue, writing := s.waiting[request.Namespace]
	s.waiting[request.Namespace] = append(queue, e)
	s.mu.Unlock()
	if !writing {
		go s.drain(request.Namespace)
	}

	select {
	case err := <-e.done:
		return err
	case <-ctx.Done():
		if e.taken.Swap(true) {
			return providers.ErrMayBeStored
		}
		return ctx.Err()
	}
}

func (s *Store) drain(namespace string) {
	for entries := s.take(namespace); len(entries) > 0; entries = s.take(namespace) {
		entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.taken.Swap(true) })
		known, err := s.write(namespace, entries)
		if err != nil && !errors.Is(err, postgres.ErrUnavailable) {
			s.log.Error(err, "Could not write to inboxes", "namespace", namespace)
		}
		for i, e := range entries {
			if err == nil && !known[i] {
				e.done <- providers.ErrNoSubscriber
			} else {
				e.done <- err
			}
		}
	}
}

// take returns a namespace's next write. If there is none, the namespace is no longer being written.
func (s *Store) take(namespace string) []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.waiting[namespace]
	n := min(len(queue), itemsPerWrite)
	if s.waiting[namespace] = queue[n:]; n == 0 {
		delete(s.waiting, namespace)
	}
	return queue[:n:n]
}

// insertItems does not say EXISTS, which the planner may answer by hashing every subscriber of the namespace.
const insertItems = `
	WITH given AS MATERIALIZED (
		SELECT g.*, (SELECT true FROM subscribers s WHERE s.namespace = $1 AND s.id = g.subscriber) IS NOT NULL AS known
		FROM unnest($2::text[], $3::text[], $4::timestamptz[], $5::uuid[], $6::integer[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[])
			WITH ORDINALITY AS g (subscriber, dedupe_key, object_created, object_uid, entry_index, category, subject, body, url, data, n)
	), stored AS (
		INSERT INTO inbox_items (namespace, subscriber, dedupe_key, object_created, object_uid, entry_index, category, subject, body, url, data)
		SELECT $1, subscriber, dedupe_key, object_created, object_uid, entry_index, category, subject, body, url, data FROM given WHERE known
		ON CONFLICT (dedupe_key) DO NOTHING
	)
	SELECT array_agg(known ORDER BY n) FROM given`

// write stores entries, and says of each whether its subscriber exists.
func (s *Store) write(namespace string, entries []*entry) (known []bool, err error) {
	ctx := context.Background()
	uid, err := s.db.NamespaceUID(ctx, namespace)
	if errors.Is(err, postgres.ErrNoNamespace) {
		return make([]bool, len(entries)), nil
	} else if err != nil {
		return nil, err
	}
	subscribers := textColumn(entries, func(e *entry) string { return e.subscriber })
	var batch pgx.Batch
	batch.Queue(takeTurn, postgres.UUID(uid))
	batch.Queue(insertItems, insertArguments(uid, subscribers, entries)...).QueryRow(func(row pgx.Row) error { return row.Scan(&known) })
	announce(&batch, uid, subscribers...)

	committing := false
	err = s.db.Transact(ctx, writeWithin, func(ctx context.Context, tx pgx.Tx) error {
		err := tx.SendBatch(ctx, &batch).Close()
		committing = err == nil
		return err
	})
	if err != nil && committing {
		err = fmt.Errorf("%w: %w", providers.ErrMayBeStored, err)
	}
	return known, err
}

func insertArguments(uid uuid.UUID, subscribers []string, entries []*entry) []any {
	return []any{
		postgres.UUID(uid), subscribers,
		column(entries, func(e *entry) string { return e.dedupeKey }),
		column(entries, func(e *entry) time.Time { return e.delivery.Created }),
		column(entries, func(e *entry) pgtype.UUID { return postgres.UUID(e.delivery.UID) }),
		column(entries, func(e *entry) int32 { return int32(e.delivery.Index) }),
		textColumn(entries, func(e *entry) string { return e.category }),
		textColumn(entries, func(e *entry) string { return e.content.Subject }),
		textColumn(entries, func(e *entry) string { return e.content.Body }),
		textColumn(entries, func(e *entry) string { return e.content.URL }),
		textColumn(entries, func(e *entry) string {
			if e.content.Data == nil {
				return ""
			}
			return string(e.content.Data.Raw)
		}),
	}
}

func column[T any](entries []*entry, field func(*entry) T) []T {
	values := make([]T, len(entries))
	for i, e := range entries {
		values[i] = field(e)
	}
	return values
}

// textColumn keeps one entry's NUL from failing all that share its write.
func textColumn(entries []*entry, field func(*entry) string) []string {
	return column(entries, func(e *entry) string { return postgres.Text(field(e)) })
}
