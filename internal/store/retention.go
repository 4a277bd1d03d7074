package store

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// DefaultTTL is the default of ttlAfterFinished.
const DefaultTTL = 24 * time.Hour

// FinishedAt is when the last delivery of a Message or MessageBatch ended, or zero while any is open.
func FinishedAt(object client.Object) time.Time { return documentOf(object).finishedAt() }

// Priority is that of a Message, or a MessageBatch's default.
func Priority(object client.Object) v1alpha1.Priority { return documentOf(object).defaults().Priority }

// TTL is how long a Message or MessageBatch asks to stay once it has finished.
func TTL(object client.Object) time.Duration {
	return documentOf(object).defaults().TTLAfterFinished.Or(DefaultTTL)
}

// ManagedByGitOps reports whether Argo CD, Flux or Helm would create the object
// again if it were deleted, so that it would be sent again.
func ManagedByGitOps(object client.Object) bool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	return annotations["argocd.argoproj.io/tracking-id"] != "" ||
		// Argo CD before 3.0. Other tools set this label too; keeping their objects is the lesser harm.
		labels["app.kubernetes.io/instance"] != "" || labels["argocd.argoproj.io/instance"] != "" ||
		labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != "" ||
		annotations["meta.helm.sh/release-name"] != "" || labels["app.kubernetes.io/managed-by"] == "Helm"
}

// WithoutText returns a sensitive object with its text erased, or nil if there is nothing to erase.
func WithoutText(object client.Object) (client.Object, error) {
	if !documentOf(object).defaults().Sensitive {
		return nil, nil
	}
	erased := object.DeepCopyObject().(client.Object)
	// `kubectl apply` keeps a copy of the whole spec here.
	delete(erased.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	if batch, ok := erased.(*v1alpha1.MessageBatch); ok {
		if err := content.EraseBatchText(&batch.Spec); err != nil {
			return nil, err
		}
	} else {
		content.EraseText(documentOf(erased).defaults())
	}
	if equality.Semantic.DeepEqual(object, erased) {
		return nil, nil
	}
	return erased, nil
}
