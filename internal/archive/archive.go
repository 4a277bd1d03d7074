// Package archive keeps the history of deliveries, and their idempotency keys, in Postgres.
//
// Every replica searches, looks up keys and takes late reports. The leader also
// follows the store, and writes each object's newest version. Nothing here is
// needed to send a message that has no key.
package archive

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/store"
)

// DefaultRetention is how long history is kept unless the operator is told otherwise.
const DefaultRetention = 180 * 24 * time.Hour

// Options are what the archive works with.
type Options struct {
	// Retention is how long after its registration a delivery can be found.
	Retention time.Duration
	// DefaultRegion is where national phone numbers belong. It may be empty.
	DefaultRegion string
	// Signals says what a delivery's recipient can be seen to do on a channel. Without it, nothing.
	Signals func(namespace string, entry *content.Entry, channel v1alpha1.Channel) stats.Signals
	Log     logr.Logger
}

// Archive is one replica's access to the database.
type Archive struct {
	options Options
	db      *postgres.DB
	ledger  *ledger
	// weeks has the start of each week that is known to have partitions.
	weeks sync.Map
}

// New returns the archive in a database.
func New(db *postgres.DB, options Options) *Archive {
	return &Archive{options: options, db: db, ledger: newLedger()}
}

// Follow archives a store's objects until ctx ends. It is for the leader, and the
// store must hold every object that existed at start.
func (a *Archive) Follow(ctx context.Context, objects *store.Store) {
	w := newWriter(a)
	for _, object := range objects.Watch(func(object *store.Object) { w.notice(ctx, object) }) {
		w.notice(ctx, object)
	}
	var background sync.WaitGroup
	background.Go(func() { a.keepHouse(ctx) })
	background.Go(func() { a.settleRestored(ctx) })
	background.Go(func() { a.keepFolding(ctx) })
	w.run(ctx)
	background.Wait()
}

// Holds reports whether this very version of a Message or MessageBatch is archived,
// or is too old to be. Only the leader knows.
func (a *Archive) Holds(object client.Object) bool {
	return a.pastRetention(object.GetCreationTimestamp().Time) || a.ledger.holds(object)
}

// cutoff is the earliest time of registration that is still kept.
func (a *Archive) cutoff() time.Time { return time.Now().Add(-a.options.Retention) }

func (a *Archive) pastRetention(created time.Time) bool { return created.Before(a.cutoff()) }

// Collectors returns the archive's metrics.
func (a *Archive) Collectors() []prometheus.Collector {
	return []prometheus.Collector{
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "pabal_database_up", Help: "1 while Postgres is migrated, answers and takes writes.",
		}, func() float64 {
			if !a.db.Up() {
				return 0
			}
			return 1
		}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "pabal_archive_backlog_objects", Help: "Messages and MessageBatches whose newest version is not archived.",
		}, func() float64 { return float64(a.ledger.backlog()) }),
	}
}
