package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// keptSpec is what the archive keeps of an object's spec. It holds no sensitive text.
type keptSpec struct {
	// spec is JSON: a Message's spec, or a batch's defaults.
	spec []byte
	// entries is a batch's entriesGzip.
	entries []byte
}

func keepSpec(view *store.View) (kept keptSpec, err error) {
	spec := v1alpha1.MessageSpec{DeliverySpec: *view.Defaults()}
	if spec.Sensitive {
		content.EraseText(&spec.DeliverySpec)
	}
	if batch, ok := view.Object().(*v1alpha1.MessageBatch); !ok {
		spec.To = view.Entries[0].To
	} else if kept.entries, err = keepEntries(&batch.Spec, view.Entries); err != nil {
		return kept, err
	}
	kept.spec, err = json.Marshal(spec)
	return kept, err
}

// mayBeSecret covers a bad entry, which may be a sensitive one that is misspelt or misplaced.
func mayBeSecret(entry content.Entry) bool { return entry.Sensitive || entry.Err != nil }

func keepEntries(spec *v1alpha1.MessageBatchSpec, entries []content.Entry) ([]byte, error) {
	if len(spec.EntriesGzip) > 0 && !slices.ContainsFunc(entries, mayBeSecret) {
		return spec.EntriesGzip, nil
	}
	// Entries that cannot be told apart have no lines, and nothing of them is kept.
	lines, _ := content.Lines(spec)
	for i := range lines {
		if !mayBeSecret(entries[i]) {
			continue
		}
		own, _ := content.DecodeSpec(lines[i]) // Of a line that does not decode, only what did is kept.
		content.EraseText(&own.DeliverySpec)
		var err error
		if lines[i], err = json.Marshal(own); err != nil {
			return nil, fmt.Errorf("encoding entry %d: %w", i, err)
		}
	}
	return content.Compress(bytes.Join(lines, []byte("\n"))), nil
}

// resolve gives the entries that were kept.
func (k keptSpec) resolve() ([]content.Entry, error) {
	var spec v1alpha1.MessageSpec
	if err := json.Unmarshal(k.spec, &spec); err != nil {
		return nil, fmt.Errorf("reading an archived spec: %w", err)
	}
	if k.entries == nil {
		return []content.Entry{content.MessageEntry(&spec)}, nil
	}
	return content.BatchEntries(&v1alpha1.MessageBatchSpec{DeliverySpec: spec.DeliverySpec, EntriesGzip: k.entries}), nil
}

// keptEntries reads the entries of each archived object once.
type keptEntries map[uuid.UUID][]content.Entry

func readKept(ctx context.Context, tx pgx.Tx, object Position) (kept keptSpec, err error) {
	err = tx.QueryRow(ctx, `SELECT spec, entries FROM objects WHERE created = $1 AND uid = $2`, object.Created, postgres.UUID(object.UID)).Scan(&kept.spec, &kept.entries)
	return kept, err
}

// at returns nil for a delivery whose entry was not kept.
func (k keptEntries) at(ctx context.Context, tx pgx.Tx, at Position) (*content.Entry, error) {
	if k[at.UID] == nil {
		kept, err := readKept(ctx, tx, at)
		if err == nil {
			k[at.UID], err = kept.resolve()
		}
		if err != nil {
			return nil, err
		}
	}
	if at.Index >= len(k[at.UID]) {
		return nil, nil
	}
	return &k[at.UID][at.Index], nil
}

func (k keptEntries) isSensitive(ctx context.Context, tx pgx.Tx, at Position) (bool, error) {
	entry, err := k.at(ctx, tx, at)
	return entry == nil || entry.Sensitive, err
}

// addressOf returns where one of a delivery's steps went, or nothing if that is erased.
func (k keptEntries) addressOf(ctx context.Context, tx pgx.Tx, row *deliveryRow, step int32) (string, error) {
	if step == row.record.Step || row.erased {
		return row.address, nil
	}
	entry, err := k.at(ctx, tx, row.Position)
	if entry == nil {
		return "", err
	}
	return entry.Step(step).To, nil
}

// entry resolves one entry, and spares the decoding of a batch's others.
func (k keptSpec) entry(index int) (content.Entry, error) {
	spec, lines, err := k.open()
	switch {
	case err != nil:
		return content.Entry{}, err
	case k.entries == nil:
		return content.MessageEntry(&spec), nil
	case index >= len(lines):
		return content.Entry{}, ErrNotArchived
	default:
		return content.ResolveLine(&spec.DeliverySpec, lines[index]), nil
	}
}

// open gives no lines for a Message, nor for entries that could not be told apart.
func (k keptSpec) open() (spec v1alpha1.MessageSpec, lines [][]byte, err error) {
	if err := json.Unmarshal(k.spec, &spec); err != nil {
		return spec, nil, fmt.Errorf("reading an archived spec: %w", err)
	}
	lines, _ = content.Lines(&v1alpha1.MessageBatchSpec{EntriesGzip: k.entries})
	return spec, lines, nil
}
