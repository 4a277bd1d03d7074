package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=notificationtypes,verbs=list;watch
// +kubebuilder:rbac:groups=pabal.dev,resources=notificationtypes/status,verbs=update

// SetupNotificationTypes keeps types in step with the cluster, and says in each one's status whether it can be used.
func SetupNotificationTypes(mgr ctrl.Manager, loader *Loader, types *audience.Types) error {
	keeper := &mirror[*v1alpha1.NotificationType]{
		name:      "notificationtype",
		newObject: func() *v1alpha1.NotificationType { return &v1alpha1.NotificationType{} },
		newList:   func() client.ObjectList { return &v1alpha1.NotificationTypeList{} },
		put: func(_ context.Context, object *v1alpha1.NotificationType) error {
			types.Put(object.Namespace, object.Name, &object.Spec)
			return nil
		},
		remove: func(key client.ObjectKey) { types.Put(key.Namespace, key.Name, nil) },
	}
	status := &typeStatusReconciler{client: mgr.GetClient()}
	return errors.Join(
		keeper.register(mgr, loader),
		ctrl.NewControllerManagedBy(mgr).Named("notificationtype-status").
			For(&v1alpha1.NotificationType{}).
			Watches(&v1alpha1.MessageTemplate{}, handler.EnqueueRequestsFromMapFunc(status.usersOfTemplate)).
			Complete(status),
	)
}

type typeStatusReconciler struct {
	client client.Client
}

// Reconcile implements reconcile.Reconciler.
func (r *typeStatusReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object, template := &v1alpha1.NotificationType{}, &v1alpha1.MessageTemplate{}
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Spec.Template}, template); apierrors.IsNotFound(err) {
		template = nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	updated := object.DeepCopy()
	ready, stalled := judgeType(&object.Spec, template)
	setReady(&updated.Status, object.Generation, ready, stalled)
	return ctrl.Result{}, updateStatus(ctx, r.client, object, updated)
}

func judgeType(spec *v1alpha1.NotificationTypeSpec, template *v1alpha1.MessageTemplate) (ready verdict, stalled bool) {
	if _, err := timezone.Load(spec.DefaultTimezone); err != nil && spec.DefaultTimezone != "" {
		return verdict{false, "UnknownTimezone", "defaultTimezone is not the name of a zone, such as Asia/Seoul."}, true
	}
	if template == nil {
		return verdict{false, "TemplateNotFound", fmt.Sprintf("MessageTemplate %q does not exist.", spec.Template)}, false
	}
	for _, channel := range spec.Channels {
		if !slices.ContainsFunc(template.Spec.Variants, func(v v1alpha1.TemplateVariant) bool { return v.Channel == channel }) {
			return verdict{false, "VariantMissing", fmt.Sprintf("MessageTemplate %q has no variant for %s.", spec.Template, channel)}, true
		}
	}
	return verdict{true, "Usable", "The template has a variant for each channel."}, false
}

func (r *typeStatusReconciler) usersOfTemplate(ctx context.Context, template client.Object) []ctrl.Request {
	var list v1alpha1.NotificationTypeList
	if err := r.client.List(ctx, &list, client.InNamespace(template.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list notification types")
	}
	return requestsFor(slices.DeleteFunc(list.Items, func(t v1alpha1.NotificationType) bool { return t.Spec.Template != template.GetName() }))
}
