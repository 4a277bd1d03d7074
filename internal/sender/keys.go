package sender

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// retryKeysAfter is how long deliveries wait when their keys could not be bound.
const retryKeysAfter = 2 * time.Second

// Keys gives each idempotency key of a namespace one owner.
type Keys interface {
	// Bind gives the key of each of these deliveries to it, unless the key has an
	// owner already, and returns each key's owner. It may be repeated.
	Bind(ctx context.Context, view *store.View, indexes []int) ([]store.KeyOwner, error)
}

// needsBinding is false after a claim that only the key's owner gets. That is every
// claim but one made by the write that created the batch, before any key could be bound to it.
func needsBinding(view *store.View, index int, record *delivery.Record) bool {
	if view.Entries[index].IdempotencyKey == "" || record.Claims > 1 {
		return false
	}
	batch, isBatch := view.Object().(*v1alpha1.MessageBatch)
	return record.Claims == 0 || (isBatch && store.ClaimedOnCreation(batch))
}

// ownsKeys binds the keys of a batch that was claimed as it was created, and reports whether it got them all.
func (s *Sender) ownsKeys(view *store.View) bool {
	var indexes []int
	for i := range view.Entries {
		if view.Entries[i].IdempotencyKey != "" {
			indexes = append(indexes, i)
		}
	}
	owners, err := s.Keys.Bind(s.lifetime, view, indexes)
	return err == nil && slices.EqualFunc(indexes, owners, func(i int, owner store.KeyOwner) bool { return owner == view.KeyOwner(i) })
}

func hasKeys(view *store.View) bool {
	return slices.ContainsFunc(view.Entries, func(entry content.Entry) bool { return entry.IdempotencyKey != "" })
}

// bindKeys refuses the deliveries of a run whose key belongs to another.
func (s *Sender) bindKeys(r *run) {
	var keyed []*ticket
	var indexes []int
	for _, t := range r.tickets {
		if t.refusal.reason == "" && needsBinding(r.view, t.index, &r.view.Records[t.index]) {
			keyed, indexes = append(keyed, t), append(indexes, t.index)
		}
	}
	if len(keyed) == 0 {
		return
	}
	owners, err := s.Keys.Bind(s.lifetime, r.view, indexes)
	if err != nil {
		s.Log.V(1).Info("Could not bind idempotency keys", "namespace", r.view.Namespace, "name", r.view.Name, "cause", err.Error())
		r.job.mu.Lock()
		r.job.keysRetryAt = time.Now().Add(retryKeysAfter)
		r.job.mu.Unlock()
	}
	for n, t := range keyed {
		if err != nil {
			t.skipped = true
		} else if owners[n] != r.view.KeyOwner(t.index) {
			t.refusal = refusal{v1alpha1.ReasonDuplicate, fmt.Sprintf("Its idempotency key was first used by %s.", owners[n].ID)}
		}
	}
}

// liveKeys binds a key for as long as its owner's object exists.
type liveKeys struct {
	// complete is true once the keys of every stored object are known. None is bound before.
	complete atomic.Bool

	mu     sync.Mutex
	owners map[liveKey]liveOwner
	// term counts the times that this replica has taken the shard of the keys.
	term int
}

type liveKey struct{ namespace, key string }

type liveOwner struct {
	store.KeyOwner
	claimed bool
}

func newLiveKeys() *liveKeys {
	return &liveKeys{owners: map[liveKey]liveOwner{}}
}

// forget begins a term: what another replica did with the keys has yet to be learnt.
func (k *liveKeys) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.complete.Store(false)
	k.term++
	clear(k.owners)
}

// currentTerm is 0 before the first, and where the database binds the keys.
func (k *liveKeys) currentTerm() int {
	if k == nil {
		return 0
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.term
}

func (k *liveKeys) completeTerm(term int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if term == k.term {
		k.complete.Store(true)
	}
}

// register notes the keys of an object, and returns them. The
// first user of a key owns it, unless a later one was claimed before this term.
func (k *liveKeys) register(view *store.View) (keys []liveKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range view.Entries {
		entry, record := &view.Entries[i], &view.Records[i]
		if entry.IdempotencyKey == "" {
			continue
		}
		key := liveKey{view.Namespace, entry.IdempotencyKey}
		if len(keys) == 0 || keys[len(keys)-1] != key {
			keys = append(keys, key)
		}
		claimed := record.Claims > 0
		owner, owned := k.owners[key]
		if (claimed && !owner.claimed) || (!owned && !record.Phase.Finished() && entry.Err == nil) {
			k.owners[key] = liveOwner{view.KeyOwner(i), claimed}
		}
	}
	return keys
}

func (k *liveKeys) release(uid uuid.UUID, keys []liveKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range keys {
		if k.owners[key].UID == uid {
			delete(k.owners, key)
		}
	}
}

// Bind implements Keys.
func (k *liveKeys) Bind(_ context.Context, view *store.View, indexes []int) ([]store.KeyOwner, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	owners := make([]store.KeyOwner, len(indexes))
	for n, i := range indexes {
		key := liveKey{view.Namespace, view.Entries[i].IdempotencyKey}
		if _, owned := k.owners[key]; !owned {
			k.owners[key] = liveOwner{KeyOwner: view.KeyOwner(i)}
		}
		owners[n] = k.owners[key].KeyOwner
	}
	return owners, nil
}
