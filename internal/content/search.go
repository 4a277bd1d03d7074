package content

import (
	"slices"
	"strings"

	"github.com/nyaruka/phonenumbers"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// SearchKey is the one spelling under which history keeps an entry's address. An
// address that could not be sent has one too.
func SearchKey(channel v1alpha1.Channel, address, defaultRegion string) string {
	address = strings.TrimFunc(address, isBlank)
	// A rejected record may have no channel.
	if channel == "" && strings.Contains(address, "@") {
		channel = v1alpha1.ChannelEmail
	}
	switch channel {
	case v1alpha1.ChannelEmail:
		if normal, err := NormalizeEmail(address); err == nil {
			address = normal
		}
		return strings.ToLower(address)
	case v1alpha1.ChannelSMS, "":
		return phoneKey(address, defaultRegion, RegionKorea) // Korean vendors take national numbers in any region.
	case v1alpha1.ChannelAlimtalk:
		return phoneKey(address, RegionKorea, defaultRegion)
	default:
		return address
	}
}

func phoneKey(number string, regions ...string) string {
	for _, region := range regions {
		if normal, err := NormalizePhone(number, region); err == nil {
			return normal
		}
	}
	if plain := plainPhone(number); phoneShape.MatchString(plain) {
		return phonenumbers.NormalizeDigitsOnly(plain)
	}
	return number
}

// SearchKeys lists what a typed address, whose channel is not known, may be kept as.
func SearchKeys(address, defaultRegion string) []string {
	var keys []string
	for _, channel := range channels {
		if key := SearchKey(channel, address, defaultRegion); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
