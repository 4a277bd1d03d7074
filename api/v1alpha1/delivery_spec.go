package v1alpha1

// Channel is the medium that carries a message.
//
// +kubebuilder:validation:Enum=email;sms;alimtalk;push;webpush;inapp;chat;webhook
type Channel string

// The channels.
const (
	ChannelEmail    Channel = "email"
	ChannelSMS      Channel = "sms"
	ChannelAlimtalk Channel = "alimtalk"
	ChannelPush     Channel = "push"
	ChannelWebPush  Channel = "webpush"
	ChannelInApp    Channel = "inapp"
	ChannelChat     Channel = "chat"
	ChannelWebhook  Channel = "webhook"
)

// Channels lists every channel.
func Channels() []Channel {
	return []Channel{
		ChannelEmail, ChannelSMS, ChannelAlimtalk, ChannelPush,
		ChannelWebPush, ChannelInApp, ChannelChat, ChannelWebhook,
	}
}

// Priority decides what is sent first and how often it is retried.
//
// +kubebuilder:validation:Enum=critical;high;normal;low
type Priority string

// The priorities.
const (
	PriorityCritical Priority = "critical"
	PriorityHigh     Priority = "high"
	PriorityNormal   Priority = "normal"
	PriorityLow      Priority = "low"
)

// Priorities lists every priority, highest first.
func Priorities() []Priority {
	return []Priority{PriorityCritical, PriorityHigh, PriorityNormal, PriorityLow}
}

// Purpose is why a message is sent.
//
// +kubebuilder:validation:Enum=mandatory;service;marketing
type Purpose string

// The purposes.
const (
	PurposeMandatory Purpose = "mandatory"
	PurposeService   Purpose = "service"
	PurposeMarketing Purpose = "marketing"
)

// UnknownOutcomePolicy says what follows an attempt that may or may not have arrived.
//
// +kubebuilder:validation:Enum=Resend;Fail
type UnknownOutcomePolicy string

// The policies for an unknown outcome.
const (
	UnknownOutcomeResend UnknownOutcomePolicy = "Resend"
	UnknownOutcomeFail   UnknownOutcomePolicy = "Fail"
)

// Platform is the service that issued a device's push token.
//
// +kubebuilder:validation:Enum=fcm;apns
type Platform string

// The push platforms.
const (
	PlatformFCM  Platform = "fcm"
	PlatformAPNs Platform = "apns"
)

// CEL runs on every status write too, and each read of a spec's field copies the
// spec's whole schema. So the rules here pass at once unless the object is new, and
// the one that freezes the spec, on each kind, passes at once on a status write.

