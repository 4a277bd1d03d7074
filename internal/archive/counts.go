package archive

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
)

// countKey is the key of the table counts.
type countKey struct {
	namespace uuid.UUID
	// hour is in Unix seconds.
	hour int64
	stats.Class
}

// countChanges is what a transaction adds to the counts.
type countChanges struct {
	byKey map[countKey]*stats.Counts
	// Most deliveries are of the same class as the one before.
	lastKey countKey
	last    *stats.Counts
}

// add counts a row once more, or with -1 once less.
func (c *countChanges) add(namespace uuid.UUID, row *deliveryRow, times int64) {
	key := countKey{namespace: namespace, hour: row.Created.Truncate(time.Hour).Unix(), Class: row.class()}
	if c.last == nil || key != c.lastKey {
		if c.byKey == nil {
			c.byKey = map[countKey]*stats.Counts{}
		}
		if c.byKey[key] == nil {
			c.byKey[key] = &stats.Counts{}
		}
		c.lastKey, c.last = key, c.byKey[key]
	}
	c.last.Add(stats.Count(&row.record, row.engagement), times)
}

func (r *deliveryRow) class() stats.Class {
	key := r.tallyKey()
	decisive, _ := r.record.Decisive()
	return stats.Class{
		Channel: key.channel, Category: key.category, Provider: postgres.Text(decisive.Provider.Name), Outcome: stats.OutcomeOf(&r.record), Signals: r.signals,
	}
}

var countColumns = []string{
	"namespace", "hour", "channel", "category", "provider", "outcome", "signals",
	"deliveries", "sent", "confirmed", "received", "delivered", "opened", "clicked", "opted_out",
}

func (c *countChanges) write(ctx context.Context, tx pgx.Tx) error {
	var rows [][]any
	for key, n := range c.byKey {
		if *n != (stats.Counts{}) {
			rows = append(rows, []any{
				postgres.UUID(key.namespace), time.Unix(key.hour, 0), string(key.Channel), key.Category, key.Provider, string(key.Outcome), int16(key.Signals),
				n.Deliveries, n.Sent, n.Confirmed, n.Received, n.Delivered, n.Opened, n.Clicked, n.OptedOut,
			})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"count_changes"}, countColumns, pgx.CopyFromRows(rows)); err != nil {
		return fmt.Errorf("writing counts: %w", err)
	}
	return nil
}

const (
	classColumns = `channel, category, provider, outcome, signals`
	countSums    = `sum(deliveries), sum(sent), sum(confirmed), sum(received), sum(delivered), sum(opened), sum(clicked), sum(opted_out)`

	moveCountChanges = `WITH moved AS (DELETE FROM count_changes RETURNING *)
		INSERT INTO counts AS c (namespace, hour, ` + classColumns + `, deliveries, sent, confirmed, received, delivered, opened, clicked, opted_out)
		SELECT namespace, hour, ` + classColumns + `, ` + countSums + ` FROM moved GROUP BY namespace, hour, ` + classColumns + `
		ON CONFLICT (namespace, hour, ` + classColumns + `) DO UPDATE SET
			deliveries = c.deliveries + excluded.deliveries, sent = c.sent + excluded.sent,
			confirmed = c.confirmed + excluded.confirmed, received = c.received + excluded.received,
			delivered = c.delivered + excluded.delivered, opened = c.opened + excluded.opened,
			clicked = c.clicked + excluded.clicked, opted_out = c.opted_out + excluded.opted_out`
)

func (a *Archive) dropOldCounts(ctx context.Context) error {
	if _, err := a.db.Exec(ctx, `DELETE FROM counts WHERE hour < $1`, a.cutoff().Truncate(time.Hour)); err != nil {
		return fmt.Errorf("dropping old counts: %w", err)
	}
	return nil
}
