package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/internal/stats"
)

const (
	statsDays = 30
	// statsLimit is in milliseconds.
	statsLimit = 1000
)

// statistics times the report on thirty days that hold the whole history.
func statistics(ctx context.Context, r *rig) (m measurement, err error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	var notes strings.Builder
	// The period is fixed first, so that it still has the oldest rows should the load cross midnight.
	period := stats.LastDays(statsDays, time.Now().UTC())
	laid := spread{rounds: historyRounds(), span: (statsDays - 1) * 24 * time.Hour, categories: 100}
	archived, err := openHistory(ctx, r, laid, &notes)
	if err != nil {
		return m, err
	}

	m.baseline = statsLimit
	ofSmallTenant := (laid.rounds + 9) / 10
	for _, category := range []string{"", "c3"} {
		var times []time.Duration
		var report stats.Report
		for range 10 {
			began := time.Now()
			if report, err = archived.Stats(ctx, largeTenant, category, period); err != nil {
				return m, err
			}
			times = append(times, time.Since(began))
		}
		if loaded := int64(laid.rounds*roundSize - ofSmallTenant); category == "" && report.Total.Queued != loaded {
			return m, fmt.Errorf("the report has %d of %d deliveries", report.Total.Queued, loaded)
		}
		m.pabal = max(m.pabal, percentile(times, 100))
		fmt.Fprintf(&notes, "\n  %d deliveries in %d funnels: p50 %.1f ms, at worst %.1f ms",
			report.Total.Queued, len(report.Types), percentile(times, 50), percentile(times, 100))
	}
	m.notes = notes.String()
	return m, nil
}
