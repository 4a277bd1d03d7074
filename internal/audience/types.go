// Package audience and those below it know people: who they are, what they want
// to hear and when, and what they did with it. All of that lives in Postgres.
package audience

import (
	"maps"
	"sync"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Types holds every NotificationType. It runs on every replica.
type Types struct {
	mu sync.RWMutex
	// A namespace's map is replaced, and never changed.
	byNamespace map[string]map[string]*v1alpha1.NotificationTypeSpec
}

// NewTypes returns an empty set.
func NewTypes() *Types {
	return &Types{byNamespace: map[string]map[string]*v1alpha1.NotificationTypeSpec{}}
}

// In returns a namespace's types by name. Neither they nor the map may be changed.
func (t *Types) In(namespace string) map[string]*v1alpha1.NotificationTypeSpec {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byNamespace[namespace]
}

// Put replaces a type, or removes it if spec is nil.
func (t *Types) Put(namespace, name string, spec *v1alpha1.NotificationTypeSpec) {
	t.mu.Lock()
	defer t.mu.Unlock()
	types := map[string]*v1alpha1.NotificationTypeSpec{}
	maps.Copy(types, t.byNamespace[namespace])
	if types[name] = spec; spec == nil {
		delete(types, name)
	}
	if t.byNamespace[namespace] = types; len(types) == 0 {
		delete(t.byNamespace, namespace)
	}
}
