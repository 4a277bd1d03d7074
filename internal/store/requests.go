package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// What callers of the API ask of the store goes straight to the API server, and
// comes back through the watch. An object taken from a reply could outlive the
// news of its deletion.

// KeyOf names a *v1alpha1.Message or a *v1alpha1.MessageBatch.
func KeyOf(object client.Object) Key { return keyOf(documentOf(object)) }

// KeyFor names the object that holds a delivery.
func KeyFor(namespace string, id delivery.ID) Key {
	key := Key{Kind: KindMessage, ObjectKey: client.ObjectKey{Namespace: namespace, Name: id.Name}}
	if id.InBatch {
		key.Kind = KindBatch
	}
	return key
}

// admittedAnnotation marks the batches that the operator made. They need no status until their first claim.
const admittedAnnotation = "pabal.dev/admitted"

// Admitted reports whether the operator has seen a batch, although it may have no status yet.
func Admitted(batch *v1alpha1.MessageBatch) bool { return batch.Annotations[admittedAnnotation] != "" }

// Create makes one request to store a new object, for which the caller has found room. It gives it its UID and time of creation.
func (s *Store) Create(ctx context.Context, object client.Object) error {
	key := KeyOf(object)
	if batch, isBatch := object.(*v1alpha1.MessageBatch); isBatch {
		metav1.SetMetaDataAnnotation(&batch.ObjectMeta, admittedAnnotation, "true")
	}
	object.GetObjectKind().SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(string(key.Kind)))
	encoded, err := json.Marshal(object)
	if err != nil {
		return fmt.Errorf("encoding the %s: %w", key.Kind, err)
	}
	result := s.api.client.Post().Namespace(key.Namespace).Resource(key.Kind.resource()).MaxRetries(0).
		Param("fieldValidation", metav1.FieldValidationIgnore).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", metadataOnly).
		Body(encoded).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	raw, _ := result.Raw()
	var reply struct {
		Metadata struct {
			UID     types.UID   `json:"uid"`
			Created metav1.Time `json:"creationTimestamp"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return fmt.Errorf("decoding the reply: %w", err)
	}
	object.SetUID(reply.Metadata.UID)
	object.SetCreationTimestamp(reply.Metadata.Created)
	return nil
}

// Find returns an object even if this replica's watch has yet to bring it, and ErrGone if there is none.
func (s *Store) Find(ctx context.Context, key Key) (*View, error) {
	if object := s.Lookup(key); object != nil {
		return object.View()
	}
	return s.Fetch(ctx, key)
}

// Fetch reads an object from the API server. It returns ErrGone if there is none.
func (s *Store) Fetch(ctx context.Context, key Key) (*View, error) {
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, ErrGone
	}
	object, err := s.api.get(ctx, key)
	if err != nil {
		return nil, goneIfNotFound(err, key)
	}
	return Open(object)
}

func goneIfNotFound(err error, key Key) error {
	if apierrors.IsNotFound(err) && isAboutObject(err, key.Name) {
		return ErrGone
	}
	return err
}

// ObjectsIn returns the objects of one namespace, in no order.
func (s *Store) ObjectsIn(namespace string) []*Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var objects []*Object
	for key, object := range s.byKey {
		if key.Namespace == namespace {
			objects = append(objects, object)
		}
	}
	return objects
}

// Cancel cancels all of an object.
func (s *Store) Cancel(ctx context.Context, key Key) error {
	return s.patch(ctx, key, types.MergePatchType, `{"spec": {"cancel": true}}`)
}

// CancelEntry adds an entry to a batch's cancelIndexes. Its patches hold whatever
// the status has become, since that of a busy batch changes faster than it can be read.
func (s *Store) CancelEntry(ctx context.Context, key Key, index int) error {
	// A JSON patch whose test fails is answered as invalid.
	return retry.OnError(retry.DefaultRetry, apierrors.IsInvalid, func() error {
		view, err := s.Fetch(ctx, key)
		if err != nil {
			return err
		}
		batch := view.Object().(*v1alpha1.MessageBatch)
		switch {
		case slices.Contains(batch.Spec.CancelIndexes, int32(index)):
			return nil
		case len(batch.Spec.CancelIndexes) > 0:
			return s.patch(ctx, key, types.JSONPatchType, fmt.Sprintf(`[{"op": "add", "path": "/spec/cancelIndexes/-", "value": %d}]`, index))
		default:
			return s.patch(ctx, key, types.JSONPatchType, fmt.Sprintf(`[
				{"op": "test", "path": "/metadata/generation", "value": %d},
				{"op": "add", "path": "/spec/cancelIndexes", "value": [%d]}]`, batch.Generation, index))
		}
	})
}

func (s *Store) patch(ctx context.Context, key Key, patchType types.PatchType, patch string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.api.client.Patch(patchType).Namespace(key.Namespace).Resource(key.Kind.resource()).Name(key.Name).
		SetHeader("Accept", metadataOnly).Body([]byte(patch)).Do(ctx).Error()
	return goneIfNotFound(err, key)
}
