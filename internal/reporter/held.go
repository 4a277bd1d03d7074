package reporter

import (
	"context"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
)

// held returns what waits for the search's subscriber and could be on its page, newest first.
func (r *Reporter) held(ctx context.Context, s *search) ([]archive.Row, error) {
	if r.Held == nil || s.Filter.Subscriber == "" {
		return nil, nil
	}
	rows, err := r.Held(ctx, s.Namespace, s.Filter.Subscriber)
	if err != nil {
		return nil, incompleteIfDown(err)
	}
	var matches []archive.Row
	for _, row := range rows {
		if row.Created = row.Created.Truncate(time.Second); s.matchesHeld(&row) { // A cursor has whole seconds.
			matches = append(matches, row)
		}
	}
	slices.SortFunc(matches, compareRows)
	return matches, nil
}

func (s *search) matchesHeld(row *archive.Row) bool {
	filter := &s.Filter
	return s.reaches(row.Created) && (s.After == nil || comparePositions(*s.After, row.Position) < 0) &&
		isOrAny(row.ID, filter.ID) && isOrAny(row.Phase, filter.Phase) && isOrAny(row.Channel, filter.Channel) &&
		isOrAny(row.Category, filter.Category) && isOrAny(row.IdempotencyKey, filter.Key) && filter.ProviderMessageID == "" &&
		(len(s.Addresses) == 0 || slices.Contains(s.Addresses, content.SearchKey(row.Channel, row.To, s.region)))
}

func compareRows(a, b archive.Row) int { return comparePositions(a.Position, b.Position) }

// withHeld gives the newest of both, up to the limit.
func (s *search) withHeld(rows, held []archive.Row) []archive.Row {
	if len(held) > 0 {
		rows = append(rows, held...)
		slices.SortFunc(rows, compareRows)
	}
	return rows[:min(len(rows), s.Limit)]
}
