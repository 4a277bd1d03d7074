package stats

import (
	"sort"
	"time"
)

// hourlyUpTo is the most days that a series shows by the hour.
const hourlyUpTo = 2

// Period is the time that a report covers.
type Period struct {
	Step Step
	// Starts has the start of each step, oldest first.
	Starts []time.Time
	Until  time.Time
}

// LastDays is up to two days as the last 24 or 48 hours, and more as the days of now's
// zone. Each ends with the step that is under way.
func LastDays(days int, now time.Time) Period {
	period := Period{Step: StepDay, Until: now.Truncate(time.Second)}
	if days <= hourlyUpTo {
		period.Step = StepHour
		for back := days*24 - 1; back >= 0; back-- {
			period.Starts = append(period.Starts, now.Truncate(time.Hour).Add(-time.Duration(back)*time.Hour))
		}
		return period
	}
	for back := days - 1; back >= 0; back-- {
		start := time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location())
		if start.Hour() == 23 { // A clock change skipped this midnight.
			start = start.Add(time.Hour)
		}
		period.Starts = append(period.Starts, start)
	}
	return period
}

// Since is the start of the first hour that is counted. An hour that a midnight divides goes to the new day.
func (p Period) Since() time.Time { return p.Starts[0].Truncate(time.Hour) }

func (p Period) series(hours []Hour) []Point {
	points := make([]Point, len(p.Starts))
	for i, start := range p.Starts {
		points[i].Time = start
	}
	for _, hour := range hours {
		following := sort.Search(len(points), func(i int) bool { return points[i].Time.Truncate(time.Hour).After(hour.Start) })
		if following > 0 {
			points[following-1].add(hour.Outcome, hour.Deliveries)
		}
	}
	return points
}

func (s *Standing) add(outcome Outcome, deliveries int64) {
	switch {
	case outcome == OutcomeSent:
		s.Sent += deliveries
	case outcome == OutcomeOpen:
		s.Pending += deliveries
	case outcome.failed():
		s.Failed += deliveries
	}
}
