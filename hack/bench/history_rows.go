package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// The history is made of rounds, spread evenly over a span: a batch of 1,000 emails or
// pushes to subscribers, and then 250 Messages with keys, of which 50 go to one chat room.
// One delivery in a hundred failed. The oldest ten rounds alone have the category
// "rare", and the small tenant has one Message in every tenth round.
const (
	batchSize   = 1000
	roundSize   = batchSize + 250
	people      = 1_000_000
	largeTenant = "large"
	smallTenant = "small"
	chatRoom    = "alerts"
	// vendorIDShape is as long as the md5 of a delivery's number, which takes its place.
	vendorIDShape = "????????????????????????????????"
)

// spread is how a history's rounds are laid out.
type spread struct {
	rounds int
	span   time.Duration
	// categories is even, so that each has batches of one channel.
	categories int
}

var (
	historyProviders = []string{"agency", "standby"}
	historyFailures  = []v1alpha1.Outcome{v1alpha1.OutcomeRejected, v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeUndelivered, v1alpha1.OutcomeBounced}
)

// term is archive.Term in SQL.
func term(field archive.Field, value string) string {
	return fmt.Sprintf(`('x' || encode(substr(sha256(convert_to(tenant || '/%s/' || %s, 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint`, field, value)
}

var historyStatements = []string{
	`CREATE TEMPORARY TABLE plan AS
	SELECT date_trunc('second', now() - @span::interval * (1 - (round * @round_size::int + slot * 4)::float / (@rounds::int * @round_size::int))) AS created,
		gen_random_uuid() AS uid, round * @round_size::int + CASE slot WHEN 0 THEN 0 ELSE @batch_size::int + slot - 1 END AS first,
		CASE slot WHEN 0 THEN @batch_size::int ELSE 1 END AS size,
		CASE WHEN slot = 1 AND round % 10 = 0 THEN @small ELSE @large END AS tenant,
		CASE WHEN slot = 0 THEN (ARRAY['email', 'push'])[round % 2 + 1] WHEN slot % 5 = 0 THEN 'chat' ELSE 'email' END AS channel,
		CASE WHEN round < 10 AND slot % 50 = 2 THEN 'rare' ELSE 'c' || (round + slot) % @categories::int END AS category
	FROM generate_series(0, @rounds::int - 1) AS round, generate_series(0, @round_size::int - @batch_size::int) AS slot
	ORDER BY created, uid`,

	`SELECT add_week(week) FROM (SELECT DISTINCT date_trunc('week', created, 'UTC') AS week FROM plan) weeks`,
	`DROP INDEX terms_by_term, deliveries_by_subscriber`,

	`INSERT INTO objects (created, uid, version, namespace, open, abandoned, restored, namespace_name, kind, name, spec)
	SELECT created, uid, 1, md5(tenant)::uuid, false, false, false, tenant, CASE size WHEN 1 THEN 'Message' ELSE 'MessageBatch' END,
		'o-' || first, '{"channel":"email","template":"order-shipped","variables":{"order":1234,"name":"Kim"}}' FROM plan`,

	`WITH made AS (
		SELECT created, uid, index, channel, category, phase, reason, provider, address, key, facets, tenant, subscriber,
			overlay(record PLACING md5(n::text)::bytea FROM position(@shape::bytea IN record)) AS record,
			array_remove(ARRAY[` + term(archive.FieldAddress, "address") + `, ` + term(archive.FieldVendorID, "md5(n::text)") + `,
				` + term(archive.FieldKey, "nullif(key, '')") + `], NULL) AS terms
		FROM plan CROSS JOIN generate_series(0, size - 1) AS index
		CROSS JOIN LATERAL (SELECT first + index AS n) AS numbered
		CROSS JOIN LATERAL (SELECT CASE WHEN n % 100 = 7 THEN n / 100 % @failures::int + 1 ELSE 0 END AS ending,
			n / 7 % @providers::int AS route, CASE size WHEN 1 THEN '' ELSE 'u' || n::bigint * 7919 % @people::int END AS subscriber,
			CASE channel WHEN 'chat' THEN @room ELSE 'user' || n::bigint * 7919 % @people::int || '@example.com' END AS address,
			CASE size WHEN 1 THEN 'key-' || n ELSE '' END AS key) AS chosen
		JOIN outcomes USING (category, channel, ending, route)),
	written AS (
		INSERT INTO deliveries (created, uid, index, sent_at, reported, channel, phase, category, reason, provider, address, template, priority, idempotency_key, record, terms,
			tenant, subscriber, signals, erased)
		SELECT created, uid, index, created, false, channel, phase, category, reason, provider, address, 'order-shipped', 'normal', key, record, terms,
			CASE tenant WHEN @large THEN @large_hash::int ELSE @small_hash::int END, subscriber, 0, false FROM made)
	INSERT INTO terms (term, created, uid, index, facets) SELECT unnest(terms), created, uid, index, facets FROM made`,

	`INSERT INTO tallies (created, uid, namespace, channel, phase, category, indexes)
	SELECT created, uid, md5(tenant)::uuid, channel, phase, category, indexes FROM plan, LATERAL (
		SELECT CASE WHEN (first + index) % 100 = 7 THEN 'FAILED' ELSE 'SENT' END AS phase, array_agg(index ORDER BY index) AS indexes
		FROM generate_series(0, size - 1) AS index GROUP BY 1) tally`,

	`INSERT INTO counts (hour, namespace, channel, category, provider, outcome, signals, deliveries, sent, confirmed, received, delivered, opened, clicked, opted_out)
	SELECT date_trunc('hour', created, 'UTC'), md5(CASE tenant WHEN @large_hash::int THEN @large ELSE @small END)::uuid, channel, category, provider,
		CASE phase WHEN 'SENT' THEN phase ELSE reason END, 0, count(*), count(*) FILTER (WHERE reason NOT IN ('Rejected', 'BadAddress')), 0, 0, 0, 0, 0, 0
	FROM deliveries GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1`,
}

