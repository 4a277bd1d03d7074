package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxBatchEntries is how many deliveries one MessageBatch may hold.
const MaxBatchEntries = 1000

// MessageBatch is up to 1,000 deliveries in one object, each with its own outcome.
// Its spec is frozen after creation, except suspend, cancel, their indexes and
// ttlAfterFinished. A delivery's id is <batch>:<index>, counted from 0.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=batch,categories=pabal
// +kubebuilder:selectablefield:JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Channel",type=string,JSONPath=".spec.channel"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=".status.total"
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=".status.pending"
// +kubebuilder:printcolumn:name="Sending",type=integer,JSONPath=".status.sending"
// +kubebuilder:printcolumn:name="Sent",type=integer,JSONPath=".status.sent"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.status.phase != oldSelf.status.phase || self.spec == oldSelf.spec || ((has(self.spec.cancel) && self.spec.cancel || !has(oldSelf.spec.cancel) || !oldSelf.spec.cancel) && (has(self.spec.channel) ? has(oldSelf.spec.channel) && self.spec.channel == oldSelf.spec.channel : !has(oldSelf.spec.channel)) && (has(self.spec.device) ? has(oldSelf.spec.device) && self.spec.device == oldSelf.spec.device : !has(oldSelf.spec.device)) && (has(self.spec.priority) ? has(oldSelf.spec.priority) && self.spec.priority == oldSelf.spec.priority : !has(oldSelf.spec.priority)) && (has(self.spec.purpose) ? has(oldSelf.spec.purpose) && self.spec.purpose == oldSelf.spec.purpose : !has(oldSelf.spec.purpose)) && (has(self.spec.sendAt) ? has(oldSelf.spec.sendAt) && self.spec.sendAt == oldSelf.spec.sendAt : !has(oldSelf.spec.sendAt)) && (has(self.spec.expiresAt) ? has(oldSelf.spec.expiresAt) && self.spec.expiresAt == oldSelf.spec.expiresAt : !has(oldSelf.spec.expiresAt)) && (has(self.spec.retry) ? has(oldSelf.spec.retry) && self.spec.retry == oldSelf.spec.retry : !has(oldSelf.spec.retry)) && (has(self.spec.onUnknownOutcome) ? has(oldSelf.spec.onUnknownOutcome) && self.spec.onUnknownOutcome == oldSelf.spec.onUnknownOutcome : !has(oldSelf.spec.onUnknownOutcome)) && (has(self.spec.template) ? self.spec.template : \"\") == (has(oldSelf.spec.template) ? oldSelf.spec.template : \"\") && (has(self.spec.locale) ? self.spec.locale : \"\") == (has(oldSelf.spec.locale) ? oldSelf.spec.locale : \"\") && (has(self.spec.provider) ? self.spec.provider : \"\") == (has(oldSelf.spec.provider) ? oldSelf.spec.provider : \"\") && (has(self.spec.category) ? self.spec.category : \"\") == (has(oldSelf.spec.category) ? oldSelf.spec.category : \"\") && (has(self.spec.subscriber) ? self.spec.subscriber : \"\") == (has(oldSelf.spec.subscriber) ? oldSelf.spec.subscriber : \"\") && (has(self.spec.notificationType) ? self.spec.notificationType : \"\") == (has(oldSelf.spec.notificationType) ? oldSelf.spec.notificationType : \"\") && (has(self.spec.idempotencyKey) ? self.spec.idempotencyKey : \"\") == (has(oldSelf.spec.idempotencyKey) ? oldSelf.spec.idempotencyKey : \"\") && (has(self.spec.sensitive) && self.spec.sensitive) == (has(oldSelf.spec.sensitive) && oldSelf.spec.sensitive) && ((has(self.spec.sensitive) && self.spec.sensitive && has(oldSelf.status) && has(oldSelf.status.finishedAt)) || ((has(self.spec.entries) ? has(oldSelf.spec.entries) && self.spec.entries == oldSelf.spec.entries : !has(oldSelf.spec.entries)) && (has(self.spec.entriesGzip) ? has(oldSelf.spec.entriesGzip) && self.spec.entriesGzip == oldSelf.spec.entriesGzip : !has(oldSelf.spec.entriesGzip)) && (has(self.spec.content) && has(self.spec.content.subject) ? self.spec.content.subject : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.subject) ? oldSelf.spec.content.subject : \"\") && (has(self.spec.content) && has(self.spec.content.body) ? self.spec.content.body : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.body) ? oldSelf.spec.content.body : \"\") && (has(self.spec.content) && has(self.spec.content.html) ? self.spec.content.html : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.html) ? oldSelf.spec.content.html : \"\") && (has(self.spec.content) && has(self.spec.content.url) ? self.spec.content.url : \"\") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.url) ? oldSelf.spec.content.url : \"\") && (has(self.spec.content) && has(self.spec.content.data) ? has(oldSelf.spec.content) && has(oldSelf.spec.content.data) && self.spec.content.data == oldSelf.spec.content.data : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.data))) && (has(self.spec.content) && has(self.spec.content.alimtalk) ? has(oldSelf.spec.content) && has(oldSelf.spec.content.alimtalk) && self.spec.content.alimtalk == oldSelf.spec.content.alimtalk : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.alimtalk))) && (has(self.spec.variables) ? has(oldSelf.spec.variables) && self.spec.variables == oldSelf.spec.variables : !has(oldSelf.spec.variables)) && (has(self.spec.email) ? has(oldSelf.spec.email) && self.spec.email == oldSelf.spec.email : !has(oldSelf.spec.email)) && (has(self.spec.fallback) && size(self.spec.fallback) > 0 ? has(oldSelf.spec.fallback) && self.spec.fallback == oldSelf.spec.fallback : !has(oldSelf.spec.fallback) || size(oldSelf.spec.fallback) == 0))))",message="the spec is frozen once created, and cancel cannot be undone: set cancel to true and create another object under a new name",fieldPath=".spec"
type MessageBatch struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec holds the entries and their defaults.
	// +required
	Spec MessageBatchSpec `json:"spec,omitzero"`

	// status holds the counts and every entry's record.
	// +kubebuilder:default={}
	// +optional
	Status MessageBatchStatus `json:"status,omitzero"`
}

