// Package reporter answers lookups and searches, from live objects and the archive
// alike. Nothing is deleted before it is archived, so it looks at what is live
// first: whatever has gone by then is in the archive.
package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/store"
)

// answerWithin is how long one question may take.
const answerWithin = 15 * time.Second

// Why there is no answer.
var (
	ErrNotFound   = errors.New("nothing has this id")
	ErrIncomplete = errors.New("the archive's database is unavailable, so no answer would be whole: only what is still live can be looked up, by its id")
)

// Reporter runs on every replica.
type Reporter struct {
	Store *store.Store
	// Archive is nil without a database.
	Archive *archive.Archive
	// DefaultRegion is where national phone numbers belong. It may be empty.
	DefaultRegion string
	// Held, if it is set, returns what waits for a subscriber and is no delivery yet. Each row
	// needs a position of its own that lasts, with an Index below v1alpha1.MaxBatchEntries.
	Held func(ctx context.Context, namespace, subscriber string) ([]archive.Row, error)
}

// Lookup returns one delivery. Of a name that was used more than once, it is the newest.
func (r *Reporter) Lookup(ctx context.Context, namespace string, id delivery.ID) (v1alpha1.Delivery, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	switch view, err := r.Store.Find(ctx, store.KeyFor(namespace, id)); {
	case err == nil && id.Index < len(view.Records):
		rows := []archive.Row{{Position: archive.Position{Created: view.Created, UID: view.UID, Index: id.Index}, Delivery: view.Delivery(id.Index)}}
		err := r.addEngagement(ctx, rows, func(*archive.Row) bool { return true })
		return rows[0].Delivery, err
	case err != nil && !errors.Is(err, store.ErrGone):
		return v1alpha1.Delivery{}, fmt.Errorf("reading the object: %w", err)
	}
	// A Message's name finds the entries of a batch of that name too.
	rows := r.archived(archive.Query{Namespace: namespace, Filter: v1alpha1.HistoryFilter{ID: id.String()}, Limit: defaultLimit})
	for {
		row, err := rows.next(ctx)
		if err != nil || row == nil {
			return v1alpha1.Delivery{}, cmp.Or(err, ErrNotFound)
		}
		if row.ID == id.String() {
			return row.Delivery, nil
		}
	}
}

// Stats reports on a namespace's deliveries of one category, or of all if that is empty.
func (r *Reporter) Stats(ctx context.Context, namespace, category string, period stats.Period) (stats.Report, error) {
	if r.Archive == nil {
		return stats.Report{}, postgres.ErrNotConfigured
	}
	return r.Archive.Stats(ctx, namespace, category, period)
}

// Batch returns a batch's phase, reason and counts.
func (r *Reporter) Batch(ctx context.Context, namespace, name string) (v1alpha1.MessageBatchStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	view, err := r.Store.Find(ctx, store.KeyFor(namespace, delivery.ID{Name: name, InBatch: true}))
	if err == nil {
		return store.Summary(view.Records), nil
	}
	if !errors.Is(err, store.ErrGone) {
		return v1alpha1.MessageBatchStatus{}, fmt.Errorf("reading the object: %w", err)
	}

	var records []delivery.Record
	rows := r.archived(archive.Query{Namespace: namespace, Filter: v1alpha1.HistoryFilter{ID: name}, Limit: v1alpha1.MaxBatchEntries})
	for {
		row, err := rows.next(ctx)
		if err != nil || row == nil {
			return v1alpha1.MessageBatchStatus{}, cmp.Or(err, ErrNotFound)
		}
		if row.ID == name {
			continue // A Message has the same name.
		}
		// The newest batch of the name comes first, and ends with its first entry.
		if records = append(records, delivery.FromStatus(&row.DeliveryStatus)); row.Index == 0 {
			return store.Summary(records), nil
		}
	}
}
