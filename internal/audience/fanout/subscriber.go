package fanout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// maxHeldShown bounds what a search shows of one subscriber's waiting events.
const maxHeldShown = 300

// Held returns what waits for a subscriber as deliveries, newest first. Their id is their Notification's name.
func (e *Engine) Held(ctx context.Context, namespace, subscriber string) (rows []archive.Row, err error) {
	type waiting struct {
		hold
		notification event
	}
	var found []waiting
	err = e.read(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) (err error) {
		// Events that share a digest go when the first is due.
		found, err = postgres.Collect(ctx, tx, func(w *waiting) []any {
			return append(w.fields(), &w.notification.name, &w.notification.typeName, &w.notification.created)
		}, `SELECT `+selectHold+`, n.name, n.type, n.created
			FROM (SELECT notification, subscriber, channel, grouping, reason,
					CASE WHEN due_at = $4 THEN due_at ELSE min(due_at) OVER (PARTITION BY type, channel, grouping) END AS due_at
				FROM held WHERE namespace = $1 AND subscriber = $2) h,
				LATERAL (SELECT uid, name, type, created FROM notifications WHERE uid = h.notification LIMIT 1) n
			ORDER BY n.created DESC, n.uid DESC LIMIT $3`, postgres.UUID(uid), postgres.Text(subscriber), maxHeldShown, parked)
		return err
	})
	for _, w := range found {
		n, k := &w.notification, e.kindOf(namespace, w.notification.typeName)
		status := v1alpha1.DeliveryStatus{
			Phase: v1alpha1.PhasePending, Reason: w.reason, NextAttemptAt: delivery.OptionalTime(w.dueAt),
			Message: fmt.Sprintf("It is held in Notification %s. %s", n.name, delivery.Sentence(v1alpha1.PhasePending, w.reason)),
		}
		if w.dueAt.Equal(parked) {
			status.Reason, status.NextAttemptAt, status.Message = v1alpha1.ReasonSuspended, nil, fmt.Sprintf("Notification %s is suspended.", n.name)
		}
		rows = append(rows, archive.Row{
			Position: archive.Position{Created: n.created, UID: w.event, Index: slices.Index(allChannels, w.channel)},
			Delivery: v1alpha1.Delivery{
				ID: n.name, CreatedAt: metav1.NewTime(n.created), Channel: w.channel, Subscriber: subscriber, Template: k.Template,
				Priority: cmp.Or(k.Priority, v1alpha1.PriorityNormal), Category: k.name, DeliveryStatus: status,
			},
		})
	}
	slices.SortStableFunc(rows, func(a, b archive.Row) int {
		return cmp.Or(b.Created.Compare(a.Created), slices.Compare(b.UID[:], a.UID[:]), cmp.Compare(b.Index, a.Index))
	})
	return rows, err
}

// Erase implements erasure.Eraser. What is held loses its owner and comes due, so that a pass counts it as cancelled.
func (*Engine) Erase(ctx context.Context, tx pgx.Tx, _ string, uid uuid.UUID, subscriber string) error {
	// A person who has come back under the same id keeps what is theirs now.
	_, err := tx.Exec(ctx, `WITH gone AS (SELECT WHERE NOT EXISTS (SELECT FROM subscribers WHERE namespace = $1 AND id = $2)),
			debits AS (DELETE FROM debits USING gone WHERE namespace = $1 AND subscriber = $2)
		UPDATE held SET subscriber = '', due_at = 'epoch' FROM gone WHERE namespace = $1 AND subscriber = $2`, postgres.UUID(uid), subscriber)
	return err
}
