package feedback

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// rememberFor is how long a refusal is known to have taken effect, and so how old a one is still taken up.
const rememberFor = 30 * 24 * time.Hour

// Refusals gives effect to the opt-outs that vendors tell of in their reply to a send,
// which unlike a report they cannot be asked to repeat. One that comes while Postgres is
// down waits in memory, and the next process finds it again in its delivery's record.
type Refusals struct {
	// Reports must have a database.
	Reports *Reports
	// Namespace is the operator's, where shared providers are.
	Namespace string
	// Sharded is true if replicas other than the leader send. No election follows their end, so Start recovers.
	Sharded bool
	// Loaded returns once the store holds every object that existed at start.
	Loaded func(context.Context) error
	Log    logr.Logger

	mu   sync.Mutex
	owed []refusal
}

type refusal struct {
	from    delivery.Origin
	attempt delivery.Reference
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

// Recover takes up the refusals that a process which has ended may not have stored.
func (r *Refusals) Recover(ctx context.Context) {
	if r.Loaded(ctx) == nil {
		for _, object := range r.Reports.Store.Objects() {
			r.owe(r.refusalsIn(object)...)
		}
	}
}

// NeedLeaderElection implements manager.LeaderElectionRunnable: with shards, every replica sends.
func (*Refusals) NeedLeaderElection() bool { return false }

// Start stores what is owed until ctx ends.
func (r *Refusals) Start(ctx context.Context) error {
	if r.Sharded {
		r.Recover(ctx)
	}
	wait.UntilWithContext(ctx, r.settle, postgres.ReconnectEvery)
	return nil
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
	return r.Reports.take(ctx, refused.from, delivery.Report{Reference: refused.attempt, Result: delivery.Result{Objection: delivery.Refused}})
}

// noteRefusal reports whether an attempt's refusal is new. It drops a few that are too old, so they never pile up.
func noteRefusal(ctx context.Context, tx pgx.Tx, attempt delivery.Reference) (bool, error) {
	tag, err := tx.Exec(ctx, `WITH forgotten AS (DELETE FROM refusals WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM refusals WHERE noted < $4 ORDER BY noted LIMIT 10 FOR UPDATE SKIP LOCKED)))
		INSERT INTO refusals (uid, index, claim) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		postgres.UUID(attempt.UID), attempt.Index, attempt.Claim, time.Now().Add(-rememberFor))
	return tag.RowsAffected() > 0, err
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
			if attempt.Outcome != v1alpha1.OutcomeOptedOut || time.Since(attempt.Time) > rememberFor {
				continue
			}
			from := delivery.Origin{Namespace: view.Namespace, Name: attempt.Provider.Name, MayBeShared: attempt.Provider.Shared}
			if attempt.Provider.Shared {
				from.Namespace = r.Namespace
			}
			refusals = append(refusals, refusal{from: from, attempt: view.Reference(index, attempt.Claim)})
		}
	}
	return refusals
}
