package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// Unsent is a finished batch that never was in etcd: it says who was left out, and why.
type Unsent struct {
	Name     string
	Defaults v1alpha1.DeliverySpec
	// Entries may lack an address. Each has the record of the same index.
	Entries []v1alpha1.MessageSpec
	Records []delivery.Record
}

// RecordUnsent archives a batch in the caller's transaction. It only adds rows, so it
// waits for no other writer, and none waits for that transaction.
func (a *Archive) RecordUnsent(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, unsent *Unsent) error {
	if err := unsent.check(); err != nil || len(unsent.Entries) == 0 {
		return err
	}
	at := Position{Created: time.Now().Truncate(time.Second), UID: uuid.New()}
	if err := a.addWeek(ctx, at.Created); err != nil {
		return err
	}
	kept, err := unsent.keep()
	if err != nil {
		return fmt.Errorf("encoding who was left out: %w", err)
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"objects"}, objectColumns, pgx.CopyFromRows([][]any{{
		at.Created, postgres.UUID(at.UID), 0, false, false, false,
		postgres.UUID(uid), namespace, string(store.KindBatch), unsent.Name, kept.spec, kept.entries,
	}}))
	if err != nil {
		return fmt.Errorf("recording who was left out: %w", err)
	}
	change := rewrite{added: make([]deliveryRow, 0, len(unsent.Entries))}
	for at.Index = range unsent.Entries {
		entry := content.Resolve(&unsent.Defaults, unsent.Entries[at.Index])
		change.add(uid, a.newDeliveryRow(namespace, at, &entry, &unsent.Records[at.Index]))
	}
	return change.apply(ctx, tx)
}

func (u *Unsent) check() error {
	if len(u.Entries) != len(u.Records) || len(u.Entries) > v1alpha1.MaxBatchEntries {
		return fmt.Errorf("%s has %d entries and %d records: it needs as many of each, and at most %d", u.Name, len(u.Entries), len(u.Records), v1alpha1.MaxBatchEntries)
	}
	if i := slices.IndexFunc(u.Records, func(record delivery.Record) bool { return !record.Phase.Finished() }); i >= 0 {
		return fmt.Errorf("entry %d of %s has not ended, and nothing would end it", i, u.Name)
	}
	return nil
}

// keep leaves out the text, which nobody was sent.
func (u *Unsent) keep() (kept keptSpec, err error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	var entry v1alpha1.MessageSpec
	for _, entry = range u.Entries {
		content.EraseText(&entry.DeliverySpec)
		if err := encoder.Encode(&entry); err != nil {
			return kept, err
		}
	}
	defaults := v1alpha1.MessageSpec{DeliverySpec: u.Defaults}
	content.EraseText(&defaults.DeliverySpec)
	kept.entries = content.Compress(lines.Bytes())
	kept.spec, err = json.Marshal(defaults)
	return kept, err
}
