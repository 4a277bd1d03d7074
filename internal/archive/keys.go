package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	return a.readBindings(ctx, uid, asBytes(keys))
}

// NewKey is a key, and what it is to stand for.
type NewKey struct {
	Key, OwnerID string
	Fingerprint  []byte
	// SendAt is when the owner is due, or zero.
	SendAt time.Time
}

// Bind gives the key of each of these deliveries to it, unless the key has an owner
// already, and returns each key's owner. It may be repeated. A key is held until
// 24 hours after its owner is due.
func (a *Archive) Bind(ctx context.Context, view *store.View, indexes []int) ([]store.KeyOwner, error) {
	owners := make([]store.KeyOwner, len(indexes))
	if justBound.ownsItsKeys(ctx, view) {
		for n, i := range indexes {
			owners[n] = view.KeyOwner(i)
		}
		return owners, nil
	}

	var keys []NewKey
	positions := map[string]int{}
	for _, i := range slices.Sorted(slices.Values(indexes)) {
		key := view.Entries[i].IdempotencyKey
		if _, used := positions[key]; !used {
			positions[key] = len(keys)
			keys = append(keys, NewKey{Key: key, OwnerID: view.KeyOwner(i).ID, Fingerprint: view.Fingerprint(i), SendAt: LastSendAt(view, i)})
		}
	}
	bind := a.bind
	if len(keys) == len(view.Entries) {
		bind = a.BindNew // The collector may be a moment behind.
	}
	ownersOfKeys, err := bind(ctx, view.Namespace, view.UID, keys)
	if err != nil {
		return nil, err
	}
	for n, i := range indexes {
		owners[n] = ownersOfKeys[positions[view.Entries[i].IdempotencyKey]]
	}
	return owners, nil
}

// BindNew is Bind for an object that this process has just stored, and for keys that
// all differ. If they are those of all its entries, in order, this process does not bind them again.
func (a *Archive) BindNew(ctx context.Context, namespace string, object uuid.UUID, keys []NewKey) ([]store.KeyOwner, error) {
	own := ownersFor(object, keys)
	binding, isFirst := justBound.begin(object, digestOfKeys(len(keys), func(i int) string { return keys[i].Key }))
	if !isFirst && binding.won(ctx) {
		return own, nil
	}
	owners, err := a.bind(ctx, namespace, object, keys)
	if isFirst {
		binding.finish(err == nil && slices.Equal(owners, own))
	}
	return owners, err
}

func ownersFor(object uuid.UUID, keys []NewKey) []store.KeyOwner {
	owners := make([]store.KeyOwner, len(keys))
	for n, key := range keys {
		owners[n] = store.KeyOwner{UID: object, ID: key.OwnerID}
	}
	return owners
}

func (a *Archive) bind(ctx context.Context, namespace string, object uuid.UUID, keys []NewKey) ([]store.KeyOwner, error) {
	uid, err := a.db.NamespaceUID(ctx, namespace)
	if err != nil {
		return nil, err
	}
	sorted := slices.Clone(keys)
	slices.SortFunc(sorted, func(a, b NewKey) int { return strings.Compare(a.Key, b.Key) })
	names, ids, fingerprints, sendAts := make([][]byte, len(keys)), make([]string, len(keys)), make([][]byte, len(keys)), make([]time.Time, len(keys))
	for n, key := range sorted {
		names[n], ids[n], fingerprints[n], sendAts[n] = []byte(key.Key), key.OwnerID, key.Fingerprint, key.SendAt
	}
	var batch pgx.Batch
	var wonAll bool
	batch.Queue(bindKeys, postgres.UUID(uid), postgres.UUID(object), names, ids, fingerprints, sendAts).Exec(func(tag pgconn.CommandTag) error {
		wonAll = tag.RowsAffected() == int64(len(keys))
		return nil
	})
	if err := a.checkKeys(ctx, &batch); err != nil {
		return nil, err
	}

	owners := ownersFor(object, keys)
	if wonAll {
		return owners, nil
	}
	bindings, err := a.readBindings(ctx, uid, names)
	if err != nil {
		return nil, err
	}
	for n, key := range keys {
		binding, bound := bindings[key.Key]
		if !bound { // Its last binding ran out between the two statements.
			return a.bind(ctx, namespace, object, keys)
		}
		owners[n] = binding.Owner
	}
	return owners, nil
}

// LastSendAt is the latest time for which a delivery, or one that shares the batch's key with it, is scheduled.
func LastSendAt(view *store.View, index int) time.Time {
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

func (a *Archive) readBindings(ctx context.Context, namespace uuid.UUID, keys [][]byte) (map[string]Binding, error) {
	bindings := map[string]Binding{}
	var batch pgx.Batch
	batch.Queue(keysByIndex)
	batch.Queue(selectKeys, postgres.UUID(namespace), keys).Query(func(rows pgx.Rows) error {
		var key []byte
		var binding Binding
		_, err := pgx.ForEachRow(rows, []any{&key, (*[16]byte)(&binding.Owner.UID), &binding.Owner.ID, &binding.Fingerprint}, func() error {
			bindings[string(key)] = binding
			return nil
		})
		return err
	})
	if err := a.checkKeys(ctx, &batch); err != nil {
		return nil, err
	}
	return bindings, nil
}

func (a *Archive) checkKeys(ctx context.Context, batch *pgx.Batch) error {
	if err := a.db.Call(ctx, postgres.CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) error { return pool.SendBatch(ctx, batch).Close() }); err != nil {
		return fmt.Errorf("checking idempotency keys: %w", err)
	}
	return nil
}

// asBytes is for keys, which may hold what a text column refuses.
func asBytes(texts []string) [][]byte {
	converted := make([][]byte, len(texts))
	for i, text := range texts {
		converted[i] = []byte(text)
	}
	return converted
}
