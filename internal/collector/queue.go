package collector

import (
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	// groupBytes bounds the entries of one write, since every status stores them again.
	groupBytes = 32 << 10
	// maxGather is the longest that a write waits for the callers of the one before.
	maxGather = 10 * time.Millisecond
)

// queueKey is what messages must have in common to share a write.
type queueKey struct {
	namespace string
	// A batch has one of each of these.
	sensitive bool
	ttl       time.Duration
	// These are kept apart so that none waits for another: a one-time code for a
	// newsletter, a plain message for the database, a finished batch for next week.
	critical, keyed, scheduled bool
}

func (r *request) queueKey() queueKey {
	return queueKey{
		namespace: r.namespace, sensitive: r.spec.Sensitive, ttl: r.spec.TTLAfterFinished.Or(-1),
		critical: r.critical(), keyed: r.key != "", scheduled: r.spec.SendAt != nil,
	}
}

// queue holds the messages that wait behind a write. It exists only while there is one.
// The collector's lock guards it.
type queue struct {
	next *group
	// absent counts the callers of the last write that have not come back with another message.
	absent int
	// gathered is closed when none is absent any more.
	gathered chan struct{}
}

// group is the requests of one write.
type group struct {
	requests []*request
	bytes    int
	// done is closed once each request has its outcome.
	done chan struct{}
}

func newGroup() *group { return &group{done: make(chan struct{})} }

func (g *group) hasRoom(r *request, limit int) bool {
	return g.bytes+len(r.line) <= limit && len(g.requests) < v1alpha1.MaxBatchEntries
}

func (g *group) add(r *request) { g.requests, g.bytes = append(g.requests, r), g.bytes+len(r.line) }

// enqueue returns a channel that is closed once the request has its outcome.
func (c *Collector) enqueue(r *request) <-chan struct{} {
	key := r.queueKey()
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.queues[key]
	if q == nil {
		q = &queue{next: newGroup()}
		c.queues[key] = q
		go c.drain(key, q)
	}
	if full := q.next; !full.hasRoom(r, groupBytes) {
		q.next = newGroup()
		go func() { // It has nothing left to wait for.
			c.commitGroup(full)
			close(full.done)
		}()
	}
	q.next.add(r)
	if q.absent--; q.absent == 0 {
		close(q.gathered)
	}
	return q.next.done
}

// drain writes one group after another until none is waiting.
//
// Callers that wait for each answer would settle into two halves that take turns,
// which is twice the objects. So each write waits for the callers of the last to
// come back, though no longer than twice what that write took. A lone caller is never kept.
func (c *Collector) drain(key queueKey, q *queue) {
	for g := c.take(key, q); g != nil; g = c.take(key, q) {
		began := time.Now()
		c.commitGroup(g)

		gathered := make(chan struct{})
		c.mu.Lock()
		q.absent, q.gathered = len(g.requests), gathered
		c.mu.Unlock()
		close(g.done)
		select {
		case <-gathered:
		case <-time.After(min(2*time.Since(began), maxGather)):
		}
	}
}

// take returns the waiting group, or ends the queue.
func (c *Collector) take(key queueKey, q *queue) *group {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := q.next
	if len(g.requests) == 0 {
		delete(c.queues, key)
		return nil
	}
	q.next = newGroup()
	return g
}

// commitGroup leaves out the callers that have given up, since they will try again.
func (c *Collector) commitGroup(g *group) {
	fail(g.requests, ErrUnconfirmed)
	if waiting := slices.DeleteFunc(slices.Clone(g.requests), (*request).abandoned); len(waiting) > 0 {
		c.commit(waiting)
	}
}
