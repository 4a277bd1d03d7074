package stats

import (
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Signals is a set of the things that a delivery's recipient can be seen to do. It is stored.
type Signals int16

// The signals.
const (
	// SignalOpens and SignalClicks come by themselves, once a message is tracked.
	SignalOpens Signals = 1 << iota
	SignalClicks
	SignalOptOuts
	// SignalReceipts stands for arrivals, opens and clicks, of which an app posts whichever it likes.
	SignalReceipts
)

// Outcome is where a delivery stands: OutcomeOpen, OutcomeSent, or the reason why it failed.
type Outcome string

// The outcomes other than failures.
const (
	OutcomeOpen Outcome = "OPEN"
	OutcomeSent Outcome = "SENT"
)

// OutcomeOf says where a record stands.
func OutcomeOf(record *delivery.Record) Outcome {
	switch record.Phase {
	case v1alpha1.PhaseSent:
		return OutcomeSent
	case v1alpha1.PhaseFailed:
		return Outcome(record.Reason)
	default:
		return OutcomeOpen
	}
}

func (o Outcome) leftOut() bool   { return v1alpha1.Reason(o).LeftOut() }
func (o Outcome) duplicate() bool { return v1alpha1.Reason(o) == v1alpha1.ReasonDuplicate }
func (o Outcome) queued() bool    { return !o.leftOut() && !o.duplicate() }
func (o Outcome) failed() bool    { return o.queued() && o != OutcomeOpen && o != OutcomeSent }

// Class is what deliveries that are counted together share.
type Class struct {
	Channel            v1alpha1.Channel
	Category, Provider string
	Outcome            Outcome
	Signals            Signals
}

// Counts are the deliveries that passed each stage. Deliveries, Sent, Delivered, Opened and Clicked never rise in that order.
type Counts struct {
	Deliveries, Sent int64
	// Confirmed arrived by the vendor's word, and Received by the app's.
	Confirmed, Received                  int64
	Delivered, Opened, Clicked, OptedOut int64
}

// Count counts one delivery. Whatever its recipient did shows that it arrived.
func Count(record *delivery.Record, did *v1alpha1.Engagement) Counts {
	counts := Counts{Deliveries: 1, Confirmed: one(!record.DeliveredAt.IsZero())}
	if did != nil {
		counts.Received, counts.Clicked = one(did.ReceivedAt != nil), one(did.ClickedAt != nil)
		counts.Opened = max(one(did.OpenedAt != nil), counts.Clicked)
		counts.OptedOut = one(did.OptedOutAt != nil || did.ComplainedAt != nil)
	}
	counts.Delivered = max(counts.Confirmed, counts.Received, counts.Opened, counts.OptedOut)
	counts.Sent = max(one(taken(record)), counts.Delivered)
	return counts
}

// taken reports whether a vendor took a delivery on the channel that it is on now.
func taken(record *delivery.Record) bool {
	switch record.Reason {
	case v1alpha1.ReasonAccepted, v1alpha1.ReasonDelivered, v1alpha1.ReasonAwaitingReport,
		v1alpha1.ReasonUndelivered, v1alpha1.ReasonBounced, v1alpha1.ReasonNoReport:
		return true
	default:
		// After a fallback, SentAt may be of an earlier channel.
		return record.Step == 0 && !record.SentAt.IsZero()
	}
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// Add adds other counts a number of times, which may be negative.
func (c *Counts) Add(other Counts, times int64) {
	c.Deliveries += times * other.Deliveries
	c.Sent += times * other.Sent
	c.Confirmed += times * other.Confirmed
	c.Received += times * other.Received
	c.Delivered += times * other.Delivered
	c.Opened += times * other.Opened
	c.Clicked += times * other.Clicked
	c.OptedOut += times * other.OptedOut
}

// Group is the deliveries of one class.
type Group struct {
	Class
	Counts
}

// Hour is the deliveries of one outcome that were registered in the hour from Start.
type Hour struct {
	Start      time.Time
	Outcome    Outcome
	Deliveries int64
}
