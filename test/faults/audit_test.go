package faults_test

import (
	"fmt"
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// evidence is what the callers, the vendor and Pabal each say of a run.
type evidence struct {
	orders []order
	ledger ledger
	// statuses are those of the objects that still exist.
	archive, statuses []outcome
	notifications     map[string]v1alpha1.NotificationStatus
	statistics        totals
}

type outcome struct {
	id, to, category string
	ending
}

type ending struct {
	phase  v1alpha1.Phase
	reason v1alpha1.Reason
	marked bool
}

type totals struct{ pending, sent, failed, delivered, duplicates int64 }

// breach is a promise that was not kept.
type breach string

const (
	lost           breach = "lost"
	stuck          breach = "stuck"
	unmarkedRepeat breach = "unmarked repeats"
	twoIDs         breach = "sent under two ids"
	falselySent    breach = "falsely SENT"
	falselyFailed  breach = "falsely FAILED"
	unasked        breach = "sent unasked"
	disagreement   breach = "disagreements"
)

var breaches = []breach{lost, stuck, unmarkedRepeat, twoIDs, falselySent, falselyFailed, unasked, disagreement}

type verdict struct {
	accepted, unanswered, repeats, inDoubt int
	archived                               totals
	found                                  map[breach][]string
}

func (v *verdict) note(b breach, format string, args ...any) {
	v.found[b] = append(v.found[b], fmt.Sprintf(format, args...))
}

func (v *verdict) examples() (some []string) {
	for _, b := range breaches {
		for _, text := range v.found[b][:min(len(v.found[b]), 5)] {
			some = append(some, fmt.Sprintf("%s (%d): %s", b, len(v.found[b]), text))
		}
	}
	return some
}

func (v *verdict) String() string {
	text := fmt.Sprintf("accepted %d, repeats %d", v.accepted, v.repeats)
	for _, b := range breaches {
		text += fmt.Sprintf(", %s %d", b, len(v.found[b]))
	}
	return text + fmt.Sprintf("\ndeliveries: SENT %d, FAILED %d (of which %d may have arrived), stopped as Duplicate %d; requests without a key that got no answer %d",
		v.archived.sent, v.archived.failed, v.inDoubt, v.archived.duplicates, v.unanswered)
}

// auditor holds each party's story against the others'.
type auditor struct {
	*evidence
	verdict
	// counted is each id's archived delivery, but for those that lost their key to another.
	counted map[string]*outcome
	// carrier is the id under which the vendor got each letter.
	carrier map[letter]string
	// unheard are the deliveries that ended in doubt and that the vendor never saw, by address and category.
	unheard map[[2]string][]string
}

func audit(e *evidence) verdict {
	a := &auditor{
		evidence: e, verdict: verdict{found: map[breach][]string{}},
		counted: make(map[string]*outcome, len(e.archive)), carrier: make(map[letter]string, len(e.ledger)), unheard: map[[2]string][]string{},
	}
	a.checkArchive()
	a.checkLedger()
	a.checkStatuses()
	for i := range e.orders {
		a.checkOrder(&e.orders[i])
	}
	for l, id := range a.carrier {
		a.note(unasked, "%s carried letter %d", id, l)
	}
	if a.archived != e.statistics {
		a.note(disagreement, "the archive has %+v, and the statistics %+v", a.archived, e.statistics)
	}
	return a.verdict
}

func (a *auditor) checkArchive() {
	for i := range a.archive {
		o := &a.archive[i]
		if o.reason == v1alpha1.ReasonDuplicate {
			a.archived.duplicates++
			continue
		}
		if a.counted[o.id] != nil {
			a.note(disagreement, "%s is archived twice", o.id)
		}
		a.counted[o.id] = o
		a.checkEnding(o, a.ledger[o.id])
	}
}

func (a *auditor) checkEnding(o *outcome, heard *entry) {
	seen := heard != nil
	if !seen {
		heard = &entry{}
	}
	if o.reason == v1alpha1.ReasonDelivered {
		a.archived.delivered++
	} else if heard.confirmed {
		a.note(disagreement, "%v, though a report that it was delivered was taken", *o)
	}
	switch {
	case o.phase == v1alpha1.PhaseSent:
		if a.archived.sent++; heard.arrivals == 0 {
			a.note(falselySent, "%v never arrived", *o)
		}
	case o.phase != v1alpha1.PhaseFailed:
		a.archived.pending++
		a.note(stuck, "%v", *o)
	case o.reason.MayHaveArrived():
		a.archived.failed++
		if a.inDoubt++; !seen {
			key := [2]string{o.to, o.category}
			a.unheard[key] = append(a.unheard[key], o.id)
		}
	default:
		if a.archived.failed++; heard.arrivals > 0 {
			a.note(falselyFailed, "%v arrived", *o)
		} else if !heard.refused {
			a.note(lost, "%v, though the vendor never refused it", *o)
		}
	}
}

func (a *auditor) checkLedger() {
	for id, heard := range a.ledger {
		if len(heard.letters) == 0 || heard.altered {
			a.note(unasked, "%s had a text, an address or a webhook-id that is not its own", id)
		}
		for _, l := range heard.letters {
			if other, ok := a.carrier[l]; ok {
				a.note(twoIDs, "letter %d went as %s and as %s", l, other, id)
			}
			a.carrier[l] = id
		}
		o := a.counted[id]
		if o == nil {
			a.note(disagreement, "the vendor got %s, which the archive lacks or calls a Duplicate", id)
		}
		if heard.arrivals > 1 {
			if a.repeats += int(heard.arrivals) - 1; o == nil || !o.marked {
				a.note(unmarkedRepeat, "%s arrived %d times: %v", id, heard.arrivals, o)
			}
		}
	}
}

func (a *auditor) checkStatuses() {
	for _, status := range a.statuses {
		archived := a.counted[status.id]
		switch {
		case !status.phase.Finished() && (archived == nil || archived.phase.Finished()):
			a.note(stuck, "%v", status)
		case status.reason == v1alpha1.ReasonDuplicate:
		case archived == nil || archived.ending != status.ending:
			a.note(disagreement, "the status is %v, and the archive has %v", status, archived)
		}
	}
	for name, status := range a.notifications {
		if !status.Phase.Finished() {
			a.note(stuck, "the Notification %s: %+v", name, status)
		}
	}
}

// checkOrder takes the order's letters out of carrier, which leaves those that nobody asked for.
func (a *auditor) checkOrder(o *order) {
	if o.inDoubt {
		a.unanswered += o.count
	} else if o.accepted {
		a.accepted += o.count
	}
	if len(slices.Compact(slices.Clone(o.ids))) > 1 {
		a.note(twoIDs, "the caller of %s was told %v", o.name(), o.ids)
	}
	var sent int32
	for i := range o.count {
		l := o.first + letter(i)
		id, heard := a.carrier[l]
		delete(a.carrier, l)
		to := l.address()
		if o.notification != "" {
			to = followerAddress(o.firstFollower + i)
		}
		switch {
		case !o.accepted:
		case !heard && len(a.unheard[[2]string{to, o.notification}]) == 0:
			a.note(lost, "letter %d of %s %v never reached the vendor", l, o.name(), o.ids)
		case heard && o.notification == "" && len(o.ids) > 0 && id != o.ids[0] && id != fmt.Sprint(o.ids[0], ":", i):
			a.note(twoIDs, "the caller of %s was told %s, and it went as %s", o.name(), o.ids[0], id)
		}
		if archived := a.counted[id]; archived != nil && archived.phase == v1alpha1.PhaseSent {
			sent++
		}
	}
	if o.accepted && o.notification != "" {
		status := a.notifications[o.ids[0]]
		if want := (v1alpha1.Counts{Sent: sent, Failed: int32(o.count) - sent}); status.Counts != want {
			a.note(disagreement, "the Notification %s counts %+v, and its deliveries %+v", o.ids[0], status.Counts, want)
		}
	}
}
