package sender

import (
	"math"
	"time"
)

// class is the order in which claimed deliveries take the free slots.
type class int

const (
	classCritical class = iota
	classCriticalAhead
	// classExact is claimed only when a slot is about to be free for it.
	classExact
	classAhead
	classes
)

func classOf(key *routeKey) class {
	switch {
	case key.critical() && key.ahead:
		return classCriticalAhead
	case key.critical():
		return classCritical
	case key.ahead:
		return classAhead
	default:
		return classExact
	}
}

func (c class) ahead() bool { return c == classAhead || c == classCriticalAhead }

// aheadSpan is how much of a lane's recent pace may be claimed ahead. With a
// quarter more that is kept for urgent work, it makes the quarter second of
// sends that a crash may repeat.
const aheadSpan = 200 * time.Millisecond

// window counts a lane's claims, and bounds what a crash can repeat.
type window struct {
	concurrency int
	// perSecond is 0 without a rate limit.
	perSecond int
	// claimTook is how long the last run that was claimed ahead took to store.
	claimTook time.Duration
	// aheadPace is the pace by which that run was measured.
	aheadPace int

	// waiting claims are being stored, or wait for a slot.
	waiting  [classes]int
	inFlight int
	// held claims have no stored outcome yet; heldExact are those not claimed ahead.
	held      int
	heldExact int
}

// waitingUpTo counts the claims that would go before one more of a class.
func (w *window) waitingUpTo(c class) int {
	n := 0
	for _, waiting := range w.waiting[:c+1] {
		n += waiting
	}
	return n
}

// longestRateWait bounds how long stored claims wait for the rate limit.
const longestRateWait = time.Second

// rateRoom keeps claims from going stale while they wait for the rate limit. The next run is asked for
// when half of it is left, which must last until that is stored, or the limit goes unused meanwhile.
func (w *window) rateRoom(c class) (room, most int) {
	if w.perSecond == 0 {
		return math.MaxInt, math.MaxInt
	}
	most = max(1, int(float64(w.perSecond)*aheadSpan.Seconds()))
	if c.ahead() {
		span := min(2*w.claimTook, longestRateWait)
		// The other half of the concurrency is left for urgent work.
		most = max(most, min(int(float64(w.perSecond)*span.Seconds()), w.concurrency/2))
	}
	return most - w.waitingUpTo(c), most
}

// aheadLimit bounds what is claimed ahead, and so the memory that rendered text takes.
const aheadLimit = 4000

// hungry reports whether the lane is about to run out of work of a class that is claimed ahead.
func (w *window) hungry(c class, pace int) bool {
	room, most := w.rateRoom(c)
	return w.waitingUpTo(c)+w.inFlight < w.concurrency+pace/4 && room > most/2
}

// room is how many of due deliveries may be claimed now. pace is the number of
// sends claimed ahead that ended in the last aheadSpan. carried outcomes wait to be
// stored in the same object, so they are recorded no later than this claim is.
func (w *window) room(c class, due, pace, carried int) int {
	rateRoom, _ := w.rateRoom(c)
	if !c.ahead() && w.waiting[classAhead] > 0 {
		// A run gives way to urgent work, which must not cost that work the room that was kept beside it.
		pace = max(pace, w.aheadPace)
	}
	limit := w.concurrency + pace
	if c != classAhead {
		limit += pace / 4
	}
	if !c.ahead() {
		room := limit - w.held
		if w.heldExact == 0 && w.waitingUpTo(classAhead) > 0 {
			room = max(room, 1) // It takes the slot that a claim made ahead would have.
		}
		return max(0, min(due, room, rateRoom, w.concurrency-w.heldExact))
	}
	// Each claim rewrites the whole batch, so a run waits until it is worth a write. All that is left always is.
	room := min(due, limit-w.held+carried)
	if min(room, rateRoom) == due && w.waitingUpTo(c)+w.inFlight < w.concurrency+pace/2 {
		return due
	}
	if !w.hungry(c, pace) || room < min(due, max(1, pace/2)) {
		return 0
	}
	return max(0, min(room, rateRoom))
}

func (w *window) claim(c class, n int) {
	w.waiting[c] += n
	w.hold(c, n)
}

func (w *window) hold(c class, n int) {
	if w.held += n; !c.ahead() {
		w.heldExact += n
	}
}

// paceMeter counts the events of the last aheadSpan.
type paceMeter struct {
	slots [10]int
	slot  int64
	total int
}

func (m *paceMeter) add(now time.Time) {
	m.count(now)
	m.slots[m.slot%int64(len(m.slots))]++
	m.total++
}

func (m *paceMeter) count(now time.Time) int {
	slots := int64(len(m.slots))
	current := int64(now.Sub(paceEpoch)) / (int64(aheadSpan) / slots)
	for m.slot = max(m.slot, current-slots); m.slot < current; {
		m.slot++
		m.total -= m.slots[m.slot%slots]
		m.slots[m.slot%slots] = 0
	}
	return min(m.total, aheadLimit)
}

// paceEpoch makes the meter read the monotonic clock.
var paceEpoch = time.Now()
