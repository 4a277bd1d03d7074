package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ChannelProvider is an account with a vendor, through which messages of its
// namespace are sent. Changes to it and to its Secret apply without a restart.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=provider,categories=pabal
// +kubebuilder:printcolumn:name="Vendor",type=string,JSONPath=".status.vendor"
// +kubebuilder:printcolumn:name="Channels",type=string,JSONPath=".spec.channels"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=".status.pending"
// +kubebuilder:printcolumn:name="Sending",type=integer,JSONPath=".status.sending"
// +kubebuilder:printcolumn:name="Sent",type=integer,JSONPath=".status.sent"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="Drained",type=string,JSONPath=".status.conditions[?(@.type=='Drained')].status",priority=1
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ChannelProvider struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the vendor's settings, and the limits on sending through it.
	Spec ChannelProviderSpec `json:"spec"`

	// status says whether the provider can send, and how much it has.
	// +kubebuilder:default={}
	// +optional
	Status ChannelProviderStatus `json:"status,omitzero"`
}

// ChannelProviderSpec is one vendor's settings, and the limits on sending through it.
type ChannelProviderSpec struct {
	// channels lists what this provider carries.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=set
	Channels []Channel `json:"channels"`

	// secretRef names the Secret with the vendor's credentials. It must be in this
	// namespace and have the label pabal.dev/credentials: "true".
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// order ranks a channel's providers: the lowest sends, and higher ones are its failover.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Order int32 `json:"order,omitempty"`

	// weight is this provider's share among those of equal order.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Weight int32 `json:"weight,omitempty"`

	// rateLimit holds for the whole installation. There is none by default.
	// +optional
	RateLimit *RateLimit `json:"rateLimit,omitempty"`

	// concurrency is how many sends may be under way at once. The default is 32, and 1000 for inapp.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	Concurrency int32 `json:"concurrency,omitempty"`

	// timeout bounds one call to the vendor. The default is 15s.
	// +kubebuilder:validation:XValidation:rule="self >= duration('100ms') && self <= duration('5m')",message="set timeout between 100ms and 5m"
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`

	// reportTimeout is how long to wait for a delivery report. The default depends on the vendor.
	// +kubebuilder:validation:XValidation:rule="self >= duration('1s')",message="set reportTimeout to 1s or more"
	// +optional
	ReportTimeout *Duration `json:"reportTimeout,omitempty"`

	// suspend stops new sends. Reports still arrive, and Drained turns true once none is awaited.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// sharedWith selects the namespaces that may send through this provider, after
	// their own; {} selects all. It is valid only in the operator's namespace.
	// +optional
	SharedWith *metav1.LabelSelector `json:"sharedWith,omitempty"`

	// advertising is added to marketing texts and pushes for people in Korea.
	// +optional
	Advertising *Advertising `json:"advertising,omitempty"`

	VendorSettings `json:",inline"`
}

// VendorSettings holds exactly one vendor's block.
//
// +kubebuilder:validation:XValidation:rule="[has(self.webhook), has(self.sandbox), has(self.inapp), has(self.smtp), has(self.sendgrid), has(self.ses), has(self.fcm), has(self.apns), has(self.webpush), has(self.twilio), has(self.solapi), has(self.nhncloud), has(self.bizppurio), has(self.slack), has(self.discord), has(self.telegram), has(self.teams)].exists_one(set, set)",message="set exactly one vendor block: webhook, sandbox, inapp, smtp, sendgrid, ses, fcm, apns, webpush, twilio, solapi, nhncloud, bizppurio, slack, discord, telegram or teams"
type VendorSettings struct {
	// webhook posts each message to an HTTP endpoint.
	// +optional
	Webhook *WebhookSettings `json:"webhook,omitempty"`
	// sandbox prints what it would send.
	// +optional
	Sandbox *SandboxSettings `json:"sandbox,omitempty"`
	// inapp fills subscribers' inboxes. It needs Postgres.
	// +optional
	InApp *InAppSettings `json:"inapp,omitempty"`
	// smtp sends email through a mail server.
	// +optional
	SMTP *SMTPSettings `json:"smtp,omitempty"`
	// sendgrid sends email through SendGrid.
	// +optional
	SendGrid *SendGridSettings `json:"sendgrid,omitempty"`
	// ses sends email through Amazon SES.
	// +optional
	SES *SESSettings `json:"ses,omitempty"`
	// fcm sends push notifications through Firebase Cloud Messaging.
	// +optional
	FCM *FCMSettings `json:"fcm,omitempty"`
	// apns sends push notifications through Apple.
	// +optional
	APNs *APNsSettings `json:"apns,omitempty"`
	// webpush sends notifications to browsers.
	// +optional
	WebPush *WebPushSettings `json:"webpush,omitempty"`
	// twilio sends SMS through Twilio.
	// +optional
	Twilio *TwilioSettings `json:"twilio,omitempty"`
	// solapi sends Korean SMS, LMS and Alimtalk through SOLAPI.
	// +optional
	Solapi *SolapiSettings `json:"solapi,omitempty"`
	// nhncloud sends Korean SMS, LMS and Alimtalk through NHN Cloud.
	// +optional
	NHNCloud *NHNCloudSettings `json:"nhncloud,omitempty"`
	// bizppurio sends Korean SMS, LMS and Alimtalk through Bizppurio.
	// +optional
	Bizppurio *BizppurioSettings `json:"bizppurio,omitempty"`
	// slack posts to Slack.
	// +optional
	Slack *SlackSettings `json:"slack,omitempty"`
	// discord posts to Discord.
	// +optional
	Discord *DiscordSettings `json:"discord,omitempty"`
	// telegram posts to Telegram.
	// +optional
	Telegram *TelegramSettings `json:"telegram,omitempty"`
	// teams posts to Microsoft Teams.
	// +optional
	Teams *TeamsSettings `json:"teams,omitempty"`
}

// URL is an http or https address.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https'] && url(self).getHostname() != \"\"",message="give a whole address that starts with https:// or http://"
type URL string

// Or returns the address, or fallback when the field is not set.
func (u URL) Or(fallback string) string {
	if u == "" {
		return fallback
	}
	return string(u)
}

// SecretReference names a Secret in the same namespace.
type SecretReference struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// RateLimit bounds how fast a provider sends.
type RateLimit struct {
	// perSecond is the most sends that start in a second.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	PerSecond int32 `json:"perSecond"`
}

// ChannelProviderStatus says whether a provider can send, and how much it has.
// The counts cover the objects that exist now, and lag by a second or two.
type ChannelProviderStatus struct {
	// vendor is the name of the vendor block.
	// +optional
	Vendor string `json:"vendor,omitempty"`

	Counts `json:",inline"`

	// reportURL is the stable address to register with a vendor that sends
	// reports. It holds a secret token.
	// +optional
	ReportURL string `json:"reportURL,omitempty"`

	ObjectStatus `json:",inline"`
}

// ChannelProviderList is a list of ChannelProviders.
//
// +kubebuilder:object:root=true
type ChannelProviderList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ChannelProvider `json:"items"`
}
