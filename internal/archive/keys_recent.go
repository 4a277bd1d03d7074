package archive

import (
	"context"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// trustBindingFor is far less than the 24 hours for which a binding lasts.
	trustBindingFor = 5 * time.Minute
	recentObjects   = 4096
)

// recentBindings lets the collector and the claims on an object share one binding of its keys.
type recentBindings struct {
	mu      sync.Mutex
	objects *cache.LRUExpireCache
}

// justBound goes by UIDs, which no two clusters share.
var justBound = recentBindings{objects: cache.NewLRUExpireCache(recentObjects)}

// objectKeys has a digest of the keys, since an admission webhook may have changed them in the object.
type objectKeys struct {
	object uuid.UUID
	digest uint64
}

type recentBinding struct {
	// wonAll is set before done is closed.
	wonAll bool
	done   chan struct{}
}

// begin returns the binding of an object's keys, which the first caller must finish.
func (r *recentBindings) begin(object uuid.UUID, digest uint64) (binding *recentBinding, isFirst bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found, known := r.objects.Get(objectKeys{object, digest}); known {
		return found.(*recentBinding), false
	}
	binding = &recentBinding{done: make(chan struct{})}
	r.objects.Add(objectKeys{object, digest}, binding, trustBindingFor)
	return binding, true
}

// ownsItsKeys reports whether each entry is known to own its key.
func (r *recentBindings) ownsItsKeys(ctx context.Context, view *store.View) bool {
	found, known := r.objects.Get(objectKeys{view.UID, digestOfKeys(len(view.Entries), func(i int) string { return view.Entries[i].IdempotencyKey })})
	return known && found.(*recentBinding).won(ctx)
}

func (b *recentBinding) finish(wonAll bool) {
	b.wonAll = wonAll
	close(b.done)
}

// won waits for a binding that is under way.
func (b *recentBinding) won(ctx context.Context) bool {
	select {
	case <-b.done:
		return b.wonAll
	case <-ctx.Done():
		return false
	}
}

func digestOfKeys(count int, key func(int) string) (digest uint64) {
	const oddMultiplier = 0x9e3779b97f4a7c15
	for i := range count {
		digest = digest*oddMultiplier + xxhash.Sum64String(key(i))
	}
	return digest
}
