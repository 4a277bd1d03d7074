package fanout

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// inheritWithin is enough to hand over what is held for millions.
	inheritWithin = 10 * time.Minute
	// recallEvery is how soon the adoption of a namespace is noticed, at first.
	recallEvery = 15 * time.Second
)

var (
	awaitsAdoption = cause{v1alpha1.ReasonRestored,
		"It was restored from a backup, and an earlier namespace of this name has its progress. Adopt that namespace, or cancel it."}
	awaitsRelease = cause{v1alpha1.ReasonRestored,
		fmt.Sprintf("It was restored from a backup. Annotate it %s=%s to go on from where it was, or cancel it.", v1alpha1.RestoredAnnotation, v1alpha1.RestoredSend)}
)

// cameBack reports whether an object is from a backup, released or not.
func cameBack(object *v1alpha1.Notification) bool {
	return store.Restored(object) || object.Annotations[v1alpha1.RestoredAnnotation] == v1alpha1.RestoredSend
}

// Recall gives a Notification from a backup, which has a new UID, the progress of its earlier
// self. If it has to wait for a person, the step says so, and it must not be advanced.
func (e *Engine) Recall(ctx context.Context, object *v1alpha1.Notification) (step Step, waits bool, err error) {
	if !cameBack(object) {
		return step, false, nil
	}
	namespace, err := e.DB.NamespaceUID(ctx, object.Namespace)
	if err != nil {
		return step, false, err
	}
	var self *earlierSelf
	err = e.DB.Transact(ctx, inheritWithin, func(ctx context.Context, tx pgx.Tx) (err error) {
		if err = directory.LockNamespace(ctx, tx, namespace); err == nil {
			self, err = recall(ctx, tx, namespace, object)
		}
		return err
	})
	step.Again = min(max(time.Since(object.CreationTimestamp.Time)/10, recallEvery), time.Hour)
	switch {
	case err != nil || object.Spec.Cancel:
		return Step{}, false, err
	case self == nil:
		step.Status = (&event{}).status(nil, cause{Reason: v1alpha1.ReasonRestored})
		return step, store.Restored(object), nil
	case self.namespace != namespace:
		step.Status = (&event{}).status(nil, awaitsAdoption)
		return step, true, nil
	default:
		step.Status, step.Again = self.status(nil, awaitsRelease), time.Hour
		return step, store.Restored(object) && self.finishedAt.IsZero() && !self.Cancelled, nil
	}
}

// hasHeir reports whether an orphan has come back from a backup, and is to be taken over rather than cancelled.
func (e *Engine) hasHeir(ctx context.Context, o orphan, fingerprint []byte) (bool, error) {
	var heir v1alpha1.Notification
	if err := e.Client.Get(ctx, o.ObjectKey, &heir, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return cameBack(&heir) && heir.Status.FinishedAt == nil && bytes.Equal(content.NotificationFingerprint(&heir.Spec), fingerprint), nil
}

// earlierSelf is the row that says how far a restored Notification has come.
type earlierSelf struct {
	event
	namespace uuid.UUID
}

// findSelf prefers the object's own row, and then the last that asked for the same under its name.
const findSelf = `SELECT ` + selectEvent + `, namespace FROM notifications
	WHERE name = $1 AND namespace_name = $2 AND (uid = $3 OR fingerprint = $4)
	ORDER BY uid = $3 DESC, namespace = $5 DESC, ` + duplicatesLast + `, created DESC, version DESC LIMIT 1`

// recall returns nil if nobody is known to have been handled. A row of another namespace is left as it is.
func recall(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, object *v1alpha1.Notification) (*earlierSelf, error) {
	uid, err := uuid.Parse(string(object.UID))
	if err != nil {
		return nil, err
	}
	rows, err := postgres.Collect(ctx, tx, func(s *earlierSelf) []any { return append(s.fields(), (*[16]byte)(&s.namespace)) },
		findSelf, object.Name, object.Namespace, postgres.UUID(uid), content.NotificationFingerprint(&object.Spec), postgres.UUID(namespace))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	switch self := &rows[0]; {
	case self.uid == uid:
		return self, nil
	case self.Generation == deletedGeneration && self.Handled == 0:
		// Its deletion cancelled it before it began, which is what a backup is there to undo. This frees its key.
		_, err := tx.Exec(ctx, `DELETE FROM notifications WHERE uid = $1 AND namespace = $2`, postgres.UUID(self.uid), postgres.UUID(namespace))
		return nil, err
	case self.namespace != namespace:
		return self, nil
	default:
		return self, self.handOver(ctx, tx, uid)
	}
}

// handOver leaves the row suspended, until the first pass that the heir asks for gives it the heir's controls.
func (e *event) handOver(ctx context.Context, tx pgx.Tx, heir uuid.UUID) error {
	e.Generation, e.Suspended, e.Inherited = 0, true, true
	from, to := postgres.UUID(e.uid), postgres.UUID(heir)
	var statements pgx.Batch
	statements.Queue(`UPDATE notifications SET uid = $2, progress = $3 WHERE uid = $1`, from, to, e.progress)
	statements.Queue(`UPDATE held SET notification = $2 WHERE notification = $1`, from, to)
	statements.Queue(`UPDATE shares SET notification = $2 WHERE notification = $1`, from, to)
	return tx.SendBatch(ctx, &statements).Close()
}
