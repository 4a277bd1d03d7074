package store

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// A Notification holds no deliveries, so the store does not keep it. These are only the calls that REST and the sources make.

const notifications = "notifications"

// CreateNotification makes one request to store a new Notification.
func (s *Store) CreateNotification(ctx context.Context, object *v1alpha1.Notification) error {
	return s.api.client.Post().Namespace(object.Namespace).Resource(notifications).MaxRetries(0).
		SetHeader("Accept", metadataOnly).Body(object).Do(ctx).Error()
}

// FetchNotification reads a Notification from the API server. It returns ErrGone if there is none.
func (s *Store) FetchNotification(ctx context.Context, key client.ObjectKey) (*v1alpha1.Notification, error) {
	object := &v1alpha1.Notification{}
	err := s.api.client.Get().Namespace(key.Namespace).Resource(notifications).Name(key.Name).Timeout(requestTimeout).Do(ctx).Into(object)
	return object, goneIfNotFound(err, Key{ObjectKey: key})
}

// CancelNotification sets a Notification's cancel. It returns ErrGone if there is none.
func (s *Store) CancelNotification(ctx context.Context, key client.ObjectKey) error {
	err := s.api.client.Patch(types.MergePatchType).Namespace(key.Namespace).Resource(notifications).Name(key.Name).Timeout(requestTimeout).
		SetHeader("Accept", metadataOnly).Body([]byte(`{"spec": {"cancel": true}}`)).Do(ctx).Error()
	return goneIfNotFound(err, Key{ObjectKey: key})
}
