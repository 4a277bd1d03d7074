package fanout

import (
	"context"
	"errors"
	"math"
	"sync"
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
	// orphanWorkers is how many deleted Notifications can share one transaction.
	orphanWorkers = 32
	// deletedGeneration is later than that of any spec.
	deletedGeneration = math.MaxInt32
)

// orphan is a Notification whose object has gone. No reconciler will advance it.
type orphan struct {
	client.ObjectKey
	uid uuid.UUID
}

// NoteDeletion asks for what a deleted Notification has left open to be cancelled.
func (e *Engine) NoteDeletion(object *v1alpha1.Notification) {
	if uid, err := uuid.Parse(string(object.UID)); err == nil {
		o := orphan{client.ObjectKeyFromObject(object), uid}
		e.orphans.Add(o)
		e.orphans.AddAfter(o, retryAfter) // A pass may be registering it just now.
	}
}

func (e *Engine) tidy(ctx context.Context) error {
	return errors.Join(e.findOrphans(ctx), e.dropOld(ctx))
}

// findOrphans finds those whose deletion nobody saw.
func (e *Engine) findOrphans(ctx context.Context) error {
	var open []orphan
	err := e.DB.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		open, err = postgres.Collect(ctx, tx, func(o *orphan) []any { return []any{&o.Namespace, &o.Name, (*[16]byte)(&o.uid)} },
			`SELECT namespace_name, name, uid FROM notifications WHERE finished_at IS NULL`)
		return err
	})
	for _, o := range open {
		if !e.DB.Watched.Has(o.Namespace) {
			continue
		}
		if exists, failure := e.exists(ctx, o); failure != nil {
			return failure
		} else if !exists {
			e.orphans.Add(o)
		}
	}
	return err
}

// exists asks the API server where the cache may be behind.
func (e *Engine) exists(ctx context.Context, o orphan) (bool, error) {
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

// cancelOrphans advances each as if it were cancelled, until it has ended.
func (e *Engine) cancelOrphans(ctx context.Context) {
	context.AfterFunc(ctx, e.orphans.ShutDown)
	var workers sync.WaitGroup
	for range orphanWorkers {
		workers.Go(func() {
			for o, closed := e.orphans.Get(); !closed; o, closed = e.orphans.Get() {
				again, err := e.cancelOrphan(ctx, o)
				if e.complain(ctx, err, "cancel a deleted notification"); err != nil {
					again = retryAfter
				}
				if again > 0 {
					e.orphans.AddAfter(o, again)
				}
				e.orphans.Done(o)
			}
		})
	}
	workers.Wait()
}

func (e *Engine) cancelOrphan(ctx context.Context, o orphan) (again time.Duration, err error) {
	type row struct {
		namespace   uuid.UUID
		fingerprint []byte
	}
	var rows []row
	err = e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		rows, err = postgres.Collect(ctx, tx, func(r *row) []any { return []any{(*[16]byte)(&r.namespace), &r.fingerprint} },
			`SELECT namespace, fingerprint FROM notifications WHERE uid = $1`, postgres.UUID(o.uid))
		return err
	})
	if len(rows) == 0 {
		return 0, err
	}
	if hasHeir, err := e.hasHeir(ctx, o, rows[0].fingerprint); hasHeir || err != nil {
		return 0, err
	}
	if uid, err := e.DB.NamespaceUID(ctx, o.Namespace); err != nil && !errors.Is(err, postgres.ErrNoNamespace) {
		return 0, err
	} else if uid != rows[0].namespace {
		return 0, e.DB.Transact(ctx, postgres.WriteTimeout, o.abandon)
	}
	step, err := e.Advance(ctx, &v1alpha1.Notification{
		ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.uid.String()), Generation: deletedGeneration},
		Spec:       v1alpha1.NotificationSpec{Cancel: true},
	})
	return step.Again, err
}

// abandon ends one whose namespace has gone with it, so that nobody is left to be told. The row stays for a restore.
func (o orphan) abandon(ctx context.Context, tx pgx.Tx) error {
	uid := postgres.UUID(o.uid)
	rows, err := postgres.Collect(ctx, tx, (*event).fields, `SELECT `+selectEvent+` FROM notifications WHERE uid = $1 AND finished_at IS NULL FOR UPDATE`, uid)
	if err != nil || len(rows) == 0 {
		return err
	}
	e := &rows[0]
	e.stored = new(e.progress)
	e.fail(e.Held+e.Open, cause{Reason: v1alpha1.ReasonCancelled})
	e.Generation, e.Cancelled, e.Walked, e.Cursor, e.Held, e.Open = deletedGeneration, true, true, "", 0, 0
	e.finishedAt, e.justFinished = time.Now(), true
	var statements pgx.Batch
	e.queueUpdate(&statements)
	statements.Queue(`DELETE FROM held WHERE notification = $1`, uid)
	statements.Queue(`DELETE FROM shares WHERE notification = $1`, uid)
	return tx.SendBatch(ctx, &statements).Close()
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
