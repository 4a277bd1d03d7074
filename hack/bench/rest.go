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
	c, err := r.newCaller(ctx, tenant)
	return func(_, n int) error { return post(ctx, c, "messages", singleSend(n, "")) }, err
}

// caller is a service in one namespace.
type caller struct {
	rig              *rig
	namespace, token string
}

var callers = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

func (r *rig) newCaller(ctx context.Context, namespace string) (caller, error) {
	token, err := r.plane.IssueToken(ctx, namespace, "pabal-admin")
	return caller{r, namespace, token}, err
}

func (c caller) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.rig.apiURL+"/v1/namespaces/"+c.namespace+"/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	return exchange(callers, request)
}

func post[Spec any](ctx context.Context, c caller, path string, spec Spec) error {
	body, err := json.Marshal(spec)
	if err == nil {
		_, err = c.call(ctx, http.MethodPost, path, body)
	}
	return err
}
