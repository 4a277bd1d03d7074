package directory

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers/webpush"
)

const (
	maxAttributeBytes  = 8 << 10
	maxPreferences     = 200
	tooManyPreferences = "may name 200 types"
	maxTopicsAtOnce    = 100
	maxDeviceDetail    = 63
	// MaxSkew is how far a caller's clock may be ahead.
	MaxSkew = time.Minute
)

var (
	errAttributesTooLarge = errors.New("the attributes may take 8 KiB as JSON")

	channels   = v1alpha1.Channels()
	platforms  = []v1alpha1.Platform{v1alpha1.PlatformFCM, v1alpha1.PlatformAPNs, v1alpha1.PlatformWebPush}
	objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
	timeOfDay  = regexp.MustCompile(`^([01][0-9]|2[0-3]):[0-5][0-9]$`)
)

// InvalidError says what is wrong with each field of an item, and repeats no address.
type InvalidError struct{ Problems field.ErrorList }

func (e *InvalidError) Error() string {
	sentences := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		sentences[i] = problem.Field + ": " + problem.Detail
	}
	return strings.Join(sentences, "; ")
}

// Invalid is the InvalidError of one field, or nil if there is no cause.
func Invalid(name string, cause error) error {
	var check checker
	check.passes(cause, name)
	return check.err()
}

// checker builds a field's path only on failure, since it runs for every row of an import.
type checker struct{ problems field.ErrorList }

func (c *checker) holds(ok bool, advice string, path ...string) {
	const maxProblems = 10
	if !ok && len(c.problems) < maxProblems {
		c.problems = append(c.problems, field.Invalid(field.NewPath(strings.Join(path, ".")), field.OmitValueType{}, advice))
	}
}

func (c *checker) passes(err error, path ...string) {
	if err != nil {
		c.holds(false, err.Error(), path...)
	}
}

func (c *checker) err() error {
	if len(c.problems) == 0 {
		return nil
	}
	return &InvalidError{c.problems}
}

// normalizes replaces a text that is not blank.
func (c *checker) normalizes(text *string, normalize func(string) (string, error), path ...string) {
	if strings.TrimSpace(*text) == "" {
		*text = ""
		return
	}
	var err error
	*text, err = normalize(*text)
	c.passes(err, path...)
}

func (c *checker) channel(channel v1alpha1.Channel, path ...string) {
	c.holds(slices.Contains(channels, channel), "not a channel, such as email, sms or push", path...)
}

// normalize checks what can be checked without the stored subscriber, and gives each field its one spelling.
func (c *Change) normalize(region string, now time.Time) error {
	on := func(channel v1alpha1.Channel) func(string) (string, error) {
		return func(address string) (string, error) { return NormalizeAddress(channel, address, region) }
	}
	var check checker
	check.passes(CheckName(c.ID), "id")
	check.normalizes(&c.Email.Value, on(v1alpha1.ChannelEmail), "email")
	check.normalizes(&c.Phone.Value, on(v1alpha1.ChannelSMS), "phone")
	check.normalizes(&c.Locale.Value, normalizeLocale, "locale")
	check.normalizes(&c.Timezone.Value, normalizeZone, "timezone")
	for channel, address := range c.Addresses {
		check.holds(channel == v1alpha1.ChannelChat || channel == v1alpha1.ChannelWebhook,
			"only chat and webhook go here: the others are email, phone and devices", "addresses", string(channel))
		check.normalizes(&address, on(v1alpha1.ChannelChat), "addresses", string(channel))
		c.Addresses[channel] = address
	}
	if window := c.QuietHours.Value; window != nil {
		check.holds(timeOfDay.MatchString(string(window.Start)) && timeOfDay.MatchString(string(window.End)),
			"start and end are times from 00:00 to 23:59", "quietHours")
		check.holds(window.Start != window.End, "set start and end to different times", "quietHours")
	}
	check.passes(compactAttributes(&c.Attributes), "attributes")
	check.preferences(c.Preferences)
	for channel, given := range c.Consent {
		check.channel(channel, "consent", string(channel))
		check.holds(given.Marketing != nil, "say whether the person takes marketing", "consent", string(channel), "marketing")
		at := given.At.Or(now)
		check.holds(at.Unix() > 0 && at.Before(now.Add(MaxSkew)), "must be after 1970, and not in the future", "consent", string(channel), "at")
	}
	check.holds(len(c.Devices) <= MaxDevices, "a subscriber may have 20", "devices")
	for i := range c.Devices[:min(len(c.Devices), MaxDevices)] {
		check.device(&c.Devices[i], "devices["+strconv.Itoa(i)+"].")
	}
	check.holds(len(c.Topics) <= maxTopicsAtOnce, "may name 100 at once", "topics")
	for _, topic := range c.Topics {
		check.passes(CheckName(topic), "topics")
	}
	return check.err()
}

func compactAttributes(attributes *json.RawMessage) error {
	if len(*attributes) == 0 {
		return nil
	}
	var compact bytes.Buffer
	if json.Compact(&compact, *attributes) != nil || (compact.Bytes()[0] != '{' && compact.String() != null) {
		return errors.New(`must be an object, such as {"name": "Kim"}`)
	}
	if *attributes = compact.Bytes(); compact.Len() > maxAttributeBytes {
		return errAttributesTooLarge
	}
	return nil
}

func (c *checker) preferences(all map[string]map[v1alpha1.Channel]*v1alpha1.Preference) {
	const longestType, longestProvider = 63, 253
	c.holds(len(all) <= maxPreferences, tooManyPreferences, "preferences")
	for typeName, chosen := range all {
		c.holds(typeName == v1alpha1.AllTypes || (len(typeName) <= longestType && objectName.MatchString(typeName)),
			"not the name of a NotificationType, or *", "preferences", typeName)
		for channel, preference := range chosen {
			c.channel(channel, "preferences", typeName, string(channel))
			if preference != nil && preference.Provider != "" {
				c.holds(len(preference.Provider) <= longestProvider && objectName.MatchString(preference.Provider),
					"not the name of a ChannelProvider", "preferences", typeName, string(channel), "provider")
			}
		}
	}
}

func (c *checker) device(device *v1alpha1.SubscriberDevice, prefix string) {
	c.holds(slices.Contains(platforms, device.Platform), "must be fcm, apns or webpush", prefix+"platform")
	token, err := NormalizeAddress(ChannelOf(device.Platform), device.Token, "")
	if err == nil && device.Platform == v1alpha1.PlatformWebPush {
		var compact bytes.Buffer
		if err = webpush.CheckAddress(token); err == nil {
			err = json.Compact(&compact, []byte(token))
		}
		token = compact.String()
	}
	c.passes(err, prefix+"token")
	device.Token = token
	const advice = "must be at most 63 characters, with no control character"
	c.holds(isText(device.App, maxDeviceDetail), advice, prefix+"app")
	c.holds(isText(device.DeviceType, maxDeviceDetail), advice, prefix+"deviceType")
	c.holds(isText(device.OSVersion, maxDeviceDetail), advice, prefix+"osVersion")
	c.holds(isText(device.AppVersion, maxDeviceDetail), advice, prefix+"appVersion")
}
