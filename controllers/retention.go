package controllers

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/store"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=messages;messagebatches,verbs=patch;delete

const (
	// resumableFor is how long an interrupted `pabal send --file` can be run again without sending twice.
	resumableFor = 30 * 24 * time.Hour
	// groupStay is how long a group that went well stays, if its callers set no TTL and there is an archive.
	groupStay = time.Minute
	// retentionWorkers delete as fast as the sender finishes.
	retentionWorkers = 4
)

// Archive keeps what is deleted.
type Archive interface {
	// Holds reports whether this very version of a Message or MessageBatch is archived.
	Holds(object client.Object) bool
}

// Retention erases the text of sensitive objects when they finish, and deletes
// finished objects after their TTL, or sooner when the store is full.
type Retention struct {
	Client client.Client
	Store  *store.Store
	// Archive is nil without a database.
	Archive Archive
}

// Setup adds the reconcilers and the sweep for room to the manager.
func (r *Retention) Setup(mgr ctrl.Manager) error {
	finished := predicate.NewPredicateFuncs(func(object client.Object) bool { return !store.FinishedAt(object).IsZero() })
	err := mgr.Add(everyPeriod(sweepEvery, r.makeRoom))
	for _, kind := range []store.Kind{store.KindMessage, store.KindBatch} {
		err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).Named(strings.ToLower(string(kind))+"-retention").
			For(kind.New(), builder.WithPredicates(finished)).
			WithOptions(controller.Options{MaxConcurrentReconciles: retentionWorkers}).
			Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
				return r.reconcile(ctx, request, kind.New())
			})))
	}
	return err
}

func (r *Retention) reconcile(ctx context.Context, request ctrl.Request, object client.Object) (ctrl.Result, error) {
	if err := r.Client.Get(ctx, request.NamespacedName, object, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	finishedAt := store.FinishedAt(object)
	if finishedAt.IsZero() {
		return ctrl.Result{}, nil
	}

	erased, err := store.WithoutText(object)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("erasing the text: %w", err)
	}
	if erased != nil {
		return ctrl.Result{}, ignoreStale(r.Client.Patch(ctx, erased, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})))
	}

	if store.ManagedByGitOps(object) {
		return ctrl.Result{}, nil
	}
	overdue := time.Since(finishedAt.Add(r.stayOf(object)))
	if overdue < 0 {
		return ctrl.Result{RequeueAfter: -overdue}, nil
	}
	if removed, err := r.remove(ctx, object); removed || err != nil {
		return ctrl.Result{}, err
	}
	// It waits for the archive or for other parts of its send, and asks less often the longer that takes.
	return ctrl.Result{RequeueAfter: min(max(overdue/10, time.Second), time.Hour)}, nil
}

// stayOf is an object's TTL, but for the groups that REST and the brokers make by the hundred a second.
// Nobody knows those by name, the archive answers for them, and a day of them would fill etcd and the operator's memory.
func (r *Retention) stayOf(object client.Object) time.Duration {
	batch, isBatch := object.(*v1alpha1.MessageBatch)
	if isBatch && r.Archive != nil && collector.IsGroup(batch.Name) && batch.Spec.TTLAfterFinished == nil && batch.Status.Failed == 0 {
		return groupStay
	}
	return store.TTL(object)
}

// remove deletes exactly this version of a finished object, unless it is still needed.
func (r *Retention) remove(ctx context.Context, object client.Object) (removed bool, err error) {
	if r.Archive != nil && !r.Archive.Holds(object) {
		return false, nil
	}
	if object.GetLabels()[v1alpha1.FanOutLabel] != "" && time.Since(object.GetCreationTimestamp().Time) < fanout.KeepBatchesFor {
		return false, nil
	}
	if needed, err := r.neededToResume(ctx, object); needed || err != nil {
		return false, err
	}
	return true, ignoreStale(r.Client.Delete(ctx, object, client.Preconditions{
		UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion()),
	}))
}

// neededToResume keeps the newest part of a bulk send, which tells a second run
// where to go on: for its whole TTL, until the other parts are gone, and longer if
// the send is incomplete.
func (r *Retention) neededToResume(ctx context.Context, object client.Object) (bool, error) {
	send := object.GetLabels()[v1alpha1.SendLabel]
	if _, isBatch := object.(*v1alpha1.MessageBatch); !isBatch || send == "" {
		return false, nil
	}
	// Parts go oldest first, so the next one mostly spares a walk through the whole namespace.
	var next v1alpha1.MessageBatch
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: send + "." + strconv.Itoa(partOf(object)+1)}
	if r.Client.Get(ctx, key, &next, client.UnsafeDisableDeepCopy) == nil && next.Labels[v1alpha1.SendLabel] == send && partOf(&next) > partOf(object) {
		return false, nil
	}
	var parts v1alpha1.MessageBatchList
	err := r.Client.List(ctx, &parts, client.InNamespace(object.GetNamespace()),
		client.MatchingLabels{v1alpha1.SendLabel: send}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return false, fmt.Errorf("listing the parts of the send: %w", err)
	}
	for i := range parts.Items {
		if partOf(&parts.Items[i]) > partOf(object) {
			return false, nil
		}
	}
	stay := store.TTL(object)
	if object.GetAnnotations()[v1alpha1.SendLastAnnotation] != "true" {
		stay = max(stay, resumableFor)
	}
	return len(parts.Items) > 1 || time.Since(store.FinishedAt(object)) < stay, nil
}

func partOf(object client.Object) int {
	part, _ := strconv.Atoi(object.GetAnnotations()[v1alpha1.SendPartAnnotation])
	return part
}
