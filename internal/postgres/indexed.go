package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// indexOnly lasts as long as the transaction, which for a pool is the batch.
const indexOnly = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`

// EachByIndex calls each for every row of a query that follows its indexes even outside
// Transact: a plan made while a table was small would go on reading all of it. It takes one round trip.
func EachByIndex(ctx context.Context, from Querier, each func(pgx.Rows) error, sql string, args ...any) error {
	var batch pgx.Batch
	batch.Queue(indexOnly)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	return from.SendBatch(ctx, &batch).Close()
}

// Storable leaves out the texts that a text column refuses, and therefore cannot hold.
func Storable(texts []string) []string {
	kept := make([]string, 0, len(texts))
	for _, text := range texts {
		if Text(text) == text {
			kept = append(kept, text)
		}
	}
	return kept
}
