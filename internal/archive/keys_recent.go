package archive

import (
	"context"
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

// justBound spares the claims on an object the binding that its collector has just done.
// It goes by UIDs, which no two databases or clusters share.
var justBound = recentBindings{cache.NewLRUExpireCache(recentObjects)}

type recentBindings struct{ objects *cache.LRUExpireCache }

type recentBinding struct {
	// digest stands for the keys, which an admission webhook may have changed in the object.
	digest uint64
	// wonAll is set before done is closed.
	wonAll bool
	done   chan struct{}
}

func (r recentBindings) begin(object uuid.UUID, keys []NewKey) (finish func(wonAll bool)) {
	binding := &recentBinding{digest: digestOfKeys(len(keys), func(i int) string { return keys[i].Key }), done: make(chan struct{})}
	r.objects.Add(object, binding, trustBindingFor)
	return func(wonAll bool) {
		binding.wonAll = wonAll
		close(binding.done)
	}
}

// ownsItsKeys reports whether each entry is known to own its key. It waits for a binding that is under way.
func (r recentBindings) ownsItsKeys(ctx context.Context, view *store.View) bool {
	found, known := r.objects.Get(view.UID)
	if !known {
		return false
	}
	binding := found.(*recentBinding)
	select {
	case <-binding.done:
		return binding.wonAll && binding.digest == digestOfKeys(len(view.Entries), func(i int) string { return view.Entries[i].IdempotencyKey })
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
