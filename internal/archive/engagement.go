package archive

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Event is something that a recipient did with a delivery.
type Event string

// The events.
const (
	Received   Event = "received"
	Opened     Event = "opened"
	Clicked    Event = "clicked"
	OptedOut   Event = "optedOut"
	Complained Event = "complained"
)

// Engagement is one event of one delivery.
type Engagement struct {
	Delivery Position
	Event    Event
	// These are from an app's receipt. The caller bounds their length.
	Action, DeviceType, OSVersion, AppVersion string
}

// The order keeps two callers with the same events from waiting for each other.
const insertEngagements = `INSERT INTO engagements (created, uid, index, event, action, device_type, os_version, app_version)
	SELECT * FROM unnest($1::timestamptz[], $2::uuid[], $3::smallint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])
	ORDER BY 2, 3, 4 ON CONFLICT DO NOTHING`

// Engage stores events, even of deliveries that are not archived yet. History and
// statistics show them within seconds of when both are there. Repeats change nothing.
func Engage(ctx context.Context, q postgres.Querier, events []Engagement) error {
	var at positions
	var names, actions, deviceTypes, osVersions, appVersions []string
	for _, e := range events {
		// Another system's reference may decode as one of ours, with any index at all.
		if e.Delivery.Index < 0 || e.Delivery.Index >= v1alpha1.MaxBatchEntries {
			continue
		}
		if timeOf(&v1alpha1.Engagement{}, e.Event) == nil {
			return fmt.Errorf("%q is not an event", e.Event)
		}
		at.add(e.Delivery)
		names, actions, deviceTypes = append(names, string(e.Event)), append(actions, postgres.Text(e.Action)), append(deviceTypes, postgres.Text(e.DeviceType))
		osVersions, appVersions = append(osVersions, postgres.Text(e.OSVersion)), append(appVersions, postgres.Text(e.AppVersion))
	}
	if len(names) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(insertEngagements, at.created, at.uids, at.indexes, names, actions, deviceTypes, osVersions, appVersions)
	if err := q.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("storing what a recipient did: %w", err)
	}
	return nil
}

// timeOf returns the field that has the time of an event, or nil if there is no such event.
func timeOf(did *v1alpha1.Engagement, event Event) **metav1.Time {
	switch event {
	case Received:
		return &did.ReceivedAt
	case Opened:
		return &did.OpenedAt
	case Clicked:
		return &did.ClickedAt
	case OptedOut:
		return &did.OptedOutAt
	case Complained:
		return &did.ComplainedAt
	default:
		return nil
	}
}

// engage keeps the first of each event and detail. Only the action of a first click replaces another.
func (r *deliveryRow) engage(e *Engagement, at time.Time) {
	did := ptr.Deref(r.engagement, v1alpha1.Engagement{})
	if e.Event == Clicked && did.ClickedAt == nil {
		did.Action = cmp.Or(e.Action, did.Action)
	}
	if first := timeOf(&did, e.Event); first != nil {
		*first = cmp.Or(*first, new(metav1.NewTime(at)))
	}
	did.OpenedAt = cmp.Or(did.OpenedAt, did.ClickedAt)
	did.Action, did.DeviceType = cmp.Or(did.Action, e.Action), cmp.Or(did.DeviceType, e.DeviceType)
	did.OSVersion, did.AppVersion = cmp.Or(did.OSVersion, e.OSVersion), cmp.Or(did.AppVersion, e.AppVersion)
	if r.engagement = &did; r.erased {
		r.erase()
	}
}

// AddEngagement gives rows that were read from live objects what only the archive knows of them.
func (a *Archive) AddEngagement(ctx context.Context, rows []*Row) error {
	var at positions
	byTarget := make(map[target]*Row, len(rows))
	for _, row := range rows {
		at.add(row.Position)
		byTarget[row.target()] = row
	}
	return a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		archived, err := deliveriesAt(ctx, tx, at)
		for i := range archived {
			byTarget[archived[i].target()].Engagement = ptr.Deref(archived[i].engagement, v1alpha1.Engagement{})
		}
		return err
	})
}