// MessageBatchSpec is a Message's fields, as defaults, and the entries.
//
// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="oldSelf.hasValue() || has(self.entries) != has(self.entriesGzip)",message="set entries to one JSON object a line, or entriesGzip to the same compressed, but not both"
type MessageBatchSpec struct {
	DeliverySpec `json:",inline"`

	// entries is JSON Lines: at most 1,000 objects, each with `to` and any field of
	// a Message that differs from the batch's. Variables are merged by name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=786432
	// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.trim().split('\\n').size() <= 1000",optionalOldSelf=true,message="a batch holds at most 1,000 lines: split it, or let pabal send --file do so"
	// +optional
	Entries string `json:"entries,omitempty"`

	// entriesGzip is entries compressed with gzip. It may unpack to 8 MiB.
	// ---
	// Not format "byte": CEL decodes that with the URL alphabet, and would refuse most values.
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:MaxLength=786432
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]*={0,2}$`
	// +kubebuilder:validation:XValidation:rule="size(self) % 4 == 0",message="this base64 is cut short, or lacks its padding"
	// +optional
	EntriesGzip []byte `json:"entriesGzip,omitempty"`

	// suspend holds whatever has not been sent, until it is unset.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// suspendIndexes holds single entries, counted from 0, for as long as they are listed.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:Minimum=0
	// +kubebuilder:validation:items:Maximum=999
	// +listType=atomic
	// +optional
	SuspendIndexes []int32 `json:"suspendIndexes,omitempty"`

	// cancelIndexes cancels single entries, counted from 0. Indexes may be added later.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:Minimum=0
	// +kubebuilder:validation:items:Maximum=999
	// +listType=atomic
	// +optional
	CancelIndexes []int32 `json:"cancelIndexes,omitempty"`
}

// MessageBatchStatus is how far a MessageBatch has come.
type MessageBatchStatus struct {
	// phase becomes SENT when nothing is left open and at least one delivery was
	// sent, and FAILED when none was.
	// +kubebuilder:default=PENDING
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// reason is why the batch waits, or why all of it failed.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// message says the reason in a sentence.
	// +optional
	Message string `json:"message,omitempty"`

	// total is the number of entries.
	// +optional
	Total int32 `json:"total,omitempty"`

	Counts `json:",inline"`

	// finishedAt is when the last delivery ended.
	// +optional
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`

	// records holds every entry's status, packed. `pabal status` shows them.
	// +optional
	Records string `json:"records,omitempty"`

	ObjectStatus `json:",inline"`
}

// MessageBatchList is a list of MessageBatches.
//
// +kubebuilder:object:root=true
type MessageBatchList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []MessageBatch `json:"items"`
}
