// Package directory keeps subscribers, their devices and the topics that they follow.
package directory

import (
	"errors"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// ErrNotFound means that no subscriber has an id.
var ErrNotFound = errors.New("there is no such subscriber")

// Person is a stored subscriber: the addresses are normalised, and the time zone is valid.
// People who were loaded together share their maps and quiet hours, which must not be changed.
type Person struct {
	v1alpha1.Subscriber
	CreatedAt time.Time `json:"createdAt"`
}

// Parts is what to load besides addresses, locale, time zone, quiet hours, preferences and consent.
type Parts uint8

// The parts.
const (
	WithDevices Parts = 1 << iota
	WithAttributes
)

// AddressesOn lists where a channel reaches a subscriber. For the two push channels that takes WithDevices.
func AddressesOn(subscriber *v1alpha1.Subscriber, channel v1alpha1.Channel) []string {
	var address string
	switch channel {
	case v1alpha1.ChannelEmail:
		address = subscriber.Email
	case v1alpha1.ChannelSMS, v1alpha1.ChannelAlimtalk:
		address = subscriber.Phone
	case v1alpha1.ChannelInApp:
		address = subscriber.ID
	case v1alpha1.ChannelPush, v1alpha1.ChannelWebPush:
		var tokens []string
		for _, device := range subscriber.Devices {
			if ChannelOf(device.Platform) == channel {
				tokens = append(tokens, device.Token)
			}
		}
		return tokens
	default:
		address = subscriber.Addresses[channel]
	}
	if address == "" {
		return nil
	}
	return []string{address}
}

// ChannelOf is the channel that reaches a platform's devices.
func ChannelOf(platform v1alpha1.Platform) v1alpha1.Channel {
	if platform == v1alpha1.PlatformWebPush {
		return v1alpha1.ChannelWebPush
	}
	return v1alpha1.ChannelPush
}
