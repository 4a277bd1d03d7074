package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const concurrentReads = 4

// shown selects the newest thousand items of an inbox. Older ones are out of sight, which bounds the cost of every read.
const shown = `namespace = $1 AND subscriber = $2 AND id > coalesce(
	(SELECT id FROM inbox_items WHERE namespace = $1 AND subscriber = $2 ORDER BY id DESC OFFSET 1000 LIMIT 1), 0)`

// ErrNoItem means that an inbox holds no item of an id.
var ErrNoItem = errors.New("the inbox has no such item")

// Inbox is one subscriber's, for the length of a transaction.
type Inbox struct {
	tx     pgx.Tx
	holder pass.Pass
}

// Open calls use with the inbox that a pass is for, or returns pass.ErrRevoked.
func (s *Store) Open(ctx context.Context, holder pass.Pass, use func(context.Context, Inbox) error) error {
	uid, err := s.db.NamespaceUID(ctx, holder.Namespace)
	if errors.Is(err, postgres.ErrNoNamespace) || (err == nil && uid != holder.NamespaceUID) {
		return pass.ErrRevoked
	} else if err != nil {
		return err
	}
	if err := s.readers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.readers.Release(1)
	// A query that is cut short costs its connection, and browsers hang up all the time.
	return s.db.Transact(context.WithoutCancel(ctx), postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		people, err := directory.Load(ctx, tx, uid, []string{holder.Subscriber}, 0)
		if err != nil {
			return err
		}
		if person := people[holder.Subscriber]; person == nil || !holder.Covers(person.CreatedAt) {
			return pass.ErrRevoked
		}
		return use(ctx, Inbox{tx, holder})
	})
}

// Admit returns a pass for a subscriber, or directory.ErrNotFound.
func (s *Store) Admit(ctx context.Context, namespace, subscriber string, lifetime time.Duration) (pass.Pass, error) {
	uid, err := s.db.NamespaceUID(ctx, namespace)
	if err != nil {
		return pass.Pass{}, err
	}
	admitted := pass.Pass{Namespace: namespace, NamespaceUID: uid, Subscriber: subscriber, ExpiresAt: time.Now().Add(lifetime)}
	err = s.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		people, err := directory.Load(ctx, tx, uid, []string{subscriber}, 0)
		if err != nil {
			return err
		}
		person := people[subscriber]
		if person == nil {
			return directory.ErrNotFound
		}
		// Another replica's clock dated the subscriber, and this one's may be ahead or behind.
		admitted.IssuedAt = person.CreatedAt
		return nil
	})
	return admitted, err
}

// arguments puts those of shown before more.
func (in Inbox) arguments(more ...any) []any {
	return append([]any{postgres.UUID(in.holder.NamespaceUID), in.holder.Subscriber}, more...)
}

// Before returns the newest items that are older than an id, newest first.
func (in Inbox) Before(ctx context.Context, id ID, onlyUnread bool, limit int) ([]Item, error) {
	return in.items(ctx, `id < $3 AND (read_at IS NULL OR NOT $4) ORDER BY id DESC LIMIT $5`, int64(id), onlyUnread, limit)
}

// After returns the oldest items that are newer than an id, oldest first.
func (in Inbox) After(ctx context.Context, id ID, limit int) ([]Item, error) {
	return in.items(ctx, `id > $3 ORDER BY id LIMIT $4`, int64(id), limit)
}

func (in Inbox) items(ctx context.Context, which string, args ...any) ([]Item, error) {
	return postgres.Collect(ctx, in.tx, func(item *Item) []any {
		return []any{&item.ID, &item.Category, &item.Subject, &item.Body, &item.URL, (*[]byte)(&item.Data), &item.CreatedAt, &item.ReadAt}
	}, `SELECT id, category, subject, body, url, data, created_at, read_at FROM inbox_items WHERE `+shown+` AND `+which, in.arguments(args...)...)
}

// State is what has not been read of an inbox.
type State struct {
	// Latest is the newest item's id, or 0.
	Latest ID
	// Unread is newest first.
	Unread []ID
}

// State returns the inbox's.
func (in Inbox) State(ctx context.Context) (state State, err error) {
	err = in.tx.QueryRow(ctx, `SELECT coalesce(max(id), 0), coalesce(array_agg(id ORDER BY id DESC) FILTER (WHERE read_at IS NULL), '{}')
		FROM inbox_items WHERE `+shown, in.arguments()...).Scan(&state.Latest, &state.Unread)
	return state, err
}

// MarkRead marks one item as read, if it is not yet.
func (in Inbox) MarkRead(ctx context.Context, id ID) error {
	found, err := in.items(ctx, `id = $3`, int64(id))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return ErrNoItem
	}
	return in.MarkAllRead(ctx, id, id)
}

// MarkAllRead marks the items from first to last as read, and counts each as opened.
func (in Inbox) MarkAllRead(ctx context.Context, first, last ID) error {
	opens, err := postgres.Collect(ctx, in.tx, func(open *archive.Engagement) []any {
		open.Event = archive.Opened
		return []any{&open.Delivery.Created, (*[16]byte)(&open.Delivery.UID), &open.Delivery.Index}
	}, `UPDATE inbox_items SET read_at = now() WHERE `+shown+` AND id BETWEEN $3 AND $4 AND read_at IS NULL
		RETURNING object_created, object_uid, entry_index`, in.arguments(int64(first), int64(last))...)
	if err != nil || len(opens) == 0 {
		return err
	}
	if err := archive.Engage(ctx, in.tx, opens); err != nil {
		return err
	}
	var batch pgx.Batch
	announce(&batch, in.holder.NamespaceUID, in.holder.Subscriber)
	return in.tx.SendBatch(ctx, &batch).Close()
}
