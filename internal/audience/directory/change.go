package directory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/utils/ptr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// Optional tells a field that is left out from one that is null.
type Optional[T any] struct {
	Set   bool
	Value T
}

// Some is a field that is there.
func Some[T any](value T) Optional[T] { return Optional[T]{true, value} }

// MarshalJSON implements json.Marshaler.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(text []byte) (err error) {
	o.Set = true
	o.Value, err = content.Decode[T](text)
	return err
}

func (o Optional[T]) applyTo(field *T) {
	if o.Set {
		*field = o.Value
	}
}

// Change is what a caller says about a subscriber. Whatever is null is removed.
type Change struct {
	ID          string                                               `json:"id,omitempty" maxLength:"255" doc:"Your own id for the person. Optional where the path has it."`
	Email       Optional[string]                                     `json:"email,omitzero" required:"false"`
	Phone       Optional[string]                                     `json:"phone,omitzero" required:"false"`
	Addresses   map[v1alpha1.Channel]string                          `json:"addresses,omitempty" doc:"Those of the channels chat and webhook."`
	Locale      Optional[string]                                     `json:"locale,omitzero" required:"false" doc:"A language tag such as ko-KR."`
	Timezone    Optional[string]                                     `json:"timezone,omitzero" required:"false" doc:"A name such as Asia/Seoul."`
	Attributes  json.RawMessage                                      `json:"attributes,omitempty" doc:"An object of up to 8 KiB, for templates."`
	QuietHours  Optional[*v1alpha1.DailyWindow]                      `json:"quietHours,omitzero" required:"false"`
	Preferences map[string]map[v1alpha1.Channel]*v1alpha1.Preference `json:"preferences,omitempty" doc:"By type or *, and then by channel."`
	Consent     map[v1alpha1.Channel]GivenConsent                    `json:"consent,omitempty" doc:"By channel."`
	Devices     []v1alpha1.SubscriberDevice                          `json:"devices,omitempty" doc:"Devices to register, besides those that the person has."`
	Topics      []string                                             `json:"topics,omitempty" doc:"Topics to follow, besides those that the person follows."`
	// CreatedAt lets a subscriber that was read be written back.
	CreatedAt *v1alpha1.Time `json:"createdAt,omitempty" doc:"Ignored."`
}

// GivenConsent is what a caller says about consent on one channel.
type GivenConsent struct {
	Marketing *bool          `json:"marketing"`
	Night     *bool          `json:"night,omitempty" doc:"Allows marketing in Korea between 21:00 and 08:00. Left out, it stays as it is."`
	At        *v1alpha1.Time `json:"at,omitempty" doc:"When the person decided. Only a later time overrides a withdrawal. The default is now."`
}

func (g GivenConsent) grants() bool { return ptr.Deref(g.Marketing, false) }

// Mode says what becomes of the fields that a Change leaves out.
type Mode int

const (
	// Merge keeps them all.
	Merge Mode = iota
	// Replace removes the addresses, the locale and the attributes. The rest is the
	// person's own to change, so a caller who leaves it out may simply not know it.
	Replace
)

// appliedTo returns a subscriber with all of the change but its consent, devices and topics. It leaves the given one as it is.
func (c *Change) appliedTo(subscriber v1alpha1.Subscriber, mode Mode) (v1alpha1.Subscriber, error) {
	if mode == Replace {
		subscriber.Email, subscriber.Phone, subscriber.Addresses, subscriber.Locale, subscriber.Attributes = "", "", nil, "", nil
	}
	c.Email.applyTo(&subscriber.Email)
	c.Phone.applyTo(&subscriber.Phone)
	c.Locale.applyTo(&subscriber.Locale)
	c.Timezone.applyTo(&subscriber.Timezone)
	c.QuietHours.applyTo(&subscriber.QuietHours)
	subscriber.Addresses = maps.Clone(subscriber.Addresses)
	for channel, address := range c.Addresses {
		setAddress(&subscriber, channel, address)
	}
	subscriber.Preferences = mergePreferences(subscriber.Preferences, c.Preferences)

	var check checker
	var err error
	subscriber.Attributes, err = mergeAttributes(subscriber.Attributes, c.Attributes)
	check.passes(err, "attributes")
	check.holds(subscriber.QuietHours == nil || subscriber.Timezone != "", "quiet hours need a time zone, such as Asia/Seoul", "timezone")
	check.holds(len(subscriber.Preferences) <= maxPreferences, tooManyPreferences, "preferences")
	return subscriber, check.err()
}

func mergePreferences(stored preferences, given map[string]map[v1alpha1.Channel]*v1alpha1.Preference) preferences {
	if len(given) == 0 {
		return stored
	}
	merged := preferences{}
	maps.Copy(merged, stored)
	for typeName, channels := range given {
		chosen := map[v1alpha1.Channel]v1alpha1.Preference{}
		maps.Copy(chosen, stored[typeName])
		for channel, preference := range channels {
			if preference == nil {
				delete(chosen, channel)
			} else {
				chosen[channel] = *preference
			}
		}
		if merged[typeName] = chosen; channels == nil || len(chosen) == 0 {
			delete(merged, typeName)
		}
	}
	return merged
}

const null = "null"

// mergeAttributes sets each of the given attributes, which are compact JSON.
func mergeAttributes(stored *v1alpha1.Values, given json.RawMessage) (*v1alpha1.Values, error) {
	switch {
	case len(given) == 0 || string(given) == "{}" || (stored != nil && bytes.Equal(stored.Raw, given)):
		return stored, nil
	case string(given) == null:
		return nil, nil
	case stored == nil && !bytes.Contains(given, []byte(null)):
		return &v1alpha1.Values{Raw: given}, nil
	}
	merged := map[string]json.RawMessage{}
	if stored != nil {
		if err := json.Unmarshal(stored.Raw, &merged); err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(given, &merged); err != nil {
		return nil, err
	}
	maps.DeleteFunc(merged, func(_ string, value json.RawMessage) bool { return string(value) == null })
	if len(merged) == 0 {
		return nil, nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(merged); err != nil {
		return nil, err
	}
	raw := bytes.TrimSpace(text.Bytes())
	if len(raw) > maxAttributeBytes {
		return nil, fmt.Errorf("with those that are stored, %w", errAttributesTooLarge)
	}
	return &v1alpha1.Values{Raw: raw}, nil
}
