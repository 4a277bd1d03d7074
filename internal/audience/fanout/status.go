package fanout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// ErrUnknown means that no Notification has had a name.
var ErrUnknown = errors.New("no notification has this name")

// conclude ends a Notification of which nothing is left open, and says when to look at any other again.
func (p *pass) conclude(a *advance) {
	e := a.event
	if e.finishedAt.IsZero() && e.Walked && e.Held == 0 && e.Open == 0 {
		e.finishedAt, e.justFinished = p.now, true
	}
	a.step = Step{Status: e.status(a.open, a.waits), Walking: !e.Walked}
	if !e.Walked && a.object.Spec.To.Topic == "" {
		a.step.Status.Audience = int32(len(a.object.Spec.To.Subscribers))
	}
	if e.finishedAt.IsZero() {
		a.step.Again = max(a.pause(p.now), time.Nanosecond)
		p.stalls.note(p.namespace, e, a.waits)
	}
}

// pause grows with the time that nothing has moved. What ends, is released or is no longer stalled says so by itself.
func (a *advance) pause(now time.Time) time.Duration {
	e := a.event
	idle := now.Sub(time.UnixMilli(max(e.WalkedAt, e.created.UnixMilli())))
	pause := time.Hour
	switch {
	case a.more:
		return 0
	case a.waits.Reason == v1alpha1.ReasonScheduled:
		pause = min(pause, a.object.Spec.SendAt.Sub(now)+time.Millisecond)
	case !e.Walked && a.waits.Reason == "":
		pause = min(max(idle/4, 10*time.Millisecond), 2*time.Second)
	case e.Open > 0:
		pause = min(max(idle/10, time.Second), time.Minute)
	}
	if e.expiresAt.After(now) {
		pause = min(pause, e.expiresAt.Sub(now)+time.Millisecond)
	}
	return pause
}

func (e *event) status(open []share, waits cause) v1alpha1.NotificationStatus {
	status := v1alpha1.NotificationStatus{
		Audience: max(e.audience, e.Handled), Handled: e.Handled, Held: e.Held, LeftOut: e.LeftOut,
		Counts: v1alpha1.Counts{Pending: e.Open, Sent: e.Sent, Failed: e.Failed}, FinishedAt: delivery.OptionalTime(e.finishedAt),
	}
	if e.Walked && !e.Cancelled && e.Ending.Reason != v1alpha1.ReasonExpired {
		status.Audience = e.Handled
	}
	for _, s := range open {
		status.Pending -= s.counts.Sending + s.counts.Sent + s.counts.Failed
		status.Sending, status.Sent, status.Failed = status.Sending+s.counts.Sending, status.Sent+s.counts.Sent, status.Failed+s.counts.Failed
		if s.counts.Pending+s.counts.Sending > 0 && s.waits.Reason != "" {
			waits = cmp.Or(waits, s.waits)
		}
	}
	if e.Held > 0 && e.Open == 0 && e.Walked {
		waits = cmp.Or(waits, e.HeldFor)
	}

	why := waits
	switch {
	case e.finishedAt.IsZero() && status.Sending+status.Sent+status.Failed == 0 && (e.Open == 0 || waits.Reason != ""):
		status.Phase = v1alpha1.PhasePending
	case e.finishedAt.IsZero():
		status.Phase = v1alpha1.PhaseSending
	case e.Sent == 0:
		status.Phase, why = v1alpha1.PhaseFailed, e.Ending
		if e.Handled == 0 {
			why = cmp.Or(why, cause{v1alpha1.ReasonUnknownSubscriber, "Its audience is empty."})
		}
	case e.Cancelled:
		status.Phase, why = v1alpha1.PhaseSent, cause{v1alpha1.ReasonCancelled, "It was cancelled."}
	default:
		status.Phase, why = v1alpha1.PhaseSent, cause{}
	}
	if status.Reason = why.Reason; e.Handled > 0 {
		status.Message = fmt.Sprintf("%d sent, %d failed, %d left out.", status.Sent, status.Failed, status.LeftOut)
	}
	if why.Reason != "" || status.Message == "" {
		if status.Message != "" {
			status.Message += " "
		}
		status.Message += cmp.Or(why.Detail, delivery.Sentence(status.Phase, why.Reason))
	}
	return status
}

// duplicatesLast is an order. A repeated request may have made a later Notification of the same name, which ended as Duplicate.
const duplicatesLast = `progress #>> '{ending,reason}' IS NOT DISTINCT FROM 'Duplicate'`

// Status answers for the newest Notification that has had a name, whether or not its object is still there.
func (e *Engine) Status(ctx context.Context, namespace, name string) (status v1alpha1.NotificationStatus, err error) {
	err = e.read(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		rows, err := postgres.Collect(ctx, tx, (*event).fields, `SELECT `+selectEvent+` FROM notifications WHERE namespace = $1 AND name = $2
			ORDER BY `+duplicatesLast+`, created DESC, version DESC LIMIT 1`, postgres.UUID(uid), name)
		if len(rows) == 0 {
			return cmp.Or(err, ErrUnknown)
		}
		status = rows[0].status(nil, cause{})
		return err
	})
	return status, err
}
