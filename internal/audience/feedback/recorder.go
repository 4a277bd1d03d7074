// Package feedback takes what comes back from recipients: opens, clicks and receipts
// at the public address, and the complaints and opt-outs that vendors pass on.
package feedback

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	eventsPerWrite = 1000
	// maxWaitingWrites bounds, at some 10 MB, what is kept while Postgres is down.
	maxWaitingWrites = 50
)

var errBacklog = errors.New("too many events are waiting for the database")

// Recorder stores events. Those that come during one write share the next.
type Recorder struct {
	DB  *postgres.DB
	Log logr.Logger

	mu      sync.Mutex
	waiting []*write
	writing bool
}

type write struct {
	events []archive.Engagement
	done   chan struct{}
	err    error
}

// Record returns nil once the event is durable. Should ctx end first, the event
// is still stored when the database is back, unless the process has ended by then.
func (r *Recorder) Record(ctx context.Context, event archive.Engagement) error {
	w := r.join(event)
	if w == nil {
		return errBacklog
	}
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// join returns nil if there is no room.
func (r *Recorder) join(event archive.Engagement) *write {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.waiting); n == 0 || len(r.waiting[n-1].events) == eventsPerWrite {
		if n == maxWaitingWrites {
			return nil
		}
		r.waiting = append(r.waiting, &write{done: make(chan struct{})})
	}
	last := r.waiting[len(r.waiting)-1]
	last.events = append(last.events, event)
	if !r.writing {
		r.writing = true
		go r.writeAll()
	}
	return last
}

func (r *Recorder) writeAll() {
	for w := r.next(); w != nil; w = r.next() {
		for w.err = r.store(w.events); errors.Is(w.err, postgres.ErrUnavailable); w.err = r.store(w.events) {
			time.Sleep(postgres.ReconnectEvery)
		}
		if w.err != nil {
			r.Log.Error(w.err, "Could not store opens, clicks or receipts", "events", len(w.events))
		}
		close(w.done)
	}
}

func (r *Recorder) next() (w *write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writing = len(r.waiting) > 0; r.writing {
		w, r.waiting[0] = r.waiting[0], nil
		r.waiting = r.waiting[1:]
	}
	return w
}

func (r *Recorder) store(events []archive.Engagement) error {
	return r.DB.Call(context.Background(), postgres.WriteTimeout, func(ctx context.Context, pool *pgxpool.Pool) error {
		return archive.Engage(ctx, pool, events)
	})
}
