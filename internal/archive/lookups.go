package archive

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// ErrNotArchived means that a delivery is not in the archive yet, or no longer is.
var ErrNotArchived = errors.New("the delivery is not in the archive")

const (
	selectEntry = `SELECT o.namespace, o.namespace_name, o.spec, o.entries, d.record
		FROM objects o, deliveries d
		WHERE o.created = $1 AND o.uid = $2 AND d.created = $1 AND d.uid = $2 AND d.index = $3 AND NOT d.erased`

	selectPhases = `SELECT d.phase
		FROM (SELECT created, uid FROM objects WHERE namespace = $1 AND name = $2 AND kind = 'MessageBatch' AND NOT restored
			ORDER BY created DESC, version DESC LIMIT 1) o,
		LATERAL (SELECT index, phase FROM deliveries WHERE created = o.created AND uid = o.uid OFFSET 0) d ORDER BY d.index`
)

// Entry returns an archived delivery's namespace, spec and record. For one that was erased,
// or whose namespace is gone or is another by now, it returns ErrNotArchived.
func (a *Archive) Entry(ctx context.Context, at Position) (namespace string, entry content.Entry, record delivery.Record, err error) {
	if at.Index < 0 || at.Index >= v1alpha1.MaxBatchEntries || a.pastRetention(at.Created) {
		return "", content.Entry{}, delivery.Record{}, ErrNotArchived
	}
	var owner [16]byte
	var kept keptSpec
	err = a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, selectEntry, at.Created, postgres.UUID(at.UID), at.Index).
			Scan(&owner, &namespace, &kept.spec, &kept.entries, recordScanner{&record})
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return "", content.Entry{}, delivery.Record{}, ErrNotArchived
	} else if err != nil {
		return "", content.Entry{}, delivery.Record{}, fmt.Errorf("reading an archived delivery: %w", err)
	}
	switch current, err := a.db.NamespaceUID(ctx, namespace); {
	case err != nil && !errors.Is(err, postgres.ErrNoNamespace):
		return "", content.Entry{}, delivery.Record{}, err
	case err != nil || current != owner:
		return "", content.Entry{}, delivery.Record{}, ErrNotArchived
	}
	entry, err = kept.entry(at.Index)
	return namespace, entry, record, err
}

// Phases returns the phase of each entry of the newest batch of a name, or nil if none is archived.
func (a *Archive) Phases(ctx context.Context, namespace, batchName string) (found []v1alpha1.Phase, err error) {
	uid, err := a.db.NamespaceUID(ctx, namespace)
	if err != nil {
		return nil, err
	}
	err = a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		found, err = postgres.Collect(ctx, tx, func(phase *v1alpha1.Phase) []any { return []any{phase} }, selectPhases, postgres.UUID(uid), batchName)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading an archived batch: %w", err)
	} else if len(found) == 0 {
		return nil, nil
	}
	return found, nil
}
