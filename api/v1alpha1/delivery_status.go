package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Phase is where a delivery stands.
//
// +kubebuilder:validation:Enum=PENDING;SENDING;SENT;FAILED
type Phase string

// The phases.
const (
	PhasePending Phase = "PENDING"
	PhaseSending Phase = "SENDING"
	PhaseSent    Phase = "SENT"
	PhaseFailed  Phase = "FAILED"
)

// Finished reports whether nothing more will be sent.
func (p Phase) Finished() bool { return p == PhaseSent || p == PhaseFailed }

// Reason says why a delivery waits, or how it ended.
type Reason string

// Why a PENDING delivery waits.
const (
	ReasonScheduled           Reason = "Scheduled"
	ReasonSuspended           Reason = "Suspended"
	ReasonRestored            Reason = "Restored"
	ReasonNoProvider          Reason = "NoProvider"
	ReasonNoTemplate          Reason = "NoTemplate"
	ReasonProviderUnavailable Reason = "ProviderUnavailable"
	ReasonDatabaseUnavailable Reason = "DatabaseUnavailable"
	ReasonRetrying            Reason = "Retrying"
	// ReasonStoreFull marks a MessageBatch that arrived while its namespace was
	// past its share of the store budget.
	ReasonStoreFull Reason = "StoreFull"
	// ReasonQuietHours also stands for a type's sendWindow, and for Korea's night.
	ReasonQuietHours Reason = "QuietHours"
	ReasonCapped     Reason = "Capped"
	ReasonDigesting  Reason = "Digesting"
	ReasonNoType     Reason = "NoType"
	// ReasonNotConfigured marks marketing that lacks a setting without which it would be unlawful.
	ReasonNotConfigured Reason = "NotConfigured"
)

// What a SENDING delivery waits for, once the call to the vendor is over.
const (
	ReasonAwaitingReport Reason = "AwaitingReport"
	ReasonAskingVendor   Reason = "AskingVendor"
)

// How a SENT delivery ended.
const (
	ReasonAccepted  Reason = "Accepted"
	ReasonDelivered Reason = "Delivered"
)

// How a FAILED delivery ended.
const (
	ReasonCancelled         Reason = "Cancelled"
	ReasonExpired           Reason = "Expired"
	ReasonInvalid           Reason = "Invalid"
	ReasonDuplicate         Reason = "Duplicate"
	ReasonAttemptsExhausted Reason = "AttemptsExhausted"
	ReasonRejected          Reason = "Rejected"
	ReasonBadAddress        Reason = "BadAddress"
	ReasonUndelivered       Reason = "Undelivered"
	ReasonBounced           Reason = "Bounced"
	ReasonOutcomeUnknown    Reason = "OutcomeUnknown"
	ReasonNoReport          Reason = "NoReport"
)

// Why a person was left out. Such a delivery is FAILED too.
const (
	ReasonSuppressed        Reason = "Suppressed"
	ReasonOptedOut          Reason = "OptedOut"
	ReasonNoConsent         Reason = "NoConsent"
	ReasonNoAddress         Reason = "NoAddress"
	ReasonUnknownSubscriber Reason = "UnknownSubscriber"
)

// LeftOut reports whether a delivery that FAILED for this reason was never to be sent.
func (r Reason) LeftOut() bool {
	return r == ReasonSuppressed || r == ReasonOptedOut || r == ReasonNoConsent || r == ReasonNoAddress || r == ReasonUnknownSubscriber
}

// MayHaveArrived reports whether a delivery that FAILED for this reason could
// have reached its recipient all the same.
func (r Reason) MayHaveArrived() bool { return r == ReasonOutcomeUnknown || r == ReasonNoReport }

// Outcome is what came of one attempt. It is empty while the attempt is under way.
type Outcome string

// The outcomes.
const (
	// OutcomeAccepted means the vendor took the message and will say no more.
	OutcomeAccepted Outcome = "Accepted"
	// OutcomeAwaitingReport means the vendor took it, and a report or poll will decide.
	OutcomeAwaitingReport Outcome = "AwaitingReport"
	// OutcomeDelivered means the vendor reported that it arrived.
	OutcomeDelivered Outcome = "Delivered"

	// OutcomeNotReached means the request surely did not reach the vendor.
	OutcomeNotReached Outcome = "NotReached"
	// OutcomeThrottled means the vendor asked for less traffic.
	OutcomeThrottled Outcome = "Throttled"
	// OutcomeAccountFault means the credentials, balance or set-up are at fault.
	OutcomeAccountFault Outcome = "AccountFault"
	// OutcomeVendorError means the vendor failed in a way that may pass.
	OutcomeVendorError Outcome = "VendorError"
	// OutcomeOutage is a vendor error that turned out to be part of an outage.
	OutcomeOutage Outcome = "Outage"

	// OutcomeRejected means the vendor refused this message for good.
	OutcomeRejected Outcome = "Rejected"
	// OutcomeBadAddress means the address does not exist, or no longer does.
	OutcomeBadAddress Outcome = "BadAddress"
	// OutcomeUndelivered means the vendor reported that it did not arrive.
	OutcomeUndelivered Outcome = "Undelivered"
	// OutcomeBounced means the recipient's mail server refused it for good.
	OutcomeBounced Outcome = "Bounced"
	// OutcomeOptedOut means the vendor did not send it, because the recipient had opted out there.
	OutcomeOptedOut Outcome = "OptedOut"

	// OutcomeUnknown means the request may have reached the vendor, and no answer came back.
	OutcomeUnknown Outcome = "Unknown"
)

