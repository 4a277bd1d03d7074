package inbox

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pabal-dev/pabal/internal/audience/pass"
)

// The bounds on a replica's watches.
const (
	watchesPerInbox = 16
	watchesInAll    = 10_000
)

var (
	// ErrTooManyWatches means that an inbox has all the watches that it may have.
	ErrTooManyWatches = fmt.Errorf("a subscriber may have %d streams open: close one", watchesPerInbox)
	// ErrNoRoom means that the replica takes no more watches.
	ErrNoRoom = errors.New("this replica is stopping, or has all the streams that it can hold: try again")
)

// Watch follows one inbox.
type Watch struct {
	// Changed has a value if the inbox may have changed since one was last taken. It is closed when the replica stops.
	Changed chan struct{}

	tag tag
	of  *watchers
}

type watchers struct {
	mu    sync.Mutex
	byTag map[tag][]*Watch
	count int
	ended bool
}

// Watch begins to follow the inbox of a pass. The caller must Stop it.
func (s *Store) Watch(holder pass.Pass) (*Watch, error) {
	all := &s.watchers
	w := &Watch{Changed: make(chan struct{}, 1), tag: tagOf(holder.NamespaceUID, holder.Subscriber), of: all}
	all.mu.Lock()
	defer all.mu.Unlock()
	switch {
	case len(all.byTag[w.tag]) >= watchesPerInbox:
		return nil, ErrTooManyWatches
	case all.ended || all.count >= watchesInAll:
		return nil, ErrNoRoom
	}
	all.byTag[w.tag] = append(all.byTag[w.tag], w)
	all.count++
	return w, nil
}

// Stop gives the watch's place to another.
func (w *Watch) Stop() {
	all := w.of
	all.mu.Lock()
	defer all.mu.Unlock()
	all.count--
	if all.byTag[w.tag] = slices.DeleteFunc(all.byTag[w.tag], func(other *Watch) bool { return other == w }); len(all.byTag[w.tag]) == 0 {
		delete(all.byTag, w.tag)
	}
}

func wake(watches []*Watch) {
	for _, w := range watches {
		select {
		case w.Changed <- struct{}{}:
		default:
		}
	}
}

func (all *watchers) wake(tags []tag) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, tag := range tags {
		wake(all.byTag[tag])
	}
}

func (all *watchers) wakeAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, watches := range all.byTag {
		wake(watches)
	}
}

func (all *watchers) end() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.ended = true
	for _, watches := range all.byTag {
		for _, w := range watches {
			close(w.Changed)
		}
	}
}
