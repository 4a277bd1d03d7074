package delivery

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Bounds on what a vendor can make us store, in bytes.
const (
	maxDetail   = 300
	maxCode     = 64
	maxVendorID = 160
)

// Result is what a vendor said of one attempt: in its reply, in a report or when polled.
type Result struct {
	Outcome v1alpha1.Outcome
	// VendorID is the vendor's id for the message.
	VendorID string
	// Code is the vendor's own result code.
	Code string
	// Detail is the vendor's reason in words.
	Detail string
	// Objection is what the recipient said of a message that arrived. Only reports and polls bring one.
	Objection Objection
	// RetryAfter is how long the vendor asked us to stay away.
	RetryAfter time.Duration
	// RecipientOnly is true if a failure that is retried concerns this recipient
	// alone, such as one device's rate limit. It must neither open the provider's
	// circuit nor hold its other deliveries back.
	RecipientOnly bool
	// Unsuited is true for a refusal that another provider may not share, as of a
	// foreign number at a Korean agency. Each then gets its turn before it counts.
	Unsuited bool
	// TooLarge is true for a refusal of content past the vendor's limit, for which the vendor was not called.
	TooLarge bool
}

// wait is our own backoff, or the vendor's if that is longer.
func (r *Result) wait(backoff time.Duration) time.Duration {
	return max(backoff, min(r.RetryAfter, maxBackoff))
}

// certainty ranks outcomes. News of an attempt counts only if it outranks what
// is known, so repeated and reordered reports come to the same end.
func certainty(outcome v1alpha1.Outcome) int {
	switch outcome {
	case "":
		return 0
	case v1alpha1.OutcomeUnknown:
		return 1
	case v1alpha1.OutcomeAwaitingReport:
		return 3
	case v1alpha1.OutcomeAccepted:
		return 4
	case v1alpha1.OutcomeUndelivered, v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeOptedOut:
		return 5
	case v1alpha1.OutcomeDelivered:
		return 6
	case v1alpha1.OutcomeBounced:
		return 7
	default: // The vendor's reply refused it, though a report may still prove otherwise.
		return 2
	}
}

func arrived(outcome v1alpha1.Outcome) bool {
	return outcome == v1alpha1.OutcomeAccepted || outcome == v1alpha1.OutcomeDelivered
}

func undecided(outcome v1alpha1.Outcome) bool {
	return outcome == "" || outcome == v1alpha1.OutcomeUnknown || outcome == v1alpha1.OutcomeAwaitingReport
}

func mayHaveArrived(outcome v1alpha1.Outcome) bool { return arrived(outcome) || undecided(outcome) }

// refunded outcomes are the provider's fault, and cost the delivery no attempt.
func refunded(outcome v1alpha1.Outcome) bool {
	switch outcome {
	case v1alpha1.OutcomeNotReached, v1alpha1.OutcomeThrottled, v1alpha1.OutcomeAccountFault, v1alpha1.OutcomeOutage:
		return true
	default:
		return false
	}
}

// ProviderFault reports whether an outcome speaks against the provider rather than the message.
func ProviderFault(outcome v1alpha1.Outcome) bool {
	return refunded(outcome) || outcome == v1alpha1.OutcomeVendorError || outcome == v1alpha1.OutcomeUnknown
}

// bounded makes outside text one line of valid UTF-8, and shows where it was cut.
func bounded(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	if len(text) <= limit {
		return text
	}
	const ellipsis = "…"
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
