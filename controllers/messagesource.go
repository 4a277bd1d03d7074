package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/source"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=messagesources,verbs=list;watch
// +kubebuilder:rbac:groups=pabal.dev,resources=messagesources/status,verbs=patch

const (
	// sourceStatusEvery coalesces a source's status writes. It is also how soon a changed Secret is noticed.
	sourceStatusEvery = time.Second
	lastStatusWithin  = 5 * time.Second
)

// MessageSources keeps the leader's readers in step with the sources, and writes how they fare.
type MessageSources struct {
	Client client.Client
	// Secrets holds only those that have opted in.
	Secrets client.Reader
	Sources *source.Sources
	Loader  *Loader
}

// Setup adds the controller to the manager.
func (r *MessageSources) Setup(mgr ctrl.Manager) error {
	return errors.Join(mgr.Add(r), ctrl.NewControllerManagedBy(mgr).Named("messagesource").
		For(&v1alpha1.MessageSource{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).Complete(r))
}

// Reconcile implements reconcile.Reconciler.
func (r *MessageSources) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// Until then the budget would seem unspent, and a stored record new.
	if err := r.Loader.Wait(ctx); err != nil {
		return ctrl.Result{}, err
	}
	object := &v1alpha1.MessageSource{}
	if err := r.Client.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) {
		r.Sources.Delete(request.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	var secret *corev1.Secret
	if ref := object.Spec.SecretRef; ref != nil {
		secret = &corev1.Secret{}
		if err := r.Secrets.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: ref.Name}, secret); apierrors.IsNotFound(err) {
			secret = nil
		} else if err != nil {
			return ctrl.Result{}, err
		}
	}
	r.Sources.Put(object, secret)
	if err := r.writeStatus(ctx, object); err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("Could not write a source's status", "cause", err.Error())
	}
	return ctrl.Result{RequeueAfter: sourceStatusEvery}, nil
}

// Start implements manager.Runnable. It stops the readers with the manager, and writes their last counts.
func (r *MessageSources) Start(ctx context.Context) error {
	<-ctx.Done()
	r.Sources.Stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastStatusWithin)
	defer cancel()
	var list v1alpha1.MessageSourceList
	err := r.Client.List(ctx, &list)
	for i := range list.Items {
		err = errors.Join(err, r.writeStatus(ctx, &list.Items[i]))
	}
	if err != nil {
		ctrl.Log.Info("Could not write the sources' last counts", "cause", err.Error())
	}
	return nil
}

// writeStatus patches, since nobody else writes it and the last write has no second try.
func (r *MessageSources) writeStatus(ctx context.Context, object *v1alpha1.MessageSource) error {
	health, known := r.Sources.Health(object)
	if !known {
		return nil
	}
	updated := object.DeepCopy()
	if describeSource(&updated.Status, object.Generation, health); equality.Semantic.DeepEqual(object.Status, updated.Status) {
		return nil
	}
	before := object.DeepCopy()
	before.Status.RecordCounts = v1alpha1.RecordCounts{Accepted: -1, Repeated: -1, Rejected: -1} // So a 0 is written too.
	return client.IgnoreNotFound(r.Client.Status().Patch(ctx, updated, client.MergeFrom(before)))
}

func describeSource(status *v1alpha1.MessageSourceStatus, generation int64, health source.Health) {
	status.Broker, status.Lag, status.RecordCounts, status.LastRejection = health.Broker, health.Lag, health.RecordCounts, health.LastRejection

	ready := verdict{true, "Reading", "Records are stored as they come."}
	if fault := cmp.Or(health.Outage, health.Pause); fault != nil {
		// Suspending is what its owner asked for, so GitOps tools should see it as healthy.
		ready = verdict{fault.Reason == source.ReasonSuspended, fault.Reason, fault.Message}
	}
	setReady(&status.ObjectStatus, generation, ready, ready.reason == accounts.ReasonInvalidSettings)

	connected := verdict{true, "Connected", "The broker answers."}
	if health.Outage != nil {
		connected = verdict{false, health.Outage.Reason, health.Outage.Message}
	}
	setCondition(&status.ObjectStatus, v1alpha1.ConditionConnected, connected)
}
