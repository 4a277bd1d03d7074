package archive

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// gatherFor lets objects that finish at about the same time share a transaction.
	gatherFor = 200 * time.Millisecond
	// A transaction takes objects until it has this many, or this many deliveries.
	maxObjects    = 500
	maxDeliveries = 4000

	// waitingAfter is when an object that waits for a time, a report or the like is archived.
	waitingAfter = 3 * time.Second
	// movingAfter is the same for one that is only queued or being sent. Most
	// finish sooner, and are written once instead of twice.
	movingAfter = time.Minute

	lastWritesWithin = 5 * time.Second
)

// Finished objects go first: they wait to be deleted.
const (
	priorityOpen = iota
	priorityFinal
)

// writer decides when each object is archived, and gathers them into transactions.
type writer struct {
	*Archive
	queue priorityqueue.PriorityQueue[*store.Object]
}

func newWriter(a *Archive) *writer {
	return &writer{Archive: a, queue: priorityqueue.New("", func(options *priorityqueue.Opts[*store.Object]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[*store.Object](100*time.Millisecond, time.Minute)
	})}
}

// notice is told of every new version of an object, and of its end.
func (w *writer) notice(ctx context.Context, object *store.Object) {
	if ctx.Err() != nil {
		return
	}
	// Should the namespace not be found now, it is asked for again before the write.
	_, _ = w.namespaceOf(ctx, w.ledger.open(object))

	last, gone := object.Last()
	reason, _ := standing(last)
	final := gone || !store.FinishedAt(last).IsZero()
	w.ledger.markRestored(object, !final && store.Restored(last))
	options := priorityqueue.AddOpts{After: waitingAfter, Priority: new(priorityOpen)}
	if final {
		options = priorityqueue.AddOpts{Priority: new(priorityFinal)}
	} else if (reason == "" || reason == v1alpha1.ReasonStoreFull) && !w.hasNewlyDead(object, last) {
		options.After = movingAfter
	}
	w.queue.AddWithOpts(options, object)
}

// hasNewlyDead reports whether an object knows of an address that is to be suppressed without delay.
func (w *writer) hasNewlyDead(object *store.Object, last client.Object) bool {
	// A batch that has begun is being worked on, and so is unpacked already.
	if batch, ok := last.(*v1alpha1.MessageBatch); ok && batch.Status.Phase != v1alpha1.PhaseSending {
		return false
	}
	if message, ok := last.(*v1alpha1.Message); ok && len(message.Status.Attempts) == 0 {
		return false
	}
	view, err := object.LastView()
	return err == nil && w.ledger.noteDead(object.UID, countDead(view.Records))
}

func (a *Archive) namespaceOf(ctx context.Context, of account) (uuid.UUID, error) {
	if of.namespace != uuid.Nil {
		return of.namespace, nil
	}
	namespace, err := a.db.NamespaceUID(ctx, of.object.Namespace)
	if err == nil {
		a.ledger.setNamespace(of.object.UID, namespace)
	}
	return namespace, err
}

// standing reads why an object waits, and at most how many deliveries it has, without unpacking it.
func standing(object client.Object) (v1alpha1.Reason, int) {
	if batch, ok := object.(*v1alpha1.MessageBatch); ok {
		return batch.Status.Reason, int(cmp.Or(batch.Status.Total, v1alpha1.MaxBatchEntries))
	}
	return object.(*v1alpha1.Message).Status.Reason, 1
}

func (w *writer) run(ctx context.Context) {
	context.AfterFunc(ctx, w.queue.ShutDown)
	for ctx.Err() == nil {
		objects := w.gather()
		for w.write(ctx, objects) != nil && ctx.Err() == nil {
			time.Sleep(postgres.ReconnectEvery)
		}
	}
	w.writeDeleted(ctx)
}

// gather waits for an object, and adds those that are due soon after it.
func (w *writer) gather() (objects []*store.Object) {
	for deliveries := 0; len(objects) < maxObjects && deliveries < maxDeliveries; {
		if len(objects) == 1 && w.queue.Len() == 0 {
			time.Sleep(gatherFor)
		}
		if len(objects) > 0 && w.queue.Len() == 0 {
			break
		}
		object, shutDown := w.queue.Get()
		if shutDown {
			break
		}
		w.queue.Done(object) // There is one writer, so the object needs no lock.
		if !slices.Contains(objects, object) {
			last, _ := object.Last()
			_, size := standing(last)
			objects, deliveries = append(objects, object), deliveries+size
		}
	}
	return objects
}

// write fails only if Postgres is unavailable. An object that it refuses is set
// aside and tried again, and holds up no other.
func (w *writer) write(ctx context.Context, objects []*store.Object) error {
	err := w.archive(ctx, objects)
	if err != nil {
		w.weeks.Clear()
	}
	switch {
	case err == nil:
		for _, object := range objects {
			w.queue.Forget(object)
		}
	case errors.Is(err, postgres.ErrUnavailable) || ctx.Err() != nil:
		return err
	case len(objects) > 1:
		half := len(objects) / 2
		return errors.Join(w.write(ctx, objects[:half]), w.write(ctx, objects[half:]))
	default:
		w.setAside(objects[0], err)
	}
	return nil
}

// setAside tries an object again later, unless it is deleted and no version that can be read will ever come.
func (w *writer) setAside(object *store.Object, cause error) {
	w.options.Log.Error(cause, "Could not archive an object", "kind", object.Kind, "namespace", object.Namespace, "name", object.Name)
	_, gone := object.Last()
	if _, err := object.LastView(); gone && err != nil {
		w.ledger.settle(&snapshot{object: object, gone: true})
		w.queue.Forget(object)
		return
	}
	w.queue.AddRateLimited(object)
}

// writeDeleted archives, before the process ends, what the next leader cannot find in the cluster.
func (w *writer) writeDeleted(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWritesWithin)
	defer cancel()
	var deleted []*store.Object
	for _, found := range w.ledger.all() {
		if _, gone := found.object.Last(); gone {
			deleted = append(deleted, found.object)
		}
	}
	for objects := range slices.Chunk(deleted, maxDeliveries/v1alpha1.MaxBatchEntries) {
		if err := w.write(ctx, objects); err != nil {
			w.options.Log.Error(err, "Stopping before some deleted objects are archived")
			return
		}
	}
}
