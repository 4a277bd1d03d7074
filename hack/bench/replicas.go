package main

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// replicaRate sends one list through a slow receiver with one replica, and again with three.
func replicaRate(ctx context.Context, r *rig) (m measurement, err error) {
	const replicas, shards, concurrency, delay = 3, 12, 32, 50 * time.Millisecond
	count := scaled(12_000)
	provider := r.webhookProvider(concurrency)
	provider.Webhook.URL = v1alpha1.URL(r.receiver.slowURL(delay))
	r.flags = []string{fmt.Sprint("--shards=", shards)}
	send, err := r.prepareBulk(ctx, provider, count)
	if err != nil {
		return m, err
	}
	fleet := []string{r.metricsURL}
	rate := func() (float64, error) {
		for _, metricsURL := range fleet {
			err := until(ctx, func(ctx context.Context) (bool, error) {
				held, err := metric(ctx, metricsURL, "pabal_shards")
				return err == nil && int(held) == shards/len(fleet), nil // A new replica does not answer at once.
			})
			if err != nil {
				return 0, fmt.Errorf("waiting for the shards to be divided: %w", err)
			}
		}
		return r.receiver.rate(ctx, count, send)
	}
	if m.baseline, err = rate(); err != nil {
		return m, err
	}

	// A send whose batches exist is not sent again.
	if err := r.kube.DeleteAllOf(ctx, &v1alpha1.MessageBatch{}, client.InNamespace(tenant)); err != nil {
		return m, err
	}
	for len(fleet) < replicas {
		if err := r.startOperator(ctx); err != nil {
			return m, err
		}
		fleet = append(fleet, r.metricsURL)
	}
	m.pabal, err = rate()
	m.notes = fmt.Sprintf("The receiver takes %v, so a replica can send at most %.0f a second. The target is a ratio of 2.5.", delay, concurrency/delay.Seconds())
	return m, err
}
