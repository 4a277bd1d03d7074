package httpx

import (
	"context"
	"crypto/tls"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/socket"
)

// maxGathered is where a writer waits for the network.
const maxGathered = 256 << 10

// gatherer joins the writes of an HTTP/2 connection's calls. net/http makes two system
// calls for each request, which cost more than all the rest. It never waits to fill a write.
type gatherer struct {
	net.Conn
	// inUse is set by the first call, so that the handshake is written as it comes.
	inUse atomic.Bool

	mu      sync.Mutex
	drained sync.Cond
	pending []byte
	// writeBy is the earliest deadline of a call in pending, or zero.
	writeBy time.Time
	// flushing is true while a goroutine is writing what is pending.
	flushing bool
	err      error
}

func gathering(dial providers.DialFunc) providers.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		g := &gatherer{Conn: conn}
		g.drained.L = &g.mu
		return g, nil
	}
}

func (g *gatherer) Write(data []byte) (int, error) {
	if !g.inUse.Load() {
		return g.Conn.Write(data)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.pending) >= maxGathered && g.err == nil {
		g.drained.Wait()
	}
	if g.err != nil {
		return 0, g.err
	}
	if g.pending = append(g.pending, data...); !g.flushing {
		g.flushing = true
		go g.flush()
	}
	return len(data), nil
}

// flush closes the connection after a failure, which is how its calls hear of it.
func (g *gatherer) flush() {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for err := error(nil); ; {
		runtime.Gosched() // The calls that are ready to run add theirs.
		g.mu.Lock()
		writeBy := g.writeBy
		*buffer, g.pending, g.writeBy, g.err = g.pending, (*buffer)[:0], time.Time{}, err
		more := len(*buffer) > 0 && err == nil
		g.flushing = more
		g.drained.Broadcast()
		g.mu.Unlock()
		if !more {
			return
		}
		if err = context.DeadlineExceeded; !socket.Overdue(writeBy) {
			_, err = g.Conn.Write(*buffer)
		}
		if err != nil {
			_ = g.Close()
		}
	}
}

// withholdAfter follows each call's last write. It keeps what has been gathered from leaving after the call's deadline.
func withholdAfter(conn net.Conn, deadline time.Time) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	g, ok := conn.(*gatherer)
	if !ok {
		return
	}
	g.inUse.Store(true)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.pending) > 0 && !deadline.IsZero() && (g.writeBy.IsZero() || deadline.Before(g.writeBy)) {
		g.writeBy = deadline
	}
}
