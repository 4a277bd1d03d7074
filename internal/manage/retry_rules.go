package manage

import (
	"errors"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// longestKey is the CRD's limit on an idempotency key.
const longestKey = 255

// RetryRules say what is sent again.
type RetryRules struct {
	// Include lists the reasons among OnlyIfAsked that are retried all the same.
	Include []v1alpha1.Reason
	// ExpiresAt, if set, replaces the expiry.
	ExpiresAt *v1alpha1.Time
}

// OnlyIfAsked lists the failures that it could do harm to send again.
func OnlyIfAsked() []v1alpha1.Reason {
	return []v1alpha1.Reason{
		v1alpha1.ReasonOutcomeUnknown, v1alpha1.ReasonNoReport,
		v1alpha1.ReasonCancelled, v1alpha1.ReasonBadAddress, v1alpha1.ReasonBounced,
	}
}

// Obstacle names what keeps a delivery from being sent again, whatever is included.
type Obstacle string

const (
	obstacleSensitive Obstacle = "Sensitive"
	obstacleInvalid   Obstacle = "Invalid"
	obstacleDuplicate Obstacle = "Duplicate"
	obstacleExpired   Obstacle = "Expired"
)

// objection is zero if there is none. Else it is an obstacle, or holds unless a reason is included.
type objection struct {
	why      string
	obstacle Obstacle
	unless   v1alpha1.Reason
}

// say adds the remedy, by the names that the reader has for Include and ExpiresAt.
func (o objection) say(include, expiresAt string) string {
	switch {
	case o.unless != "":
		return o.why + "; to send again, add " + include + " " + string(o.unless)
	case o.obstacle == obstacleExpired:
		return o.why + "; to send again, give a new " + expiresAt
	default:
		return o.why
	}
}

// objection says why a failed delivery is not sent again. It is empty if it is.
func (r *RetryRules) objection(entry *content.Entry, record *delivery.Record, now time.Time) string {
	return r.judge(entry, record, now).say("--include", "--expires-at")
}

func (r *RetryRules) judge(entry *content.Entry, record *delivery.Record, now time.Time) objection {
	asked := func(reason v1alpha1.Reason) bool { return slices.Contains(r.Include, reason) }
	switch reason := record.Reason; {
	case entry.Sensitive:
		return objection{why: "sensitive, so the text is erased; send a new message", obstacle: obstacleSensitive}
	case entry.Err != nil || hasBadAddress(entry):
		return objection{why: "not valid as written; correct it and send it anew", obstacle: obstacleInvalid}
	case reason == v1alpha1.ReasonDuplicate:
		return objection{why: "a duplicate; retry the message that owns its key", obstacle: obstacleDuplicate}
	case reason.MayHaveArrived() && !asked(reason):
		return objection{why: "may have arrived", unless: reason}
	case record.InDoubt() && !reason.MayHaveArrived() && !asked(v1alpha1.ReasonOutcomeUnknown):
		return objection{why: "an earlier attempt may have arrived", unless: v1alpha1.ReasonOutcomeUnknown}
	case reason == v1alpha1.ReasonCancelled && !asked(reason):
		return objection{why: "cancelled", unless: reason}
	case slices.Contains(OnlyIfAsked(), reason) && !asked(reason):
		return objection{why: "the address is dead, and vendors hold repeats against you", unless: reason}
	case r.ExpiresAt == nil && entry.ExpiresAt != nil && !entry.ExpiresAt.After(now):
		return objection{why: "past its expiresAt", obstacle: obstacleExpired}
	default:
		return objection{}
	}
}

// hasBadAddress is false for a national phone number, which the operator may have a region for by now.
func hasBadAddress(entry *content.Entry) bool {
	_, err := content.NormalizeAddress(entry.Channel, entry.To, "")
	return err != nil && !errors.Is(err, content.ErrNoRegion)
}

// renew makes a spec fit to be sent again. Its old key belongs to the delivery that failed.
func (r *RetryRules) renew(spec *v1alpha1.DeliverySpec, key string) {
	spec.Cancel, spec.IdempotencyKey = false, key
	if r.ExpiresAt != nil {
		spec.ExpiresAt = r.ExpiresAt
	}
}
