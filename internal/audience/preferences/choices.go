package preferences

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/audience/rules"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// catalog is a namespace's NotificationTypes by name.
type catalog = map[string]*v1alpha1.NotificationTypeSpec

// choices are all that a subscriber sees and decides. They hold no address.
type choices struct {
	// Types are for display, and cannot be changed.
	Types       []typeInfo                                `json:"types"`
	Preferences map[string]map[v1alpha1.Channel]bool      `json:"preferences"`
	Consent     map[v1alpha1.Channel]v1alpha1.Consent     `json:"consent"`
	QuietHours  directory.Optional[*v1alpha1.DailyWindow] `json:"quietHours"`
	Timezone    directory.Optional[string]                `json:"timezone"`
}

type typeInfo struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Purpose     v1alpha1.Purpose `json:"purpose,omitempty"`
}

func emptyChoices() *choices {
	return &choices{Types: []typeInfo{}, Preferences: map[string]map[v1alpha1.Channel]bool{}, Consent: map[v1alpha1.Channel]v1alpha1.Consent{}}
}

func (c *choices) prefer(typeName string, channel v1alpha1.Channel, on bool) {
	if c.Preferences[typeName] == nil {
		c.Preferences[typeName] = map[v1alpha1.Channel]bool{}
	}
	c.Preferences[typeName][channel] = on
}

func choicesOf(subscriber *v1alpha1.Subscriber, types catalog) *choices {
	c := emptyChoices()
	c.QuietHours, c.Timezone = directory.Some(subscriber.QuietHours), directory.Some(subscriber.Timezone)
	maps.Copy(c.Consent, subscriber.Consent)
	for _, name := range slices.Sorted(maps.Keys(types)) {
		spec := types[name]
		c.Types = append(c.Types, typeInfo{Name: name, Description: spec.Description, Purpose: spec.Purpose})
		for _, choice := range rules.Channels(name, spec, subscriber) {
			c.prefer(name, choice.Channel, spec.Purpose == v1alpha1.PurposeMandatory || rules.Preference(subscriber, name, choice.Channel).Enabled)
			if spec.Purpose == v1alpha1.PurposeMarketing {
				c.Consent[choice.Channel] = subscriber.Consent[choice.Channel]
			}
		}
	}
	return c
}

func invalid(format string, args ...any) error {
	return huma.Error422UnprocessableEntity(fmt.Sprintf(format, args...))
}

// applyTo changes what c names and the subscriber has otherwise. It leaves the rest as it is.
func (c *choices) applyTo(subscriber *v1alpha1.Subscriber, types catalog) error {
	if err := c.applyPreferences(subscriber, types); err != nil {
		return err
	}
	for channel, wanted := range c.Consent {
		if !slices.Contains(v1alpha1.Channels(), channel) {
			return invalid("consent: %.40q is not a channel", channel)
		}
		wanted.Night = wanted.Night && wanted.Marketing
		if stored := subscriber.Consent[channel]; wanted.Marketing != stored.Marketing || wanted.Night != stored.Night {
			marketing.SetConsent(subscriber, channel, wanted)
		}
	}
	return c.applyHours(subscriber)
}

// applyPreferences adds no channel to a type: it may have no text for it, and the sender pays for it.
func (c *choices) applyPreferences(subscriber *v1alpha1.Subscriber, types catalog) error {
	current := choicesOf(subscriber, types).Preferences
	for name, channels := range c.Preferences {
		for channel, on := range channels {
			switch was, offered := current[name][channel]; {
			case !offered:
				return invalid("preferences: there is no type %.63q that is sent by %.40q", name, channel)
			case on == was:
			case types[name].Purpose == v1alpha1.PurposeMandatory:
				return invalid("preferences: %s is mandatory, and cannot be turned off", name)
			default:
				setPreference(subscriber, name, channel, on)
			}
		}
	}
	return nil
}

func setPreference(subscriber *v1alpha1.Subscriber, typeName string, channel v1alpha1.Channel, on bool) {
	if subscriber.Preferences == nil {
		subscriber.Preferences = map[string]map[v1alpha1.Channel]v1alpha1.Preference{}
	}
	if subscriber.Preferences[typeName] == nil {
		subscriber.Preferences[typeName] = map[v1alpha1.Channel]v1alpha1.Preference{}
	}
	subscriber.Preferences[typeName][channel] = v1alpha1.Preference{Enabled: on}
}

var timeOfDay = regexp.MustCompile(`^([01][0-9]|2[0-3]):[0-5][0-9]$`)

// The errors that a person can cause on the page, which says them in their language.
var (
	errHours = invalid(`quietHours: give a start and an end that differ, such as "22:00" and "07:00"`)
	errZone  = invalid("timezone: give a name such as Asia/Seoul, which quiet hours need")
)

func (c *choices) applyHours(subscriber *v1alpha1.Subscriber) error {
	if hours := c.QuietHours.Value; c.QuietHours.Set {
		if hours != nil && (hours.Start == hours.End || !timeOfDay.MatchString(string(hours.Start)) || !timeOfDay.MatchString(string(hours.End))) {
			return errHours
		}
		subscriber.QuietHours = hours
	}
	if zone := c.Timezone.Value; c.Timezone.Set {
		if _, err := timezone.Load(zone); err != nil && zone != "" {
			return errZone
		}
		subscriber.Timezone = zone
	}
	if subscriber.QuietHours != nil && subscriber.Timezone == "" {
		return errZone
	}
	return nil
}
