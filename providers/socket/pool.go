package socket

import (
	"slices"
	"sync"
	"time"
)

// Pooled is a connection that can wait in a Pool.
type Pooled interface {
	// Quit closes the idle connection as its protocol asks.
	Quit()
}

// Pool holds idle connections. It hands out the one that was used last, so that
// those which a burst opened fall idle and are closed.
type Pool[C Pooled] struct {
	IdleTimeout time.Duration

	mu sync.Mutex
	// idle is ordered by since.
	idle []waiting[C]
	// sweeping is true while a sweep is scheduled.
	sweeping bool
	closed   bool
}

type waiting[C Pooled] struct {
	connection C
	since      time.Time
}

// Take returns an idle connection and how long it has waited, if there is one.
func (p *Pool[C]) Take() (connection C, waited time.Duration, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return connection, 0, false
	}
	last := len(p.idle) - 1
	taken := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return taken.connection, time.Since(taken.since), true
}

// Keep takes a connection that is ready for another exchange.
func (p *Pool[C]) Keep(connection C) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		go connection.Quit()
		return
	}
	p.idle = append(p.idle, waiting[C]{connection, time.Now()})
	p.scheduleSweep()
}

func (p *Pool[C]) scheduleSweep() {
	if !p.sweeping && len(p.idle) > 0 {
		p.sweeping = true
		time.AfterFunc(p.IdleTimeout-time.Since(p.idle[0].since), p.sweep)
	}
}

func (p *Pool[C]) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	expired := 0
	for ; expired < len(p.idle) && time.Since(p.idle[expired].since) >= p.IdleTimeout; expired++ {
		go p.idle[expired].connection.Quit()
	}
	p.idle, p.sweeping = slices.Delete(p.idle, 0, expired), false
	p.scheduleSweep()
}

// Close ends the idle connections now, and the busy ones when their sends are over.
func (p *Pool[C]) Close() error {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, w := range idle {
		w.connection.Quit()
	}
	return nil
}
