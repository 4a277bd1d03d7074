// Package public serves subscribers their inboxes, and the script that shows one.
package public

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-logr/logr"

	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// answerWithin bounds the wait for a turn at the database, and each write to a client.
const answerWithin = 15 * time.Second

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
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, huma.Error404NotFound("the inbox has no such method and path"))
	})
	for _, pattern := range []string{"/inbox", "/inbox/", scriptPath} {
		public.Handle(pattern, forAnyOrigin(mux))
	}
}

// forAnyOrigin lets every page call. That lends a page nothing, since no cookie counts here: it must hold a token.
func forAnyOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("X-Content-Type-Options", "nosniff")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", "GET, POST")
			header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, *")
			header.Set("Access-Control-Max-Age", "86400")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		header.Set("Access-Control-Expose-Headers", "Retry-After")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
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
			s.refuse(w, r, err)
		}
	})
}

func (s *Server) open(ctx context.Context, holder pass.Pass, use func(context.Context, inbox.Inbox) error) error {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	return s.Store.Open(ctx, holder, use)
}

// statuses are the answers to the errors whose text is meant for callers.
var statuses = map[error]int{
	pass.ErrMissing:           http.StatusUnauthorized,
	pass.ErrInvalid:           http.StatusUnauthorized,
	pass.ErrExpired:           http.StatusUnauthorized,
	pass.ErrRevoked:           http.StatusUnauthorized,
	inbox.ErrNoItem:           http.StatusNotFound,
	inbox.ErrTooManyWatches:   http.StatusTooManyRequests,
	inbox.ErrNoRoom:           http.StatusServiceUnavailable,
	postgres.ErrNotConfigured: http.StatusNotImplemented,
}

func (s *Server) problemFor(ctx context.Context, err error) huma.StatusError {
	if problem, ok := errors.AsType[huma.StatusError](err); ok {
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

// refuse answers in RFC 9457's form.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	problem := s.problemFor(r.Context(), err)
	switch problem.GetStatus() {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	answer(w, problem.GetStatus(), "application/problem+json", problem)
}

func answer[T any](w http.ResponseWriter, status int, contentType string, body T) {
	// The only failure is a caller that has hung up.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerWithin))
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
