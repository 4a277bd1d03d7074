package templates

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/osteele/tuesday"

	"github.com/pabal-dev/pabal/internal/timezone"
)

const maxDateFormatBytes = 200

var (
	errUnknownZone = errors.New("the time zone is not a name such as Asia/Seoul or UTC")

	// widePadding matches a directive that would pad its field to 100 characters or more.
	widePadding = regexp.MustCompile(`%[-_^#]*\d[-_^#\d]{2}`)

	timeLayouts = []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04",
		"2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05Z07", "2006-1-2 15:04:05 Z0700", "2006-1-2 15:04:05", "2006-1-2 15:04",
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "20060102150405", time.RFC1123Z,
	}
	koreanWeekdays = [...]string{"일", "월", "화", "수", "목", "금", "토"}
)

// dating remembers how a time is written, unless it is the present.
func dating() filter {
	afresh := onText(1, 2, date)
	f := remembered(afresh)
	recall := f.apply
	f.apply = func(c call) (value, error) {
		if text, isText := c.input.(string); isText && isPresent(strings.TrimSpace(text)) {
			return afresh.apply(c)
		}
		return recall(c)
	}
	return f
}

func isPresent(text string) bool { return text == "now" || text == "today" }

// date formats a time in the zone that its second argument names. Without one,
// a time stays at the offset that it was written with, or else in UTC.
func date(c call, text string) (value, error) {
	format := c.text(0)
	if len(format) > maxDateFormatBytes || widePadding.MatchString(format) {
		return nil, fmt.Errorf("the format is past the limit of %d bytes, or of two digits of padding", maxDateFormatBytes)
	}
	zone := time.UTC
	if len(c.args) > 1 {
		var err error
		if zone, err = loadZone(c.text(1)); err != nil {
			return nil, err
		}
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	moment, err := parseTime(text, zone)
	if err != nil {
		return nil, err
	}
	if len(c.args) > 1 {
		moment = moment.In(zone)
	}
	if c.field.locale.isKorean() {
		format = inKorean(format, moment)
	}
	if c.dateFormatter == nil || c.dateFormat != format {
		formatter, err := tuesday.Compile(format)
		if err != nil {
			return nil, errors.New("the format is not valid")
		}
		c.dateFormat, c.dateFormatter = format, formatter
	}
	return c.dateFormatter.Format(moment), nil
}

func loadZone(name string) (*time.Location, error) {
	if zone, err := timezone.Load(name); err == nil {
		return zone, nil
	}
	return nil, errUnknownZone
}

// parseTime reads a time that has no offset as the time on the clocks of zone.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	if isPresent(text) {
		return time.Now().In(zone), nil
	}
	for _, layout := range timeLayouts {
		if moment, err := time.ParseInLocation(layout, text, zone); err == nil {
			return moment, nil
		}
	}
	// Shorter numbers, such as 270301, are more likely dates than moments in 1970.
	switch sinceEpoch, err := strconv.ParseInt(text, 10, 64); {
	case err == nil && (len(text) == 9 || len(text) == 10):
		return time.Unix(sinceEpoch, 0).In(zone), nil
	case err == nil && len(text) == 13:
		return time.UnixMilli(sinceEpoch).In(zone), nil
	}
	return time.Time{}, errors.New("the value is not a time such as 2027-03-01T09:00:00+09:00, a date or Unix seconds")
}

func inKorean(format string, moment time.Time) string {
	if !strings.ContainsAny(format, "aAp") {
		return format
	}
	weekday, half := koreanWeekdays[moment.Weekday()], "오전"
	if moment.Hour() >= 12 {
		half = "오후"
	}
	return strings.NewReplacer("%%", "%%", "%a", weekday, "%A", weekday+"요일", "%p", half).Replace(format)
}
