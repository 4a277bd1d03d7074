package controllers

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=channelproviders,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch,roleName=pabal-operator-cluster

// SetupChannelProviders keeps the directory in step with the providers, their
// Secrets and the labels of namespaces. An event on keyRotated rebuilds every provider.
func SetupChannelProviders(mgr ctrl.Manager, loader *Loader, directory *accounts.Directory, keyRotated <-chan event.GenericEvent) error {
	cache := mgr.GetCache()
	// Rebuilding costs nothing when a provider's inputs are the same, so no index is needed.
	providersBeside := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var list v1alpha1.ChannelProviderList
		if err := cache.List(ctx, &list, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not list providers")
		}
		return requestsFor(list.Items)
	})

	providers := &mirror[*v1alpha1.ChannelProvider]{
		name:      "channelprovider",
		newObject: func() *v1alpha1.ChannelProvider { return &v1alpha1.ChannelProvider{} },
		newList:   func() client.ObjectList { return &v1alpha1.ChannelProviderList{} },
		put: func(ctx context.Context, provider *v1alpha1.ChannelProvider) error {
			secret, err := secretOf(ctx, cache, provider)
			if err == nil {
				directory.Put(provider, secret)
			}
			return err
		},
		remove: directory.Delete,
	}
	return errors.Join(
		providers.register(mgr, loader, func(b *builder.Builder) {
			b.Watches(&corev1.Secret{}, providersBeside).WatchesRawSource(source.Channel(keyRotated, providersBeside))
		}),
		namespaceMirror(directory).register(mgr, loader),
	)
}

// secretOf reads from the cache, which holds only the Secrets that have opted in.
func secretOf(ctx context.Context, cache client.Reader, provider *v1alpha1.ChannelProvider) (*corev1.Secret, error) {
	if provider.Spec.SecretRef == nil {
		return nil, nil
	}
	secret := &corev1.Secret{}
	err := cache.Get(ctx, client.ObjectKey{Namespace: provider.Namespace, Name: provider.Spec.SecretRef.Name}, secret)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the provider's Secret: %w", err)
	}
	return secret, nil
}

func namespaceMirror(directory *accounts.Directory) *mirror[*metav1.PartialObjectMetadata] {
	return &mirror[*metav1.PartialObjectMetadata]{
		name: "namespace",
		newObject: func() *metav1.PartialObjectMetadata {
			return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
		},
		newList: func() client.ObjectList {
			return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
		},
		put: func(_ context.Context, namespace *metav1.PartialObjectMetadata) error {
			directory.LabelNamespace(namespace.Name, labels.Merge(nil, namespace.Labels))
			return nil
		},
		remove: func(key client.ObjectKey) { directory.LabelNamespace(key.Name, nil) },
	}
}
