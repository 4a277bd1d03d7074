package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// idle is the operator's processor time while deliveries wait for tomorrow: nine tenths in full batches, and a tenth as REST stored them.
func idle(ctx context.Context, r *rig) (m measurement, err error) {
	const limit, settle, watch = 10, 10 * time.Second, 30 * time.Second
	count, tomorrow := scaled(100_000), v1alpha1.NewTime(time.Now().Add(24*time.Hour))
	singles := count / 10
	c, err := r.newCaller(ctx, tenant)
	if err != nil {
		return m, err
	}
	if _, err := r.prepareBulk(ctx, r.webhookProvider(0), 0); err != nil {
		return m, err
	}
	err = inParts(ctx, count-singles, v1alpha1.MaxBatchEntries, func(first, size int) error {
		spec := letters(first, size)
		spec.SendAt = tomorrow
		return post(ctx, c, "batches", spec)
	})
	if err != nil {
		return m, err
	}
	err = inParallel(ctx, clients, singles, func(_, n int) error {
		spec := singleSend(count-singles+n, "")
		spec.SendAt = tomorrow
		return post(ctx, c, "messages", spec)
	})
	if err != nil {
		return m, err
	}
	if err := r.awaitMetric(ctx, "pabal_deliveries", float64(count)); err != nil {
		return m, err
	}

	time.Sleep(settle) // What waits is archived after a few seconds.
	before := cpuByProgram()
	time.Sleep(watch)
	after := cpuByProgram()
	share := func(program string) float64 {
		return 1000 * (after[program] - before[program]).Seconds() / watch.Seconds()
	}
	_, err = r.receiver.take(ctx, 0)
	return measurement{pabal: share("pabal"), baseline: limit, notes: fmt.Sprintf("Postgres took %.1f.", share("postgres"))}, err
}
