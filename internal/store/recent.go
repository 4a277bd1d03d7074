package store

import (
	"container/list"
	"sync"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/internal/content"
)

// recentBytes is about eight full batches of short entries.
const recentBytes = 7 << 20

// recentViews keeps the newest views of the batches that were worked on last from being
// collected. A batch is looked at in bursts: when it arrives, and from its claim to its archiving.
type recentViews struct {
	mu    sync.Mutex
	order list.List
	byUID map[uuid.UUID]*list.Element
	bytes int
}

func (r *recentViews) keep(view *View) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(view.UID)
	r.byUID[view.UID], r.bytes = r.order.PushBack(view), r.bytes+view.decoded.bytes
	for r.bytes > recentBytes {
		r.remove(r.order.Front().Value.(*View).UID)
	}
}

func (r *recentViews) drop(uid uuid.UUID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(uid)
}

func (r *recentViews) remove(uid uuid.UUID) {
	if element, kept := r.byUID[uid]; kept {
		r.bytes -= r.order.Remove(element).(*View).decoded.bytes
		delete(r.byUID, uid)
	}
}

// unpackedSize is roughly the memory that entries and their records take.
func unpackedSize(entries []content.Entry) (bytes int) {
	const perDelivery = 800
	for i := range entries {
		entry := &entries[i]
		bytes += perDelivery
		if entry.Variables != nil {
			bytes += len(entry.Variables.Raw)
		}
		if entry.Content != nil && (i == 0 || entry.Content != entries[i-1].Content) {
			bytes += len(entry.Content.Body) + len(entry.Content.HTML)
		}
	}
	return bytes
}
