package directory

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// level is how much a person has agreed to on a channel.
type level int

const (
	agreedToNothing level = iota
	agreedToMarketing
	agreedToNight
)

func levelOf(given v1alpha1.Consent) level {
	switch {
	case !given.Marketing:
		return agreedToNothing
	case given.Night:
		return agreedToNight
	default:
		return agreedToMarketing
	}
}

// consent is a v1alpha1.Consent as it is stored.
type consent struct {
	level level
	at    time.Time
	// dated says that the person decided at that time. Otherwise it is only when we were told.
	dated bool
}

func (c consent) public() v1alpha1.Consent {
	return v1alpha1.Consent{Marketing: c.level >= agreedToMarketing, Night: c.level == agreedToNight, At: v1alpha1.NewTime(c.at)}
}

// hearing is what a caller's word on consent amounts to, given what is stored.
func (c consent) hearing(given GivenConsent, now time.Time) consent {
	agreed := levelOf(v1alpha1.Consent{Marketing: given.grants(), Night: ptr.Deref(given.Night, c.level == agreedToNight)})
	at := given.At.Or(now).Truncate(time.Microsecond)
	// A time that we made up, and that comes back to us, dates nothing.
	if given.At == nil || (!c.dated && at.Equal(c.at)) {
		return consent{level: agreed, at: now}
	}
	if at.After(now) {
		at = now
	}
	return consent{level: agreed, at: at, dated: true}
}

// yieldsTo reports whether next takes the place of c. Old news never widens
// consent, and in doubt the narrower one holds.
func (c consent) yieldsTo(next consent) bool {
	switch {
	case c.at.IsZero():
		return true
	case !next.dated:
		return next.level < c.level || (next.level > c.level && !c.dated)
	case next.at.After(c.at):
		return true
	default:
		return next.level < c.level && (!c.dated || next.at.Equal(c.at))
	}
}

// Each person's consent has its own time, so it is stored in a form that is quicker to read than JSON.

func encodeConsent(all map[v1alpha1.Channel]consent) string {
	var text []byte
	for _, channel := range slices.Sorted(maps.Keys(all)) {
		text = fmt.Appendf(text, " %s:%d:%t:%d", channel, all[channel].level, all[channel].dated, all[channel].at.UnixMicro())
	}
	return strings.TrimPrefix(string(text), " ")
}

func decodeConsent(text string, visit func(v1alpha1.Channel, consent)) error {
	for part := range strings.FieldsSeq(text) {
		channel, rest, _ := strings.Cut(part, ":")
		digit, rest, _ := strings.Cut(rest, ":")
		dated, rest, _ := strings.Cut(rest, ":")
		agreed, levelErr := strconv.Atoi(digit)
		at, timeErr := strconv.ParseInt(rest, 10, 64)
		if levelErr != nil || timeErr != nil {
			return fmt.Errorf("the stored consent %q cannot be read", part)
		}
		visit(v1alpha1.Channel(channel), consent{level: level(agreed), at: time.UnixMicro(at), dated: dated == "true"})
	}
	return nil
}
