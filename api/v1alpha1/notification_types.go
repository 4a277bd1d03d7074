package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxNamedSubscribers is how many subscribers one Notification may name.
const MaxNamedSubscribers = 1000

// Notification is one event that people should hear of. Its NotificationType and
// each person's preferences decide whether, when and by what. It needs Postgres.
// Its spec is frozen after creation, except suspend, cancel and ttlAfterFinished.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=notif,categories=pabal
// +kubebuilder:selectablefield:JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=".spec.type"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Audience",type=integer,JSONPath=".status.audience"
// +kubebuilder:printcolumn:name="Handled",type=integer,JSONPath=".status.handled"
// +kubebuilder:printcolumn:name="Held",type=integer,JSONPath=".status.held"
// +kubebuilder:printcolumn:name="Sent",type=integer,JSONPath=".status.sent"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="Left Out",type=integer,JSONPath=".status.leftOut"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Notification struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what happened, and who should hear of it.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf || (self.type == oldSelf.type && self.to == oldSelf.to && (has(self.actor) ? has(oldSelf.actor) && self.actor == oldSelf.actor : !has(oldSelf.actor)) && (has(self.variables) ? has(oldSelf.variables) && self.variables == oldSelf.variables : !has(oldSelf.variables)) && (has(self.sendAt) ? has(oldSelf.sendAt) && self.sendAt == oldSelf.sendAt : !has(oldSelf.sendAt)) && (has(self.expiresAt) ? has(oldSelf.expiresAt) && self.expiresAt == oldSelf.expiresAt : !has(oldSelf.expiresAt)) && (has(self.idempotencyKey) ? self.idempotencyKey : \"\") == (has(oldSelf.idempotencyKey) ? oldSelf.idempotencyKey : \"\") && (has(self.cancel) && self.cancel || !has(oldSelf.cancel) || !oldSelf.cancel))",message="the spec is frozen once created, and cancel cannot be undone: set cancel to true and create another object under a new name"
	// +required
	Spec NotificationSpec `json:"spec,omitzero"`

	// status is how far it has come.
	// +kubebuilder:default={}
	// +optional
	Status NotificationStatus `json:"status,omitzero"`
}

// NotificationSpec is what happened, and who should hear of it.
//
// +kubebuilder:validation:XValidation:rule="!has(self.sendAt) || !has(self.expiresAt) || self.sendAt < self.expiresAt",message="set expiresAt later than sendAt"
type NotificationSpec struct {
	// type names a NotificationType in this namespace. The notification waits until it exists.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Type string `json:"type"`

	// to is who should hear of it.
	To Recipients `json:"to"`

	// actor is who caused it. Templates get it as `actor`, and digests count each once.
	// +optional
	Actor *Actor `json:"actor,omitempty"`

	// variables are the template's values, and may take 64 KiB. In YAML, quote
	// numbers that have a leading zero or plus, or more than 15 digits.
	// +optional
	Variables *Values `json:"variables,omitempty"`

	// sendAt is the earliest time to begin. The default is now.
	// +optional
	SendAt *Time `json:"sendAt,omitempty"`

	// expiresAt is when to give up on whatever has not been sent. By default, what
	// is held never expires, and a delivery does 72 hours after it is due.
	// +optional
	ExpiresAt *Time `json:"expiresAt,omitempty"`

	// idempotencyKey makes later Notifications with the same key in this namespace end as Duplicate.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	IdempotencyKey string `json:"idempotencyKey,omitempty"`

	// suspend holds whatever has not been sent, until it is unset.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// cancel stops whatever has not been sent. It may be set later, and cannot be unset.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// ttlAfterFinished is how long the object stays once it has ended. The default is 24h.
	// +optional
	TTLAfterFinished *Duration `json:"ttlAfterFinished,omitempty"`
}

// Recipients are some subscribers, or those of a topic.
//
// +kubebuilder:validation:XValidation:rule="has(self.subscribers) != has(self.topic)",message="set subscribers or topic, but not both"
type Recipients struct {
	// subscribers lists their ids. One that is named twice hears once.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Subscribers []string `json:"subscribers,omitempty"`

	// topic stands for its subscribers. Whoever follows it from start to end hears exactly once.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Topic string `json:"topic,omitempty"`

	// except lists the ids of subscribers to pass over, such as the actor's.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Except []string `json:"except,omitempty"`
}

// Actor is who caused an event.
type Actor struct {
	// id tells actors apart. The default is the name.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	ID string `json:"id,omitempty"`

	// name is what a template shows.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Name string `json:"name,omitempty"`
}

// NotificationStatus is how far a Notification has come. A digest counts for each of its events.
type NotificationStatus struct {
	// phase becomes SENT when nothing is left open and at least one delivery was
	// sent, and FAILED when none was.
	// +kubebuilder:default=PENDING
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// reason is why it waits, or why nothing was sent.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// message says the reason in a sentence.
	// +optional
	Message string `json:"message,omitempty"`

	// audience is how many subscribers it is for. A topic's is an estimate until all are handled.
	// +optional
	Audience int32 `json:"audience"`

	// handled is how many of them have been decided on.
	// +optional
	Handled int32 `json:"handled"`

	// held counts, by subscriber and channel, what waits for a digest, quiet hours or a cap.
	// +optional
	Held int32 `json:"held"`

	// leftOut counts, by subscriber and channel, what was never to be sent. History says why.
	// +optional
	LeftOut int32 `json:"leftOut"`

	Counts `json:",inline"`

	// finishedAt is when nothing was left open.
	// +optional
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`

	ObjectStatus `json:",inline"`
}

// NotificationList is a list of Notifications.
//
// +kubebuilder:object:root=true
type NotificationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Notification `json:"items"`
}
