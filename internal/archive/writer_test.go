package archive_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
)

const day = 24 * time.Hour

// writtenBy lists the transaction that last wrote each delivery.
func writtenBy() ([]string, error) {
	return column[string](`SELECT xmin::text FROM deliveries ORDER BY uid, index`)()
}

func report(object client.Object, index int, outcome v1alpha1.Outcome, vendorID string) []delivery.Report {
	return []delivery.Report{{Reference: open(object).Reference(index, 1), Result: delivery.Result{Outcome: outcome, VendorID: vendorID}}}
}

var agency = delivery.Origin{Namespace: team, Name: "agency"}

var _ = Describe("The writer", func() {
	It("gathers Messages into shared transactions", func() {
		var messages []client.Object
		for n := range 200 {
			messages = append(messages, newMessage(fmt.Sprint("m", n), email, accepted()))
		}
		leader.archives(messages...)
		Expect(column[int](`SELECT count(DISTINCT xmin::text) FROM deliveries`)()).To(ConsistOf(BeNumerically("<", 50)))
	})

	It("archives an open batch, and then rewrites only the rows that changed", func() {
		done := accepted()
		batch := newBatch("news", []delivery.Record{done, attempted(v1alpha1.OutcomeAwaitingReport, "v")})
		leader.archives(batch)
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Phase: v1alpha1.PhaseSending}})()).To(ConsistOf(HaveField("ID", "news:1")))
		before, err := writtenBy()
		Expect(err).NotTo(HaveOccurred())

		finished := advanced(batch, done, attempted(v1alpha1.OutcomeBounced, "v"))
		Expect(leader.Holds(finished)).To(BeFalse())
		leader.archives(finished)
		Expect(writtenBy()).To(HaveExactElements(before[0], Not(Equal(before[1]))))
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Phase: v1alpha1.PhaseSending}})()).To(BeEmpty())
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Phase: v1alpha1.PhaseFailed, ProviderMessageID: "v"}})()).To(HaveLen(1))
		Expect(column[int](`SELECT count(*) FROM terms`)()).To(ConsistOf(3))
	})

	It("writes nothing again after a restart, and never an older version", func() {
		older := newBatch("news", []delivery.Record{accepted()})
		newer := advanced(older, attempted(v1alpha1.OutcomeBounced, ""))
		leader.archives(newer)
		leader.stop()
		versions := column[string](`SELECT xmin::text FROM objects UNION ALL SELECT xmin::text FROM deliveries`)
		before, err := versions()
		Expect(err).NotTo(HaveOccurred())

		for _, version := range []client.Object{newer, older} {
			startReplica(archive.DefaultRetention).archives(version)
			Expect(versions()).To(Equal(before))
		}
	})

	It("ends the open deliveries of an object that is deleted", func() {
		batch := newBatch("news", []delivery.Record{accepted(), delivery.New(), attempted("", ""), attempted(v1alpha1.OutcomeAwaitingReport, "")})
		leader.store.Observe(batch)
		leader.forget(batch)
		Eventually(leader.byID("news")).Should(HaveExactElements(
			beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonNoReport), beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOutcomeUnknown),
			beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonCancelled), beIn(v1alpha1.PhaseSent, v1alpha1.ReasonAccepted),
		))
	})

	It("ends those of one that was deleted with no leader, in doubt unless they were not due", func() {
		due := delivery.Record{Phase: v1alpha1.PhasePending, Reason: v1alpha1.ReasonScheduled, NextAttemptAt: now()}
		later := due
		later.NextAttemptAt = now().Add(day)
		kept := newBatch("kept", []delivery.Record{later})
		leader.archives(newBatch("lost", []delivery.Record{due, later}), kept)
		leader.stop()

		next := startReplica(archive.DefaultRetention, kept)
		Eventually(next.byID("lost")).Should(HaveExactElements(
			beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonCancelled), beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOutcomeUnknown)))
		Expect(next.byID("kept")()).To(HaveExactElements(beIn(v1alpha1.PhasePending, v1alpha1.ReasonScheduled)))
	})

	It("leaves out the rows of a restored object only if they are those of its earlier self", func() {
		restored := func(batch *v1alpha1.MessageBatch, record delivery.Record) *v1alpha1.MessageBatch {
			next := advanced(batch, record)
			next.Labels = map[string]string{"velero.io/restore-name": "monday"}
			return next
		}
		successor := func(record delivery.Record) {
			next := restored(newBatch("news", []delivery.Record{delivery.New()}), record)
			leader.archives(next)
			leader.forget(next)
		}
		record := accepted()
		sent := newBatch("news", []delivery.Record{record})
		leader.archives(sent)
		leader.archives(restored(sent, record))
		leader.forget(sent)
		Expect(leader.byID("news")()).To(HaveLen(1), "it was labelled after it was sent")

		successor(record)
		Expect(leader.byID("news")()).To(HaveLen(1), "it took the outcome of the first")
		successor(accepted())
		Expect(leader.byID("news")()).To(HaveLen(2), "it made an attempt of its own")
	})

	It("archives a time that is past the year 9999 in UTC", func() {
		leader.archives(newMessage("m", email+`, "expiresAt": "9999-12-31T23:59:59-05:00"`, accepted()))
	})

	It("takes text that no column or index could", func() {
		var long strings.Builder
		for range 400 {
			long.WriteString(rand.Text())
		}
		batch := newBatch("odd", slices.Repeat([]delivery.Record{accepted()}, 3),
			`{"to": "a\u0000b", "channel": "chat", "category": "c\u0000", "idempotencyKey": "k\u0000", "variables": {"\u0000": "\ud800"}}`,
			fmt.Sprintf(`{"to": %[1]q, "channel": %[1]q, "category": %[1]q, "idempotencyKey": %[1]q}`, long.String()),
			"{\"to\": \"\xff\x00")
		leader.archives(batch)
		Expect(leader.search(archive.Query{})()).To(HaveExactElements(HaveField("ID", "odd:2"), HaveField("To", long.String()), HaveField("To", "a\uFFFDb")))
		Expect(leader.search(archive.Query{Addresses: []string{"a\x00b"}, Filter: v1alpha1.HistoryFilter{Key: "k\x00", Category: "c\x00"}})()).To(HaveLen(1))
		Expect(leader.byID("\x00")()).To(BeEmpty())
		Expect(leader.Bind(context.Background(), open(batch), []int{0})).To(ConsistOf(HaveField("ID", "odd:0")))
	})

	It("sets aside an object that Postgres refuses, and archives the others", func() {
		execute(`ALTER TABLE objects ADD CONSTRAINT picky CHECK (name <> 'refused')`)
		refused := newMessage("refused", email, accepted())
		leader.store.Observe(refused)
		leader.archives(newMessage("a", email, accepted()), newMessage("b", email, accepted()))
		Expect(leader.Holds(refused)).To(BeFalse())

		execute(`ALTER TABLE objects DROP CONSTRAINT picky`)
		leader.archives(refused)
	})

	It("drops what is past the retention, and does not keep its objects from deletion", func() {
		old, recent := newMessage("old", email, accepted()), newMessage("recent", email, accepted())
		old.CreationTimestamp = metav1.NewTime(old.CreationTimestamp.Add(-40 * day))
		leader.archives(old, recent)
		Expect(column[string](`SELECT tableoid::regclass::text FROM deliveries GROUP BY 1`)()).To(HaveLen(2))
		leader.stop()

		next := startReplica(30*day, old, recent)
		Expect(next.Holds(old)).To(BeTrue())
		Eventually(column[string](`SELECT name FROM objects`)).Should(ConsistOf("recent"))
		Eventually(column[int](`SELECT count(*) FROM pg_tables WHERE tablename ~ '_\d{8}$' UNION ALL SELECT count(*) FROM weeks`)).Should(Equal([]int{4, 1}))
	})
})

