// Package socket holds connections that one send at a time uses from its own
// goroutine, and the pool in which they wait between sends.
package socket

import (
	"context"
	"fmt"
	"net"
	"time"
)

// Socket is a connection whose exchanges are bounded in time and in what they read.
type Socket struct {
	net.Conn
	// Quiet reports whether the peer has neither closed an idle connection nor said
	// anything on it. Only then may a message be written without knowing more.
	Quiet func() bool

	read, readLimit int
	// writeBy is zero if the exchange has no deadline.
	writeBy time.Time
}

// New takes a connection as it was dialled. TLS goes on top of the result.
func New(conn net.Conn) *Socket { return &Socket{Conn: conn, Quiet: probe(conn)} }

// Watch begins an exchange, which is cut off when ctx ends. unwatch ends it, and
// reports whether it was left to finish.
func (s *Socket) Watch(ctx context.Context, readLimit int) (unwatch func() bool) {
	s.LimitReads(readLimit)
	s.writeBy, _ = ctx.Deadline()
	if _, onlyTimed := ctx.(*timed); onlyTimed {
		_ = s.SetDeadline(s.writeBy) // A closed connection says so at its next use.
		return s.inTime
	}
	_ = s.SetDeadline(time.Time{})
	return context.AfterFunc(ctx, s.Drop)
}

func (s *Socket) inTime() bool { return !Overdue(s.writeBy) }

// LimitReads makes reads fail once that many more bytes have come.
func (s *Socket) LimitReads(limit int) { s.read, s.readLimit = 0, limit }

// Drop closes the connection at once.
func (s *Socket) Drop() { _ = s.Close() }

// BeginFarewell gives an idle connection a second for its last words.
func (s *Socket) BeginFarewell() {
	s.writeBy = time.Time{}
	_ = s.SetWriteDeadline(time.Now().Add(time.Second))
}

func (s *Socket) Write(data []byte) (int, error) {
	if Overdue(s.writeBy) {
		return 0, context.DeadlineExceeded
	}
	return s.Conn.Write(data)
}

func (s *Socket) Read(buffer []byte) (int, error) {
	if err := s.Overrun(); err != nil {
		return 0, err
	}
	n, err := s.Conn.Read(buffer)
	s.read += n
	return n, err
}

// Overrun is the error of a read past the limit, which a parser may hide behind its own about the line that was cut.
func (s *Socket) Overrun() error {
	if s.read > s.readLimit {
		return fmt.Errorf("the server's reply is longer than %d bytes", s.readLimit)
	}
	return nil
}

// Overdue reads the clock: in a process that wakes from a pause, a write can get ahead
// of the timer that ends its context. By then another replica may have sent the message.
func Overdue(deadline time.Time) bool { return !deadline.IsZero() && time.Until(deadline) <= 0 }
