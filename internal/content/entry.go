package content

import (
	"cmp"
	"errors"
	"fmt"

	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Entry is the whole spec of one delivery.
type Entry struct {
	v1alpha1.MessageSpec
	// DefaultVariables are the batch's, which the entry's own override by name.
	DefaultVariables *v1alpha1.Values
	// SharesKey is true if the idempotency key is the batch's, which stands for all of its entries.
	SharesKey bool
	// Traceparent is that of an entry of a batch. It is no part of what the entry asks for.
	Traceparent string
	// Err says why the entry cannot be sent.
	Err error
}

// Line is an entry as a batch stores it. Its traceparent stands for the annotation that a Message would have.
type Line struct {
	v1alpha1.MessageSpec
	Traceparent string `json:"traceparent,omitempty"`
}

// DecodeSpec reads the spec in a line of a batch.
func DecodeSpec(text []byte) (v1alpha1.MessageSpec, error) {
	var line Line
	err := line.decode(text)
	return line.MessageSpec, err
}

// Decode reads a spec from JSON. An unknown or repeated field is an error.
func Decode[S any](text []byte) (S, error) {
	var spec S
	if err := checkShape(text, mostItems); err != nil {
		return spec, err
	}
	strict, err := kjson.UnmarshalStrict(text, &spec)
	return spec, cmp.Or(err, errors.Join(strict...))
}

// Resolve fills what an entry leaves out from the defaults, and validates the whole.
func Resolve(defaults *v1alpha1.DeliverySpec, own v1alpha1.MessageSpec) Entry {
	entry := Entry{
		MessageSpec:      own,
		DefaultVariables: defaults.Variables,
		SharesKey:        own.IdempotencyKey == "" && defaults.IdempotencyKey != "",
	}
	if own.Content == nil && own.Template == "" {
		entry.Content, entry.Template = defaults.Content, defaults.Template
	}
	if own.Fallback == nil {
		entry.Fallback = defaults.Fallback
	}
	entry.Channel = cmp.Or(own.Channel, defaults.Channel)
	entry.Locale = cmp.Or(own.Locale, defaults.Locale)
	entry.Email = cmp.Or(own.Email, defaults.Email)
	entry.Provider = cmp.Or(own.Provider, defaults.Provider)
	entry.Device = cmp.Or(own.Device, defaults.Device)
	entry.Priority = cmp.Or(own.Priority, defaults.Priority, v1alpha1.PriorityNormal)
	entry.Purpose = cmp.Or(own.Purpose, defaults.Purpose, v1alpha1.PurposeService)
	entry.Category = cmp.Or(own.Category, defaults.Category)
	entry.Subscriber = cmp.Or(own.Subscriber, defaults.Subscriber)
	entry.NotificationType = cmp.Or(own.NotificationType, defaults.NotificationType)
	entry.SendAt = cmp.Or(own.SendAt, defaults.SendAt)
	entry.ExpiresAt = cmp.Or(own.ExpiresAt, defaults.ExpiresAt)
	entry.Retry = cmp.Or(own.Retry, defaults.Retry)
	entry.OnUnknownOutcome = cmp.Or(own.OnUnknownOutcome, defaults.OnUnknownOutcome)
	entry.IdempotencyKey = cmp.Or(own.IdempotencyKey, defaults.IdempotencyKey)
	entry.Sensitive = own.Sensitive || defaults.Sensitive

	if problems := Validate(&entry.MessageSpec); len(problems) > 0 {
		entry.Err = problems.ToAggregate()
	}
	return entry
}

// Step is what is sent to whom on one of a delivery's channels.
type Step struct {
	Channel  v1alpha1.Channel
	To       string
	Provider string
	Device   *v1alpha1.Device
	// Content is nil if the text comes from the entry's template.
	Content *v1alpha1.Content
}

// Step returns the first channel for 0, and else the nth fallback.
func (e *Entry) Step(n int32) Step {
	step := Step{Channel: e.Channel, To: e.To, Provider: e.Provider, Device: e.Device, Content: e.Content}
	if n > 0 && int(n) <= len(e.Fallback) {
		next := &e.Fallback[n-1]
		step = Step{
			Channel: next.Channel, To: cmp.Or(next.To, e.To), Provider: next.Provider,
			Device: cmp.Or(next.Device, e.Device), Content: cmp.Or(next.Content, e.Content),
		}
	}
	if step.Channel != v1alpha1.ChannelPush {
		step.Device = nil
	}
	return step
}

// EraseText removes what a sensitive message says, and keeps where and how it went.
func EraseText(spec *v1alpha1.DeliverySpec) {
	spec.Content, spec.Variables, spec.Email = nil, nil, nil
	var fallbacks []v1alpha1.Fallback
	for _, fallback := range spec.Fallback {
		fallback.Content = nil
		fallbacks = append(fallbacks, fallback)
	}
	spec.Fallback = fallbacks
}

// checkStoredValues finds what only kubectl and its like can leave in an object: values that
// nest too deep, and numbers that lost digits on their way. Go clients quote such numbers.
func checkStoredValues(spec *v1alpha1.DeliverySpec) error {
	check := func(name string, values *v1alpha1.Values) error {
		if !values.Exact() {
			return fmt.Errorf("%s holds a number too large for Kubernetes to store with every digit: put it in quotes", name)
		}
		return CheckDepth(name, values)
	}
	err := check("variables", spec.Variables)
	if spec.Content != nil {
		err = cmp.Or(err, check("content.data", spec.Content.Data))
	}
	for _, fallback := range spec.Fallback {
		if fallback.Content != nil {
			err = cmp.Or(err, check("a fallback's content.data", fallback.Content.Data))
		}
	}
	return err
}

// MessageEntry returns the one entry of a stored Message.
func MessageEntry(spec *v1alpha1.MessageSpec) Entry {
	entry := Resolve(&v1alpha1.DeliverySpec{}, *spec)
	entry.Err = cmp.Or(entry.Err, checkStoredValues(&spec.DeliverySpec))
	return entry
}
