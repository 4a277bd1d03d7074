package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/rules"
)

// These have changes of half an hour, of two hours and at midnight, and offsets that are no whole hours.
var zones = []string{
	"UTC", "Asia/Seoul", "America/New_York", "Europe/London", "Australia/Lord_Howe",
	"Antarctica/Troll", "America/Santiago", "America/Havana", "Asia/Kathmandu", "Pacific/Chatham", "Africa/Casablanca",
}

// rule says whether a moment is allowed.
type rule func(time.Time) bool

// within compares the clock on the wall as text, and so shares no arithmetic with the package.
func within(window v1alpha1.DailyWindow, zone *time.Location, want bool) rule {
	return func(moment time.Time) bool {
		clock := v1alpha1.TimeOfDay(moment.In(zone).Format("15:04"))
		if window.Start < window.End {
			return (clock >= window.Start && clock < window.End) == want
		}
		return (clock >= window.Start || clock < window.End) == want
	}
}

// oracle tries every minute. A rule that leaves none in three days gives way to those before it.
func oracle(all []rule, now time.Time) time.Time {
	var kept []rule
	answer := now
	for _, next := range all {
		tried := append(slices.Clone(kept), next)
		for moment := now; moment.Sub(now) < 72*time.Hour; moment = moment.Truncate(time.Minute).Add(time.Minute) {
			if !slices.ContainsFunc(tried, func(allows rule) bool { return !allows(moment) }) {
				kept, answer = tried, moment
				break
			}
		}
	}
	return answer
}

func randomWindow(random *rand.Rand) *v1alpha1.DailyWindow {
	clock := func() v1alpha1.TimeOfDay {
		hours := []int{24, 4}[random.IntN(2)] // Clocks change in the small hours.
		return v1alpha1.TimeOfDay(fmt.Sprintf("%02d:%02d", random.IntN(hours), []int{0, 30, random.IntN(60)}[random.IntN(3)]))
	}
	for {
		if window := (v1alpha1.DailyWindow{Start: clock(), End: clock()}); window.Start != window.End {
			return &window
		}
	}
}

// randomMoment is mostly shortly before a change of the clocks, or the turn of a year.
func randomMoment(random *rand.Rand, zone *time.Location) time.Time {
	moment := time.Date(2027+random.IntN(20), 1, 1+random.IntN(366), 0, 0, 0, 0, time.UTC)
	if _, change := moment.In(zone).ZoneBounds(); !change.IsZero() && random.IntN(4) > 0 {
		moment = change
	}
	return moment.Add(3*time.Hour - time.Duration(random.Int64N(int64(30*time.Hour))))
}

var _ = It("holds until the first minute that every rule allows, whatever the zones", func() {
	random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
	load := func(name string) *time.Location {
		zone, err := time.LoadLocation(name)
		Expect(err).NotTo(HaveOccurred())
		return zone
	}
	anyZone := func() *time.Location { return load(zones[random.IntN(len(zones))]) }
	held := 0
	for range 3000 {
		zone := anyZone()
		c := caseOf(korean, ``, sms)
		c.Subscriber.Timezone = zone.String()
		var all []rule
		if random.IntN(3) == 0 {
			c.Purpose = v1alpha1.PurposeMarketing
			all = append(all, within(v1alpha1.DailyWindow{Start: "08:00", End: "20:50"}, load("Asia/Seoul"), true))
		}
		if random.IntN(4) > 0 {
			c.Subscriber.QuietHours = randomWindow(random)
			all = append(all, within(*c.Subscriber.QuietHours, zone, false))
		}
		if random.IntN(2) == 0 {
			c.Type.SendWindow = randomWindow(random)
			all = append(all, within(*c.Type.SendWindow, zone, true))
		}

		now := randomMoment(random, zone).In(anyZone())
		about := fmt.Sprint(now, zone, c.Purpose, c.Subscriber.QuietHours, c.Type.SendWindow)
		if verdict, want := rules.Judge(c, now), oracle(all, now); want.Equal(now) {
			Expect(verdict).To(BeZero(), about)
		} else {
			held++
			Expect(verdict.Until).To(BeTemporally("==", want), about)
		}
	}
	Expect(held).To(BeNumerically(">", 1000))
})
