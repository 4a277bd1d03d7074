package delivery

import (
	"cmp"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var sentences = map[v1alpha1.Reason]string{
	v1alpha1.ReasonScheduled:           "It waits for its sendAt.",
	v1alpha1.ReasonSuspended:           "Its batch is suspended.",
	v1alpha1.ReasonRestored:            "It was restored from a backup and may have been sent before. Annotate it " + v1alpha1.RestoredAnnotation + "=" + v1alpha1.RestoredSend + " to send it, or cancel it.",
	v1alpha1.ReasonNoProvider:          "No ChannelProvider carries its channel.",
	v1alpha1.ReasonNoTemplate:          "Its MessageTemplate is missing.",
	v1alpha1.ReasonProviderUnavailable: "No provider can take it now.",
	v1alpha1.ReasonDatabaseUnavailable: "It needs the database, which is unavailable.",
	v1alpha1.ReasonRetrying:            "It will be tried again.",
	v1alpha1.ReasonStoreFull:           "The namespace is past its share of the store budget, so it is sent slowly.",
	v1alpha1.ReasonQuietHours:          "It waits for the subscriber's quiet hours to end.",
	v1alpha1.ReasonCapped:              "The subscriber has had as many as a cap allows. It waits, and is merged with what follows.",
	v1alpha1.ReasonDigesting:           "It waits for other events, to be sent in one digest.",
	v1alpha1.ReasonNoType:              "Its NotificationType is missing.",
	v1alpha1.ReasonNotConfigured:       "It is marketing, and lacks a setting that it needs.",
	v1alpha1.ReasonSuppressed:          "The address is suppressed.",
	v1alpha1.ReasonOptedOut:            "The subscriber has turned this off.",
	v1alpha1.ReasonNoConsent:           "The recipient has not consented to marketing on this channel.",
	v1alpha1.ReasonNoAddress:           "The subscriber has no address or device for this channel.",
	v1alpha1.ReasonUnknownSubscriber:   "There is no subscriber with this id.",
	v1alpha1.ReasonAwaitingReport:      "The vendor took it, and has yet to report.",
	v1alpha1.ReasonAskingVendor:        "The vendor is being asked whether it got the message.",
	v1alpha1.ReasonAccepted:            "The vendor accepted it.",
	v1alpha1.ReasonDelivered:           "The vendor reported that it arrived.",
	v1alpha1.ReasonCancelled:           "It was cancelled before it was sent.",
	v1alpha1.ReasonExpired:             "It expired before it was sent.",
	v1alpha1.ReasonInvalid:             "It cannot be sent as it is written.",
	v1alpha1.ReasonDuplicate:           "Its idempotency key was already used.",
	v1alpha1.ReasonAttemptsExhausted:   "Every attempt failed.",
	v1alpha1.ReasonRejected:            "The vendor refused it.",
	v1alpha1.ReasonBadAddress:          "The address does not exist.",
	v1alpha1.ReasonUndelivered:         "The vendor reported that it did not arrive.",
	v1alpha1.ReasonBounced:             "The recipient's mail server refused it.",
	v1alpha1.ReasonOutcomeUnknown:      "An attempt got no answer. It may have arrived.",
	v1alpha1.ReasonNoReport:            "The vendor took it and never reported. It may have arrived.",
}

// Sentence says a phase and reason in words.
func Sentence(phase v1alpha1.Phase, reason v1alpha1.Reason) string {
	if reason == "" && phase == v1alpha1.PhaseSending {
		return "It is being sent."
	}
	return cmp.Or(sentences[reason], "It waits for its turn.")
}

// Explain says in a sentence why the delivery waits or how it ended.
func (r *Record) Explain() string { return cmp.Or(r.Detail, Sentence(r.Phase, r.Reason)) }
