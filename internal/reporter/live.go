package reporter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// liveObject is an object that a search unpacks only if its page reaches that far.
type liveObject struct {
	// first is the position before all of its deliveries.
	first archive.Position
	// open returns no view if the object surely has no match.
	open func() (*store.View, error)
}

// liveNamed finds the objects that an id may name, even those stored a moment ago.
func (r *Reporter) liveNamed(ctx context.Context, s *search) ([]liveObject, error) {
	var live []liveObject
	for _, inBatch := range slices.Compact([]bool{s.id.InBatch, true}) {
		view, err := r.Store.Find(ctx, store.KeyFor(s.Namespace, delivery.ID{Name: s.id.Name, InBatch: inBatch}))
		if errors.Is(err, store.ErrGone) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading the object: %w", err)
		}
		if s.reaches(view.Created) {
			first := archive.Position{Created: view.Created, UID: view.UID, Index: v1alpha1.MaxBatchEntries}
			live = append(live, liveObject{first, func() (*store.View, error) { return view, nil }})
		}
	}
	return live, nil
}

// liveUnarchived finds the objects that the archive cannot answer for.
func (r *Reporter) liveUnarchived(ctx context.Context, s *search) (live []liveObject, err error) {
	objects := slices.DeleteFunc(r.Store.ObjectsIn(s.Namespace), func(object *store.Object) bool { return !s.reaches(object.Created) })
	if r.Archive != nil {
		if objects, err = r.Archive.Lacking(ctx, objects); err != nil {
			return nil, incompleteIfDown(err)
		}
	}
	for _, object := range objects {
		first := archive.Position{Created: object.Created, UID: object.UID, Index: v1alpha1.MaxBatchEntries}
		live = append(live, liveObject{first, func() (*store.View, error) {
			if last, _ := object.Last(); s.Filter.Subscriber != "" && !mayBeFor(last, s.Filter.Subscriber) {
				return nil, nil
			}
			return object.LastView()
		}})
	}
	return live, nil
}

// reaches reports whether the page could hold what was registered at a time.
func (s *search) reaches(created time.Time) bool {
	since, until := s.Filter.Since, s.Filter.Until
	return (since == nil || !created.Before(since.Time.Time)) && (until == nil || created.Before(until.Time.Time)) &&
		(s.After == nil || !created.After(s.After.Created))
}

// appendLive adds an object's matches to a page, until that is full.
func (s *search) appendLive(rows []archive.Row, object liveObject) ([]archive.Row, error) {
	view, err := object.open()
	if view == nil {
		return rows, err
	}
	position := object.first
	for position.Index = len(view.Records) - 1; position.Index >= 0 && len(rows) < s.Limit; position.Index-- {
		if (s.After == nil || comparePositions(*s.After, position) < 0) && s.matches(&view.Entries[position.Index], &view.Records[position.Index], position.Index) {
			rows = append(rows, archive.Row{Position: position, Delivery: view.Delivery(position.Index)})
		}
	}
	return rows, nil
}

// matches decides for a live delivery as the archive does for its rows.
func (s *search) matches(entry *content.Entry, record *delivery.Record, index int) bool {
	filter := &s.Filter
	hasVendorID := func(attempt delivery.Attempt) bool { return attempt.VendorID == filter.ProviderMessageID }
	return (!s.id.InBatch || s.id.Index == index) &&
		isOrAny(record.Phase, filter.Phase) && isOrAny(entry.Step(record.Step).Channel, filter.Channel) &&
		isOrAny(entry.Category, filter.Category) && isOrAny(entry.IdempotencyKey, filter.Key) && isOrAny(entry.Subscriber, filter.Subscriber) &&
		(filter.ProviderMessageID == "" || slices.ContainsFunc(record.Attempts, hasVendorID)) &&
		(len(s.Addresses) == 0 || s.wentTo(entry, record))
}

func isOrAny[T ~string](value, wanted T) bool { return wanted == "" || value == wanted }

// wentTo looks at the address of each channel that the delivery has been on.
func (s *search) wentTo(entry *content.Entry, record *delivery.Record) bool {
	for n := range record.Step + 1 {
		if step := entry.Step(n); slices.Contains(s.Addresses, content.SearchKey(step.Channel, step.To, s.region)) {
			return true
		}
	}
	return false
}