// loadHistory fills a migrated database, in SQL.
func loadHistory(ctx context.Context, url string, laid spread) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var indexes []string
	if err := conn.QueryRow(ctx, `SELECT array_agg(replace(pg_get_indexdef(name), ' ONLY ', ' '))
		FROM unnest('{terms_by_term, deliveries_by_subscriber}'::regclass[]) AS name`).Scan(&indexes); err != nil {
		return err
	}
	if err := loadOutcomes(ctx, conn, laid.categories); err != nil {
		return err
	}
	args := pgx.NamedArgs{
		"rounds": laid.rounds, "round_size": roundSize, "batch_size": batchSize, "people": people, "span": laid.span,
		"large": largeTenant, "small": smallTenant, "room": chatRoom, "shape": vendorIDShape,
		"large_hash": archive.Tenant(largeTenant), "small_hash": archive.Tenant(smallTenant),
		"categories": laid.categories, "providers": len(historyProviders), "failures": len(historyFailures),
	}
	for _, statement := range slices.Concat(historyStatements, indexes, []string{`VACUUM ANALYZE`, `CHECKPOINT`}) {
		if _, err := conn.Exec(ctx, statement, pgx.QueryExecModeSimpleProtocol, args); err != nil {
			return fmt.Errorf("%.40s: %w", statement, err)
		}
	}
	return nil
}

// loadOutcomes hands SQL what only Go can work out: packed records, and facets.
func loadOutcomes(ctx context.Context, conn *pgx.Conn, categoryCount int) error {
	_, err := conn.Exec(ctx, `SET maintenance_work_mem = '256MB';
		CREATE TEMPORARY TABLE outcomes (category text, channel text, ending integer, route integer, provider text, phase text, reason text, record bytea, facets integer)`)
	if err != nil {
		return err
	}
	categories := []string{"rare"}
	for n := range categoryCount {
		categories = append(categories, fmt.Sprint("c", n))
	}
	var rows [][]any
	for _, channel := range []v1alpha1.Channel{v1alpha1.ChannelEmail, v1alpha1.ChannelPush, v1alpha1.ChannelChat} {
		for ending, outcome := range append([]v1alpha1.Outcome{v1alpha1.OutcomeAccepted}, historyFailures...) {
			for route, provider := range historyProviders {
				record, policy, now := delivery.New(), delivery.NewPolicy(&v1alpha1.DeliverySpec{}, time.Now()), time.Now()
				claim := record.Claim(&policy, delivery.Claim{Provider: delivery.ProviderID{Name: provider}, Channel: channel}, now)
				record.Learn(&policy, claim, delivery.Result{Outcome: outcome, VendorID: vendorIDShape}, delivery.Vendor{}, now)
				for _, category := range categories {
					facets, _ := archive.Facets(category, channel, record.Phase)
					rows = append(rows, []any{category, channel, ending, route, provider, record.Phase, record.Reason, store.AppendRecord(nil, &record), facets})
				}
			}
		}
	}
	columns := []string{"category", "channel", "ending", "route", "provider", "phase", "reason", "record", "facets"}
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"outcomes"}, columns, pgx.CopyFromRows(rows))
	return err
}
