package roster

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/content"
)

// draft is the change that a row's cells add up to. The operator checks what they mean.
type draft struct {
	directory.Change
	quiet      v1alpha1.DailyWindow
	attributes map[string]json.RawMessage
	// zone is that of the times that name none, or nil.
	zone *time.Location
}

// decodeInto takes a cell that holds a field as the REST API has it.
func decodeInto[T any](cell string, field *T) error {
	if _, err := content.Decode[T]([]byte(cell)); err != nil {
		return fmt.Errorf("it is not this field's JSON: %w", err)
	}
	return json.Unmarshal([]byte(cell), field) // This adds to what other columns have set.
}

func put[K comparable, V any](all *map[K]V, key K, value V) {
	if *all == nil {
		*all = map[K]V{}
	}
	(*all)[key] = value
}

func setAddress(channel v1alpha1.Channel) func(*draft, string) error {
	return func(d *draft, cell string) error {
		put(&d.Addresses, channel, cell)
		return nil
	}
}

func (d *draft) addTopics(cell string) error {
	if strings.HasPrefix(cell, "[") {
		return decodeInto(cell, &d.Topics)
	}
	for topic := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if topic = strings.TrimSpace(topic); topic != "" {
			d.Topics = append(d.Topics, topic)
		}
	}
	return nil
}

func (d *draft) setQuietHours(cell string) error {
	if strings.HasPrefix(cell, "{") {
		return decodeInto(cell, &d.quiet)
	}
	times := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("-–—~", r) })
	if len(times) != 2 || parseClock(times[0], &d.quiet.Start) != nil || parseClock(times[1], &d.quiet.End) != nil {
		return errors.New("write quiet hours like 22:00-07:00")
	}
	return nil
}

// clockLayouts are how spreadsheets save a time of day.
var clockLayouts = []string{"15:04", "15:04:05", "3:04 PM", "3:04:05 PM"}

func parseClock(cell string, into *v1alpha1.TimeOfDay) error {
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, strings.ToUpper(strings.Join(strings.Fields(cell), " "))); err == nil {
			*into = v1alpha1.TimeOfDay(clock.Format("15:04"))
			return nil
		}
	}
	return errors.New("write a time of day like 22:00")
}

func parseAnswer(cell string) (*bool, error) {
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "1", "on", "예", "동의":
		return new(true), nil
	case "false", "f", "no", "n", "0", "off", "아니오", "아니요", "미동의", "거부":
		return new(false), nil
	default:
		return nil, errors.New("write yes or no")
	}
}

func setPreference(typeName string, channel v1alpha1.Channel) func(*draft, string) error {
	return func(d *draft, cell string) error {
		preference := &v1alpha1.Preference{Enabled: true}
		if provider, named := strings.CutPrefix(cell, "provider:"); named {
			preference.Provider = strings.TrimSpace(provider)
		} else if enabled, err := parseAnswer(cell); err == nil {
			preference.Enabled = *enabled
		} else {
			return errors.New("write yes, no or provider:NAME")
		}
		chosen := d.Preferences[typeName]
		put(&chosen, channel, preference)
		put(&d.Preferences, typeName, chosen)
		return nil
	}
}

func setConsent(channel v1alpha1.Channel, part string) func(*draft, string) error {
	return func(d *draft, cell string) (err error) {
		given := d.Consent[channel]
		switch part {
		case "night":
			given.Night, err = parseAnswer(cell)
		case "at":
			given.At, err = parseTime(cell, d.zone)
		default:
			given.Marketing, err = parseAnswer(cell)
		}
		put(&d.Consent, channel, given)
		return err
	}
}

// yearFirst is the only order of a date's parts that nobody reads in two ways.
var yearFirst = regexp.MustCompile(`^(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$`)

func parseTime(cell string, zone *time.Location) (*v1alpha1.Time, error) {
	if moment, err := time.Parse(time.RFC3339, cell); err == nil {
		return v1alpha1.NewTime(moment), nil
	}
	errShape := errors.New("write a time like 2027-03-01T09:00:00+09:00, or a date like 2027-03-01")
	found := yearFirst.FindStringSubmatch(cell)
	if found == nil {
		return nil, errShape
	}
	var numbers [6]any
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(found[i+1]) // A part that is left out is 0.
	}
	text, layout := fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", numbers[:]...), time.DateTime
	switch offset := strings.ReplaceAll(found[7], ":", ""); {
	case offset == "Z" || offset == "UTC":
		zone = time.UTC
	case offset != "":
		text, layout, zone = text+offset, layout+"-0700"[:len(offset)], time.UTC
	case zone == nil:
		return nil, errors.New("the time names no zone: give the file's with --timezone, such as Asia/Seoul")
	}
	moment, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		return nil, errShape
	}
	return v1alpha1.NewTime(moment), nil
}

// encode returns the change as an item of a request.
func (d *draft) encode() (json.RawMessage, error) {
	if d.quiet != (v1alpha1.DailyWindow{}) {
		d.QuietHours = directory.Some(&d.quiet)
	}
	// A date, or a no to the night, says nothing beside an empty cell for marketing.
	maps.DeleteFunc(d.Consent, func(_ v1alpha1.Channel, given directory.GivenConsent) bool {
		return given.Marketing == nil && (given.Night == nil || !*given.Night)
	})
	if len(d.attributes) > 0 {
		var err error
		if d.Attributes, err = json.Marshal(d.attributes); err != nil {
			return nil, err
		}
	}
	return json.Marshal(&d.Change)
}