var _ = Describe("A late report", func() {
	var batch *v1alpha1.MessageBatch
	BeforeEach(func() {
		batch = newBatch("news", []delivery.Record{accepted(), accepted()}, `{"to": "kim@example.com", "sensitive": true}`)
		leader.store.Observe(batch)
		leader.forget(batch)
	})

	It("moves the row, its tally and its terms, and no version of the object undoes it", func(ctx context.Context) {
		Eventually(leader.TakeReports).WithArguments(ctx, agency, report(batch, 1, v1alpha1.OutcomeBounced, "late")).Should(Succeed())
		startReplica(archive.DefaultRetention).archives(advanced(batch, accepted(), accepted()))

		for _, q := range []archive.Query{
			{Filter: v1alpha1.HistoryFilter{Phase: v1alpha1.PhaseFailed}},
			{Filter: v1alpha1.HistoryFilter{ProviderMessageID: "late"}},
			{Filter: v1alpha1.HistoryFilter{Phase: v1alpha1.PhaseFailed}, Addresses: []string{"user1@example.com"}},
		} {
			Expect(leader.search(q)()).To(ConsistOf(And(HaveField("ID", "news:1"), beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonBounced))))
		}
	})

	It("has codes taken out of its reason only if the message was sensitive", func(ctx context.Context) {
		reports := slices.Concat(report(batch, 0, v1alpha1.OutcomeBounced, ""), report(batch, 1, v1alpha1.OutcomeBounced, ""))
		for i := range reports {
			reports[i].Detail = "refused 123456"
		}
		Eventually(leader.TakeReports).WithArguments(ctx, agency, reports).Should(Succeed())
		Expect(leader.byID("news")()).To(HaveExactElements(HaveField("Message", "refused 123456"), HaveField("Message", "refused [redacted]")))
	})

	It("is passed over if it matches no row, or comes from another provider", func(ctx context.Context) {
		Eventually(leader.byID("news")).Should(HaveLen(2))
		strays := slices.Concat(report(newMessage("unknown", email, accepted()), 0, v1alpha1.OutcomeBounced, ""),
			report(batch, 2, v1alpha1.OutcomeBounced, ""), report(batch, 65535, v1alpha1.OutcomeBounced, ""))
		Eventually(leader.TakeReports).WithArguments(ctx, agency, strays).Should(Succeed())
		Expect(leader.TakeReports(ctx, delivery.Origin{Namespace: "other", Name: "agency"}, report(batch, 0, v1alpha1.OutcomeBounced, ""))).To(Succeed())
		Expect(leader.byID("news")()).To(HaveEach(beIn(v1alpha1.PhaseSent, v1alpha1.ReasonAccepted)))
	})
})
