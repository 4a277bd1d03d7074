package delivery

import "github.com/pabal-dev/pabal/api/v1alpha1"

// Objection is a recipient's wish, passed on by a vendor, to get no more such messages.
// It is about the address, and changes nothing in the delivery that prompted it.
type Objection string

// The objections.
const (
	// Complained means that the recipient marked the message as spam.
	Complained Objection = "Complained"
	// Unsubscribed means that the recipient opted out with the vendor.
	Unsubscribed Objection = "Unsubscribed"
	// Refused means that the recipient had opted out before, so that the message never reached them.
	Refused Objection = "Refused"
)

// Objected is the objection that a result brings or that its outcome implies, if any.
func (r *Result) Objected() Objection {
	if r.Outcome == v1alpha1.OutcomeOptedOut {
		return Refused
	}
	return r.Objection
}
