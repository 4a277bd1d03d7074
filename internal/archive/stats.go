package archive

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
)

const (
	// Both sums see the same moment, and make few groups of many rows.
	forSums = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL enable_sort = off; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'; SET LOCAL plan_cache_mode = force_custom_plan`

	countsSince = `(SELECT * FROM counts UNION ALL SELECT * FROM count_changes) c WHERE namespace = $1 AND hour >= $2`

	sumClasses = `SELECT ` + classColumns + `, ` + countSums + ` FROM ` + countsSince + ` GROUP BY ` + classColumns
	sumHours   = `SELECT hour, outcome, sum(deliveries) FROM ` + countsSince + ` AND $3 IN ('', category) GROUP BY hour, outcome`
)

// Stats reports on a namespace's archived deliveries of one category, or of all if that is empty.
func (a *Archive) Stats(ctx context.Context, namespace, category string, period stats.Period) (stats.Report, error) {
	uid, err := a.db.NamespaceUID(ctx, namespace)
	if err != nil {
		return stats.Report{}, err
	}
	since := period.Since()
	if oldest := a.cutoff().Truncate(time.Hour); since.Before(oldest) {
		since = oldest
	}
	category = postgres.Text(category)

	var groups []stats.Group
	var hours []stats.Hour
	err = a.db.Call(ctx, postgres.CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) error {
		return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: forSums}, func(tx pgx.Tx) (err error) {
			if groups, err = postgres.Collect(ctx, tx, groupFields, sumClasses, postgres.UUID(uid), since); err != nil {
				return err
			}
			hours, err = postgres.Collect(ctx, tx, func(h *stats.Hour) []any { return []any{&h.Start, &h.Outcome, &h.Deliveries} },
				sumHours, postgres.UUID(uid), since, category)
			return err
		})
	})
	if err != nil {
		return stats.Report{}, fmt.Errorf("summing the counts: %w", err)
	}
	return stats.Summarize(period, category, groups, hours), nil
}

func groupFields(g *stats.Group) []any {
	return []any{
		&g.Channel, &g.Category, &g.Provider, &g.Outcome, &g.Signals,
		&g.Deliveries, &g.Sent, &g.Confirmed, &g.Received, &g.Delivered, &g.Opened, &g.Clicked, &g.OptedOut,
	}
}
