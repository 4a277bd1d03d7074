package bulk

import (
	"fmt"
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// Counts are numbers of deliveries.
type Counts struct {
	Pending int `json:"pending"`
	Sending int `json:"sending"`
	Sent    int `json:"sent"`
	Failed  int `json:"failed"`
	// Retried are the failed ones that `pabal retry` has sent again.
	Retried int `json:"retried,omitempty"`
}

// Open is how many have yet to end.
func (c Counts) Open() int { return c.Pending + c.Sending }

func (c *Counts) add(more Counts, sign int) {
	c.Pending += sign * more.Pending
	c.Sending += sign * more.Sending
	c.Sent += sign * more.Sent
	c.Failed += sign * more.Failed
	c.Retried += sign * more.Retried
}

// part is the little that is kept of a batch. It outlives the object.
type part struct {
	Counts
	size int
	// unseen is true until the operator has written a status.
	unseen bool
	// cancelled is true if it carries the mark of a cancelled send.
	cancelled bool
	reason    v1alpha1.Reason
	// why says the reason of an open batch in a sentence.
	why      string
	failures Failures
}

// heldBack reports whether the part counts against the few that may be ahead of the operator.
func (p *part) heldBack() bool { return p.unseen || p.reason == v1alpha1.ReasonStoreFull }

// readPart unpacks the records only when they have something to tell that before does not know.
func readPart(batch *v1alpha1.MessageBatch, before part) (part, error) {
	status := &batch.Status
	if status.ObservedGeneration < 1 {
		size := Size(batch)
		if size == 0 {
			lines, _ := content.Lines(&batch.Spec)
			size = max(1, len(lines)) // What cannot be unpacked is one bad entry.
		}
		return part{Counts: Counts{Pending: size}, size: size, unseen: !store.Admitted(batch)}, nil
	}

	now := before
	now.size, now.unseen, now.reason = int(status.Total), false, status.Reason
	now.Counts = Counts{
		Pending: int(status.Pending), Sending: int(status.Sending), Sent: int(status.Sent), Failed: int(status.Failed),
		Retried: len(ParseRanges(batch.Annotations[RetriedAnnotation])),
	}
	newReason := now.reason != before.reason
	if newReason {
		now.why = ""
	}
	if now.Failed == before.Failed && (!newReason || now.reason == "") {
		return now, nil
	}
	records, err := store.UnpackRecords(status.Records)
	if err != nil {
		return before, fmt.Errorf("reading the status of batch %s: %w", batch.Name, err)
	}
	now.failures = failuresOf(batch, records)
	if now.reason != "" {
		now.why = delivery.Sentence(status.Phase, now.reason)
		if i := slices.IndexFunc(records, func(r delivery.Record) bool { return r.Reason == now.reason }); i >= 0 {
			now.why = records[i].Explain()
		}
	}
	return now, nil
}
