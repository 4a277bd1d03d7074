package faults_test

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// honest is the evidence of a small run in which much went wrong, and every promise was kept.
func honest() *evidence {
	sent := ending{phase: v1alpha1.PhaseSent, reason: v1alpha1.ReasonAccepted}
	e := &evidence{
		orders: []order{
			{way: "rest", first: 0, count: 1, accepted: true, ids: []string{"once", "once"}},
			{way: "batch", first: 1, count: 4, accepted: true, ids: []string{"b"}},
			{way: "rest", first: 5, count: 1, inDoubt: true},
			{way: "digest", first: 6, count: 1, accepted: true, ids: []string{"first"}, notification: "comment"},
			{way: "digest", first: 7, count: 1, accepted: true, ids: []string{"second"}, notification: "comment"},
		},
		ledger: ledger{
			"once":     {letters: []letter{0}, arrivals: 1},
			"b:0":      {letters: []letter{1}, arrivals: 2},
			"b:1":      {letters: []letter{2}, refused: true},
			"b:2":      {letters: []letter{3}, arrivals: 1, confirmed: true},
			"digest:0": {letters: []letter{6, 7}, arrivals: 1},
		},
		archive: []outcome{
			{id: "once", ending: sent},
			{id: "b:0", ending: ending{v1alpha1.PhaseSent, v1alpha1.ReasonAccepted, true}},
			{id: "b:1", ending: failedAs(v1alpha1.ReasonAttemptsExhausted)},
			{id: "b:2", ending: ending{phase: v1alpha1.PhaseSent, reason: v1alpha1.ReasonDelivered}},
			{id: "b:3", to: letter(4).address(), ending: failedAs(v1alpha1.ReasonOutcomeUnknown)},
			{id: "digest:0", ending: sent},
			{id: "again", ending: failedAs(v1alpha1.ReasonDuplicate)},
		},
		statuses:      []outcome{{id: "once", ending: sent}},
		notifications: map[string]v1alpha1.NotificationStatus{},
		statistics:    totals{sent: 4, failed: 2, delivered: 1, duplicates: 1},
	}
	for _, name := range []string{"first", "second"} {
		e.notifications[name] = v1alpha1.NotificationStatus{Phase: v1alpha1.PhaseSent, Counts: v1alpha1.Counts{Sent: 1}}
	}
	return e
}

func failedAs(reason v1alpha1.Reason) ending {
	return ending{phase: v1alpha1.PhaseFailed, reason: reason}
}

// resend has the vendor get letters under a new id, which Pabal duly records.
func (e *evidence) resend(letters ...letter) {
	e.ledger["extra"] = &entry{letters: letters, arrivals: 1}
	e.archive = append(e.archive, outcome{id: "extra", ending: e.archive[0].ending})
	e.statistics.sent++
}

var _ = Describe("The audit", func() {
	It("passes an honest run, and counts it", func() {
		result := audit(honest())
		Expect(result.examples()).To(BeEmpty())
		Expect(result.String()).To(HavePrefix("accepted 7, repeats 1, lost 0, stuck 0, unmarked repeats 0,"))
	})

	It("lets a request that got no answer be sent, once", func() {
		e := honest()
		e.resend(5)
		Expect(audit(e).found).To(BeEmpty())
	})

	DescribeTable("finds", func(doctor func(*evidence), want ...breach) {
		e := honest()
		doctor(e)
		Expect(slices.Collect(maps.Keys(audit(e).found))).To(ConsistOf(want))
	},
		Entry("an accepted request that left no trace", func(e *evidence) { e.orders[2].accepted = true }, lost),
		Entry("an event that its digest left out", func(e *evidence) { e.ledger["digest:0"].letters = []letter{6} }, lost, disagreement),
		Entry("a failure that the vendor did not cause", func(e *evidence) { e.ledger["b:1"].refused = false }, lost),
		Entry("a plain failure of what the vendor never saw", func(e *evidence) { e.archive[4].reason = v1alpha1.ReasonExpired }, lost),
		Entry("another recipient's doubt given as the excuse", func(e *evidence) { e.archive[4].to = letter(9).address() }, lost),
		Entry("a delivery that is open in the archive", func(e *evidence) {
			e.archive[2].ending = ending{phase: v1alpha1.PhasePending}
			e.statistics.pending, e.statistics.failed = 1, 1
		}, stuck),
		Entry("a delivery that is open in its object", func(e *evidence) { e.statuses[0].phase = v1alpha1.PhaseSending }, stuck),
		Entry("a Notification that never ends", func(e *evidence) {
			e.notifications["third"] = v1alpha1.NotificationStatus{Phase: v1alpha1.PhaseSending}
		}, stuck),
		Entry("a repeat without a mark", func(e *evidence) { e.ledger["once"].arrivals++ }, unmarkedRepeat),
		Entry("a key that went under two ids", func(e *evidence) { e.resend(0) }, twoIDs),
		Entry("a key that got two ids", func(e *evidence) { e.orders[0].ids[1] = "again" }, twoIDs),
		Entry("an id that is not the one that was sent", func(e *evidence) { e.orders[0].ids = []string{"again"} }, twoIDs),
		Entry("an event in two digests", func(e *evidence) { e.resend(7) }, twoIDs),
		Entry("a SENT that never arrived", func(e *evidence) { e.ledger["once"].arrivals = 0 }, falselySent),
		Entry("a SENT that the vendor never saw", func(e *evidence) { delete(e.ledger, "once") }, falselySent, lost),
		Entry("a plain FAILED that arrived", func(e *evidence) { e.ledger["b:1"].arrivals = 1 }, falselyFailed),
		Entry("a message that nobody asked for", func(e *evidence) { e.resend(99) }, unasked),
		Entry("a repeat that differs from the first", func(e *evidence) { e.ledger["b:0"].altered = true }, unasked),
		Entry("a send that the archive lacks", func(e *evidence) { e.ledger["extra"] = &entry{letters: []letter{5}, arrivals: 1} }, disagreement),
		Entry("a delivery that is archived twice", func(e *evidence) {
			e.archive = append(e.archive, e.archive[0])
			e.statistics.sent++
		}, disagreement),
		Entry("a report that was taken and forgotten", func(e *evidence) { e.ledger["once"].confirmed = true }, disagreement),
		Entry("a status that the archive does not have", func(e *evidence) { e.statuses[0].marked = true }, disagreement),
		Entry("statistics that count one too many", func(e *evidence) { e.statistics.sent++ }, disagreement),
		Entry("a Notification that counts wrongly", func(e *evidence) {
			e.notifications["first"] = v1alpha1.NotificationStatus{Phase: v1alpha1.PhaseSent, Counts: v1alpha1.Counts{Sent: 2}}
		}, disagreement),
	)
})
