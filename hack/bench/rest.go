package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"
)

func restRate(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(40_000)
	tuning := riverTuning{workers: 2000, pool: 40, cooldown: 100 * time.Millisecond, poll: 100 * time.Millisecond}
	m.baseline, err = r.riverRate(ctx, tuning, count, func(client *riverClient) error {
		return inParallel(ctx, clients, count, func(_, n int) error {
			_, err := client.Insert(ctx, letterArgs{To: recipient(n), Text: singleSend(n, "").Content.Body}, nil)
			return err
		})
	})
	if err != nil {
		return m, err
	}

	send, err := r.restCaller(ctx)
	if err != nil {
		return m, err
	}
	if err := r.startPabal(ctx, r.webhookProvider(bulkConnections)); err != nil {
		return m, err
	}
	m.pabal, err = r.receiver.rate(ctx, count, r.costed(count, func() error {
		if err := inParallel(ctx, clients, count, send); err != nil {
			return err
		}
		return r.awaitRecorded(ctx, count)
	}))
	if err != nil {
		return m, err
	}
	m.notes, err = r.etcdWrites(ctx)
	return m, err
}

// restCaller returns what sends the nth message to the REST API.
func (r *rig) restCaller(ctx context.Context) (func(worker, n int) error, error) {
	token, err := r.plane.IssueToken(ctx, tenant, "pabal-sender")
	if err != nil {
		return nil, err
	}
	callers := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	return func(_, n int) error {
		body, err := json.Marshal(singleSend(n, ""))
		if err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.apiURL+"/v1/namespaces/"+tenant+"/messages", bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		if *withKeys {
			request.Header.Set("Idempotency-Key", recipient(n))
		}
		_, err = exchange(callers, request)
		return err
	}, nil
}
