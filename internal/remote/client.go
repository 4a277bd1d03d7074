// Package remote is how the commands reach Pabal's objects. It makes no discovery
// calls, and decodes an object in one pass, which counts when a bulk send is watched.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	// pageSize keeps a list's memory flat however many batches a send has.
	pageSize = "50"

	acceptMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Client works in one namespace.
type Client struct {
	Namespace string
	Messages  Resource[v1alpha1.Message, *v1alpha1.Message]
	Batches   Resource[v1alpha1.MessageBatch, *v1alpha1.MessageBatch]
	Templates Resource[v1alpha1.MessageTemplate, *v1alpha1.MessageTemplate]
	Queries   Resource[v1alpha1.HistoryQuery, *v1alpha1.HistoryQuery]

	Notifications Resource[v1alpha1.Notification, *v1alpha1.Notification]
}

// New makes no call to the cluster.
func New(config *rest.Config, namespace string) (*Client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, v1alpha1.SchemeGroupVersion)
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "pabal"
	api, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the client: %w", err)
	}
	client := &Client{Namespace: namespace}
	client.Messages.endpoint = endpoint{api, namespace, "Message", "messages"}
	client.Batches.endpoint = endpoint{api, namespace, "MessageBatch", "messagebatches"}
	client.Templates.endpoint = endpoint{api, namespace, "MessageTemplate", "messagetemplates"}
	client.Queries.endpoint = endpoint{api, namespace, "HistoryQuery", "historyqueries"}
	client.Notifications.endpoint = endpoint{api, namespace, "Notification", "notifications"}
	return client, nil
}

// Selector picks objects by their labels or fields.
type Selector struct{ Labels, Fields string }

// Named selects one object.
func Named(name string) Selector {
	return Selector{Fields: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// Labelled selects the objects on which a label has a value.
func Labelled(label, value string) Selector { return Selector{Labels: label + "=" + value} }

// Object is a pointer to one of the kinds.
type Object[T any] interface {
	*T
	metav1.Object
	runtime.Object
}

// Resource is the objects of one kind.
type Resource[T any, P Object[T]] struct{ endpoint }

type endpoint struct {
	api                     rest.Interface
	namespace, kind, plural string
}

func (e endpoint) on(request *rest.Request) *rest.Request {
	return request.Namespace(e.namespace).Resource(e.plural)
}

func (e endpoint) selecting(selector Selector) *rest.Request {
	return e.on(e.api.Get()).Param("labelSelector", selector.Labels).Param("fieldSelector", selector.Fields)
}

func call[R any](ctx context.Context, request *rest.Request) (*R, error) {
	result := request.Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		return nil, errors.New("this cluster does not have Pabal's CRDs: run `pabal install`")
	} else if err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	reply := new(R)
	if err := json.Unmarshal(body, reply); err != nil {
		return nil, fmt.Errorf("decoding the API server's reply: %w", err)
	}
	return reply, nil
}

// Get reads one object.
func (r Resource[T, P]) Get(ctx context.Context, name string) (P, error) {
	return call[T](ctx, r.on(r.api.Get()).Name(name))
}

// Create stores an object, and returns its name.
func (r Resource[T, P]) Create(ctx context.Context, object P) (string, error) {
	object.GetObjectKind().SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(r.kind))
	body, err := json.Marshal(object)
	if err != nil {
		return "", fmt.Errorf("encoding the %s: %w", r.kind, err)
	}
	created, err := call[metav1.PartialObjectMetadata](ctx, r.on(r.api.Post()).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", acceptMetadata).Body(body))
	if err != nil {
		return "", err
	}
	return created.Name, nil
}

// Change is what may be changed in a Message or MessageBatch after its creation.
type Change struct {
	Metadata MetadataChange `json:"metadata,omitzero"`
	Spec     SpecChange     `json:"spec,omitzero"`
}

// MetadataChange sets annotations, and removes those that are nil.
type MetadataChange struct {
	// ResourceVersion, if set, is the only version that may be changed.
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// SpecChange cancels.
type SpecChange struct {
	Cancel        bool    `json:"cancel,omitempty"`
	CancelIndexes []int32 `json:"cancelIndexes,omitempty"`
}

// Patch merges a change into an object.
func (e endpoint) Patch(ctx context.Context, name string, change Change) error {
	body, err := json.Marshal(change)
	if err != nil {
		return fmt.Errorf("encoding the change: %w", err)
	}
	return e.on(e.api.Patch(types.MergePatchType)).Name(name).SetHeader("Accept", acceptMetadata).Body(body).Do(ctx).Error()
}

// Delete removes an object.
func (e endpoint) Delete(ctx context.Context, name string) error {
	return e.on(e.api.Delete()).Name(name).Do(ctx).Error()
}

// Metadata visits the selected objects without fetching their spec and status.
func (e endpoint) Metadata(ctx context.Context, selector Selector, visit func(*metav1.PartialObjectMetadata) error) error {
	_, err := list(ctx, e, selector, acceptMetadataList, visit)
	return err
}

// list returns the resourceVersion that a watch goes on from.
func list[T any](ctx context.Context, e endpoint, selector Selector, accept string, visit func(*T) error) (string, error) {
	type page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}
	for next := ""; ; {
		got, err := call[page](ctx, e.selecting(selector).Param("limit", pageSize).Param("continue", next).SetHeader("Accept", accept))
		if err != nil {
			return "", err
		}
		for i := range got.Items {
			if err := visit(&got.Items[i]); err != nil {
				return "", err
			}
		}
		if next = got.Metadata.Continue; next == "" {
			return got.Metadata.ResourceVersion, nil
		}
	}
}
