package content

import (
	"slices"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// maxDuration is the longest that the CRDs' pattern admits in hours alone.
const maxDuration = 99999 * time.Hour

var (
	channels   = v1alpha1.Channels()
	priorities = v1alpha1.Priorities()
	purposes   = []v1alpha1.Purpose{v1alpha1.PurposeMandatory, v1alpha1.PurposeService, v1alpha1.PurposeMarketing}
	policies   = []v1alpha1.UnknownOutcomePolicy{v1alpha1.UnknownOutcomeResend, v1alpha1.UnknownOutcomeFail}
	platforms  = []v1alpha1.Platform{v1alpha1.PlatformFCM, v1alpha1.PlatformAPNs}
)

// Validate holds a spec to the rules of the Message CRD, which the API server
// cannot apply to the entries of a batch. Errors name the field, and repeat no text.
func Validate(spec *v1alpha1.MessageSpec) field.ErrorList {
	var v validator
	var root *field.Path
	v.required(root, "to", spec.To != "")
	v.length(root, "to", spec.To, 4096)
	v.required(root, "channel", spec.Channel != "")
	oneOf(&v, root, "channel", spec.Channel, channels)
	oneOf(&v, root, "priority", spec.Priority, priorities)
	oneOf(&v, root, "purpose", spec.Purpose, purposes)
	oneOf(&v, root, "onUnknownOutcome", spec.OnUnknownOutcome, policies)
	v.length(root, "template", spec.Template, 253)
	v.length(root, "locale", spec.Locale, 35)
	v.length(root, "provider", spec.Provider, 253)
	v.length(root, "category", spec.Category, 63)
	v.length(root, "subscriber", spec.Subscriber, 255)
	v.length(root, "notificationType", spec.NotificationType, 63)
	v.length(root, "idempotencyKey", spec.IdempotencyKey, 255)
	v.duration(root, "ttlAfterFinished", spec.TTLAfterFinished)
	v.holds(root, "content", (spec.Content != nil) != (spec.Template != ""),
		"set content to the text to send, or template to the name of a MessageTemplate, but not both")
	v.holds(root, "expiresAt", spec.SendAt == nil || spec.ExpiresAt == nil || spec.SendAt.Before(&spec.ExpiresAt.Time),
		"set expiresAt later than sendAt")
	v.content(root, spec.Content)
	v.device(root, spec.Device)
	v.email(spec.Email)
	if retry := spec.Retry; retry != nil {
		path := root.Child("retry")
		v.holds(path, "maxAttempts", retry.MaxAttempts >= 0 && retry.MaxAttempts <= 20, "must be between 1 and 20")
		v.duration(path, "backoff", retry.Backoff)
	}
	for i := range v.items(root, "fallback", len(spec.Fallback), 3) {
		v.fallback(root.Child("fallback").Index(i), &spec.Fallback[i])
	}
	return v.problems
}

// validator builds a field's path only on failure, since it runs for every recipient.
type validator struct {
	problems field.ErrorList
}

func (v *validator) holds(parent *field.Path, name string, ok bool, advice string) {
	if !ok {
		v.problems = append(v.problems, field.Invalid(parent.Child(name), field.OmitValueType{}, advice))
	}
}

func (v *validator) required(parent *field.Path, name string, present bool) {
	if !present {
		v.problems = append(v.problems, field.Required(parent.Child(name), ""))
	}
}

func (v *validator) length(parent *field.Path, name, value string, limit int) {
	if len(value) > limit && utf8.RuneCountInString(value) > limit {
		v.problems = append(v.problems, field.TooLongCharacters(parent.Child(name), value, limit))
	}
}

// items returns how many of them to look into.
func (v *validator) items(parent *field.Path, name string, count, limit int) int {
	if count > limit {
		v.problems = append(v.problems, field.TooMany(parent.Child(name), count, limit))
	}
	return min(count, limit)
}

func (v *validator) duration(parent *field.Path, name string, value *v1alpha1.Duration) {
	d := value.Or(0)
	v.holds(parent, name, d == 0 || (d >= time.Millisecond && d <= maxDuration), "must be 0s, or between 1ms and 99999h")
}

func oneOf[T ~string](v *validator, parent *field.Path, name string, value T, allowed []T) {
	if value != "" && !slices.Contains(allowed, value) {
		v.problems = append(v.problems, field.NotSupported(parent.Child(name), string(value), allowed))
	}
}

func (v *validator) content(parent *field.Path, content *v1alpha1.Content) {
	if content == nil {
		return
	}
	path := parent.Child("content")
	v.length(path, "subject", content.Subject, 998)
	v.length(path, "body", content.Body, 262144)
	v.length(path, "html", content.HTML, 524288)
	v.length(path, "url", content.URL, 4096)
	if content.Alimtalk == nil {
		return
	}
	path = path.Child("alimtalk")
	v.items(path, "codes", len(content.Alimtalk.Codes), 16)
	v.items(path, "variables", len(content.Alimtalk.Variables), 40)
	buttons := content.Alimtalk.Buttons
	for i, button := range buttons[:v.items(path, "buttons", len(buttons), 5)] {
		path := path.Child("buttons").Index(i)
		v.required(path, "name", button.Name != "")
		v.length(path, "name", button.Name, 14)
		v.holds(path, "type", len(button.Type) == 2, "must be Kakao's two-letter code, such as WL")
		v.length(path, "mobileURL", button.MobileURL, 2048)
		v.length(path, "pcURL", button.PCURL, 2048)
		v.length(path, "iosScheme", button.IOSScheme, 2048)
		v.length(path, "androidScheme", button.AndroidScheme, 2048)
	}
}

func (v *validator) device(parent *field.Path, device *v1alpha1.Device) {
	if device != nil {
		path := parent.Child("device")
		v.required(path, "platform", device.Platform != "")
		oneOf(v, path, "platform", device.Platform, platforms)
		v.length(path, "app", device.App, 63)
	}
}

func (v *validator) email(email *v1alpha1.EmailOptions) {
	if email == nil {
		return
	}
	path := field.NewPath("email")
	for _, address := range email.CC[:v.items(path, "cc", len(email.CC), 10)] {
		v.length(path, "cc", address, 320)
	}
	v.length(path, "replyTo", email.ReplyTo, 320)
	total := 0
	for i, attachment := range email.Attachments[:v.items(path, "attachments", len(email.Attachments), 10)] {
		path := path.Child("attachments").Index(i)
		v.required(path, "filename", attachment.Filename != "")
		v.length(path, "filename", attachment.Filename, 255)
		v.length(path, "contentType", attachment.ContentType, 127)
		total += len(attachment.Data)
	}
	v.holds(path, "attachments", total <= 384<<10, "may hold 384 KiB in all: link to larger files")
}

func (v *validator) fallback(path *field.Path, fallback *v1alpha1.Fallback) {
	v.required(path, "channel", fallback.Channel != "")
	oneOf(v, path, "channel", fallback.Channel, channels)
	v.duration(path, "after", fallback.After)
	v.length(path, "to", fallback.To, 4096)
	v.length(path, "provider", fallback.Provider, 253)
	v.content(path, fallback.Content)
	v.device(path, fallback.Device)
}
