package rules

import (
	"cmp"
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Choice is a channel, and the provider that the subscriber prefers on it, if any.
type Choice struct {
	Channel  v1alpha1.Channel
	Provider string
}

var allChannels = v1alpha1.Channels()

// Channels lists a type's channels, those that the subscriber has turned off too,
// and then those that the subscriber adds. Judge says which of them are off.
func Channels(typeName string, spec *v1alpha1.NotificationTypeSpec, subscriber *v1alpha1.Subscriber) []Choice {
	if spec.Purpose == v1alpha1.PurposeMandatory {
		subscriber = nil
	}
	choices := make([]Choice, len(spec.Channels))
	for i, channel := range spec.Channels {
		choices[i] = Choice{channel, Preference(subscriber, typeName, channel).Provider}
	}
	if subscriber == nil || len(subscriber.Preferences[typeName]) == 0 {
		return choices
	}
	own := subscriber.Preferences[typeName]
	for _, channel := range allChannels {
		if own[channel].Enabled && !slices.Contains(spec.Channels, channel) {
			choices = append(choices, Choice{channel, Preference(subscriber, typeName, channel).Provider})
		}
	}
	return choices
}

// Preference is what a subscriber, who may be nil, wants of a type on a channel that
// it uses. The type's own entry wins over that for all types, and without either it is on.
func Preference(subscriber *v1alpha1.Subscriber, typeName string, channel v1alpha1.Channel) v1alpha1.Preference {
	if subscriber == nil || len(subscriber.Preferences) == 0 {
		return v1alpha1.Preference{Enabled: true}
	}
	general, hasGeneral := subscriber.Preferences[v1alpha1.AllTypes][channel]
	own, hasOwn := subscriber.Preferences[typeName][channel]
	switch {
	case hasOwn && own.Enabled:
		return v1alpha1.Preference{Enabled: true, Provider: cmp.Or(own.Provider, general.Provider)}
	case hasOwn:
		return v1alpha1.Preference{}
	case hasGeneral:
		return general
	default:
		return v1alpha1.Preference{Enabled: true}
	}
}
