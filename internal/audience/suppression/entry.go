// Package suppression remembers the addresses that must not be sent to. It keeps
// only their hashes, so that it can outlive the people whom they belonged to.
package suppression

import (
	"crypto/sha256"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Address is a normalised address on a channel. The channels sms and alimtalk share a number.
type Address struct {
	Channel v1alpha1.Channel
	To      string
}

// Digest is the same for every spelling of an address that reaches the same place.
func (a Address) Digest() pgtype.UUID {
	switch a.Channel {
	case v1alpha1.ChannelEmail:
		a.To = strings.ToLower(a.To)
	case v1alpha1.ChannelAlimtalk:
		a.Channel = v1alpha1.ChannelSMS
	case v1alpha1.ChannelPush:
		if strings.TrimLeft(a.To, "0123456789abcdefABCDEF") == "" { // Apple's tokens are bytes in hex.
			a.To = strings.ToLower(a.To)
		}
	case v1alpha1.ChannelWebPush:
		var subscription struct{ Endpoint string }
		if json.Unmarshal([]byte(a.To), &subscription) == nil && subscription.Endpoint != "" {
			a.To = subscription.Endpoint
		}
	default:
	}
	text := make([]byte, 0, 256)
	sum := sha256.Sum256(append(append(append(text, a.Channel...), 0), a.To...))
	return pgtype.UUID{Bytes: [16]byte(sum[:16]), Valid: true}
}

// Reason is why an address is suppressed.
type Reason string

// The reasons.
const (
	Manual     Reason = "Manual"
	Bounced    Reason = "Bounced"
	DeadToken  Reason = "DeadToken"
	Complained Reason = "Complained"
	OptedOut   Reason = "OptedOut"
)

// Reasons lists them all.
func Reasons() []Reason { return []Reason{Manual, Bounced, DeadToken, Complained, OptedOut} }

// Scope is how much the reason stops.
func (r Reason) Scope() Scope {
	switch r {
	case OptedOut:
		return ScopeMarketing
	case Complained:
		return ScopeService
	default:
		return ScopeAll
	}
}

// Scope is how much a suppression stops. Each includes the one before.
type Scope int16

// The scopes. ScopeService spares what is mandatory.
const (
	ScopeMarketing Scope = iota + 1
	ScopeService
	ScopeAll
)

// Scopes lists them all, the narrowest first.
func Scopes() []Scope { return []Scope{ScopeMarketing, ScopeService, ScopeAll} }

func (s Scope) String() string { return [...]string{"", "marketing", "service", "all"}[s] }

// Entry is one suppression of an address. The zero Entry blocks nothing.
type Entry struct {
	Reason Reason
	Scope  Scope
	At     time.Time
}

// Blocks reports whether a message with this purpose must not be sent.
func (e Entry) Blocks(purpose v1alpha1.Purpose) bool {
	switch purpose {
	case v1alpha1.PurposeMarketing:
		return e.Scope >= ScopeMarketing
	case v1alpha1.PurposeMandatory:
		return e.Scope >= ScopeAll
	default:
		return e.Scope >= ScopeService
	}
}

var causes = map[Reason]string{
	Manual:     "The address was put on the suppression list",
	Bounced:    "A message to the address bounced",
	DeadToken:  "The push service reported the device as gone",
	Complained: "The recipient reported a message as spam",
	OptedOut:   "The recipient opted out of marketing",
}

// Sentence says why, without the address.
func (e Entry) Sentence() string {
	return causes[e.Reason] + " on " + e.At.UTC().Format(time.DateOnly) + "."
}
