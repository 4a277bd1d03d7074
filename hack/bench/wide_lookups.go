package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// questions asks what support staff and the console ask, after a bulk send and after one a tenth its size.
func questions(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(200_000)
	small, err := withRig(ctx, func(ctx context.Context, r *rig) (measurement, error) { return r.timeQuestions(ctx, count/10) })
	if err != nil {
		return m, err
	}
	m, err = r.timeQuestions(ctx, count)
	m.baseline, m.notes = small.pabal, fmt.Sprintf("\nms with %d: %s\nms with a tenth: %s", count, m.notes, small.notes)
	return m, err
}

func (r *rig) timeQuestions(ctx context.Context, count int) (m measurement, err error) {
	const name, tries = "news", 5
	c, err := r.newCaller(ctx, tenant)
	if err != nil {
		return m, err
	}
	send, err := r.mailed(ctx, mailing{provider: r.webhookProvider(bulkConnections), count: count, flags: []string{"--name", name}})
	if err == nil {
		err = send()
	}
	if err == nil {
		err = r.awaitMetric(ctx, archiveBacklog, 0)
	}
	if err != nil {
		return m, err
	}

	for _, question := range []string{
		"GET messages/" + name + ".0:7", "GET messages?to=" + recipient(7), "GET messages?phase=FAILED", "GET messages", "GET stats",
		"GET backlog", "GET sends", "GET providers",
		"status " + name, "history --to " + recipient(7), "stats", "send --channel email --to " + recipient(count) + " --body Hello --wait",
	} {
		var times []time.Duration
		for range tries {
			began := time.Now()
			if path, isREST := strings.CutPrefix(question, "GET "); isREST {
				_, err = c.call(ctx, http.MethodGet, path, nil)
			} else {
				err = r.command(ctx, strings.Fields(question)...)
			}
			if err != nil {
				return m, fmt.Errorf("%s: %w", question, err)
			}
			times = append(times, time.Since(began))
		}
		m.pabal += percentile(times, 50)
		m.notes += fmt.Sprintf("%s %.1f; ", question, percentile(times, 50))
	}
	return m, nil
}
