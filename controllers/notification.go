package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=notifications,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=pabal.dev,resources=notifications/status,verbs=update

const (
	// notificationWorkers is how many Notifications can share one transaction.
	notificationWorkers = 64
	// progressEvery is how often mere progress is written. Most Notifications end sooner, and cost one write.
	progressEvery = time.Second
	awaitDatabase = 2 * time.Second
)

// Notifications has the engine advance each Notification, and writes back how far it has come.
type Notifications struct {
	Client client.Client
	Budget *store.Budget
	// Engine is nil without a database.
	Engine *fanout.Engine

	// quiet has the Notifications whose progress is not to be written again yet.
	quiet *cache.Expiring
}

// Setup adds the reconciler and the sweep for room to the manager. moved brings the news of fanout.Options.Moved.
func (r *Notifications) Setup(ctx context.Context, mgr ctrl.Manager, moved <-chan event.TypedGenericEvent[types.NamespacedName]) error {
	r.quiet = cache.NewExpiring()
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(q queue, key types.NamespacedName, priority int) {
		q.(priorityqueue.PriorityQueue[ctrl.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, ctrl.Request{NamespacedName: key})
	}
	comingAndGoing := handler.Funcs{
		CreateFunc: func(_ context.Context, created event.CreateEvent, q queue) {
			if object := created.Object.(*v1alpha1.Notification); object.Status.FinishedAt == nil && r.urgency(object) > 0 {
				enqueue(q, client.ObjectKeyFromObject(object), r.urgency(object))
			}
		},
		DeleteFunc: func(_ context.Context, deleted event.DeleteEvent, _ queue) {
			if object := deleted.Object.(*v1alpha1.Notification); r.Engine != nil && object.Status.FinishedAt == nil {
				r.Engine.NoteDeletion(object)
			}
		},
	}
	// The morning's releases move thousands at once, whose statuses must not keep a new event waiting.
	progress := handler.TypedFuncs[types.NamespacedName, ctrl.Request]{
		GenericFunc: func(_ context.Context, news event.TypedGenericEvent[types.NamespacedName], q queue) {
			enqueue(q, news.Object, handler.LowPriority)
		},
	}
	return errors.Join(
		meter(ctx, mgr, &v1alpha1.Notification{}, r.Budget),
		mgr.Add(everyPeriod(sweepEvery, r.makeRoom)),
		ctrl.NewControllerManagedBy(mgr).Named("notification").For(&v1alpha1.Notification{}).
			Watches(&v1alpha1.Notification{}, comingAndGoing).WatchesRawSource(source.Channel(moved, progress)).
			WithOptions(controller.Options{
				MaxConcurrentReconciles: notificationWorkers,
				RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](10*time.Millisecond, 10*time.Second),
			}).Complete(r),
	)
}

// Reconcile implements reconcile.Reconciler.
func (r *Notifications) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := &v1alpha1.Notification{}
	if err := r.Client.Get(ctx, request.NamespacedName, object, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if object.Status.FinishedAt != nil {
		return r.retire(ctx, object)
	}
	step, err := r.advance(ctx, object)
	if err != nil {
		return ctrl.Result{}, err
	}
	result := ctrl.Result{RequeueAfter: step.Again, Priority: new(handler.LowPriority)}
	if step.Walking {
		result.Priority = new(r.urgency(object))
	}
	if r.mayPutOff(object, &step.Status) {
		result.RequeueAfter = min(step.Again, progressEvery)
		return result, nil
	}
	r.quiet.Set(object.UID, nil, progressEvery)
	return result, r.report(ctx, object, step.Status)
}

// urgency is a Notification's place in the queue for as long as some of its audience waits.
func (r *Notifications) urgency(object *v1alpha1.Notification) int {
	if r.Engine == nil {
		return 0
	}
	return urgencies[r.Engine.Priority(object.Namespace, object.Spec.Type)]
}

var urgencies = map[v1alpha1.Priority]int{v1alpha1.PriorityCritical: 2, v1alpha1.PriorityHigh: 1}