// DeliverySpec is what to send and how: a Message's spec without its address,
// and a MessageBatch's defaults for every entry.
//
// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="oldSelf.hasValue() || !has(self.content) || self.?template.orValue(\"\") == \"\"",message="set content or template, not both"
// +kubebuilder:validation:XValidation:optionalOldSelf=true,rule="oldSelf.hasValue() || !has(self.sendAt) || !has(self.expiresAt) || self.sendAt < self.expiresAt",message="set expiresAt later than sendAt"
type DeliverySpec struct {
	// channel is the medium to send by.
	// +optional
	Channel Channel `json:"channel,omitempty"`

	// content is literal text, which is never rendered. Set this or template.
	// +optional
	Content *Content `json:"content,omitempty"`

	// template names a MessageTemplate in this namespace. The message waits until it exists.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Template string `json:"template,omitempty"`

	// locale picks the template's variant: ko-KR falls back to ko, then to the template's default.
	// +kubebuilder:validation:MaxLength=35
	// +optional
	Locale string `json:"locale,omitempty"`

	// variables are the template's values. In YAML, quote numbers that have a
	// leading zero or plus, or more than 15 digits.
	// +optional
	Variables *Values `json:"variables,omitempty"`

	// email holds what only an email has.
	// +optional
	Email *EmailOptions `json:"email,omitempty"`

	// provider names the only ChannelProvider that may send this. By default any of the channel's may.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Provider string `json:"provider,omitempty"`

	// device says who issued a push token. A token only goes to a provider of its platform and app.
	// +optional
	Device *Device `json:"device,omitempty"`

	// priority decides the order of sending and the default retries. The default is normal.
	// +optional
	Priority Priority `json:"priority,omitempty"`

	// purpose is why this is sent. The default is service.
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`

	// category groups messages in searches and statistics.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Category string `json:"category,omitempty"`

	// subscriber is the id of the person that this is for. History finds it by that,
	// marketing needs that person's consent, and deleting the person erases it.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Subscriber string `json:"subscriber,omitempty"`

	// notificationType names the NotificationType whose tracking applies, and with
	// it the subscriber's preferences and hours. A Notification sets it.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	NotificationType string `json:"notificationType,omitempty"`

	// sendAt is the earliest time to send. The default is now.
	// +optional
	SendAt *Time `json:"sendAt,omitempty"`

	// expiresAt is when to give up. The default is 72 hours after the message is
	// due, or 10 minutes for a sensitive one.
	// +optional
	ExpiresAt *Time `json:"expiresAt,omitempty"`

	// retry overrides the priority's retries.
	// +optional
	Retry *Retry `json:"retry,omitempty"`

	// onUnknownOutcome says what follows an attempt that may have arrived. Resend, the
	// default, tries at most twice more and sets possibleDuplicate. Fail never repeats.
	// +optional
	OnUnknownOutcome UnknownOutcomePolicy `json:"onUnknownOutcome,omitempty"`

	// fallback lists the channels to try, in order, once the one before has surely failed.
	// +kubebuilder:validation:MaxItems=3
	// +listType=atomic
	// +optional
	Fallback []Fallback `json:"fallback,omitempty"`

	// idempotencyKey makes later messages with the same key in this namespace end as Duplicate.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	IdempotencyKey string `json:"idempotencyKey,omitempty"`

	// sensitive is for one-time codes: the text is never archived, and is erased
	// from the object when it ends.
	// +optional
	Sensitive bool `json:"sensitive,omitempty"`

	// cancel stops whatever has not been sent. It may be set later, and cannot be unset.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// ttlAfterFinished is how long the object stays once it has ended. The
	// default is 24h. It may be changed later.
	// +optional
	TTLAfterFinished *Duration `json:"ttlAfterFinished,omitempty"`
}

// Content is the text of a message. A channel uses the fields that it can show.
type Content struct {
	// subject is an email's or LMS's subject, or a notification's title.
	// +kubebuilder:validation:MaxLength=998
	// +optional
	Subject string `json:"subject,omitempty"`

	// body is the plain text.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Body string `json:"body,omitempty"`

	// html is an email's HTML part.
	// +kubebuilder:validation:MaxLength=524288
	// +optional
	HTML string `json:"html,omitempty"`

	// url is where a tap on the notification leads.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	URL string `json:"url,omitempty"`

	// data is passed to the app or webhook receiver as it is.
	// +optional
	Data *Values `json:"data,omitempty"`

	// alimtalk ties the body to the template that Kakao approved.
	// +optional
	Alimtalk *Alimtalk `json:"alimtalk,omitempty"`
}

// Alimtalk describes an approved KakaoTalk template.
type Alimtalk struct {
	// codes maps a ChannelProvider's name to the code of the approved template at that agency.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Codes map[string]string `json:"codes,omitempty"`

	// variables maps each #{name} of the approved template, without the wrapper,
	// to its value, for agencies that fill in the text themselves. In a
	// MessageTemplate the values are Liquid, and the default is the message's variables.
	// +kubebuilder:validation:MaxProperties=40
	// +optional
	Variables map[string]string `json:"variables,omitempty"`

	// buttons repeats the approved template's buttons, in order.
	// +kubebuilder:validation:MaxItems=5
	// +listType=atomic
	// +optional
	Buttons []AlimtalkButton `json:"buttons,omitempty"`
}

// AlimtalkButton is a button under an Alimtalk message.
type AlimtalkButton struct {
	// name is the label, exactly as approved.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=14
	Name string `json:"name"`

	// type is Kakao's code for the button, such as WL (web link) or AL (app link).
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Z0-9]$`
	// +kubebuilder:validation:MaxLength=2
	Type string `json:"type"`

	// mobileURL is a web link's target on a phone.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	MobileURL string `json:"mobileURL,omitempty"`

	// pcURL is a web link's target on a computer.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	PCURL string `json:"pcURL,omitempty"`

	// iosScheme is an app link's target on iOS.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	IOSScheme string `json:"iosScheme,omitempty"`

	// androidScheme is an app link's target on Android.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	AndroidScheme string `json:"androidScheme,omitempty"`
}

// EmailOptions holds what only an email has.
type EmailOptions struct {
	// cc lists further recipients. The delivery's outcome is that of `to`.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=320
	// +listType=atomic
	// +optional
	CC []string `json:"cc,omitempty"`

	// replyTo is the address that answers go to.
	// +kubebuilder:validation:MaxLength=320
	// +optional
	ReplyTo string `json:"replyTo,omitempty"`

	// attachments may hold 384 KiB in all.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Attachment is a small file sent with an email.
type Attachment struct {
	// filename is the name that the recipient sees.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Filename string `json:"filename"`

	// contentType is the media type. The default is application/octet-stream.
	// +kubebuilder:validation:MaxLength=127
	// +optional
	ContentType string `json:"contentType,omitempty"`

	// data is the file, in base64.
	// ---
	// Not format "byte": CEL decodes that with the URL alphabet, and would refuse most values.
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:MaxLength=524288
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]*={0,2}$`
	// +kubebuilder:validation:XValidation:rule="size(self) % 4 == 0",message="this base64 is cut short, or lacks its padding"
	Data []byte `json:"data"`
}

// Device says who issued a push token.
type Device struct {
	// platform is the push service that issued the token.
	Platform Platform `json:"platform"`

	// app must equal the provider's app. Leave both out if there is only one.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	App string `json:"app,omitempty"`
}

// Retry overrides a priority's retries.
type Retry struct {
	// maxAttempts counts the first attempt too. Attempts that fail because the
	// provider is down, throttled or misconfigured are not counted.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20
	// +optional
	MaxAttempts int32 `json:"maxAttempts,omitempty"`

	// backoff is the wait before the second attempt. It doubles each time, up to an hour.
	// +optional
	Backoff *Duration `json:"backoff,omitempty"`
}

// Fallback is a channel to try once the one before it has surely failed.
type Fallback struct {
	// channel is the medium to fall back to.
	Channel Channel `json:"channel"`

	// after is how long to wait for the channel before this one while no
	// provider can take it. The default is 2m.
	// +optional
	After *Duration `json:"after,omitempty"`

	// to is the address on this channel. The default is the message's.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	To string `json:"to,omitempty"`

	// content is the text on this channel. The default is the message's content,
	// or its template's variant for this channel.
	// +optional
	Content *Content `json:"content,omitempty"`

	// provider names the only ChannelProvider that may send on this channel.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Provider string `json:"provider,omitempty"`

	// device says who issued the push token in `to`. The default is the message's.
	// +optional
	Device *Device `json:"device,omitempty"`
}
