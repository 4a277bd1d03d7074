// Package fanout turns Notifications into MessageBatches.
//
// All of its state is in Postgres, and changes in passes: transactions that take turns
// on a lock for each namespace. A pass moves cursors through audiences, holds and
// releases events, debits caps, and writes the batches that it decided on into an
// outbox. A relay then creates them. So a crash repeats or skips nothing, and two
// replicas may do the same work at once.
package fanout

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/content/templates"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// Options are what the engine works with.
type Options struct {
	DB        *postgres.DB
	Archive   *archive.Archive
	Store     *store.Store
	Types     *audience.Types
	Templates *templates.Library
	Accounts  *accounts.Directory
	// Retention is how long a Notification can be looked up after it has ended.
	Retention time.Duration
	// Client changes batches, and reads from the cache. Live reads from the API server.
	Client client.Client
	Live   client.Reader
	// Loaded returns once the store, the types and the templates hold all that existed at start.
	Loaded func(context.Context) error
	// Moved is told of a Notification whose status has changed without a call to Advance.
	Moved func(context.Context, types.NamespacedName)
	Log   logr.Logger
}

// Engine answers questions on every replica. Start and Advance are for the leader.
type Engine struct {
	Options
	steering sync.Mutex

	outboxDelay, releaseDelay delay
	stalls                    stalls

	mu sync.Mutex
	// waiting has a key for each namespace in which passes are under way.
	waiting map[string][]*job
	// releasing has the namespaces whose held events are being released.
	releasing map[string]bool
	// orphans are the Notifications that were deleted while open.
	orphans workqueue.TypedDelayingInterface[orphan]
}

// New returns an engine that does nothing until it is started.
func New(options Options) *Engine {
	return &Engine{Options: options, waiting: map[string][]*job{}, releasing: map[string]bool{}, orphans: workqueue.NewTypedDelayingQueue[orphan]()}
}

// Start releases what is held, counts what has ended and mends what a crash left, until ctx ends.
func (e *Engine) Start(ctx context.Context) error {
	if e.Loaded(ctx) != nil {
		return nil //nolint:nilerr // Being asked to stop is no failure.
	}
	var loops sync.WaitGroup
	loops.Go(func() { e.followBatches(ctx) })
	loops.Go(func() { e.repeat(ctx, releaseEvery, "release what is held", e.releaseDue) })
	loops.Go(func() { e.repeat(ctx, wakeEvery, "wake what has waited", e.wakeStalled) })
	loops.Go(func() { e.repeat(ctx, mendEvery, "mend the outbox", e.mendOutbox) })
	loops.Go(func() { e.repeat(ctx, tidyEvery, "tidy up", e.tidy) })
	loops.Go(func() { e.cancelOrphans(ctx) })
	loops.Wait()
	return nil
}

// repeat calls do after each period. After a failure it tries again soon.
func (e *Engine) repeat(ctx context.Context, period time.Duration, what string, do func(context.Context) error) {
	for {
		pause := period
		if err := do(ctx); err != nil {
			pause = min(period, retryAfter)
			e.complain(ctx, err, what)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
