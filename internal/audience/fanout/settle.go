package fanout

import (
	"context"
	"errors"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"k8s.io/client-go/util/workqueue"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// settlers is how many batches may wait for a pass at once.
const settlers = 16

// settlement is how the deliveries of one batch stand.
type settlement struct {
	batch   string
	records []delivery.Record
}

// followBatches counts deliveries as they end. What it misses, mendOutbox finds.
func (e *Engine) followBatches(ctx context.Context) {
	queue := workqueue.NewTyped[*store.Object]()
	context.AfterFunc(ctx, queue.ShutDown)
	notice := func(object *store.Object) {
		last, gone := object.Last()
		if batch, ok := last.(*v1alpha1.MessageBatch); ok && batch.Labels[v1alpha1.FanOutLabel] != "" && hasNews(batch, gone) {
			queue.Add(object)
		}
	}
	e.Store.Watch(notice)

	var workers sync.WaitGroup
	for range settlers {
		workers.Go(func() {
			for object, closed := queue.Get(); !closed; object, closed = queue.Get() {
				last, gone := object.Last()
				if err := e.settleLive(ctx, last.(*v1alpha1.MessageBatch), gone); !errors.Is(err, postgres.ErrNoNamespace) {
					e.complain(ctx, err, "count a batch's deliveries")
				}
				queue.Done(object)
			}
		})
	}
	workers.Wait()
}

// hasNews reports whether a version of a batch may end some event's share in it.
func hasNews(batch *v1alpha1.MessageBatch, gone bool) bool {
	if finished := batch.Status.FinishedAt != nil; finished || gone {
		return finished != gone
	}
	shared := batch.Spec.Channel == ""
	return shared && batch.Status.Sent+batch.Status.Failed > 0
}

func (e *Engine) settleLive(ctx context.Context, batch *v1alpha1.MessageBatch, gone bool) (err error) {
	s := &settlement{batch: batch.Name}
	if batch.Status.Records != "" {
		if s.records, err = store.UnpackRecords(batch.Status.Records); err != nil {
			return err
		}
	}
	for i := range s.records {
		if gone && !s.records[i].Phase.Finished() {
			s.records[i] = lost
		}
	}
	return e.submit(ctx, batch.Namespace, &job{settlement: s})
}

func (e *Engine) settleArchived(ctx context.Context, key store.Key, phases []v1alpha1.Phase) error {
	s := &settlement{batch: key.Name, records: make([]delivery.Record, len(phases))}
	for i, phase := range phases {
		if s.records[i].Phase = phase; !phase.Finished() {
			s.records[i] = lost
		}
	}
	return e.submit(ctx, key.Namespace, &job{settlement: s})
}

// settle moves each share that has ended into its event's counts, once.
func (p *pass) settle(ctx context.Context) error {
	records := map[string][]delivery.Record{}
	var names []string
	for _, s := range p.settlements {
		records[s.batch], names = s.records, append(names, s.batch)
	}
	if len(names) == 0 {
		return nil
	}
	shares, err := postgres.Collect(ctx, p.tx, (*share).fields, `SELECT `+selectShare+` WHERE s.batch = ANY ($1) AND o.namespace = $2`, names, postgres.UUID(p.namespaceUID))
	if err != nil {
		return err
	}
	var ended []*share
	var uids []uuid.UUID
	for i := range shares {
		s := &shares[i]
		if s.count(records[s.batch]); s.counts.Pending+s.counts.Sending == 0 {
			ended, uids = append(ended, s), append(uids, s.event)
		}
	}
	if err := p.loadEvents(ctx, uids); err != nil || len(ended) == 0 {
		return err
	}

	var statements pgx.Batch
	for _, s := range ended {
		e := p.events[s.event]
		e.Open, e.Sent = e.Open-s.total(), e.Sent+s.counts.Sent
		if s.counts.Failed > 0 {
			e.Failed, e.Ending = e.Failed+s.counts.Failed, s.ending
		}
		statements.Queue(`DELETE FROM shares WHERE notification = $1 AND batch = $2`, postgres.UUID(s.event), s.batch)
	}
	statements.Queue(`DELETE FROM outbox o WHERE name = ANY ($1) AND NOT EXISTS (SELECT FROM shares WHERE batch = o.name)`, names)
	return p.tx.SendBatch(ctx, &statements).Close()
}
