package source

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/providers"
)

const (
	// callWithin bounds every call to a broker but the wait for records.
	callWithin = 10 * time.Second
	// Lag is asked for often only while something happens, since SQS charges for each request.
	busyLagEvery = time.Second
	idleLagEvery = 15 * time.Second

	longestPause     = 4 * time.Second
	longestReconnect = 30 * time.Second
)

// reader moves the records of one version of a source into the collector.
type reader struct {
	*tally
	namespace string
	broker    Broker
	secret    providers.Secret
	collector *collector.Collector
	log       logr.Logger
}

func backoffUpTo(longest time.Duration) wait.Backoff {
	return wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: math.MaxInt, Cap: longest}
}

func sleep(ctx context.Context, d time.Duration) (awake bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// run connects again and again until ctx ends.
func (r *reader) run(ctx context.Context) {
	backoff := backoffUpTo(longestReconnect)
	for {
		began := time.Now()
		err := r.session(ctx)
		if ctx.Err() != nil {
			return
		}
		r.disconnected(err)
		r.update(func(h *Health) { h.Pause = nil })
		if time.Since(began) > longestReconnect {
			backoff = backoffUpTo(longestReconnect)
		}
		if !sleep(ctx, backoff.Step()) {
			return
		}
	}
}

func (r *reader) session(ctx context.Context) error {
	connecting, cancel := context.WithTimeout(ctx, callWithin)
	connection, err := r.broker.Connect(connecting)
	cancel()
	if err != nil {
		return fmt.Errorf("connecting: %w", err)
	}
	defer connection.Close()

	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() { r.watchLag(ctx, connection) })

	for ctx.Err() == nil {
		records, err := connection.Receive(ctx)
		if err != nil {
			return fmt.Errorf("reading: %w", err)
		}
		if err := r.take(ctx, connection, records); err != nil {
			return fmt.Errorf("acknowledging: %w", err)
		}
	}
	return nil
}

// take returns once every record is stored and acknowledged, or ctx has ended. Nothing
// more is read meanwhile, which is all that a pause is.
func (r *reader) take(ctx context.Context, connection Connection, records []Record) error {
	backoff := backoffUpTo(longestPause)
	for open := itemsOf(r.namespace, records); len(open) > 0; {
		r.settle(ctx, connection, open)
		var settled []int
		var waiting []*item
		r.update(func(h *Health) {
			for _, it := range open {
				switch {
				case it.obstacle != nil:
					waiting = append(waiting, it)
					continue
				case it.repeated:
					h.Repeated++
				case it.fault != nil:
					h.Rejected++
				default:
					h.Accepted++
				}
				settled = append(settled, it.index)
			}
		})
		if err := acknowledge(ctx, connection, settled); err != nil || ctx.Err() != nil {
			return err
		}
		if open = waiting; len(open) > 0 {
			if r.pause(open[0].obstacle); !sleep(ctx, backoff.Step()) {
				return nil
			}
		}
	}
	r.update(func(h *Health) { h.Pause = nil })
	return nil
}

// acknowledge outlasts ctx, so that a clean stop leaves nothing to be read again.
func acknowledge(ctx context.Context, connection Connection, indexes []int) error {
	if len(indexes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callWithin)
	defer cancel()
	return connection.Acknowledge(ctx, indexes)
}

// watchLag is also how a broker's silence is told from an empty queue.
func (r *reader) watchLag(ctx context.Context, connection Connection) {
	var last Health
	var askedAt time.Time
	for awake := true; awake; awake = sleep(ctx, busyLagEvery) {
		now := r.read()
		if idle := now.Lag != nil && *now.Lag == 0 && now.RecordCounts == last.RecordCounts; idle && time.Since(askedAt) < idleLagEvery {
			continue
		}
		last, askedAt = now, time.Now()
		asking, cancel := context.WithTimeout(ctx, callWithin)
		lag, err := connection.Lag(asking)
		cancel()
		if err == nil {
			r.update(func(h *Health) { h.Lag, h.Outage = &lag, nil })
		} else if ctx.Err() == nil {
			r.disconnected(fmt.Errorf("measuring the lag: %w", err))
		}
	}
}

func (r *reader) disconnected(err error) {
	r.update(func(h *Health) {
		if h.Outage == nil || h.Outage.Reason != ReasonDisconnected {
			r.log.Info("A source cannot reach its broker", "cause", r.describe(err))
		}
		h.Lag, h.Outage = nil, &Fault{ReasonDisconnected, r.describe(err)}
	})
}

func (r *reader) pause(obstacle error) {
	fault := pauseFor(obstacle)
	r.update(func(h *Health) {
		if h.Pause == nil || h.Pause.Reason != fault.Reason {
			r.log.Info("A source has paused", "reason", fault.Reason, "cause", r.describe(obstacle))
		}
		h.Pause = fault
	})
}

func (r *reader) describe(err error) string {
	return fmt.Sprintf("%.1000s", r.secret.Redact(err.Error()))
}
