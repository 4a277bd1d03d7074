// Package inventory describes what a namespace has now: its providers, templates,
// bulk sends and backlog. It reads the operator's caches, and so runs on every replica.
package inventory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

// Inventory answers for any namespace. Who may ask is for its caller to decide.
type Inventory struct {
	cache             client.Reader
	store             *store.Store
	operatorNamespace string
	// backlogs remembers each batch's tally, since one that waits is not written to.
	backlogs *lru.Cache
}

// New returns an inventory that reads from a cache.
func New(cache client.Reader, deliveries *store.Store, operatorNamespace string) *Inventory {
	const maxBatches = 10_000
	return &Inventory{cache: cache, store: deliveries, operatorNamespace: operatorNamespace, backlogs: lru.New(maxBatches)}
}

// list fills a list with objects that must not be changed.
func (i *Inventory) list(ctx context.Context, namespace string, into client.ObjectList) error {
	return i.cache.List(ctx, into, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
}

// Namespaces lists those that may use Pabal, beginning with those that are seen to.
func (i *Inventory) Namespaces(ctx context.Context) ([]string, error) {
	inUse := map[string]bool{}
	for _, object := range i.store.Objects() {
		inUse[object.Namespace] = true
	}
	for _, list := range []client.ObjectList{&v1alpha1.ChannelProviderList{}, &v1alpha1.MessageTemplateList{}} {
		err := errors.Join(i.list(ctx, "", list), meta.EachListItem(list, func(item runtime.Object) error {
			inUse[item.(client.Object).GetNamespace()] = true
			return nil
		}))
		if err != nil {
			return nil, err
		}
	}
	var all corev1.NamespaceList
	if err := i.list(ctx, "", &all); err != nil {
		return nil, err
	}
	var names []string
	for _, namespace := range all.Items {
		if inUse[namespace.Name] || !strings.HasPrefix(namespace.Name, "kube-") {
			names = append(names, namespace.Name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(trueFirst(inUse[a], inUse[b]), trueFirst(a != i.operatorNamespace, b != i.operatorNamespace), cmp.Compare(a, b))
	})
	return names, nil
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
