package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// The keys come sorted, so two transactions never wait for each other. A binding
	// lasts by the one clock that all replicas share, and past its owner's claim, which binds again.
	bindKeys = `INSERT INTO idempotency_keys AS k (expires_at, namespace, owner_uid, key, owner_id, fingerprint)
		SELECT greatest(now(), send_at) + interval '24 hours', $1, $2, key, owner_id, fingerprint
		FROM unnest($3::bytea[], $4::text[], $5::bytea[], $6::timestamptz[]) AS b (key, owner_id, fingerprint, send_at)
		ON CONFLICT (namespace, key) DO UPDATE
		SET expires_at = excluded.expires_at, owner_uid = $2, owner_id = excluded.owner_id, fingerprint = excluded.fingerprint
		WHERE k.expires_at <= now()`

	// OFFSET keeps the planner to one probe of the primary key for each key.
	selectKeys = `SELECT key, owner_uid, owner_id, fingerprint FROM unnest($2::bytea[]) AS wanted,
		LATERAL (SELECT * FROM idempotency_keys WHERE namespace = $1 AND key = wanted OFFSET 0) k
		WHERE expires_at > now()`

	// keysByIndex is byIndex for a batch, which is one transaction and one round trip.
	keysByIndex = `SELECT set_config('enable_seqscan', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`
)

// Binding is what an idempotency key stands for.
type Binding struct {
	Owner       store.KeyOwner
	Fingerprint []byte
}

// LookupKeys returns the bindings of those of the keys that have an owner.
func (a *Archive) LookupKeys(ctx context.Context, namespace string, keys []string) (map[string]Binding, error) {
	uid, err := a.db.NamespaceUID(ctx, namespace)
	if errors.Is(err, postgres.ErrNoNamespace) {
		return map[string]Binding{}, nil
	} else if err != nil {
		return nil, err
	}
	var batch pgx.Batch
	batch.Queue(keysByIndex)
	return a.readBindings(ctx, &batch, batch.Queue(selectKeys, postgres.UUID(uid), asBytes(keys)))
}

// Bind gives the key of each of these deliveries to it, unless the key has an owner
// already, and returns each key's owner. It may be repeated. A key is held until
// 24 hours after its owner is due.
func (a *Archive) Bind(ctx context.Context, view *store.View, indexes []int) ([]store.KeyOwner, error) {
	namespace, err := a.db.NamespaceUID(ctx, view.Namespace)
	if err != nil {
		return nil, err
	}
	firstUsers := firstUsers(view, indexes)
	keys := slices.Sorted(maps.Keys(firstUsers))
	ids, fingerprints, sendAts := make([]string, len(keys)), make([][]byte, len(keys)), make([]time.Time, len(keys))
	for n, key := range keys {
		i := firstUsers[key]
		ids[n], fingerprints[n], sendAts[n] = view.KeyOwner(i).ID, view.Fingerprint(i), lastSendAt(view, i)
	}

	var batch pgx.Batch
	batch.Queue(keysByIndex)
	batch.Queue(bindKeys, postgres.UUID(namespace), postgres.UUID(view.UID), asBytes(keys), ids, fingerprints, sendAts)
	bindings, err := a.readBindings(ctx, &batch, batch.Queue(selectKeys, postgres.UUID(namespace), asBytes(keys)))
	if err != nil {
		return nil, err
	}
	owners := make([]store.KeyOwner, len(indexes))
	for n, i := range indexes {
		owners[n] = bindings[view.Entries[i].IdempotencyKey].Owner
	}
	return owners, nil
}

// firstUsers maps each key to the first of the deliveries that has it.
func firstUsers(view *store.View, indexes []int) map[string]int {
	users := map[string]int{}
	for _, i := range indexes {
		key := view.Entries[i].IdempotencyKey
		if first, used := users[key]; !used || i < first {
			users[key] = i
		}
	}
	return users
}

// lastSendAt is the latest time for which a delivery, or one that shares the batch's key with it, is scheduled.
func lastSendAt(view *store.View, index int) time.Time {
	last := view.Entries[index].SendAt.Or(time.Time{})
	if !view.Entries[index].SharesKey {
		return last
	}
	for i := range view.Entries {
		if entry := &view.Entries[i]; entry.SharesKey && entry.SendAt.Or(last).After(last) {
			last = entry.SendAt.Or(last)
		}
	}
	return last
}

// readBindings sends a batch, of which one statement is selectKeys.
func (a *Archive) readBindings(ctx context.Context, batch *pgx.Batch, selection *pgx.QueuedQuery) (map[string]Binding, error) {
	bindings := map[string]Binding{}
	selection.Query(func(rows pgx.Rows) error {
		var key []byte
		var binding Binding
		_, err := pgx.ForEachRow(rows, []any{&key, (*[16]byte)(&binding.Owner.UID), &binding.Owner.ID, &binding.Fingerprint}, func() error {
			bindings[string(key)] = binding
			return nil
		})
		return err
	})
	if err := a.db.Call(ctx, postgres.CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) error { return pool.SendBatch(ctx, batch).Close() }); err != nil {
		return nil, fmt.Errorf("checking idempotency keys: %w", err)
	}
	return bindings, nil
}

// asBytes is for keys, which may hold what a text column refuses.
func asBytes(texts []string) [][]byte {
	converted := make([][]byte, len(texts))
	for i, text := range texts {
		converted[i] = []byte(text)
	}
	return converted
}
