package public

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/reply"
)

const (
	// heartbeatEvery is well within the minute after which proxies close a silent connection.
	heartbeatEvery = 20 * time.Second
	retryReadAfter = 2 * time.Second
)

// unreadEvent is all of the read state, so that a client needs none that it missed.
type unreadEvent struct {
	count
	IDs []inbox.ID `json:"ids"`
}

// feed is how far one stream has come.
type feed struct {
	// sent is the last item that the client has. MaxID stands for all that exist when the stream begins.
	sent inbox.ID
	// state is the last that was sent, or nil.
	state *inbox.State
	// behind is true if there is more to send without a further change.
	behind bool
}

// next returns the events that bring the client up to date, or a page nearer to that.
func (f feed) next(ctx context.Context, in inbox.Inbox) (feed, []byte, error) {
	state, err := in.State(ctx)
	if err != nil {
		return f, nil, err
	}
	var items []inbox.Item
	if f.sent = min(f.sent, state.Latest); f.sent < state.Latest {
		if items, err = in.After(ctx, f.sent, maxPage); err != nil {
			return f, nil, err
		}
	}
	var events bytes.Buffer
	for _, item := range items {
		// One that is newer than the state has an announcement of its own on the way.
		if item.ID <= state.Latest {
			f.sent = item.ID
			writeEvent(&events, "item", item.ID, item)
		}
	}
	f.behind = len(items) == maxPage && f.sent < state.Latest
	if !f.behind && (f.state == nil || events.Len() > 0 || !slices.Equal(f.state.Unread, state.Unread)) {
		f.state = &state
		writeEvent(&events, "unread", f.sent, unreadEvent{count{len(state.Unread)}, state.Unread})
	}
	return f, events.Bytes(), nil
}

func writeEvent[T any](to *bytes.Buffer, name string, id inbox.ID, data T) {
	line, _ := json.Marshal(data) // An item's data was JSON when it was sent.
	fmt.Fprintf(to, "id: %s\nevent: %s\ndata: %s\n\n", id, name, line)
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request, holder pass.Pass) error {
	// An EventSource that reconnects sends the header, and its first URL again.
	after, err := optionalID("query.after", cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")), inbox.MaxID)
	if err != nil {
		return err
	}
	watch, err := s.Store.Watch(holder)
	if err != nil {
		return err
	}
	defer watch.Stop()
	ctx, cancel := context.WithDeadline(r.Context(), holder.ExpiresAt)
	defer cancel()

	progress := feed{sent: after}
	events, err := s.advance(ctx, holder, &progress)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	heartbeat := time.NewTicker(heartbeatEvery)
	defer heartbeat.Stop()
	for send(w, events) == nil {
		var again <-chan time.Time
		if err != nil {
			again = time.After(retryReadAfter)
		} else if progress.behind {
			again = time.After(0)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-heartbeat.C:
			events = []byte(":\n\n")
			continue
		case <-again:
		case _, running := <-watch.Changed:
			if !running {
				return nil
			}
		}
		if events, err = s.advance(ctx, holder, &progress); err != nil && s.problemFor(ctx, err).GetStatus() == http.StatusUnauthorized {
			return nil
		}
	}
	return nil
}

// advance returns a feed's next events. It moves the feed on only if it succeeds.
func (s *Server) advance(ctx context.Context, holder pass.Pass, f *feed) (events []byte, err error) {
	var next feed
	if err := s.open(ctx, holder, func(ctx context.Context, in inbox.Inbox) (err error) {
		next, events, err = f.next(ctx, in)
		return err
	}); err != nil {
		return nil, err
	}
	*f = next
	return events, nil
}

// send gives up on a client that has stopped reading. Between writes a stream has no deadline, the server's ReadTimeout included.
func send(w http.ResponseWriter, events []byte) error {
	control := http.NewResponseController(w)
	deadlineErr := control.SetWriteDeadline(time.Now().Add(reply.Within))
	_, err := w.Write(events)
	return cmp.Or(deadlineErr, err, control.Flush(), control.SetWriteDeadline(time.Time{}), control.SetReadDeadline(time.Time{}))
}
