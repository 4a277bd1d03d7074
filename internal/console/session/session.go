// Package session says who has signed in to the console. Sessions and the tickets
// that open them are signed with the operator's keyring, so every replica honours them.
//
// The page keeps its session in its origin's storage, and sends it in a header. A cookie would
// go to every port of the host, which on loopback is every other program that serves HTTP.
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
	// Scheme goes before a session in the Authorization header.
	Scheme = "Session"

	// LinkLifetime is how long a link waits to be opened.
	LinkLifetime = 2 * time.Minute
	// MaxLifetime bounds a session and a ticket alike, and so what the ledger must remember.
	MaxLifetime = 24 * time.Hour
	// maxBytes keeps a session well within what a request's headers may take.
	maxBytes = 24 << 10
)

// ErrEnded means that a session or ticket is forged, expired, used or signed out.
var ErrEnded = errors.New("the sign-in has ended: sign in again")

// ErrTooLarge means that a user's groups do not fit into a session.
var ErrTooLarge = errors.New("the user is in too many groups: their names may take 16 KiB")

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

// Ticket returns what opens one session for a user. Both end at notAfter at the latest, unless it is zero.
func (k *Keeper) Ticket(who user.Info, impersonation http.Header, lifetime time.Duration, notAfter time.Time) (string, error) {
	named := user.DefaultInfo{Name: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: who.GetExtra()}
	ticket := k.seal(forTicket, grant{Holder: Holder{named, impersonation}, NotAfter: notAfter}, min(lifetime, MaxLifetime))
	if len(ticket) > maxBytes {
		return "", ErrTooLarge
	}
	return ticket, nil
}

func (k *Keeper) seal(purpose Purpose, granted grant, lifetime time.Duration) string {
	granted.Issued = k.Clock.Now()
	return Seal(k, purpose, granted, lifetime)
}

func (k *Keeper) open(purpose Purpose, sealed string) (grant, error) {
	granted, err := Open[grant](k, purpose, sealed)
	if err == nil && !granted.NotAfter.IsZero() && !k.Clock.Now().Before(granted.NotAfter) {
		return grant{}, ErrEnded
	}
	return granted, err
}

// LinkPath holds a ticket in the fragment, which reaches no server's log.
func LinkPath(ticket string) string { return "/console/#ticket=" + ticket }

// Redeem spends a ticket, and returns its session.
func (k *Keeper) Redeem(ctx context.Context, ticket string) (string, error) {
	granted, err := k.open(forTicket, ticket)
	if err != nil {
		return "", err
	}
	if err := k.Ledger.advance(ctx, ticketSpent, granted.User.Name, granted.Issued); err != nil {
		return "", err
	}
	return k.seal(forSession, granted, k.Lifetime), nil
}

// Offered returns the session that a request carries, valid or not.
func Offered(request *http.Request) (session string, isOffered bool) {
	return strings.CutPrefix(request.Header.Get("Authorization"), Scheme+" ")
}

// Identify returns whose a session is.
func (k *Keeper) Identify(ctx context.Context, session string) (*Holder, error) {
	granted, err := k.open(forSession, session)
	if err != nil {
		return nil, err
	}
	ended, err := k.Ledger.latest(ctx, signedOut, granted.User.Name)
	if err != nil {
		return nil, err
	}
	if !granted.Issued.After(ended) {
		return nil, ErrEnded
	}
	return &granted.Holder, nil
}

// End signs a session's user out of every session, so that no copy lives on. One that has ended is no error.
func (k *Keeper) End(ctx context.Context, session string) error {
	who, err := k.Identify(ctx, session)
	if err == nil {
		err = k.Ledger.advance(ctx, signedOut, who.User.Name, k.Clock.Now())
	}
	if errors.Is(err, ErrEnded) {
		return nil
	}
	return err
}
