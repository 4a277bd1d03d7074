package rules

import (
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	day = 24 * time.Hour
	// horizon is how far to look for a time that suits several curfews. A change
	// of the clocks can take a whole day's opening away, so two days are too few.
	horizon = 3 * day

	koreanZone = "Asia/Seoul"
)

// koreanNight begins ten minutes before the law's, which leaves the time to call
// the vendor, and the vendor the time to pass the message on.
var koreanNight = curfew{kind: legalNight, start: "20:50", end: "08:00", zone: time.FixedZone("KST", 9*60*60)}

type curfewKind uint8

const (
	legalNight curfewKind = iota
	quietHours
	outsideWindow
)

// curfew is the stretch of every day, by the clock on the wall, in which nothing is sent.
type curfew struct {
	kind       curfewKind
	start, end v1alpha1.TimeOfDay
	zone       *time.Location
}

// holdFor waits for the first moment outside all curfews. Where they leave none, each
// gives way to those before it, so that a delivery is never held for ever. It reorders curfews.
func holdFor(curfews []curfew, now time.Time) Verdict {
	until, kept := now, 0
	var cause *curfew
	for _, c := range curfews {
		curfews[kept] = c
		if at, found := firstOutside(curfews[:kept+1], until, now.Add(horizon)); found {
			if at.After(until) {
				until, cause = at, &curfews[kept]
			}
			kept++
		}
	}
	if cause == nil {
		return Verdict{}
	}
	return Verdict{Reason: v1alpha1.ReasonQuietHours, Detail: cause.sentence(), Until: until.UTC()}
}

func firstOutside(curfews []curfew, at, limit time.Time) (time.Time, bool) {
	for at.Before(limit) {
		before := at
		for i := range curfews {
			at = curfews[i].skip(at)
		}
		if at.Equal(before) {
			return at, true
		}
	}
	return time.Time{}, false
}

// skip returns at if it is outside the curfew. Otherwise it returns when the curfew
// ends or the clocks change, whichever is first: the hour that they jump to may be either.
func (c *curfew) skip(at time.Time) time.Time {
	local := at.In(c.zone)
	hour, minute, second := local.Clock()
	clock := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(local.Nanosecond())
	start := sinceMidnight(c.start)
	elapsed, length := (clock-start+day)%day, (sinceMidnight(c.end)-start+day)%day
	if elapsed >= length {
		return at
	}
	end := at.Add(length - elapsed)
	if _, change := local.ZoneBounds(); change.After(at) && change.Before(end) {
		return change
	}
	return end
}

func (c *curfew) sentence() string {
	switch c.kind {
	case legalNight:
		return "It waits for the morning: in Korea, marketing between 21:00 and 08:00 needs the subscriber's consent for the night."
	case quietHours:
		return "It waits for the subscriber's quiet hours to end (" + string(c.start) + " to " + string(c.end) + ", " + c.zone.String() + ")."
	default:
		return "It waits for its type's sendWindow (" + string(c.end) + " to " + string(c.start) + ", " + c.zone.String() + ")."
	}
}

// sinceMidnight reads a time of day, which was validated when it was stored.
func sinceMidnight(t v1alpha1.TimeOfDay) time.Duration {
	if len(t) != len("00:00") {
		return 0
	}
	digit := func(i int) time.Duration { return time.Duration(t[i] - '0') }
	return (digit(0)*10+digit(1))*time.Hour + (digit(3)*10+digit(4))*time.Minute
}
