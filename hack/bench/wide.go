package main

import (
	"context"
	"fmt"
	"time"
)

// load is a kind of work other than the one that the peers are measured on.
type load struct {
	name  string
	count int
	// prepare starts Pabal, and returns what does the work and checks it.
	prepare func(ctx context.Context, r *rig, count int) (work func() error, err error)
}

var loads = []load{
	{"template", 50_000, heavyTemplate},
	{"50kb", 20_000, largeEmails},
	{"reports", 50_000, reportForEach},
	{"failing", 100_000, tenthFailing},
	{"backlog", 300_000, backlogAtStart},
	{"keys", 30_000, keyedRequests},
	{"batches", 50_000, smallBatches},
	{"tenants", 3000, smallTenants},
	{"notifications", 2000, singleNotifications},
	{"import", 100_000, importedSubscribers},
}

func wideScenarios() (all []scenario) {
	for _, l := range loads {
		all = append(all, scenario{name: "wide-" + l.name, unit: "a second", baseline: "a tenth as many", onRequest: true, run: l.growth})
	}
	return all
}

// growth holds a load against a tenth of itself. A ratio of 1 or more means that time grows no faster than the work.
func (l load) growth(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(l.count)
	var smallPeak, peak float64
	_, err = withRig(ctx, func(ctx context.Context, r *rig) (_ measurement, err error) {
		m.baseline, smallPeak, err = l.rate(ctx, r, max(1, count/10))
		return m, err
	})
	if err == nil {
		m.pabal, peak, err = l.rate(ctx, r, count)
	}
	if err != nil {
		return m, err
	}
	written, err := r.etcdWrites(ctx)
	m.notes = fmt.Sprintf("%d took %.0f MB of memory, and a tenth %.0f. %s", count, peak/megabyte, smallPeak/megabyte, written)
	return m, err
}

func (l load) rate(ctx context.Context, r *rig, count int) (perSecond, peakBytes float64, err error) {
	work, err := l.prepare(ctx, r, count)
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if err := r.costed(count, work)(); err != nil {
		return 0, 0, err
	}
	perSecond = float64(count) / time.Since(began).Seconds()
	peakBytes, err = r.operatorPeakBytes()
	return perSecond, peakBytes, err
}

// received extends send until each of count recipients has had exactly one message, and that is stored.
func (r *rig) received(ctx context.Context, count int, send func() error) func() error {
	return func() error {
		if err := send(); err != nil {
			return err
		}
		if err := r.awaitRecorded(ctx, count); err != nil {
			return err
		}
		_, err := r.receiver.take(ctx, count)
		return err
	}
}
