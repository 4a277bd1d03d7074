package store

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrGone means that the object was deleted.
var ErrGone = errors.New("the object was deleted")

// Object is one Message or MessageBatch through all of its versions.
type Object struct {
	Key
	UID     uuid.UUID
	Created time.Time
	// Archived is the newest resourceVersion that this replica's searches have found in the archive.
	Archived atomic.Int64

	store *Store

	mu         sync.Mutex
	document   document
	observedAt time.Time
	gone       bool
	// An unpacked batch is some thirty times its stored size, so it is kept only
	// while somebody works on it: a million waiting recipients stay packed.
	view    weak.Pointer[View]
	decoded weak.Pointer[decodedEntries]

	queued   []Change
	schedule schedule
	// mustReread is set after a failed write, which may have been stored all the same.
	mustReread bool
}

// View unpacks the newest version. It returns ErrGone once the object is deleted.
func (o *Object) View() (*View, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.gone {
		return nil, ErrGone
	}
	return o.viewLocked()
}

// LastView is View, but of a deleted object it unpacks the last version that was seen.
func (o *Object) LastView() (*View, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.viewLocked()
}

// Last is Latest, but of a deleted object it returns the last version that was seen.
func (o *Object) Last() (version client.Object, gone bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.document.object(), o.gone
}

func (o *Object) viewLocked() (*View, error) {
	if view := o.view.Value(); view != nil {
		return view, nil
	}
	view, err := open(o.document, o.decoded.Value(), o.observedAt)
	if err == nil {
		o.remember(view)
	}
	return view, err
}

func (o *Object) remember(view *View) {
	o.view, o.decoded = weak.Make(view), weak.Make(view.decoded)
	if o.Kind == KindBatch {
		o.store.recent.keep(view)
	}
}

// Rest says that nobody is expected to look at the object again soon.
func (o *Object) Rest() { o.store.recent.drop(o.UID) }

// Latest returns the newest version as it is stored, which must not be changed, or nil if it is gone.
func (o *Object) Latest() client.Object {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.gone {
		return nil
	}
	return o.document.object()
}

// Outdated reports whether a view's status needs a write even though no record has changed.
func (s *Store) Outdated(view *View) bool { return view.document.outdated(s.full(view)) }

func (s *Store) full(view *View) bool {
	return view.Kind == KindBatch && !s.budget.Admits(view.Namespace, view.Defaults().Priority)
}

// advance moves to a version unless it is older. unpacked, if given, is that version's view.
func (o *Object) advance(doc document, unpacked *View) {
	o.mu.Lock()
	order := CompareVersions(doc.object(), o.document.object())
	if order >= 0 {
		// An echo of our own write replaces it, so that the cache's copy is the only one.
		o.document = doc
	}
	if order > 0 {
		if o.observedAt, o.view = time.Now(), weak.Make(unpacked); unpacked != nil {
			o.remember(unpacked)
		}
	}
	o.mu.Unlock()
	if order > 0 {
		o.store.notify(o)
	}
}

func (o *Object) markGone() {
	o.mu.Lock()
	already := o.gone
	o.gone = true
	o.mu.Unlock()
	if !already {
		o.Flush()
		o.store.notify(o)
	}
}

// CompareVersions orders two versions of one object.
func CompareVersions(a, b client.Object) int {
	// Custom resources are always in etcd, whose versions are always numbers.
	order, _ := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return order
}

func compareAge(a, b *Object) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
}
