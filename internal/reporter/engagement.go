package reporter

import (
	"context"
	"errors"
	"time"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// engagementWithin keeps a database that hangs from holding up an answer about what is live.
const engagementWithin = time.Second

// addEngagement completes the rows that were read from live objects. During an outage they go without.
func (r *Reporter) addEngagement(ctx context.Context, rows []archive.Row, isLive func(*archive.Row) bool) error {
	var attempted []*archive.Row
	for i := range rows {
		if len(rows[i].Attempts) > 0 && isLive(&rows[i]) {
			attempted = append(attempted, &rows[i])
		}
	}
	if r.Archive == nil || len(attempted) == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, engagementWithin)
	defer cancel()
	if err := r.Archive.AddEngagement(limited, attempted); limited.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) {
		return err
	}
	return nil
}
