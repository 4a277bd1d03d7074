package feedback

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// Refusals gives effect to the opt-outs that vendors tell of in their reply to a send,
// which unlike a report they cannot be asked to repeat. One that comes while Postgres is
// down waits in memory, and the next process finds it again in its delivery's record.
type Refusals struct {
	// Reports must have a database.
	Reports *Reports
	// Namespace is the operator's, where shared providers are.
	Namespace string
	Log       logr.Logger

	mu   sync.Mutex
	owed []refusal
}

type refusal struct {
	from    delivery.Origin
	attempt delivery.Reference
	// recovered is true if an earlier process saw it, and may have stored it.
	recovered bool
}

// Take stores a refusal now, or else as soon as it can be.
func (r *Refusals) Take(from delivery.Origin, attempt delivery.Reference) {
	if refused := (refusal{from: from, attempt: attempt}); r.store(context.Background(), refused) != nil {
		r.owe(refused)
	}
}

func (r *Refusals) owe(refusals ...refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owed = append(r.owed, refusals...)
}

// Run stores what is owed until ctx ends. The store must hold every object that existed at start.
func (r *Refusals) Run(ctx context.Context) {
	for _, object := range r.Reports.Store.Objects() {
		if ctx.Err() == nil {
			r.owe(r.refusalsIn(object)...)
		}
	}
	wait.UntilWithContext(ctx, r.settle, postgres.ReconnectEvery)
}

func (r *Refusals) settle(ctx context.Context) {
	if !r.Reports.DB.Up() {
		return
	}
	r.mu.Lock()
	owed := r.owed
	r.owed = nil
	r.mu.Unlock()
	for _, refused := range owed {
		if err := r.store(ctx, refused); err != nil {
			r.Log.V(1).Info("Could not store an opt-out yet", "provider", refused.from.Name, "cause", err.Error())
			r.owe(refused)
		}
	}
}

func (r *Refusals) store(ctx context.Context, refused refusal) error {
	ctx, cancel := context.WithTimeout(ctx, postgres.CallTimeout)
	defer cancel()
	if refused.recovered {
		// Storing it a second time would undo a consent that was given since.
		row := &archive.Row{Position: positionOf(refused.attempt)}
		if err := r.Reports.Archive.AddEngagement(ctx, []*archive.Row{row}); err != nil || row.OptedOutAt != nil {
			return err
		}
	}
	return r.Reports.take(ctx, refused.from, delivery.Report{Reference: refused.attempt, Result: delivery.Result{Objection: delivery.Unsubscribed}})
}

func wasRefused(record delivery.Record) bool {
	return slices.ContainsFunc(record.Attempts, func(attempt delivery.Attempt) bool { return attempt.Outcome == v1alpha1.OutcomeOptedOut })
}

// refusalsIn spares most batches the decoding of their entries, and leaves none unpacked.
func (r *Refusals) refusalsIn(object *store.Object) (refusals []refusal) {
	last, _ := object.Last()
	if batch, ok := last.(*v1alpha1.MessageBatch); ok {
		if records, _ := store.UnpackRecords(batch.Status.Records); !slices.ContainsFunc(records, wasRefused) {
			return nil
		}
	}
	view, err := store.Open(last)
	if err != nil {
		return nil // The sender tells of an object that cannot be read.
	}
	for index := range view.Records {
		for _, attempt := range view.Records[index].Attempts {
			if attempt.Outcome != v1alpha1.OutcomeOptedOut {
				continue
			}
			from := delivery.Origin{Namespace: view.Namespace, Name: attempt.Provider.Name, MayBeShared: attempt.Provider.Shared}
			if attempt.Provider.Shared {
				from.Namespace = r.Namespace
			}
			refusals = append(refusals, refusal{from: from, attempt: view.Reference(index, attempt.Claim), recovered: true})
		}
	}
	return refusals
}
