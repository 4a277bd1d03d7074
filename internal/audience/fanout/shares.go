package fanout

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// share is the entries of one batch that count for one event.
type share struct {
	event uuid.UUID
	batch string
	// indexes is nil for all of them. merged are those among them that tell of other events too.
	indexes, merged []int16

	// These are the batch's.
	size    int32
	channel v1alpha1.Channel
	refusal string

	// counts, waits and ending are what the entries have come to.
	counts        v1alpha1.Counts
	waits, ending cause
}

const selectShare = `s.notification, s.batch, s.indexes, s.merged, o.size, o.channel, o.refusal FROM shares s JOIN outbox o ON o.name = s.batch`

func (s *share) fields() []any {
	return []any{(*[16]byte)(&s.event), &s.batch, &s.indexes, &s.merged, &s.size, (*string)(&s.channel), &s.refusal}
}

func (b *batch) shares() map[*event]*share {
	if b.event != nil {
		return map[*event]*share{b.event: {event: b.event.uid}}
	}
	shares := map[*event]*share{}
	for i, s := range b.sends {
		for _, e := range s.events {
			if shares[e] == nil {
				shares[e] = &share{event: e.uid}
			}
			if shares[e].indexes = append(shares[e].indexes, int16(i)); len(s.events) > 1 {
				shares[e].merged = append(shares[e].merged, int16(i))
			}
		}
	}
	return shares
}

func (s *share) total() int32 {
	if s.indexes == nil {
		return s.size
	}
	return int32(len(s.indexes))
}

// observe reads a batch's status. The batch is nil if it has not been seen.
func (s *share) observe(batch *v1alpha1.MessageBatch) {
	s.counts = v1alpha1.Counts{Pending: s.total()}
	switch {
	case s.refusal != "":
		s.waits = cause{v1alpha1.ReasonStoreFull, "The cluster refuses its MessageBatch: " + s.refusal}
	case batch == nil || batch.Status.Total == 0:
	case s.indexes == nil:
		s.counts, s.waits = batch.Status.Counts, cause{Reason: batch.Status.Reason}
	default:
		if records, err := store.UnpackRecords(batch.Status.Records); err == nil {
			s.count(records)
		}
	}
}

// count tallies the share's records. One that is missing was lost with its batch.
func (s *share) count(records []delivery.Record) {
	s.counts = v1alpha1.Counts{}
	for n := range int(s.total()) {
		if s.indexes != nil {
			n = int(s.indexes[n])
		}
		record := &lost
		if n < len(records) {
			record = &records[n]
		}
		s.counts.Add(record.Phase, 1)
		if record.Phase == v1alpha1.PhaseFailed {
			// A vendor's words may quote an address, so they stay in history, which an erasure reaches.
			if s.ending = (cause{Reason: record.Reason}); record.Claims == 0 {
				s.ending.Detail = record.Detail
			}
		} else if !record.Phase.Finished() {
			s.waits = cmp.Or(s.waits, cause{record.Reason, record.Detail})
		}
	}
}

var lost = delivery.Record{Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonOutcomeUnknown, Detail: "Its MessageBatch was deleted before it ended."}

// loadOpenShares tells each Notification of the pass how its batches stand.
func (p *pass) loadOpenShares(ctx context.Context) error {
	var uids [][16]byte
	for _, a := range p.advances {
		if a.event.Open > 0 {
			uids = append(uids, a.uid)
		}
	}
	if len(uids) == 0 {
		return nil
	}
	shares, err := postgres.Collect(ctx, p.tx, (*share).fields, `SELECT `+selectShare+` WHERE s.notification = ANY ($1)`, uids)
	byEvent := map[uuid.UUID][]share{}
	for _, s := range shares {
		s.observe(p.liveBatch(batchKey(p.namespace, s.batch)))
		byEvent[s.event] = append(byEvent[s.event], s)
	}
	for _, a := range p.advances {
		a.open = byEvent[a.uid]
	}
	return err
}
