package gate

import (
	"sync"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/internal/audience/suppression"
)

// shareUpTo is the most addresses for which the round trip costs more than the lookup.
const shareUpTo = 16

// sharedLookups lets the small runs of a namespace that come while one query is under way share the next.
type sharedLookups struct {
	mu sync.Mutex
	// newest is each namespace's latest round, until it is done.
	newest map[uuid.UUID]*round
}

// round is one query. It takes addresses until it begins, so nobody gets an answer older than their question.
type round struct {
	addresses []suppression.Address
	begun     bool

	done  chan struct{}
	found suppressed
	err   error
}

// find returns a map that holds at least what query finds for these addresses, and that must not be changed.
func (s *sharedLookups) find(uid uuid.UUID, addresses []suppression.Address, query func([]suppression.Address) (suppressed, error)) (suppressed, error) {
	if len(addresses) > shareUpTo {
		return query(addresses)
	}
	r, before, leads := s.join(uid, addresses)
	if leads {
		if before != nil {
			<-before.done
		}
		r.found, r.err = query(s.begin(r))
		s.end(uid, r)
	}
	<-r.done
	return r.found, r.err
}

func (s *sharedLookups) join(uid uuid.UUID, addresses []suppression.Address) (r, before *round, leads bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before = s.newest[uid]; before != nil && !before.begun {
		before.addresses = append(before.addresses, addresses...)
		return before, nil, false
	}
	if s.newest == nil {
		s.newest = map[uuid.UUID]*round{}
	}
	r = &round{addresses: addresses, done: make(chan struct{})}
	s.newest[uid] = r
	return r, before, true
}

func (s *sharedLookups) begin(r *round) []suppression.Address {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.begun = true
	return r.addresses
}

func (s *sharedLookups) end(uid uuid.UUID, r *round) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newest[uid] == r {
		delete(s.newest, uid)
	}
	close(r.done)
}
