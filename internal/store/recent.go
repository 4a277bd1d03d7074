package store

import "sync"

// recentBytes is about ten batches of short entries.
const recentBytes = 5 << 20

// recentEntries keeps the entries that were decoded last from being collected.
// A batch is looked at in bursts: when it arrives, and from its claim to its archiving.
type recentEntries struct {
	mu    sync.Mutex
	kept  []*decodedEntries
	bytes int
}

func (r *recentEntries) keep(decoded *decodedEntries) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept, r.bytes = append(r.kept, decoded), r.bytes+decoded.size()
	for r.bytes > recentBytes {
		r.bytes -= r.kept[0].size()
		r.kept[0], r.kept = nil, r.kept[1:]
	}
}

// size is roughly the memory that the entries take.
func (d *decodedEntries) size() (bytes int) {
	const perEntry = 400
	for i := range d.entries {
		entry := &d.entries[i]
		bytes += perEntry
		if entry.Variables != nil {
			bytes += len(entry.Variables.Raw)
		}
		if entry.Content != nil && (i == 0 || entry.Content != d.entries[i-1].Content) {
			bytes += len(entry.Content.Body) + len(entry.Content.HTML)
		}
	}
	return bytes
}
