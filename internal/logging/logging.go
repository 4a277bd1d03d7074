// Package logging writes the operator's log.
package logging

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

const (
	// Errors with one message are written this many at once, and then one a second.
	errorBurst = 50
	// errorKinds bounds what is remembered, since libraries put names in their messages.
	errorKinds = 1000
)

// New returns a logger of JSON lines. It never goes past level 1: client-go prints whole objects at higher ones.
func New(output io.Writer, verbose bool) logr.Logger {
	level := slog.LevelInfo
	if verbose {
		level--
	}
	return logr.FromSlogHandler(thinning{slog.NewJSONHandler(output, &slog.HandlerOptions{Level: level}), &repeats{byMessage: lru.New(errorKinds)}})
}

// thinning keeps an outage, which fails every request and every object, from flooding the log.
type thinning struct {
	slog.Handler
	repeats *repeats
}

func (t thinning) WithAttrs(attrs []slog.Attr) slog.Handler {
	return thinning{t.Handler.WithAttrs(attrs), t.repeats}
}

func (t thinning) WithGroup(name string) slog.Handler {
	return thinning{t.Handler.WithGroup(name), t.repeats}
}

func (t thinning) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		omitted, due := t.repeats.count(&record)
		if !due {
			return nil
		}
		if omitted > 0 {
			record = record.Clone()
			record.AddAttrs(slog.Int("omitted", omitted))
		}
	}
	return t.Handler.Handle(ctx, record)
}

type repeats struct {
	mu        sync.Mutex
	byMessage *lru.Cache
}

type repeat struct {
	*rate.Limiter
	omitted int
}

// count reports whether an error is to be written, and how many like it were not since the last.
func (r *repeats) count(record *slog.Record) (omitted int, due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known, found := r.byMessage.Get(record.Message)
	if !found {
		known = &repeat{Limiter: rate.NewLimiter(1, errorBurst)}
		r.byMessage.Add(record.Message, known)
	}
	same := known.(*repeat)
	if !same.AllowN(record.Time, 1) {
		same.omitted++
		return 0, false
	}
	omitted, same.omitted = same.omitted, 0
	return omitted, true
}
