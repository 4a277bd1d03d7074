package reporter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

const defaultLimit = 50

// FilterError says which field of a filter cannot be used.
type FilterError struct {
	Field string
	Cause error
}

func (e *FilterError) Error() string { return e.Field + ": " + e.Cause.Error() }

// search is a filter made ready. Its Limit is one more than the page's, to learn whether another follows.
type search struct {
	archive.Query
	id     delivery.ID
	region string
}

// Search returns one page of a namespace's deliveries, newest first. A delivery
// keeps its position for life, so pages neither repeat nor skip one that is
// archived or deleted between them.
func (r *Reporter) Search(ctx context.Context, namespace string, filter v1alpha1.HistoryFilter) (v1alpha1.DeliveryPage, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	s, err := r.prepare(namespace, filter)
	if err != nil {
		return v1alpha1.DeliveryPage{}, err
	}
	rows, err := r.find(ctx, s)
	if err != nil {
		return v1alpha1.DeliveryPage{}, err
	}

	page := v1alpha1.DeliveryPage{Items: make([]v1alpha1.Delivery, 0, len(rows))}
	if len(rows) == s.Limit {
		rows = rows[:len(rows)-1]
		page.Next = encodeCursor(rows[len(rows)-1].Position)
	}
	for i := range rows {
		page.Items = append(page.Items, rows[i].Delivery)
	}
	return page, nil
}

func (r *Reporter) prepare(namespace string, filter v1alpha1.HistoryFilter) (s *search, err error) {
	s = &search{region: r.DefaultRegion, Query: archive.Query{Namespace: namespace, Filter: filter, Limit: cmp.Or(int(filter.Limit), defaultLimit) + 1}}
	if filter.To != "" {
		s.Addresses = content.SearchKeys(filter.To, r.DefaultRegion)
	}
	if filter.ID != "" {
		if s.id, err = delivery.ParseID(filter.ID); err != nil {
			return nil, &FilterError{"id", err}
		}
	}
	s.After, err = decodeCursor(filter.After)
	return s, err
}

func (r *Reporter) find(ctx context.Context, s *search) ([]archive.Row, error) {
	// What is held becomes live, and what is live is archived: read in that order, nothing is missed.
	held, err := r.held(ctx, s)
	if err != nil {
		return nil, err
	}
	findLive := r.liveUnarchived
	if s.Filter.ID != "" {
		findLive = r.liveNamed
	}
	live, err := findLive(ctx, s)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(live, func(a, b liveObject) int { return comparePositions(a.first, b.first) })
	archived := r.archived(s.Query)
	rows, err := s.merge(ctx, live, archived)
	if errors.Is(err, ErrIncomplete) && s.Filter.ID != "" && len(live) > 0 {
		// The archive could only add what had the name before.
		return s.merge(ctx, live, &archivedRows{exhausted: true})
	} else if err != nil {
		return nil, err
	}
	err = r.addEngagement(ctx, rows, func(row *archive.Row) bool { return archived.superseded[row.UID] })
	return s.withHeld(rows, held), err
}

// merge fills a page from the archive, with each live object in the place of its rows.
func (s *search) merge(ctx context.Context, live []liveObject, archived *archivedRows) (rows []archive.Row, err error) {
	archived.superseded = make(map[uuid.UUID]bool, len(live))
	for _, object := range live {
		archived.superseded[object.first.UID] = true
	}
	row, err := archived.next(ctx)
	for err == nil && len(rows) < s.Limit {
		switch {
		case len(live) > 0 && (row == nil || comparePositions(live[0].first, row.Position) < 0):
			rows, err = s.appendLive(rows, live[0])
			live, err = live[1:], cmp.Or(err, ctx.Err())
		case row == nil:
			return rows, nil
		default:
			if rows = append(rows, *row); len(rows) < s.Limit {
				row, err = archived.next(ctx)
			}
		}
	}
	return rows, err
}
