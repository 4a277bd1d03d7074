package fanout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	mendEvery = 2 * time.Second
	// lostAfter is how long a batch that was created may be neither live nor archived before it counts as deleted.
	lostAfter = 2 * time.Minute
)

// KeepBatchesFor is how long a batch stays after its creation at least. A relay that
// stalls has given up by then, so it cannot create again what was sent and deleted.
const KeepBatchesFor = passWithin + 5*time.Second

func batchKey(namespace, name string) store.Key {
	return store.Key{Kind: store.KindBatch, ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
}

func (p *pass) queueOutbox(statements *pgx.Batch, b *batch) error {
	encoded, err := json.Marshal(b.object)
	statements.Queue(`INSERT INTO outbox (name, namespace, namespace_name, created, size, stream, channel, batch) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		b.object.Name, postgres.UUID(p.namespaceUID), p.namespace, p.now, len(b.sends), b.stream, string(b.channel), encoded)
	for _, s := range b.shares() {
		statements.Queue(`INSERT INTO shares (notification, batch, indexes, merged) VALUES ($1, $2, $3, $4)`, postgres.UUID(s.event), b.object.Name, s.indexes, s.merged)
	}
	return err
}

// relay creates a batch of the outbox. It must have been found there uncreated within passWithin before the deadline.
func (e *Engine) relay(ctx context.Context, batch *v1alpha1.MessageBatch, deadline time.Time) {
	creating, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := e.Store.Create(creating, batch)
	if client.IgnoreAlreadyExists(err) == nil {
		err = e.markCreated(ctx, batch.Name)
	} else if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		// A quota or a policy may be lifted, and the Notification's status says what it waits for.
		_, err = e.DB.Exec(ctx, `UPDATE outbox SET refusal = $2 WHERE name = $1`, batch.Name, postgres.Text(err.Error()))
	}
	e.complain(ctx, err, "create a notification's batch")
}

func (e *Engine) markCreated(ctx context.Context, name string) error {
	_, err := e.DB.Exec(ctx, `UPDATE outbox SET batch = NULL, refusal = '' WHERE name = $1`, name)
	return err
}

// posting is a row of the outbox, without its batch.
type posting struct {
	namespace, name string
	namespaceUID    uuid.UUID
	writtenAt       time.Time
	created         bool
}

// mendOutbox finishes what a crash, an outage or a refusal has left.
func (e *Engine) mendOutbox(ctx context.Context) error {
	var postings []posting
	err := e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		postings, err = postgres.Collect(ctx, tx, func(p *posting) []any {
			return []any{&p.namespace, &p.name, (*[16]byte)(&p.namespaceUID), &p.writtenAt, &p.created}
		}, `SELECT namespace_name, name, namespace, created, batch IS NULL FROM outbox WHERE created < $1 ORDER BY name`, time.Now().Add(-mendEvery))
		return err
	})
	var uncreated []time.Time
	for _, p := range postings {
		if !p.created {
			uncreated = append(uncreated, p.writtenAt)
		}
		if !e.DB.Watched.Has(p.namespace) {
			continue
		}
		if failure := e.mend(ctx, p); failure != nil {
			err = errors.Join(err, fmt.Errorf("batch %s/%s: %w", p.namespace, p.name, failure))
		}
	}
	e.outboxDelay.set(uncreated)
	return err
}

func (e *Engine) mend(ctx context.Context, p posting) error {
	key := batchKey(p.namespace, p.name)
	if live := e.liveBatch(key); live != nil && p.created {
		if live.Status.FinishedAt == nil {
			return nil
		}
		return e.settleLive(ctx, live, false)
	}
	if uid, err := e.DB.NamespaceUID(ctx, p.namespace); err != nil || uid != p.namespaceUID {
		if err == nil || errors.Is(err, postgres.ErrNoNamespace) {
			_, err = e.DB.Exec(ctx, `DELETE FROM outbox WHERE name = $1`, p.name)
		}
		return err
	}

	// Nothing is deleted before it is archived, so in this order no batch is missed.
	deadline := time.Now().Add(passWithin)
	if _, err := e.Store.Fetch(ctx, key); err == nil {
		return e.markCreated(ctx, p.name)
	} else if !errors.Is(err, store.ErrGone) {
		return err
	}
	phases, err := e.Archive.Phases(ctx, p.namespace, p.name)
	switch open := slices.ContainsFunc(phases, func(phase v1alpha1.Phase) bool { return !phase.Finished() }); {
	case err != nil:
		return err
	case phases == nil && !p.created:
		return e.relayAgain(ctx, p, deadline)
	case (phases == nil || open) && time.Since(p.writtenAt) < lostAfter:
		return nil // The archive may yet learn how it ended.
	default:
		return e.settleArchived(ctx, key, phases)
	}
}

// relayAgain gives a batch what has been asked since it was decided on, and creates it.
func (e *Engine) relayAgain(ctx context.Context, p posting, deadline time.Time) error {
	var batch v1alpha1.MessageBatch
	var size int
	var refused bool
	err := e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		var encoded []byte
		err := tx.QueryRow(ctx, `SELECT batch, size, refusal <> '' FROM outbox WHERE name = $1 AND batch IS NOT NULL`, p.name).Scan(&encoded, &size, &refused)
		if err != nil {
			return err
		}
		wanted, err := controlsOf(ctx, tx, p.name)
		if err = errors.Join(err, json.Unmarshal(encoded, &batch)); err != nil {
			return err
		}
		erased, err := erasedEntries(ctx, tx, p, &batch.Spec)
		wanted.cancel = append(wanted.cancel, erased...)
		wanted.apply(&batch.Spec)
		return err
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err == nil && refused && (batch.Spec.Cancel || len(batch.Spec.CancelIndexes) == size):
		// The refusal may last for ever, and nothing is left to send.
		cancelled := []delivery.Record{{Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonCancelled}}
		return e.submit(ctx, p.namespace, &job{settlement: &settlement{batch: p.name, records: slices.Repeat(cancelled, size)}})
	case err == nil:
		e.relay(ctx, &batch, deadline)
	}
	return err
}

// erasedEntries finds those for people who were deleted after the batch was decided on.
// The check at the claim would not, since the object will be younger than their deletion.
func erasedEntries(ctx context.Context, tx pgx.Tx, p posting, spec *v1alpha1.MessageBatchSpec) (indexes []int32, err error) {
	entries := content.BatchEntries(spec)
	ids := make([]string, len(entries))
	for i := range entries {
		ids[i] = entries[i].Subscriber
	}
	deleted, err := erasure.Pending(ctx, tx, p.namespaceUID, ids)
	for i, id := range ids {
		if deleted[id].Covers(p.writtenAt, nil) {
			indexes = append(indexes, int32(i))
		}
	}
	return indexes, err
}

func (e *Engine) liveBatch(key store.Key) *v1alpha1.MessageBatch {
	if object := e.Store.Lookup(key); object != nil {
		batch, _ := object.Latest().(*v1alpha1.MessageBatch)
		return batch
	}
	return nil
}

// waitingIn counts the deliveries that a stream has made and the sender has not taken.
func (p *pass) waitingIn(ctx context.Context, stream string) (waiting int32, err error) {
	open, err := postgres.Collect(ctx, p.tx, func(s *share) []any { return []any{&s.batch, &s.size} },
		`SELECT name, size FROM outbox WHERE namespace = $1 AND stream = $2`, postgres.UUID(p.namespaceUID), stream)
	for i := range open {
		open[i].observe(p.liveBatch(batchKey(p.namespace, open[i].batch)))
		waiting += open[i].counts.Pending
	}
	return waiting, err
}

// Unsettled reports whether a batch that was decided on before some time has yet to be created.
func (e *Engine) Unsettled(ctx context.Context, namespace uuid.UUID, before time.Time) (unsettled bool, err error) {
	err = e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM outbox WHERE namespace = $1 AND created <= $2 AND batch IS NOT NULL)`,
			postgres.UUID(namespace), before).Scan(&unsettled)
	})
	return unsettled, err
}