// DeliveryStatus is all that is known of one delivery.
type DeliveryStatus struct {
	// phase is PENDING, SENDING, SENT or FAILED.
	// +kubebuilder:default=PENDING
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// reason is why the delivery waits, or how it ended.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// message says the reason in a sentence.
	// +optional
	Message string `json:"message,omitempty"`

	// provider is the ChannelProvider of the attempt that decided, or else of the latest.
	// +optional
	Provider string `json:"provider,omitempty"`

	// providerMessageID is the vendor's id for that attempt.
	// +optional
	ProviderMessageID string `json:"providerMessageID,omitempty"`

	// attempts lists up to ten attempts, oldest first.
	// +listType=atomic
	// +optional
	Attempts []Attempt `json:"attempts,omitempty"`

	// possibleDuplicate is true if the message was sent again after an attempt that may have arrived.
	// +optional
	PossibleDuplicate bool `json:"possibleDuplicate,omitempty"`

	// nextAttemptAt is the earliest time of the next attempt.
	// +optional
	NextAttemptAt *metav1.MicroTime `json:"nextAttemptAt,omitempty"`

	// sentAt is when a vendor accepted the message.
	// +optional
	SentAt *metav1.MicroTime `json:"sentAt,omitempty"`

	// deliveredAt is when the report of its arrival came.
	// +optional
	DeliveredAt *metav1.MicroTime `json:"deliveredAt,omitempty"`

	// finishedAt is when the delivery first became SENT or FAILED.
	// +optional
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`

	// progress is what the operator needs to carry on after a restart.
	// +optional
	Progress *Progress `json:"progress,omitempty"`
}

// Attempt is one call to a vendor.
type Attempt struct {
	// claim numbers the attempt. A number is never reused within a delivery.
	Claim int32 `json:"claim"`

	// time is when the attempt was claimed.
	Time metav1.MicroTime `json:"time"`

	// channel is the medium that was tried.
	Channel Channel `json:"channel"`

	// fallback is the position in spec.fallback, from 1, or 0 for the first channel.
	// +optional
	Fallback int32 `json:"fallback,omitempty"`

	// provider names the ChannelProvider.
	Provider string `json:"provider"`

	// shared is true if the provider is a shared one in the operator's namespace.
	// +optional
	Shared bool `json:"shared,omitempty"`

	// outcome is empty while the attempt is under way.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// code is the vendor's own result code.
	// +optional
	Code string `json:"code,omitempty"`

	// providerMessageID is the vendor's id for this attempt.
	// +optional
	ProviderMessageID string `json:"providerMessageID,omitempty"`
}

// Progress is the state machine's own bookkeeping.
type Progress struct {
	// claims is the number of the latest claim.
	// +optional
	Claims int32 `json:"claims,omitempty"`

	// claimant is the process that holds the claim.
	// +optional
	Claimant string `json:"claimant,omitempty"`

	// deadline is when a SENDING delivery stops waiting for its claimant or report.
	// +optional
	Deadline *metav1.MicroTime `json:"deadline,omitempty"`

	// fallback is the position in spec.fallback, from 1, or 0 for the first channel.
	// +optional
	Fallback int32 `json:"fallback,omitempty"`

	// spent counts the attempts charged on this channel.
	// +optional
	Spent int32 `json:"spent,omitempty"`

	// refunds counts the attempts in a row that were not charged.
	// +optional
	Refunds int32 `json:"refunds,omitempty"`

	// blockedSince is since when no provider has been able to take the delivery.
	// +optional
	BlockedSince *metav1.MicroTime `json:"blockedSince,omitempty"`

	// deferredSeconds is how long quiet hours have held the delivery, which does not count toward its default lifetime.
	// +optional
	DeferredSeconds int32 `json:"deferredSeconds,omitempty"`
}

// ObjectStatus is what tools such as Flux read to tell whether an object is healthy.
type ObjectStatus struct {
	// observedGeneration is the generation that the status describes, or -1
	// before the operator has seen the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready and, where they apply, Stalled and Drained.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Counts are numbers of deliveries by phase.
type Counts struct {
	// pending deliveries wait to be sent.
	// +optional
	Pending int32 `json:"pending"`

	// sending deliveries are with a vendor, or wait for its report.
	// +optional
	Sending int32 `json:"sending"`

	// sent deliveries were accepted or delivered.
	// +optional
	Sent int32 `json:"sent"`

	// failed deliveries have ended any other way.
	// +optional
	Failed int32 `json:"failed"`
}

// Add counts n more deliveries in a phase.
func (c *Counts) Add(phase Phase, n int32) {
	switch phase {
	case PhasePending:
		c.Pending += n
	case PhaseSending:
		c.Sending += n
	case PhaseSent:
		c.Sent += n
	case PhaseFailed:
		c.Failed += n
	}
}
