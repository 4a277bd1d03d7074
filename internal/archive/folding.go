package archive

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	foldEvery     = time.Second
	eventsPerFold = 2000

	// Whoever has the turn is alone in changing counts, and in removing events.
	takeTurn = `SELECT pg_try_advisory_xact_lock(hashtextextended('pabal.dev/folding', 0))`

	selectDueEvents = `SELECT created, uid, index, event, action, device_type, os_version, app_version, noted
		FROM engagements WHERE due <= now() ORDER BY due LIMIT $1`

	setEngagements = `UPDATE deliveries d SET engagement = p.engagement
		FROM unnest($1::timestamptz[], $2::uuid[], $3::smallint[], $4::jsonb[]) AS p (created, uid, index, engagement)
		WHERE (d.created, d.uid, d.index) = (p.created, p.uid, p.index)`

	// An event without a delivery is tried ever more rarely, and given up after a day.
	settleEvents = `MERGE INTO engagements e
		USING unnest($1::uuid[], $2::smallint[], $3::text[], $4::boolean[]) AS p (uid, index, event, found)
		ON (e.uid, e.index, e.event) = (p.uid, p.index, p.event)
		WHEN MATCHED AND (p.found OR e.noted < now() - interval '24 hours') THEN DELETE
		WHEN MATCHED THEN UPDATE SET due = now() + interval '1 second' + (now() - e.noted) / 8`
)

// keepFolding moves events to their deliveries' rows, and changes of counts into the counts.
func (a *Archive) keepFolding(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for more := true; more; {
			err := a.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
				more, err = fold(ctx, tx)
				return err
			})
			if err != nil {
				if !errors.Is(err, postgres.ErrUnavailable) && ctx.Err() == nil {
					a.options.Log.Error(err, "Could not bring the statistics up to date; will try again")
				}
				return
			}
		}
	}, foldEvery)
}

// notedEvent is a row of the table engagements.
type notedEvent struct {
	Engagement
	noted time.Time
}

func (e *notedEvent) fields() []any {
	at := &e.Delivery
	return []any{&at.Created, (*[16]byte)(&at.UID), &at.Index, &e.Event, &e.Action, &e.DeviceType, &e.OSVersion, &e.AppVersion, &e.noted}
}

// fold reports whether more events may be due.
func fold(ctx context.Context, tx pgx.Tx) (more bool, err error) {
	var ours bool
	if err := tx.QueryRow(ctx, takeTurn).Scan(&ours); err != nil || !ours {
		return false, err
	}
	events, err := postgres.Collect(ctx, tx, (*notedEvent).fields, selectDueEvents, eventsPerFold)
	if err == nil && len(events) > 0 {
		err = foldEvents(ctx, tx, events)
	}
	if err == nil {
		_, err = tx.Exec(ctx, moveCountChanges)
	}
	return len(events) == eventsPerFold, err
}

// foldEvents touches the events last, when it has every lock that it needs: Engage may wait for it then.
func foldEvents(ctx context.Context, tx pgx.Tx, events []notedEvent) error {
	var all, wanted positions
	var names []string
	byTarget := map[target][]*notedEvent{}
	for i := range events {
		event := &events[i]
		all.add(event.Delivery)
		names = append(names, string(event.Event))
		key := event.Delivery.target()
		if byTarget[key] = append(byTarget[key], event); len(byTarget[key]) == 1 {
			wanted.add(event.Delivery)
		}
	}
	folded, err := engageRows(ctx, tx, wanted, byTarget)
	if err != nil {
		return err
	}
	found := make([]bool, len(events))
	for i := range events {
		found[i] = folded[events[i].Delivery.target()]
	}
	_, err = tx.Exec(ctx, settleEvents, all.uids, all.indexes, names, found)
	return err
}

// engageRows returns the deliveries that were there to take their events. It updates
// rows in place, since their terms and tallies stay as they are.
func engageRows(ctx context.Context, tx pgx.Tx, at positions, events map[target][]*notedEvent) (map[target]bool, error) {
	objects, err := lockObjects(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	rows, err := deliveriesAt(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	var changed positions
	var engagements []*v1alpha1.Engagement
	var counts countChanges
	folded := make(map[target]bool, len(rows))
	for i := range rows {
		row := &rows[i]
		object, locked := objects[row.UID]
		if !locked {
			continue // It was archived a moment ago.
		}
		counts.add(object.namespace, row, -1)
		for _, event := range events[row.target()] {
			row.engage(&event.Engagement, event.noted)
		}
		counts.add(object.namespace, row, 1)
		changed.add(row.Position)
		engagements, folded[row.target()] = append(engagements, row.engagement), true
	}
	if _, err := tx.Exec(ctx, setEngagements, changed.created, changed.uids, changed.indexes, engagements); err != nil {
		return nil, err
	}
	return folded, counts.write(ctx, tx)
}
