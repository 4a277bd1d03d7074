// Package public serves subscribers their inboxes, and the script that shows one.
package public

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-logr/logr"

	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/reply"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Server runs on every replica.
type Server struct {
	// Store is nil without a database.
	Store  *inbox.Store
	Issuer pass.Issuer
	Log    logr.Logger
}

// Route adds the server's paths to the public address.
func (s *Server) Route(public *http.ServeMux) {
	mux := http.NewServeMux()
	mux.Handle("GET /inbox", s.admit(s.list))
	mux.Handle("GET /inbox/unread", s.admit(s.unread))
	mux.Handle("GET /inbox/stream", s.admit(s.stream))
	mux.Handle("POST /inbox/read", s.admit(s.markAllRead))
	mux.Handle("POST /inbox/{id}/read", s.admit(s.markRead))
	mux.HandleFunc("GET "+scriptPath, serveScript)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		reply.Refuse(w, huma.Error404NotFound("the inbox has no such method and path"))
	})
	for _, pattern := range []string{"/inbox", "/inbox/", scriptPath} {
		public.Handle(pattern, reply.ToAnyOrigin("GET, POST", mux))
	}
}

// admit calls serve for a request with a valid token. serve returns an error only if it has written nothing.
func (s *Server) admit(serve func(http.ResponseWriter, *http.Request, pass.Pass) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		holder, err := s.Issuer.FromRequest(r)
		if s.Store == nil {
			err = postgres.ErrNotConfigured
		}
		if err == nil {
			err = serve(w, r, holder)
		}
		if err != nil {
			reply.Refuse(w, s.problemFor(r.Context(), err))
		}
	})
}

func (s *Server) open(ctx context.Context, holder pass.Pass, use func(context.Context, inbox.Inbox) error) error {
	ctx, cancel := context.WithTimeout(ctx, reply.Within)
	defer cancel()
	return s.Store.Open(ctx, holder, use)
}

// statuses are the answers to the errors whose text is meant for callers.
var statuses = map[error]int{
	inbox.ErrNoItem:         http.StatusNotFound,
	inbox.ErrTooManyWatches: http.StatusTooManyRequests,
	inbox.ErrNoRoom:         http.StatusServiceUnavailable,
}

func (s *Server) problemFor(ctx context.Context, err error) huma.StatusError {
	if problem, ok := reply.ProblemOf(err); ok {
		return problem
	}
	for cause, status := range statuses {
		if errors.Is(err, cause) {
			return huma.NewError(status, cause.Error())
		}
	}
	// The database logs its own outage, once.
	if ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) {
		s.Log.Error(err, "Could not read an inbox")
	}
	return huma.Error503ServiceUnavailable("the inbox cannot be read now: try again")
}
