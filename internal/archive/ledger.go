package archive

import (
	"strconv"
	"sync"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/store"
)

// ledger is the leader's note of how far each object is archived. An object stays
// in it until its deletion is archived too.
type ledger struct {
	mu       sync.Mutex
	accounts map[uuid.UUID]*account
	// restored holds the objects from a backup that nobody has decided on.
	restored map[uuid.UUID]*store.Object
}

type account struct {
	object *store.Object
	// namespace is taken early: it may be deleted, and its name reused, before Postgres is back.
	namespace uuid.UUID
	// archived is the resourceVersion that Postgres is known to have.
	archived int64
	// dead is how many of its attempts are known to have found a dead address.
	dead int
}

func newLedger() *ledger {
	return &ledger{accounts: map[uuid.UUID]*account{}, restored: map[uuid.UUID]*store.Object{}}
}

func versionOf(object client.Object) int64 {
	// Custom resources are always in etcd, whose versions are always numbers.
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return version
}

// open returns a copy of an object's account, which is new if it had none.
func (l *ledger) open(object *store.Object) account {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accounts[object.UID] == nil {
		l.accounts[object.UID] = &account{object: object}
	}
	return *l.accounts[object.UID]
}

func (l *ledger) lookup(uid uuid.UUID) (account, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.accounts[uid]; found != nil {
		return *found, true
	}
	return account{}, false
}

func (l *ledger) setNamespace(uid, namespace uuid.UUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.accounts[uid]; found != nil {
		found.namespace = namespace
	}
}

// noteDead reports whether more of an object's attempts have found a dead address than were known to.
func (l *ledger) noteDead(uid uuid.UUID, dead int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.accounts[uid]
	if found == nil || dead <= found.dead {
		return false
	}
	found.dead = dead
	return true
}

// settle notes that a version is archived.
func (l *ledger) settle(s *snapshot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.gone {
		delete(l.accounts, s.object.UID)
	} else if found := l.accounts[s.object.UID]; found != nil {
		found.archived = s.version
	}
}

func (l *ledger) holds(object client.Object) bool {
	uid, _ := uuid.Parse(string(object.GetUID())) // No account has the zero UID.
	found, ok := l.lookup(uid)
	return ok && found.archived == versionOf(object)
}

// all returns a copy of each account.
func (l *ledger) all() []account {
	l.mu.Lock()
	defer l.mu.Unlock()
	accounts := make([]account, 0, len(l.accounts))
	for _, found := range l.accounts {
		accounts = append(accounts, *found)
	}
	return accounts
}

func (l *ledger) backlog() (objects int) {
	for _, found := range l.all() {
		if last, gone := found.object.Last(); gone || versionOf(last) != found.archived {
			objects++
		}
	}
	return objects
}

func (l *ledger) markRestored(object *store.Object, undecided bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if undecided {
		l.restored[object.UID] = object
	} else {
		delete(l.restored, object.UID)
	}
}

func (l *ledger) undecided() (objects []*store.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, object := range l.restored {
		objects = append(objects, object)
	}
	return objects
}
