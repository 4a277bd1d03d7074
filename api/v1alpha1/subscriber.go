package v1alpha1

import (
	"bytes"
	"encoding/json"
	"errors"
)

// AllTypes stands for every NotificationType in a subscriber's preferences.
const AllTypes = "*"

// Subscriber is a person as the REST API has it. Subscribers live in Postgres, and are no kind.
type Subscriber struct {
	ID    string `json:"id,omitempty"`
	Email string `json:"email,omitempty"`
	Phone string `json:"phone,omitempty"`
	// addresses holds those of the channels chat and webhook.
	Addresses map[Channel]string `json:"addresses,omitempty"`
	Locale    string             `json:"locale,omitempty"`
	// timezone is a name such as Asia/Seoul.
	Timezone string `json:"timezone,omitempty"`
	// attributes reach templates as subscriber.attributes.
	Attributes *Values      `json:"attributes,omitempty"`
	QuietHours *DailyWindow `json:"quietHours,omitempty"`
	// preferences are by the name of a NotificationType, or AllTypes.
	Preferences map[string]map[Channel]Preference `json:"preferences,omitempty"`
	Consent     map[Channel]Consent               `json:"consent,omitempty"`
	Devices     []SubscriberDevice                `json:"devices,omitempty"`
}

// Preference is true, false, or {"provider": name} for true through one provider.
type Preference struct {
	Enabled  bool   `json:"-"`
	Provider string `json:"provider"`
}

// preferredProvider is a Preference without its methods.
type preferredProvider Preference

// MarshalJSON implements json.Marshaler.
func (p Preference) MarshalJSON() ([]byte, error) {
	if p.Enabled && p.Provider != "" {
		return json.Marshal(preferredProvider(p))
	}
	return json.Marshal(p.Enabled)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Preference) UnmarshalJSON(text []byte) error {
	if *p = (Preference{Enabled: string(text) != "false"}); !p.Enabled || string(text) == "true" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if decoder.Decode((*preferredProvider)(p)) != nil || p.Provider == "" {
		return errors.New(`a preference is true, false or {"provider": "NAME"}`)
	}
	return nil
}

// Consent is what a subscriber has agreed to on one channel.
type Consent struct {
	Marketing bool `json:"marketing"`
	// night allows marketing in Korea between 21:00 and 08:00.
	Night bool `json:"night,omitempty"`
	// at is when it was given or withdrawn.
	At *Time `json:"at,omitempty"`
}

// PlatformWebPush marks a SubscriberDevice whose token is a browser's subscription.
const PlatformWebPush Platform = "webpush"

// SubscriberDevice is an app or a browser that takes a subscriber's pushes.
type SubscriberDevice struct {
	Token      string   `json:"token,omitempty"`
	Platform   Platform `json:"platform"`
	App        string   `json:"app,omitempty"`
	DeviceType string   `json:"deviceType,omitempty"`
	OSVersion  string   `json:"osVersion,omitempty"`
	AppVersion string   `json:"appVersion,omitempty"`
}
