package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Message is one content for one address. It is used once: its spec is frozen
// after creation, except cancel and ttlAfterFinished, and the outcome shows in
// its status. Creating the same name twice is one message.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=msg,categories=pabal
// +kubebuilder:selectablefield:JSONPath=".status.phase"
// +kubebuilder:selectablefield:JSONPath=".status.reason"
// +kubebuilder:selectablefield:JSONPath=".spec.channel"
// +kubebuilder:printcolumn:name="Channel",type=string,JSONPath=".spec.channel"
// +kubebuilder:printcolumn:name="To",type=string,JSONPath=".spec.to",priority=1
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=".status.provider"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.status.phase != oldSelf.status.phase || self.spec == oldSelf.spec || (self.spec.to == oldSelf.spec.to && (has(self.spec.cancel) && self.spec.cancel || !has(oldSelf.spec.cancel) || !oldSelf.spec.cancel) && (has(self.spec.channel) ? has(oldSelf.spec.channel) && self.spec.channel == oldSelf.spec.channel : !has(oldSelf.spec.channel)) && (has(self.spec.device) ? has(oldSelf.spec.device) && self.spec.device == oldSelf.spec.device : !has(oldSelf.spec.device)) && (has(self.spec.priority) ? has(oldSelf.spec.priority) && self.spec.priority == oldSelf.spec.priority : !has(oldSelf.spec.priority)) && (has(self.spec.purpose) ? has(oldSelf.spec.purpose) && self.spec.purpose == oldSelf.spec.purpose : !has(oldSelf.spec.purpose)) && (has(self.spec.sendAt) ? has(oldSelf.spec.sendAt) && self.spec.sendAt == oldSelf.spec.sendAt : !has(oldSelf.spec.sendAt)) && (has(self.spec.expiresAt) ? has(oldSelf.spec.expiresAt) && self.spec.expiresAt == oldSelf.spec.expiresAt : !has(oldSelf.spec.expiresAt)) && (has(self.spec.retry) ? has(oldSelf.spec.retry) && self.spec.retry == oldSelf.spec.retry : !has(oldSelf.spec.retry)) && (has(self.spec.onUnknownOutcome) ? has(oldSelf.spec.onUnknownOutcome) && self.spec.onUnknownOutcome == oldSelf.spec.onUnknownOutcome : !has(oldSelf.spec.onUnknownOutcome)) && (has(self.spec.template) ? self.spec.template : \"\") == (has(oldSelf.spec.template) ? oldSelf.spec.template : \"\") && (has(self.spec.locale) ? self.spec.locale : \"\") == (has(oldSelf.spec.locale) ? oldSelf.spec.locale : \"\") && (has(self.spec.provider) ? self.spec.provider : \"\") == (has(oldSelf.spec.provider) ? oldSelf.spec.provider : \"\") && (has(self.spec.category) ? self.spec.category : \"\") == (has(oldSelf.spec.category) ? oldSelf.spec.category : \"\") && (has(self.spec.subscriber) ? self.spec.subscriber : \"\") == (has(oldSelf.spec.subscriber) ? oldSelf.spec.subscriber : \"\") && (has(self.spec.notificationType) ? self.spec.notificationType : \"\") == (has(oldSelf.spec.notificationType) ? oldSelf.spec.notificationType : \"\") && (has(self.spec.idempotencyKey) ? self.spec.idempotencyKey : \"\") == (has(oldSelf.spec.idempotencyKey) ? oldSelf.spec.idempotencyKey : \"\") && (has(self.spec.sensitive) && self.spec.sensitive) == (has(oldSelf.spec.sensitive) && oldSelf.spec.sensitive) && ((has(self.spec.sensitive) && self.spec.sensitive && has(oldSelf.status) && has(oldSelf.status.finishedAt)) || ((has(self.spec.content) && has(self.spec.content.subject) ? self.spec.content.subject : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.subject) ? oldSelf.spec.content.subject : \"\") && (has(self.spec.content) && has(self.spec.content.body) ? self.spec.content.body : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.body) ? oldSelf.spec.content.body : \"\") && (has(self.spec.content) && has(self.spec.content.html) ? self.spec.content.html : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.html) ? oldSelf.spec.content.html : \"\") && (has(self.spec.content) && has(self.spec.content.url) ? self.spec.content.url : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.url) ? oldSelf.spec.content.url : \"\") && (has(self.spec.content) && has(self.spec.content.data) ? has(oldSelf.spec.content) && has(oldSelf.spec.content.data) && self.spec.content.data == oldSelf.spec.content.data : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.data))) && (has(self.spec.content) && has(self.spec.content.alimtalk) ? has(oldSelf.spec.content) && has(oldSelf.spec.content.alimtalk) && self.spec.content.alimtalk == oldSelf.spec.content.alimtalk : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.alimtalk))) && (has(self.spec.variables) ? has(oldSelf.spec.variables) && self.spec.variables == oldSelf.spec.variables : !has(oldSelf.spec.variables)) && (has(self.spec.email) ? has(oldSelf.spec.email) && self.spec.email == oldSelf.spec.email : !has(oldSelf.spec.email)) && (has(self.spec.fallback) && size(self.spec.fallback) > 0 ? has(oldSelf.spec.fallback) && self.spec.fallback == oldSelf.spec.fallback : !has(oldSelf.spec.fallback) || size(oldSelf.spec.fallback) == 0))))",message="the spec is frozen once created, and cancel cannot be undone: set cancel to true and create another object under a new name",fieldPath=".spec"
type Message struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what to send, to whom and how.
	// +required
	Spec MessageSpec `json:"spec,omitzero"`

	// status is how far the message has come.
	// +kubebuilder:default={}
	// +optional
	Status MessageStatus `json:"status,omitzero"`
}

// MessageSpec is what to send, to whom and how.
//
// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="oldSelf.hasValue() || has(self.channel)",message="set channel to email, sms, alimtalk, push, webpush, inapp, chat or webhook",fieldPath=".channel",reason="FieldValueRequired"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || has(self.content) || self.?template.orValue(\"\") != \"\"",optionalOldSelf=true,message="set content to the text to send, or template to the name of a MessageTemplate"
type MessageSpec struct {
	// to is the address: an email address, a phone number, a push token, a web push
	// subscription or a chat destination. In YAML, quote a phone number.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	To string `json:"to"`

	DeliverySpec `json:",inline"`
}

// MessageStatus is how far a Message has come.
type MessageStatus struct {
	DeliveryStatus `json:",inline"`
	ObjectStatus   `json:",inline"`
}

// MessageList is a list of Messages.
//
// +kubebuilder:object:root=true
type MessageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Message `json:"items"`
}
