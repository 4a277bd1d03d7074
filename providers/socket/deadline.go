package socket

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// WithDeadline is context.WithDeadline. If nothing but time can end the result, a Socket
// leaves the watching to its connection, which spares each send a timer, a channel and a callback.
func WithDeadline(parent context.Context, at time.Time) (context.Context, context.CancelFunc) {
	if _, bounded := parent.Deadline(); bounded || parent.Done() != nil {
		return context.WithDeadline(parent, at)
	}
	c := &timed{parent: parent, at: at}
	return c, c.cancel
}

// timed becomes an ordinary context once somebody waits for it.
type timed struct {
	parent context.Context
	at     time.Time

	mu sync.Mutex
	// cancelled counts only until there is an ordinary context.
	cancelled bool
	ordinary  atomic.Pointer[cancellable]
}

type cancellable struct {
	context.Context
	cancel context.CancelFunc
}

func (c *timed) Deadline() (time.Time, bool) { return c.at, true }

func (c *timed) Done() <-chan struct{} { return c.becomeOrdinary().Done() }

func (c *timed) Err() error {
	c.mu.Lock()
	open := !c.cancelled && !Overdue(c.at)
	c.mu.Unlock()
	if open {
		return nil
	}
	// The clock may be ahead of the timer, and an error means that Done is closed.
	<-c.Done()
	return c.becomeOrdinary().Err()
}

// Value lets a context that derives from this one find the ordinary one, and so do without a goroutine.
func (c *timed) Value(key any) any {
	if ordinary := c.ordinary.Load(); ordinary != nil {
		return ordinary.Value(key)
	}
	return c.parent.Value(key)
}

func (c *timed) becomeOrdinary() *cancellable {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ordinary.Load() == nil {
		ctx, cancel := context.WithDeadline(c.parent, c.at)
		if c.ordinary.Store(&cancellable{ctx, cancel}); c.cancelled {
			cancel()
		}
	}
	return c.ordinary.Load()
}

func (c *timed) cancel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelled = true; c.ordinary.Load() != nil {
		c.ordinary.Load().cancel()
	}
}
