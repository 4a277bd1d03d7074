package directory

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// The positions of what columns selects.
const (
	colCreated = iota
	colID
	colEmail
	colPhone
	colChat
	colWebhook
	colLocale
	colTimezone
	colQuietHours
	colPreferences
	colConsent
	colAttributes
	colDevices
	columnCount
)

// columns selects a person from the subscriber s. No field of a device holds a tab or a line break.
func columns(parts Parts) string {
	attributes, devices := `''`, `''`
	if parts&WithAttributes != 0 {
		attributes = `s.attributes`
	}
	if parts&WithDevices != 0 {
		devices = `(SELECT string_agg(concat_ws(E'\t', token, platform, app, device_type, os_version, app_version), E'\n')
			FROM devices WHERE devices.subscriber = s.id AND devices.namespace = s.namespace)`
	}
	return `s.created, s.id, s.email, s.phone, s.chat, s.webhook, s.locale, s.timezone, s.quiet_hours, s.preferences, s.consent, ` +
		attributes + `, ` + devices
}

type preferences = map[string]map[v1alpha1.Channel]v1alpha1.Preference

// memo decodes each text once.
type memo[T any] map[string]T

func (m *memo[T]) of(text []byte, decode func(string) (T, error)) (value T, err error) {
	if len(text) == 0 {
		return value, nil
	}
	value, known := (*m)[string(text)]
	if known {
		return value, nil
	}
	if *m == nil {
		*m = memo[T]{}
	}
	key := string(text)
	value, err = decode(key)
	(*m)[key] = value
	return value, err
}

// scanner reads the rows of one query. A fan-out reads each person twice, so it
// takes text straight from the wire, and shares what rows have in common.
type scanner struct {
	names       memo[string]
	windows     memo[*v1alpha1.DailyWindow]
	preferences memo[preferences]
	consents    memo[map[v1alpha1.Channel]v1alpha1.Consent]
	targets     [columnCount]any
}

func (s *scanner) person(rows pgx.Rows) (*Person, error) {
	person, raw := &Person{}, rows.RawValues()
	person.ID, person.Email, person.Phone = string(raw[colID]), string(raw[colEmail]), string(raw[colPhone])
	setAddress(&person.Subscriber, v1alpha1.ChannelChat, string(raw[colChat]))
	setAddress(&person.Subscriber, v1alpha1.ChannelWebhook, string(raw[colWebhook]))
	if len(raw[colAttributes]) > 0 {
		person.Attributes = &v1alpha1.Values{Raw: slices.Clone(raw[colAttributes])}
	}
	person.Devices = decodeDevices(string(raw[colDevices]))

	var errs [6]error
	person.Locale, errs[0] = s.names.of(raw[colLocale], decodeName)
	person.Timezone, errs[1] = s.names.of(raw[colTimezone], decodeName)
	person.QuietHours, errs[2] = s.windows.of(raw[colQuietHours], decodeWindow)
	person.Preferences, errs[3] = s.preferences.of(raw[colPreferences], decodePreferences)
	person.Consent, errs[4] = s.consents.of(raw[colConsent], decodePublicConsent)
	s.targets[colCreated] = &person.CreatedAt
	errs[5] = rows.Scan(s.targets[:]...)
	return person, errors.Join(errs[:]...)
}

// setAddress sets or removes the address of chat or webhook.
func setAddress(subscriber *v1alpha1.Subscriber, channel v1alpha1.Channel, address string) {
	switch {
	case address == "":
		delete(subscriber.Addresses, channel)
	case subscriber.Addresses == nil:
		subscriber.Addresses = map[v1alpha1.Channel]string{channel: address}
	default:
		subscriber.Addresses[channel] = address
	}
}

func decodeName(text string) (string, error) { return text, nil }

func decodeWindow(text string) (*v1alpha1.DailyWindow, error) {
	start, end, _ := strings.Cut(text, "-")
	return &v1alpha1.DailyWindow{Start: v1alpha1.TimeOfDay(start), End: v1alpha1.TimeOfDay(end)}, nil
}

func decodePreferences(text string) (all preferences, err error) {
	err = json.Unmarshal([]byte(text), &all)
	return all, err
}

func decodePublicConsent(text string) (map[v1alpha1.Channel]v1alpha1.Consent, error) {
	all := map[v1alpha1.Channel]v1alpha1.Consent{}
	return all, decodeConsent(text, func(channel v1alpha1.Channel, stored consent) { all[channel] = stored.public() })
}

func decodeDevices(text string) []v1alpha1.SubscriberDevice {
	if text == "" {
		return nil
	}
	var devices []v1alpha1.SubscriberDevice
	for line := range strings.SplitSeq(text, "\n") {
		next := func() (field string) {
			field, line, _ = strings.Cut(line, "\t")
			return field
		}
		devices = append(devices, v1alpha1.SubscriberDevice{
			Token: next(), Platform: v1alpha1.Platform(next()), App: next(), DeviceType: next(), OSVersion: next(), AppVersion: next(),
		})
	}
	slices.SortFunc(devices, func(a, b v1alpha1.SubscriberDevice) int { return strings.Compare(a.Token, b.Token) })
	return devices
}