func (r *Notifications) advance(ctx context.Context, object *v1alpha1.Notification) (fanout.Step, error) {
	wait := func(reason v1alpha1.Reason, message string, again time.Duration) fanout.Step {
		status := object.Status
		status.Reason, status.Message = reason, cmp.Or(message, delivery.Sentence(v1alpha1.PhasePending, reason))
		return fanout.Step{Status: status, Again: again, Walking: status.Handled == 0}
	}
	switch {
	case r.Engine == nil && object.Spec.Cancel && object.Status.Handled == 0:
		step := wait(v1alpha1.ReasonCancelled, "", 0)
		step.Status.Phase, step.Status.FinishedAt = v1alpha1.PhaseFailed, new(metav1.NowMicro())
		return step, nil
	case r.Engine == nil:
		return wait(v1alpha1.ReasonDatabaseUnavailable, "A Notification needs Postgres, and the operator has none: set its --database-url.", time.Hour), nil
	}
	step, waits, err := r.Engine.Recall(ctx, object)
	if err == nil && !waits {
		step, err = r.Engine.Advance(ctx, object)
	}
	if errors.Is(err, postgres.ErrUnavailable) {
		return wait(v1alpha1.ReasonDatabaseUnavailable, "", awaitDatabase), nil
	}
	return step, err
}

// mayPutOff reports whether a status is only progress, and follows too soon on the creation or on the last write.
func (r *Notifications) mayPutOff(object *v1alpha1.Notification, status *v1alpha1.NotificationStatus) bool {
	before := &object.Status
	if status.FinishedAt != nil || status.Reason != before.Reason || object.Generation != max(before.ObservedGeneration, 1) {
		return false
	}
	_, justWritten := r.quiet.Get(object.UID)
	// The time of creation is cut to the second.
	return justWritten || time.Since(object.CreationTimestamp.Time) < time.Second+progressEvery/2
}

func (r *Notifications) report(ctx context.Context, object *v1alpha1.Notification, status v1alpha1.NotificationStatus) error {
	updated := object.DeepCopy()
	status.ObjectStatus = store.ObjectStatus(updated.Status.ObjectStatus, object.Generation, status.Phase, status.Reason, status.Message, time.Now())
	if status.Reason == v1alpha1.ReasonDatabaseUnavailable && r.Engine != nil {
		status.ObservedGeneration = object.Status.ObservedGeneration // Its batches have not heard of a change.
	}
	updated.Status = status
	return updateStatus(ctx, r.Client, object, updated)
}

// retire deletes a finished Notification after its TTL. The database answers for it from then on.
func (r *Notifications) retire(ctx context.Context, object *v1alpha1.Notification) (ctrl.Result, error) {
	if object.Status.ObservedGeneration != object.Generation {
		return ctrl.Result{}, r.report(ctx, object, object.Status)
	}
	if store.ManagedByGitOps(object) {
		return ctrl.Result{}, nil
	}
	if left := time.Until(object.Status.FinishedAt.Add(object.Spec.TTLAfterFinished.Or(store.DefaultTTL))); left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	return ctrl.Result{}, r.remove(ctx, object)
}

func (r *Notifications) remove(ctx context.Context, object *v1alpha1.Notification) error {
	return ignoreStale(r.Client.Delete(ctx, object.DeepCopy(), client.Preconditions{UID: &object.UID, ResourceVersion: &object.ResourceVersion}))
}

// makeRoom deletes finished Notifications before their TTL, oldest first, in the namespaces that hold too much.
func (r *Notifications) makeRoom(ctx context.Context) {
	for namespace, excess := range r.Budget.Excess() {
		var list v1alpha1.NotificationList
		err := r.Client.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		finished := slices.DeleteFunc(list.Items, func(n v1alpha1.Notification) bool { return n.Status.FinishedAt == nil || store.ManagedByGitOps(&n) })
		slices.SortFunc(finished, func(a, b v1alpha1.Notification) int { return a.Status.FinishedAt.Compare(b.Status.FinishedAt.Time) })
		for i := 0; i < len(finished) && excess > 0 && err == nil; i++ {
			excess -= store.SizeOf(&finished[i])
			err = r.remove(ctx, &finished[i])
		}
		if err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not make room in the store", "namespace", namespace)
		}
	}
}
