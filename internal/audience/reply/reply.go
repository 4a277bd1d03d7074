// Package reply is how the public address answers a subscriber's browser or app.
package reply

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Within bounds each write to a client.
const Within = 15 * time.Second

// ToAnyOrigin lets every page call with these methods. That lends a page nothing, since no cookie counts here: it must hold a token.
func ToAnyOrigin(methods string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("X-Content-Type-Options", "nosniff")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", methods)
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

// statuses are the answers to the errors whose text is meant for callers.
var statuses = map[error]int{
	pass.ErrMissing:           http.StatusUnauthorized,
	pass.ErrInvalid:           http.StatusUnauthorized,
	pass.ErrExpired:           http.StatusUnauthorized,
	pass.ErrRevoked:           http.StatusUnauthorized,
	postgres.ErrNotConfigured: http.StatusNotImplemented,
}

// ProblemOf returns false for an error that is not for callers to read.
func ProblemOf(err error) (huma.StatusError, bool) {
	for cause, status := range statuses {
		if errors.Is(err, cause) {
			return huma.NewError(status, cause.Error()), true
		}
	}
	return errors.AsType[huma.StatusError](err)
}

// Advise sets the headers that go with a refusal's status.
func Advise(w http.ResponseWriter, status int) {
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
}

// Refuse answers in RFC 9457's form.
func Refuse(w http.ResponseWriter, problem huma.StatusError) {
	Advise(w, problem.GetStatus())
	write(w, problem.GetStatus(), "application/problem+json", problem)
}

// JSON answers with 200.
func JSON[T any](w http.ResponseWriter, body T) { write(w, http.StatusOK, "application/json", body) }

func write[T any](w http.ResponseWriter, status int, contentType string, body T) {
	// The only failure is a caller that has hung up.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(Within))
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
