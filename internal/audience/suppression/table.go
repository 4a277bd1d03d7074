package suppression

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/internal/postgres"
)

func digests(addresses []Address) []pgtype.UUID {
	all := make([]pgtype.UUID, len(addresses))
	for i, address := range addresses {
		all[i] = address.Digest()
	}
	return all
}

// Find returns the widest suppression of each address that has any.
func Find(ctx context.Context, q postgres.Querier, uid uuid.UUID, addresses []Address) (map[Address]Entry, error) {
	found := map[Address]Entry{}
	return found, each(ctx, q, uid, addresses, func(address Address, entry Entry) {
		if other := found[address]; entry.Scope > other.Scope || (entry.Scope == other.Scope && entry.At.After(other.At)) {
			found[address] = entry
		}
	})
}

// FindAll returns every suppression of each address that has any, one for each reason.
func FindAll(ctx context.Context, q postgres.Querier, uid uuid.UUID, addresses []Address) (map[Address][]Entry, error) {
	found := map[Address][]Entry{}
	return found, each(ctx, q, uid, addresses, func(address Address, entry Entry) { found[address] = append(found[address], entry) })
}

func each(ctx context.Context, q postgres.Querier, uid uuid.UUID, addresses []Address, visit func(Address, Entry)) error {
	if len(addresses) == 0 {
		return nil
	}
	return postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error {
		var position int
		var entry Entry
		if err := rows.Scan(&position, (*string)(&entry.Reason), (*int16)(&entry.Scope), &entry.At); err != nil {
			return err
		}
		visit(addresses[position-1], entry)
		return nil
	}, `SELECT position, reason, scope, at FROM unnest($2::uuid[]) WITH ORDINALITY AS wanted (digest, position),
		LATERAL (SELECT reason, scope, at FROM suppressions WHERE namespace = $1 AND digest = wanted.digest OFFSET 0) AS found
		WHERE EXISTS (SELECT FROM suppressions WHERE namespace = $1)`, postgres.UUID(uid), digests(addresses))
}

// Add suppresses addresses from now on, with the reason's own scope. It narrows
// no other suppression. DeadToken also removes the device.
func Add(ctx context.Context, tx pgx.Tx, uid uuid.UUID, reason Reason, addresses []Address) error {
	items, entry := make([]Item, len(addresses)), Entry{Reason: reason, Scope: reason.Scope(), At: time.Now()}
	for i, address := range addresses {
		items[i] = Item{address, entry}
	}
	return Put(ctx, tx, uid, items)
}

// Item is an address with one of its suppressions.
type Item struct {
	Address
	Entry
}

// Put is Add with each item's own reason, scope and time. A suppression's time never moves back.
func Put(ctx context.Context, tx pgx.Tx, uid uuid.UUID, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	var all, dead []pgtype.UUID
	var reasons []string
	var scopes []int16
	var times []time.Time
	for _, item := range items {
		all, reasons = append(all, item.Digest()), append(reasons, string(item.Reason))
		scopes, times = append(scopes, int16(item.Scope)), append(times, item.At)
		if item.Reason == DeadToken {
			dead = append(dead, item.Digest())
		}
	}
	var batch pgx.Batch
	if len(dead) > 0 {
		batch.Queue(`DELETE FROM devices WHERE digest = ANY ($2) AND namespace = $1`, postgres.UUID(uid), dead)
	}
	batch.Queue(`INSERT INTO suppressions AS stored (namespace, digest, reason, scope, at)
		SELECT $1, digest, reason, max(scope), max(at)
		FROM unnest($2::uuid[], $3::text[], $4::smallint[], $5::timestamptz[]) AS given (digest, reason, scope, at)
		GROUP BY digest, reason ORDER BY digest, reason
		ON CONFLICT (namespace, digest, reason) DO UPDATE SET scope = excluded.scope, at = greatest(stored.at, excluded.at)`,
		postgres.UUID(uid), all, reasons, scopes, times)
	return tx.SendBatch(ctx, &batch).Close()
}

// Lift ends the addresses' suppressions for one reason, or for every reason if that is empty.
func Lift(ctx context.Context, tx pgx.Tx, uid uuid.UUID, reason Reason, addresses []Address) error {
	return lift(ctx, tx, uid, reason, addresses, nil)
}

// LiftOptOuts ends each address's opt-out, if it is from before the time given for it.
func LiftOptOuts(ctx context.Context, tx pgx.Tx, uid uuid.UUID, before map[Address]time.Time) error {
	var addresses []Address
	var times []time.Time
	for address, at := range before {
		addresses, times = append(addresses, address), append(times, at)
	}
	return lift(ctx, tx, uid, OptedOut, addresses, times)
}

func lift(ctx context.Context, tx pgx.Tx, uid uuid.UUID, reason Reason, addresses []Address, before []time.Time) error {
	if len(addresses) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `DELETE FROM suppressions WHERE ctid = ANY (ARRAY(
		SELECT found.ctid FROM unnest($2::uuid[], $3::timestamptz[]) AS wanted (digest, before), LATERAL (
			SELECT ctid FROM suppressions WHERE namespace = $1 AND digest = wanted.digest
				AND $4 IN ('', reason) AND at < coalesce(wanted.before, 'infinity') OFFSET 0) AS found))`,
		postgres.UUID(uid), digests(addresses), before, string(reason))
	return err
}
