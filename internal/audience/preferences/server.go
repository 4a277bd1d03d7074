// Package preferences is where subscribers decide for themselves, on the public
// address: one-click unsubscribing, the preferences page, and its form in JSON.
package preferences

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/reply"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/signing"
)

const (
	maxBody = 256 << 10
	// methods are those of the form in JSON.
	methods = "GET, PUT"
)

// Server runs on every replica.
type Server struct {
	// DB is nil for an operator that has none.
	DB      *postgres.DB
	Types   *audience.Types
	Keyring *signing.Keyring
	Log     logr.Logger
}

// Route adds the server's paths to the public address.
func (s *Server) Route(public *http.ServeMux) {
	public.Handle("GET "+marketing.UnsubscribePath+"{link}", s.handle(s.offerUnsubscribe))
	public.Handle("POST "+marketing.UnsubscribePath+"{link}", s.handle(s.unsubscribe))
	for _, path := range []string{strings.TrimSuffix(marketing.PreferencesPath, "/"), marketing.PreferencesPath + "{link}"} {
		public.Handle("GET "+path, s.handle(s.show))
		public.Handle("POST "+path, s.handle(s.saveForm))
		public.Handle("PUT "+path, s.handle(s.saveJSON))
		public.Handle("OPTIONS "+path, reply.ToAnyOrigin(methods, http.NotFoundHandler()))
	}
}

// handle calls serve for a request with a valid link or token. serve returns an error only if it has written nothing.
func (s *Server) handle(serve func(http.ResponseWriter, *http.Request, visitor) error) http.Handler {
	return reply.ToAnyOrigin(methods, http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The URL is the secret, and must go no further.
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Robots-Tag", "noindex")
		v, err := s.identify(r)
		if err == nil {
			err = serve(w, r, v)
		}
		if err != nil {
			s.refuse(w, r, v, err)
		}
	}), maxBody))
}

func (s *Server) identify(r *http.Request) (visitor, error) {
	token := r.PathValue("link")
	if token == "" {
		holder, err := pass.Issuer{Keyring: s.Keyring}.FromRequest(r)
		return visitor{Pass: holder}, err
	}
	link, ok := marketing.ParseLink(s.Keyring, token)
	if !ok {
		return visitor{}, huma.Error404NotFound("the link is not one that was handed out")
	}
	return visitorOf(link), nil
}

// offerUnsubscribe changes nothing, since mail scanners follow every link.
func (*Server) offerUnsubscribe(w http.ResponseWriter, r *http.Request, v visitor) error {
	words := wordsFor(r, v, "")
	(&page{Words: words, Title: words.Unsubscribe, Notice: words.Confirm, Link: r.PathValue("link"), OffersUnsubscribe: true}).write(w, http.StatusOK)
	return nil
}

// unsubscribe does not read the body: whichever encoding a mail service chose, the wish is clear.
func (s *Server) unsubscribe(w http.ResponseWriter, r *http.Request, v visitor) error {
	if s.DB == nil {
		return postgres.ErrNotConfigured
	}
	// A mail service may hang up without waiting for the answer.
	err := s.DB.Transact(context.WithoutCancel(r.Context()), postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		return optOut(ctx, tx, v.link)
	})
	if err == nil {
		words := wordsFor(r, v, "")
		(&page{Words: words, Title: words.Unsubscribe, Notice: words.Unsubscribed, Link: r.PathValue("link")}).write(w, http.StatusOK)
	}
	return err
}

func (s *Server) show(w http.ResponseWriter, r *http.Request, v visitor) error {
	if wantsJSON(r) {
		return s.answerJSON(w, r, v, nil)
	}
	subscriber, err := s.open(r.Context(), v, nil)
	if err == nil {
		s.preferencesPage(r, v, subscriber).write(w, http.StatusOK)
	}
	return err
}

func (s *Server) saveForm(w http.ResponseWriter, r *http.Request, v visitor) error {
	if err := r.ParseForm(); err != nil || !r.PostForm.Has("timezone") {
		return huma.Error400BadRequest("a POST takes the page's own form: send JSON by PUT")
	}
	subscriber, err := s.open(r.Context(), v, readForm(r.PostForm))
	badHours, badZone := errors.Is(err, errHours), errors.Is(err, errZone)
	if badHours || badZone {
		subscriber, err = s.open(r.Context(), v, nil)
	}
	if err != nil {
		return err
	}
	p, status := s.preferencesPage(r, v, subscriber), http.StatusUnprocessableEntity
	switch {
	case badHours:
		p.Problem = p.Words.BadHours
	case badZone:
		p.Problem = p.Words.BadZone
	default:
		p.Notice, status = p.Words.Saved, http.StatusOK
	}
	p.write(w, status)
	return nil
}

func (s *Server) saveJSON(w http.ResponseWriter, r *http.Request, v visitor) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return huma.NewError(http.StatusRequestEntityTooLarge, "the body was cut short, or is past the limit of 256 KiB")
	}
	change, err := content.Decode[choices](body)
	if err != nil {
		return huma.Error400BadRequest(err.Error())
	}
	return s.answerJSON(w, r, v, &change)
}

func (s *Server) answerJSON(w http.ResponseWriter, r *http.Request, v visitor, change *choices) error {
	subscriber, err := s.open(r.Context(), v, change)
	if err == nil {
		reply.JSON(w, choicesOf(subscriber, s.Types.In(v.Namespace)))
	}
	return err
}

func wantsJSON(r *http.Request) bool {
	return r.Method == http.MethodPut || r.Header.Get("Authorization") != "" || strings.Contains(r.Header.Get("Accept"), "application/json")
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, v visitor, err error) {
	problem, words := s.problemFor(r.Context(), err), wordsFor(r, v, "")
	if wantsJSON(r) {
		reply.Refuse(w, problem)
		return
	}
	p, status := &page{Words: words, Title: words.Title, Problem: words.NotSaved}, problem.GetStatus()
	switch {
	case status == http.StatusUnauthorized && v.link != nil: // An email's footer has no other way out.
		p = &page{Words: words, Title: words.Unsubscribe, Notice: words.Confirm, Link: r.PathValue("link"), OffersUnsubscribe: true, Closed: true}
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		p.Problem = words.BadLink
	case status >= http.StatusInternalServerError:
		p.Problem = words.TryLater
	}
	reply.Advise(w, status)
	p.write(w, status)
}

func (s *Server) problemFor(ctx context.Context, err error) huma.StatusError {
	if problem, ok := reply.ProblemOf(err); ok {
		return problem
	}
	switch {
	case errors.Is(err, directory.ErrNotFound), errors.Is(err, postgres.ErrNoNamespace):
		return huma.Error401Unauthorized(pass.ErrRevoked.Error())
	case ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable): // The database logs its own outage, once.
		s.Log.Error(err, "Could not serve a subscriber's preferences")
	}
	return huma.Error503ServiceUnavailable("preferences cannot be read or changed now: try again")
}
