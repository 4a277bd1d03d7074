// Package session says who has signed in to the console. Sessions and the tickets
// that open them are signed with the operator's keyring, so every replica honours them.
package session

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/internal/signing"
)

const (
	// LinkLifetime is how long a link waits to be opened.
	LinkLifetime = 2 * time.Minute
	// MaxLifetime bounds a session and a ticket alike, and so what the ledger must remember.
	MaxLifetime = 24 * time.Hour
)

// ErrEnded means that a session or ticket is forged, expired, used or signed out.
var ErrEnded = errors.New("the sign-in has ended: sign in again")

// Purpose keeps what was signed for one use from serving for another.
type Purpose string

const (
	forSession Purpose = "console-session"
	forTicket  Purpose = "console-ticket"
)

// Keeper opens, recognises and ends sessions.
type Keeper struct {
	Keyring *signing.Keyring
	Clock   clock.PassiveClock
	// Lifetime is a session's. It is not extended by use.
	Lifetime time.Duration
	Ledger   *Ledger
}

type envelope[T any] struct {
	Value   T         `json:"v"`
	Expires time.Time `json:"e"`
}

// Seal returns a value as text that a URL or a cookie can hold. Its holder can read it, but not change it.
func Seal[T any](k *Keeper, purpose Purpose, value T, lifetime time.Duration) string {
	encoded, _ := json.Marshal(envelope[T]{value, k.Clock.Now().Add(lifetime)}) // The values are plain structs.
	payload := base64.RawURLEncoding.EncodeToString(encoded)
	return payload + "." + k.Keyring.Sign(string(purpose), payload)
}

// Open returns what Seal was given, or ErrEnded.
func Open[T any](k *Keeper, purpose Purpose, sealed string) (value T, err error) {
	payload, signature, _ := strings.Cut(sealed, ".")
	encoded, err := base64.RawURLEncoding.DecodeString(payload)
	var opened envelope[T]
	if err != nil || !k.Keyring.Verify(signature, string(purpose), payload) || json.Unmarshal(encoded, &opened) != nil || !k.Clock.Now().Before(opened.Expires) {
		return value, ErrEnded
	}
	return opened.Value, nil
}

// Holder is who has signed in.
type Holder struct {
	User user.DefaultInfo `json:"u"`
	// Impersonation has the headers that say as whom the user acts. The right to that may end before the session does.
	Impersonation http.Header `json:"a,omitempty"`
}

// grant is what a ticket and a session both hold.
type grant struct {
	Holder
	Issued time.Time `json:"i"`
	// NotAfter, if set, is when the credential behind it ends.
	NotAfter time.Time `json:"n,omitzero"`
}

// Ticket returns what opens one session for a user. That ends at notAfter at the latest, unless it is zero.
func (k *Keeper) Ticket(who user.Info, impersonation http.Header, lifetime time.Duration, notAfter time.Time) string {
	named := user.DefaultInfo{Name: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: who.GetExtra()}
	return Seal(k, forTicket, grant{Holder: Holder{named, impersonation}, Issued: k.Clock.Now(), NotAfter: notAfter}, min(lifetime, MaxLifetime))
}

// LinkPath holds a ticket in the fragment, which reaches no server's log.
func LinkPath(ticket string) string { return "/console/#ticket=" + ticket }

// Redeem spends a ticket, and returns the cookies of its session.
func (k *Keeper) Redeem(ctx context.Context, ticket string) ([]*http.Cookie, error) {
	granted, err := Open[grant](k, forTicket, ticket)
	if err != nil {
		return nil, err
	}
	if err := k.Ledger.advance(ctx, ticketSpent, granted.User.Name, granted.Issued); err != nil {
		return nil, err
	}
	return k.Begin(granted.Holder, granted.NotAfter)
}

// Begin returns the cookies of a new session.
func (k *Keeper) Begin(who Holder, notAfter time.Time) ([]*http.Cookie, error) {
	now, lifetime := k.Clock.Now(), k.Lifetime
	if !notAfter.IsZero() {
		lifetime = min(lifetime, notAfter.Sub(now))
	}
	return cookiesFor(Seal(k, forSession, grant{Holder: who, Issued: now}, lifetime), lifetime)
}

// Identify returns whose session a request carries.
func (k *Keeper) Identify(request *http.Request) (*Holder, error) {
	granted, err := Open[grant](k, forSession, fromCookies(request))
	if err != nil {
		return nil, err
	}
	ended, err := k.Ledger.latest(request.Context(), signedOut, granted.User.Name)
	if err != nil {
		return nil, err
	}
	if !granted.Issued.After(ended) {
		return nil, ErrEnded
	}
	return &granted.Holder, nil
}

// End signs a request's user out of every session, so that no copy of a cookie lives on.
// It returns the cookies that clear the browser's.
func (k *Keeper) End(request *http.Request) ([]*http.Cookie, error) {
	who, err := k.Identify(request)
	if err == nil {
		err = k.Ledger.advance(request.Context(), signedOut, who.User.Name, k.Clock.Now())
	}
	if err != nil && !errors.Is(err, ErrEnded) {
		return nil, err
	}
	return cookiesFor("", 0)
}
