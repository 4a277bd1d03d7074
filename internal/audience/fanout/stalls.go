package fanout

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	wakeEvery = 500 * time.Millisecond
	// longestStall bounds how long the names of Notifications that have ended meanwhile are remembered.
	longestStall = time.Hour
)

// stall is what any number of Notifications wait for: their type, its template, or room in the store.
type stall struct {
	namespace, typeName string
	cause
	// idle is true for those that have no page on its way.
	idle bool
}

// stalls spares each Notification that waits a pass to find that it still does. Room comes
// with time and no event tells of it, so each stall is looked at in memory, once for all of them.
type stalls struct {
	mu      sync.Mutex
	waiting map[stall]*stalled
}

type stalled struct {
	since time.Time
	names sets.Set[string]
}

func (s *stalls) note(namespace string, e *event, waits cause) {
	if waits.Reason != v1alpha1.ReasonNoType && waits.Reason != v1alpha1.ReasonNoTemplate && waits.Reason != v1alpha1.ReasonStoreFull {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[stall]*stalled{}
	}
	key := stall{namespace, e.typeName, waits, e.Open == 0}
	if s.waiting[key] == nil {
		s.waiting[key] = &stalled{time.Now(), sets.New[string]()}
	}
	s.waiting[key].names.Insert(e.name)
}

// takeFreed returns those whose stall is over, and forgets them.
func (s *stalls) takeFreed(lasts func(stall) bool) (keys []types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, group := range s.waiting {
		if lasts(key) && time.Since(group.since) < longestStall {
			continue
		}
		for name := range group.names {
			keys = append(keys, types.NamespacedName{Namespace: key.namespace, Name: name})
		}
		delete(s.waiting, key)
	}
	return keys
}

func (e *Engine) stallLasts(s stall) bool {
	k := e.kindOf(s.namespace, s.typeName)
	if s.Reason == v1alpha1.ReasonStoreFull {
		return k.lacks == "" && !hasRoom(e.Store.Budget(), s.namespace, k.Priority, s.idle)
	}
	return s.cause == cause{k.lacks, k.detail}
}

func (e *Engine) wakeStalled(ctx context.Context) error {
	for _, key := range e.stalls.takeFreed(e.stallLasts) {
		e.Moved(ctx, key)
	}
	return nil
}
