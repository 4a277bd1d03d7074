package fanout

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// ownedKey is an idempotency key, as its first user stores it.
type ownedKey struct {
	hash      []byte
	expiresAt time.Time
}

// hashKey is what is stored of a key, which may name a person and outlives their erasure.
func hashKey(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}

type keyOwner struct {
	key, fingerprint []byte
	name             string
}

func findKeyOwners(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, keys [][]byte) ([]keyOwner, error) {
	return postgres.Collect(ctx, tx, func(o *keyOwner) []any { return []any{&o.key, &o.fingerprint, &o.name} },
		`SELECT key, fingerprint, name FROM unnest($2::bytea[]) AS wanted,
		LATERAL (SELECT * FROM notifications WHERE namespace = $1 AND key = wanted AND key_expires_at > $3 LIMIT 1) n`,
		postgres.UUID(namespace), keys, time.Now())
}

// keyOwners names the owners of the keys that the pass's new Notifications have, by their hashes.
func (p *pass) keyOwners(ctx context.Context) (map[string]string, error) {
	var keys [][]byte
	for _, a := range p.advances {
		if key := a.object.Spec.IdempotencyKey; key != "" && p.events[a.uid] == nil {
			keys = append(keys, hashKey(key))
		}
	}
	names := map[string]string{}
	if len(keys) == 0 {
		return names, nil
	}
	owners, err := findKeyOwners(ctx, p.tx, p.namespaceUID, keys)
	for _, owner := range owners {
		names[string(owner.key)] = owner.name
	}
	return names, err
}

// KeyOwner returns the name and fingerprint of the Notification that has an idempotency key, if any has.
func (e *Engine) KeyOwner(ctx context.Context, namespace, key string) (name string, fingerprint []byte, err error) {
	err = e.read(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		owners, err := findKeyOwners(ctx, tx, uid, [][]byte{hashKey(key)})
		if len(owners) > 0 {
			name, fingerprint = owners[0].name, owners[0].fingerprint
		}
		return err
	})
	return name, fingerprint, err
}

// Priority is that of a type, or empty if it names none or does not exist.
func (e *Engine) Priority(namespace, typeName string) v1alpha1.Priority {
	if spec := e.Types.In(namespace)[typeName]; spec != nil {
		return spec.Priority
	}
	return ""
}

// read is a transaction in a namespace for which somebody waits, and which takes no lock.
func (e *Engine) read(ctx context.Context, namespace string, do func(context.Context, pgx.Tx, uuid.UUID) error) error {
	uid, err := e.DB.NamespaceUID(ctx, namespace)
	if err != nil {
		return err
	}
	return e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error { return do(ctx, tx, uid) })
}
