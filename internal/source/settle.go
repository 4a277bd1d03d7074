package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/tracing"
)

// singlesInFlight bounds the records that are being stored one by one.
const singlesInFlight = 16

// rejected is the class of error in the span of a record that can never be sent.
const rejected = "Rejected"

// item is a record on its way into the store.
type item struct {
	index  int
	record *Record
	order
	// fault is why the record can never be sent.
	fault error
	// obstacle is what kept it from being settled in the last try.
	obstacle error
	repeated bool
	// intake lasts from the record's arrival until it is settled.
	intake tracing.Intake
}

func itemsOf(namespace string, records []Record) []*item {
	items := make([]*item, len(records))
	for i := range records {
		it := &item{index: i, record: &records[i]}
		it.order, it.fault = decode(it.record)
		if it.intake = tracing.StartRecord(namespace, it.traceparent); it.fault != nil {
			it.intake.Refused(rejected)
		}
		items[i] = it
	}
	return items
}

// settle tries once to store each item, or to put it away if it can never be sent.
func (r *reader) settle(ctx context.Context, connection Connection, items []*item) {
	var messages []*item
	var orders []collector.Order
	for _, it := range items {
		if it.obstacle = nil; it.fault == nil && it.message != nil {
			messages, orders = append(messages, it), append(orders, collector.Order{Spec: it.message, Intake: it.intake})
		}
	}
	for i, outcome := range r.collector.SendAll(ctx, r.namespace, orders) {
		messages[i].note(outcome)
	}
	each(ctx, items, func(it *item) bool { return it.fault == nil && it.notification != nil }, func(it *item) {
		name, err := r.collector.Notify(it.intake.Context(ctx), r.namespace, it.notification)
		it.note(collector.Outcome{ID: name, Err: err})
	})

	// A destination that has failed once is not waited for by each of the other records.
	var undeliverable atomic.Pointer[error]
	each(ctx, items, func(it *item) bool { return it.fault != nil }, func(it *item) {
		if r.broker.DeadLetters != "" && undeliverable.Load() == nil {
			err := r.deadLetter(ctx, connection, it)
			if err == nil {
				return
			}
			undeliverable.Store(&err)
		}
		r.keepAsFailed(ctx, it, undeliverable.Load())
	})
}

// each stops at the first obstacle, which the remaining items would only wait for in turn.
func each(ctx context.Context, items []*item, wanted func(*item) bool, do func(*item)) {
	group, unhindered := errgroup.WithContext(ctx)
	group.SetLimit(singlesInFlight)
	for _, it := range items {
		if wanted(it) {
			group.Go(func() error {
				if it.obstacle = context.Cause(unhindered); it.obstacle == nil {
					do(it)
				}
				return it.obstacle
			})
		}
	}
	_ = group.Wait() // Each item has its own error.
}

func (it *item) note(outcome collector.Outcome) {
	if it.repeated = outcome.Repeated; isFinal(outcome.Err) {
		it.fault = outcome.Err
		it.intake.Refused(rejected)
	} else if it.obstacle = outcome.Err; it.obstacle == nil {
		it.intake.Stored(outcome.ID)
	}
}

// isFinal reports whether the collector would say no to the same record again.
func isFinal(err error) bool {
	if refusal, refused := errors.AsType[*collector.RefusedError](err); refused {
		// A quota, RBAC and a namespace's end forbid as admission does, but are not about the record.
		return !apierrors.IsNotFound(refusal.StatusError) && (!apierrors.IsForbidden(refusal.StatusError) || strings.Contains(refusal.Error(), " denied "))
	}
	_, invalid := errors.AsType[*collector.InvalidError](err)
	return invalid || errors.Is(err, collector.ErrTooLarge) || errors.Is(err, collector.ErrKeyReused)
}

// reason is short enough for any broker's header.
func (it *item) reason() string {
	return fmt.Sprintf("%.500s", strings.ToValidUTF8(it.fault.Error(), ""))
}

func (r *reader) deadLetter(ctx context.Context, connection Connection, it *item) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callWithin)
	defer cancel()
	if err := connection.DeadLetter(ctx, it.index, it.reason()); err != nil {
		return err
	}
	r.noteRejection(it, "went to "+r.broker.DeadLetters)
	return nil
}

func (r *reader) keepAsFailed(ctx context.Context, it *item, undeliverable *error) {
	outcome := r.collector.Reject(ctx, r.namespace, remainsOf(it.record), it.reason())
	if it.repeated, it.obstacle = outcome.Repeated, outcome.Err; outcome.Err != nil {
		return
	}
	fate := "is kept as " + outcome.ID
	if undeliverable != nil {
		fate += fmt.Sprintf(", since %s did not take it (%s)", r.broker.DeadLetters, r.describe(*undeliverable))
	}
	r.noteRejection(it, fate)
}

func (r *reader) noteRejection(it *item, fate string) {
	r.update(func(h *Health) {
		h.LastRejection = fmt.Sprintf("Record %s %s: %s", fitKey(it.record.ID), fate, it.reason())
	})
}

// pauseFor says what an obstacle means for the source.
func pauseFor(obstacle error) *Fault {
	switch _, refused := errors.AsType[*collector.RefusedError](obstacle); {
	case errors.Is(obstacle, collector.ErrStoreFull):
		return &Fault{ReasonStoreFull, "Reading is paused: " + collector.ErrStoreFull.Error() + "."}
	case errors.Is(obstacle, collector.ErrKeysUnavailable) || errors.Is(obstacle, postgres.ErrUnavailable):
		return &Fault{ReasonDatabaseUnavailable, "Reading is paused until the database answers again."}
	case refused:
		return &Fault{ReasonRefused, "Reading is paused: " + obstacle.Error()}
	default:
		return &Fault{ReasonStoreUnavailable, "Reading is paused until the Kubernetes API stores records again."}
	}
}
