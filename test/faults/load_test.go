package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
)

const retryAfter = 300 * time.Millisecond

// way is one way into Pabal.
type way struct {
	name string
	// share is its part of the deliveries, in thousandths, and size that of one order.
	share, size int
	callers     int
	// place makes one try. It is called again after an error.
	place func(context.Context, *order) error
}

// load is every order of a run, and the callers who place them.
type load struct {
	*site
	client *http.Client
	ways   []way
	orders [][]order
	// open counts the orders whose callers are not done.
	open atomic.Int64

	mu sync.Mutex
	// errors has the latest for each order that is being tried again.
	errors map[string]error
}

func newLoad(s *site, deliveries int) *load {
	l := &load{site: s, client: newClient(), errors: map[string]error{}}
	l.addAudience()
	l.ways = []way{
		{"message", 4, 1, 4, l.createMessage},
		{"client", 2, 1, 2, l.goClient()},
		{"batch", 320, 1000, 2, l.createBatch},
		{"file", 300, 3000, 2, l.sendFile(GinkgoT().TempDir())},
		{"rest", 20, 1, 16, l.postMessage},
		{"rest-keyed", 20, 1, 16, l.postKeyedMessage},
		{"rest-batch", 30, 200, 2, l.postBatch},
		{"kafka", 100, 100, 1, l.kafka()},
		{"named", 4, 5, 4, l.notifyPeople},
		{"topic", 200, followers, 1, l.notifyTopic},
		// Beyond the thousand, since digests merge their letters into fewer deliveries.
		{"digest", 20, regulars, 2, l.notifyRegulars},
	}
	var next letter
	for _, way := range l.ways {
		orders := make([]order, (deliveries*way.share/1000+way.size-1)/way.size)
		for i := range orders {
			orders[i] = order{way: way.name, first: next, count: way.size}
			next += letter(way.size)
		}
		l.orders = append(l.orders, orders)
		l.open.Add(int64(len(orders)))
	}
	return l
}

func (l *load) size() (letters int) {
	for i, way := range l.ways {
		letters += len(l.orders[i]) * way.size
	}
	return letters
}

func (l *load) run(ctx context.Context, times timetable) {
	var callers sync.WaitGroup
	defer callers.Wait()
	for w, way := range l.ways {
		orders := l.orders[w]
		var taken atomic.Int64
		for range way.callers {
			callers.Go(func() {
				defer GinkgoRecover()
				for i := int(taken.Add(1)) - 1; i < len(orders); i = int(taken.Add(1)) - 1 {
					select {
					case <-ctx.Done():
						return
					case <-times.due(i, len(orders)):
						l.persist(ctx, way, &orders[i])
					}
				}
			})
		}
	}
}

func (l *load) persist(ctx context.Context, way way, o *order) {
	for ctx.Err() == nil {
		err := way.place(ctx, o)
		l.mu.Lock()
		if err == nil {
			delete(l.errors, o.name())
		} else if ctx.Err() == nil {
			l.errors[o.name()] = err
		}
		l.mu.Unlock()
		if err == nil {
			l.open.Add(-1)
			return
		}
		time.Sleep(retryAfter)
	}
}

// unplaced lists the wrong answers, and what the callers were still trying when they were stopped.
func (l *load) unplaced() (problems []string) {
	if open := l.open.Load(); open > 0 {
		problems = append(problems, fmt.Sprint(open, " orders"))
	}
	for name, err := range l.errors {
		problems = append(problems, fmt.Sprintf("%s: %v", name, err))
	}
	return problems
}
