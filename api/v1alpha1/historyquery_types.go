package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HistoryQuery asks the operator for one page of a namespace's deliveries, live or
// archived. It is how `pabal history` reaches the archive through any kubeconfig.
// The operator answers in the status, and deletes the query a minute later.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=historyqueries
type HistoryQuery struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the question.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a query is answered once: create another"
	Spec HistoryFilter `json:"spec"`

	// status is the answer.
	// +optional
	Status HistoryQueryStatus `json:"status,omitzero"`
}

// HistoryFilter selects deliveries. Every field that is set must match.
type HistoryFilter struct {
	// id is a Message's name, <batch>:<index>, or a batch's name for all of its entries.
	// +kubebuilder:validation:MaxLength=257
	// +optional
	ID string `json:"id,omitempty"`

	// to is an address, in any spelling.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	To string `json:"to,omitempty"`

	// subscriber is a subscriber's id. It also finds what is held, and where the person was left out.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Subscriber string `json:"subscriber,omitempty"`

	// key is an idempotency key.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Key string `json:"key,omitempty"`

	// providerMessageID is a vendor's id for any of the attempts.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	ProviderMessageID string `json:"providerMessageID,omitempty"`

	// category is the spec's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Category string `json:"category,omitempty"`

	// channel is the one that the delivery is on, or ended on.
	// +optional
	Channel Channel `json:"channel,omitempty"`

	// phase is the status's.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// since is the earliest time of registration.
	// +optional
	Since *Time `json:"since,omitempty"`

	// until is the time of registration that the deliveries are before.
	// +optional
	Until *Time `json:"until,omitempty"`

	// limit is the most deliveries on the page. The default is 50.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Limit int32 `json:"limit,omitempty"`

	// after is the `next` of the page before.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	After string `json:"after,omitempty"`
}

// HistoryQueryStatus is the answer to a HistoryQuery.
type HistoryQueryStatus struct {
	// pageGzip is a DeliveryPage as JSON, compressed with gzip.
	// +optional
	PageGzip []byte `json:"pageGzip,omitempty"`

	// error says why there is no page.
	// +optional
	Error string `json:"error,omitempty"`
}

// HistoryQueryList is a list of HistoryQueries.
//
// +kubebuilder:object:root=true
type HistoryQueryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []HistoryQuery `json:"items"`
}

// Delivery is one content to one address, as lookups and searches give it. It holds no message text.
type Delivery struct {
	// id is a Message's name, or <batch>:<index>.
	ID string `json:"id"`
	// createdAt is when the delivery was registered.
	CreatedAt metav1.Time `json:"createdAt"`
	// channel and to are those that the delivery is on, or ended on.
	Channel        Channel  `json:"channel"`
	To             string   `json:"to"`
	Subscriber     string   `json:"subscriber,omitempty"`
	Template       string   `json:"template,omitempty"`
	Priority       Priority `json:"priority"`
	Category       string   `json:"category,omitempty"`
	IdempotencyKey string   `json:"idempotencyKey,omitempty"`

	DeliveryStatus `json:",inline"`
	Engagement     `json:",inline"`
}

// Engagement is what the recipient did with a delivery. Each time is that of the first such event.
type Engagement struct {
	// receivedAt is when the app said that it arrived.
	ReceivedAt *metav1.Time `json:"receivedAt,omitempty"`
	// openedAt is when it was opened, or else clicked.
	OpenedAt  *metav1.Time `json:"openedAt,omitempty"`
	ClickedAt *metav1.Time `json:"clickedAt,omitempty"`
	// optedOutAt is when the recipient unsubscribed through it.
	OptedOutAt *metav1.Time `json:"optedOutAt,omitempty"`
	// complainedAt is when the recipient marked it as spam.
	ComplainedAt *metav1.Time `json:"complainedAt,omitempty"`

	// action, deviceType, osVersion and appVersion are as the app's receipts gave them.
	Action     string `json:"action,omitempty"`
	DeviceType string `json:"deviceType,omitempty"`
	OSVersion  string `json:"osVersion,omitempty"`
	AppVersion string `json:"appVersion,omitempty"`
}

// DeliveryPage is one page of a search, newest first.
type DeliveryPage struct {
	Items []Delivery `json:"items"`
	// next is the `after` of the following page, or empty on the last.
	Next string `json:"next,omitempty"`
}
