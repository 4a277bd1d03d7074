// Package store keeps deliveries in Kubernetes objects. It owns every write to
// the status of a Message or MessageBatch, and the budget of bytes that they may take.
package store

import (
	"container/list"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// Store knows the newest version of every Message and MessageBatch, from the
// watch or from its own writes. It runs on every replica.
type Store struct {
	// LateReports, if set before the store is used, takes the reports on objects that are gone.
	LateReports Archive

	api     *api
	budget  *Budget
	log     logr.Logger
	commits priorityqueue.PriorityQueue[*Object]
	recent  recentViews

	mu       sync.RWMutex
	byKey    map[Key]*Object
	byUID    map[uuid.UUID]*Object
	watchers []func(*Object)
	// departed remembers deleted objects for as long as they might be mistaken for new ones.
	departed *departures
}

// New returns an empty store. Nothing is written until it runs.
func New(config *rest.Config, budget *Budget, log logr.Logger) (*Store, error) {
	api, err := newAPI(config)
	if err != nil {
		return nil, fmt.Errorf("building the store's client: %w", err)
	}
	return &Store{
		api: api, budget: budget, log: log,
		commits: priorityqueue.New("", func(options *priorityqueue.Opts[*Object]) {
			options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[*Object](10*time.Millisecond, 2*time.Second)
		}),
		recent:   recentViews{byUID: map[uuid.UUID]*list.Element{}},
		byKey:    map[Key]*Object{},
		byUID:    map[uuid.UUID]*Object{},
		departed: newDepartures(),
	}, nil
}

// Budget returns the budget that the store's objects are charged to.
func (s *Store) Budget() *Budget { return s.budget }

// Watch calls notify whenever an object has a new version or is gone, on the
// goroutine that found out. It returns the objects that exist already, oldest first.
func (s *Store) Watch(notify func(*Object)) []*Object {
	s.mu.Lock()
	s.watchers = append(s.watchers, notify)
	s.mu.Unlock()
	return s.Objects()
}

// Objects returns every object, oldest first.
func (s *Store) Objects() []*Object {
	s.mu.RLock()
	objects := slices.Collect(maps.Values(s.byKey))
	s.mu.RUnlock()
	slices.SortFunc(objects, compareAge)
	return objects
}

// Lookup returns the object with a name, or nil.
func (s *Store) Lookup(key Key) *Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byKey[key]
}

// Observe takes a version of a *v1alpha1.Message or *v1alpha1.MessageBatch from the
// watch, and keeps it without copying. One that is older than the store's own is ignored.
func (s *Store) Observe(observed client.Object) {
	doc := documentOf(observed)
	key, uid := keyOf(doc), uidOf(observed)
	if object := s.Lookup(key); object != nil {
		if object.UID == uid {
			object.advance(doc, nil)
			return
		}
		s.Forget(key) // The name was deleted and used again.
	}
	object := &Object{
		Key: key, UID: uid, Created: observed.GetCreationTimestamp().Time,
		store: s, document: doc, observedAt: time.Now(),
	}
	s.mu.Lock()
	s.byKey[key], s.byUID[uid] = object, object
	s.mu.Unlock()
	s.notify(object)
}

// Forget drops an object that was deleted.
func (s *Store) Forget(key Key) {
	s.mu.Lock()
	object := s.byKey[key]
	if object != nil {
		delete(s.byKey, key)
		delete(s.byUID, object.UID)
		s.departed.add(object.UID, object.Created)
	}
	s.mu.Unlock()
	if object != nil {
		object.markGone()
	}
}

func (s *Store) notify(object *Object) {
	s.mu.RLock()
	watchers := s.watchers
	s.mu.RUnlock()
	for _, notify := range watchers {
		notify(object)
	}
}
