package reporter

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// archivedRows reads the archive's answer to a query, a query's limit at a time.
type archivedRows struct {
	archive *archive.Archive
	query   archive.Query
	// superseded holds the objects that are read live instead.
	superseded map[uuid.UUID]bool
	fetched    []archive.Row
	exhausted  bool
}

func (r *Reporter) archived(query archive.Query) *archivedRows {
	return &archivedRows{archive: r.Archive, query: query, exhausted: r.Archive == nil}
}

// next returns nil after the last row.
func (a *archivedRows) next(ctx context.Context) (*archive.Row, error) {
	for len(a.fetched) > 0 || !a.exhausted {
		if len(a.fetched) == 0 {
			if err := a.fetch(ctx); err != nil {
				return nil, err
			}
			continue
		}
		row := &a.fetched[0]
		if a.fetched = a.fetched[1:]; !a.superseded[row.UID] {
			return row, nil
		}
	}
	return nil, nil
}

func (a *archivedRows) fetch(ctx context.Context) (err error) {
	if a.fetched, err = a.archive.Search(ctx, a.query); err != nil {
		return incompleteIfDown(err)
	}
	if a.exhausted = len(a.fetched) < a.query.Limit; !a.exhausted {
		last := a.fetched[len(a.fetched)-1].Position
		if a.superseded[last.UID] {
			last.Index = 0 // The rest of that object is of no use either.
		}
		a.query.After = &last
	}
	return nil
}

func incompleteIfDown(err error) error {
	if errors.Is(err, postgres.ErrUnavailable) {
		return ErrIncomplete
	}
	return err
}
