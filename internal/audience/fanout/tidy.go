package fanout

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	tidyEvery = 5 * time.Minute
	// rowsPerDelete keeps each transaction that removes old rows short.
	rowsPerDelete = 10_000
)

// NoteDeletion asks for what a deleted Notification has left open to be cancelled.
func (e *Engine) NoteDeletion() {
	select {
	case e.orphaned <- struct{}{}:
	default:
	}
}

func (e *Engine) tidy(ctx context.Context) error {
	return errors.Join(e.cancelOrphans(ctx), e.dropOld(ctx))
}

type openEvent struct {
	client.ObjectKey
	uid, namespaceUID uuid.UUID
	generation        int64
}

// errOrphansLeft has the engine look again soon, since no reconciler will.
var errOrphansLeft = errors.New("some deleted notifications have not ended yet")

// cancelOrphans treats a Notification that was deleted while open as cancelled.
func (e *Engine) cancelOrphans(ctx context.Context) error {
	var open []openEvent
	err := e.DB.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		open, err = postgres.Collect(ctx, tx, func(o *openEvent) []any {
			return []any{&o.Namespace, &o.Name, (*[16]byte)(&o.uid), (*[16]byte)(&o.namespaceUID), &o.generation}
		}, `SELECT namespace_name, name, uid, namespace, (progress ->> 'generation')::bigint FROM notifications WHERE finished_at IS NULL`)
		return err
	})
	left := false
	for _, o := range open {
		if !e.DB.Watched.Has(o.Namespace) {
			continue
		}
		exists, failure := e.exists(ctx, o)
		if failure == nil && !exists {
			failure = e.cancelOrphan(ctx, o)
		}
		if errors.Is(failure, errOrphansLeft) {
			left = true
		} else {
			err = errors.Join(err, failure)
		}
	}
	if left {
		time.AfterFunc(retryAfter, e.NoteDeletion)
	}
	return err
}

// exists asks the API server where the cache may be behind.
func (e *Engine) exists(ctx context.Context, o openEvent) (bool, error) {
	for _, reader := range []client.Reader{e.Client, e.Live} {
		var object v1alpha1.Notification
		if err := reader.Get(ctx, o.ObjectKey, &object, client.UnsafeDisableDeepCopy); err != nil && !apierrors.IsNotFound(err) {
			return false, err
		} else if string(object.UID) == o.uid.String() {
			return true, nil
		}
	}
	return false, nil
}

func (e *Engine) cancelOrphan(ctx context.Context, o openEvent) error {
	if uid, err := e.DB.NamespaceUID(ctx, o.Namespace); err != nil && !errors.Is(err, postgres.ErrNoNamespace) {
		return err
	} else if uid != o.namespaceUID {
		// Its namespace has gone with it, so nobody is left to be told.
		_, err := e.DB.Exec(ctx, `WITH held AS (DELETE FROM held WHERE notification = $1), shares AS (DELETE FROM shares WHERE notification = $1)
			DELETE FROM notifications WHERE uid = $1`, postgres.UUID(o.uid))
		return err
	}
	standIn := &v1alpha1.Notification{
		ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.uid.String()), Generation: o.generation + 1},
		Spec:       v1alpha1.NotificationSpec{Cancel: true},
	}
	for {
		step, err := e.Advance(ctx, standIn)
		if err != nil || step.Again == 0 {
			return err
		} else if step.Again > time.Millisecond {
			return errOrphansLeft
		}
	}
}

func (e *Engine) dropOld(ctx context.Context) error {
	for {
		dropped, err := e.DB.Exec(ctx, `DELETE FROM notifications WHERE uid = ANY (ARRAY(
			SELECT uid FROM notifications WHERE finished_at < $1 AND (key_expires_at IS NULL OR key_expires_at < now()) ORDER BY finished_at LIMIT $2))`,
			time.Now().Add(-e.Retention), rowsPerDelete)
		if err != nil || dropped < rowsPerDelete {
			return err
		}
	}
}
