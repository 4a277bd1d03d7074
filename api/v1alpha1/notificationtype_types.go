package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NotificationType says how one kind of event reaches people. Subscribers set
// their preferences by its name, which is also its deliveries' category.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=nt,categories=pabal
// +kubebuilder:printcolumn:name="Channels",type=string,JSONPath=".spec.channels"
// +kubebuilder:printcolumn:name="Purpose",type=string,JSONPath=".spec.purpose"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is also a category, so it may have 63 characters"
type NotificationType struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec holds the template, the channels and the rules.
	Spec NotificationTypeSpec `json:"spec"`

	// status says whether the template serves every channel.
	// +kubebuilder:default={}
	// +optional
	Status ObjectStatus `json:"status,omitzero"`
}

// NotificationTypeSpec is how one kind of event reaches people.
type NotificationTypeSpec struct {
	// template names a MessageTemplate in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Template string `json:"template"`

	// channels are those that are used unless a subscriber prefers otherwise.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=set
	Channels []Channel `json:"channels"`

	// priority is that of its deliveries. critical skips quiet hours, digests and
	// caps, and high is never digested. The default is normal.
	// +optional
	Priority Priority `json:"priority,omitempty"`

	// purpose is mandatory, which ignores preferences; service, the default; or
	// marketing, which needs consent.
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`

	// description is what subscribers see on their preferences page. The default is the name.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Description string `json:"description,omitempty"`

	// digest gathers a subscriber's events into one message.
	// +optional
	Digest *Digest `json:"digest,omitempty"`

	// caps limit what a subscriber gets on a channel, counted over all types. The
	// overflow waits, and is merged where one message can show it all. Push has 20 an hour unless it is listed.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Caps []Cap `json:"caps,omitempty"`

	// sendWindow is the only time of day at which to send, in the subscriber's zone.
	// +optional
	SendWindow *DailyWindow `json:"sendWindow,omitempty"`

	// defaultTimezone is the zone of a subscriber who has none, such as Asia/Seoul. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	DefaultTimezone string `json:"defaultTimezone,omitempty"`

	// tracking counts the opens and clicks of emails. There is none by default.
	// +optional
	Tracking *Tracking `json:"tracking,omitempty"`
}

// Digest gathers a subscriber's events into one message.
type Digest struct {
	// window is how long to gather, from the first event.
	// +kubebuilder:validation:XValidation:rule="self >= duration('1s') && self <= duration('744h')",message="set window between 1s and 744h"
	Window Duration `json:"window"`

	// groupBy names the variables whose values must be equal for events to share a digest.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=100
	// +listType=set
	// +optional
	GroupBy []string `json:"groupBy,omitempty"`
}

// Cap is the most that a subscriber gets on a channel in any stretch of time.
type Cap struct {
	// channel is the medium that is limited.
	// +kubebuilder:validation:XValidation:rule="self != 'inapp'",message="the inbox is never held, so it has no cap"
	Channel Channel `json:"channel"`

	// limit counts a message to several devices once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Limit int32 `json:"limit"`

	// per is the stretch of time.
	// +kubebuilder:validation:XValidation:rule="self >= duration('1s') && self <= duration('744h')",message="set per between 1s and 744h"
	Per Duration `json:"per"`
}

// DailyWindow is the same stretch of every day, by the clock on the wall. It
// crosses midnight if it ends earlier than it starts.
//
// +kubebuilder:validation:XValidation:rule="self.start != self.end",message="set start and end to different times"
type DailyWindow struct {
	// start is the first minute, such as "22:00".
	Start TimeOfDay `json:"start"`
	// end is the first minute after it.
	End TimeOfDay `json:"end"`
}

// TimeOfDay is hours and minutes, from "00:00" to "23:59".
//
// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
// +kubebuilder:validation:MaxLength=5
type TimeOfDay string

// Tracking counts what the recipients of an email do with it.
type Tracking struct {
	// opens adds an invisible image to the HTML.
	// +optional
	Opens bool `json:"opens,omitempty"`

	// clicks leads the HTML's links through the operator's public URL.
	// +optional
	Clicks bool `json:"clicks,omitempty"`
}

// NotificationTypeList is a list of NotificationTypes.
//
// +kubebuilder:object:root=true
type NotificationTypeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []NotificationType `json:"items"`
}
