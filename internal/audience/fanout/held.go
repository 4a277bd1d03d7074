package fanout

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// parked is the due time of what came due while its Notification was suspended.
var parked = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// hold is a row of the table held.
type hold struct {
	event      uuid.UUID
	subscriber string
	channel    v1alpha1.Channel
	grouping   int64
	dueAt      time.Time
	reason     v1alpha1.Reason
}

const selectHold = `h.notification, h.subscriber, h.channel, h.grouping, h.due_at, h.reason`

func (h *hold) fields() []any {
	return []any{(*[16]byte)(&h.event), &h.subscriber, (*string)(&h.channel), &h.grouping, &h.dueAt, (*string)(&h.reason)}
}

func (p *pass) hold(h hold, why cause) {
	e := p.events[h.event]
	h.reason, e.HeldFor = why.Reason, why
	e.Held++
	p.holds = append(p.holds, h)
}

func (p *pass) writeHolds(ctx context.Context) error {
	if len(p.holds) == 0 {
		return nil
	}
	var values []any
	columns := []string{"namespace", "notification", "subscriber", "type", "channel", "grouping", "due_at", "reason"}
	_, err := p.tx.CopyFrom(ctx, pgx.Identifier{"held"}, columns, pgx.CopyFromSlice(len(p.holds), func(i int) ([]any, error) {
		h := &p.holds[i]
		values = append(values[:0], postgres.UUID(p.namespaceUID), postgres.UUID(h.event), h.subscriber, p.events[h.event].typeName,
			string(h.channel), h.grouping, postgres.Timestamp(h.dueAt), string(h.reason))
		return values, nil
	}))
	return err
}

// applyControls ends the walk of a Notification that is cancelled or has expired, drops
// a page of what it holds, and lets go a page of what waited while it was suspended.
func (p *pass) applyControls(ctx context.Context, a *advance) error {
	e := a.event
	over, isOver := e.over(p.now)
	if isOver && !e.Walked {
		e.Walked, e.Cursor, e.Ending = true, "", over
	}
	switch {
	case e.Held == 0:
		return nil
	case isOver:
		dropped, err := postgres.Collect(ctx, p.tx, (*hold).fields, `DELETE FROM held h
			WHERE ctid = ANY (ARRAY(SELECT ctid FROM held WHERE notification = $1 LIMIT $2)) RETURNING `+selectHold, postgres.UUID(e.uid), pageSize)
		for i := range dropped {
			e.Held--
			p.drop(&dropped[i], over)
		}
		a.more = len(dropped) == pageSize
		return err
	case !e.Suspended && e.mayHaveBeenSuspended():
		tag, err := p.tx.Exec(ctx, `UPDATE held SET due_at = $4
			WHERE ctid = ANY (ARRAY(SELECT ctid FROM held WHERE notification = $1 AND due_at = $3 LIMIT $2))`, postgres.UUID(e.uid), pageSize, parked, p.now)
		a.more = tag.RowsAffected() == pageSize
		return err
	default:
		return nil
	}
}

// over says why nothing more of an event is to be sent.
func (e *event) over(now time.Time) (why cause, isOver bool) {
	if e.Cancelled {
		return cause{Reason: v1alpha1.ReasonCancelled}, true
	}
	return cause{Reason: v1alpha1.ReasonExpired}, e.expired(now)
}

// drop ends what was held. History is told, unless the person has been erased from it.
func (p *pass) drop(h *hold, why cause) {
	e := p.events[h.event]
	if e.fail(1, why); h.subscriber != "" {
		p.unsent = append(p.unsent, unsent{event: e, subscriber: h.subscriber, channel: h.channel, cause: why})
	}
}
