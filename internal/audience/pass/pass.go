// Package pass makes and checks the tokens with which a subscriber's own browser or app calls the public address.
package pass

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/internal/signing"
)

// subject keeps the signature of a pass apart from that of any link.
const subject = "pass"

// The reasons for which a token is refused. Each is answered with 401.
var (
	ErrMissing = errors.New("send a subscriber's token, as a bearer token or in ?token=")
	ErrInvalid = errors.New("the token is not one that was handed out")
	ErrExpired = errors.New("the token has expired")
	ErrRevoked = errors.New("the token's subscriber was deleted")
)

// Pass opens what belongs to one subscriber of one namespace.
type Pass struct {
	Namespace    string
	NamespaceUID uuid.UUID
	Subscriber   string
	// IssuedAt is no earlier than when the subscriber was created. Both times are kept to the microsecond, as in Postgres.
	IssuedAt, ExpiresAt time.Time
}

// Covers reports whether the pass is for the subscriber who has had its id since
// createdAt, and not for one who had it before and was deleted.
func (p Pass) Covers(createdAt time.Time) bool { return !p.IssuedAt.Before(createdAt) }

// claims is a pass as a token spells it.
type claims struct {
	Namespace    string    `json:"ns"`
	NamespaceUID uuid.UUID `json:"uid"`
	Subscriber   string    `json:"sub"`
	IssuedAt     int64     `json:"iat"`
	ExpiresAt    int64     `json:"exp"`
}

// Issuer turns passes into tokens and back.
type Issuer struct {
	Keyring *signing.Keyring
}

// Issue returns a token that is safe in a URL. It is signed, and not secret from its holder.
func (i Issuer) Issue(p Pass) string {
	plain, _ := json.Marshal(claims{p.Namespace, p.NamespaceUID, p.Subscriber, p.IssuedAt.UnixMicro(), p.ExpiresAt.UnixMicro()}) // Nothing in it can fail.
	body := base64.RawURLEncoding.EncodeToString(plain)
	return body + "." + i.Keyring.Sign(subject, body)
}

// FromRequest reads a bearer token, or else ?token=. It asks no database: the caller
// must still find that the subscriber exists, and that the pass Covers them.
func (i Issuer) FromRequest(r *http.Request) (Pass, error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return i.Parse(strings.TrimSpace(token), time.Now())
	}
	return i.Parse(r.URL.Query().Get("token"), time.Now())
}

// Parse returns the pass of a token that is valid now.
func (i Issuer) Parse(token string, now time.Time) (Pass, error) {
	if token == "" {
		return Pass{}, ErrMissing
	}
	body, signature, _ := strings.Cut(token, ".")
	if !i.Keyring.Verify(signature, subject, body) {
		return Pass{}, ErrInvalid
	}
	var c claims
	if plain, err := base64.RawURLEncoding.DecodeString(body); err != nil || json.Unmarshal(plain, &c) != nil {
		return Pass{}, ErrInvalid
	}
	p := Pass{c.Namespace, c.NamespaceUID, c.Subscriber, time.UnixMicro(c.IssuedAt), time.UnixMicro(c.ExpiresAt)}
	if !now.Before(p.ExpiresAt) {
		return Pass{}, ErrExpired
	}
	return p, nil
}
