package archive_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/stats"
)

func (r *replica) report(category string) stats.Report {
	GinkgoHelper()
	report, err := r.Stats(context.Background(), team, category, stats.LastDays(30, time.Now().UTC()))
	Expect(err).NotTo(HaveOccurred())
	return report
}

// recount gives the counts of each channel and category from history's rows, with no rates.
func recount(rows []archive.Row) (funnels []stats.Funnel) {
	byType := map[string]*stats.Funnel{}
	for _, row := range rows {
		key := string(row.Channel) + "/" + row.Category
		if byType[key] == nil {
			byType[key] = &stats.Funnel{Channel: row.Channel, Category: row.Category}
		}
		f, optedOut := byType[key], row.OptedOutAt != nil || row.ComplainedAt != nil
		queued := !row.Reason.LeftOut() && row.Reason != v1alpha1.ReasonDuplicate
		delivered := row.DeliveredAt != nil || row.ReceivedAt != nil || row.OpenedAt != nil || optedOut
		taken := row.SentAt != nil || row.Reason == v1alpha1.ReasonBounced || row.Reason == v1alpha1.ReasonUndelivered
		for count, holds := range map[*int64]bool{
			&f.LeftOut: row.Reason.LeftOut(), &f.Duplicates: row.Reason == v1alpha1.ReasonDuplicate, &f.Queued: queued,
			&f.Pending: !row.Phase.Finished(), &f.Failed: queued && row.Phase == v1alpha1.PhaseFailed,
			&f.Sent: queued && (taken || delivered), &f.Delivered: queued && delivered,
			&f.Opened: queued && row.OpenedAt != nil, &f.Clicked: queued && row.ClickedAt != nil, &f.OptedOut: queued && optedOut,
		} {
			if holds {
				*count++
			}
		}
	}
	for _, funnel := range byType {
		funnels = append(funnels, *funnel)
	}
	return funnels
}

var _ = Describe("Statistics", func() {
	waiting := func() ([]int, error) { return column[int](`SELECT count(*) FROM engagements`)() }

	It("equal a recount of the rows, whatever happens to them and in whatever order", func(ctx context.Context) {
		const batches, size = 8, 12
		random, other := dice{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))}, startReplica(archive.DefaultRetention)
		records := func() (all []delivery.Record) {
			for range size {
				all = append(all, pick(random, delivery.New(), accepted(), accepted(), attempted(v1alpha1.OutcomeDelivered, ""),
					attempted(v1alpha1.OutcomeAwaitingReport, ""), attempted(v1alpha1.OutcomeRejected, ""), attempted(v1alpha1.OutcomeBounced, ""),
					ended(v1alpha1.ReasonOptedOut, ""), ended(v1alpha1.ReasonDuplicate, "")))
			}
			return all
		}
		live := make([]*v1alpha1.MessageBatch, batches)
		for n := range live {
			var lines []string
			for range size {
				lines = append(lines, fmt.Sprintf(`{"to": "a@example.com", "channel": %q, "category": %q, "subscriber": "u%d"}`,
					pick(random, "email", "push"), pick(random, "", "order", "news"), random.IntN(10)))
			}
			live[n] = newBatch(fmt.Sprint("b", n), records(), lines...)
			live[n].CreationTimestamp = metav1.NewTime(live[n].CreationTimestamp.Add(-time.Duration(random.IntN(500)) * time.Hour))
		}
		clicked := map[string]bool{}
		engage := func() {
			for range 40 {
				batch, index := pick(random, live...), random.IntN(size)
				event := pick(random, archive.Received, archive.Opened, archive.Clicked, archive.OptedOut, archive.Complained)
				pick(random, leader, other).engage(archive.Engagement{Delivery: positionOf(batch, index), Event: event})
				clicked[fmt.Sprint(batch.Name, ":", index)] = clicked[fmt.Sprint(batch.Name, ":", index)] || event == archive.Clicked
			}
		}

		engage()
		for _, batch := range live {
			leader.store.Observe(batch)
			leader.forget(batch)
		}
		for n, batch := range live {
			Eventually(leader.byID(batch.Name)).Should(HaveLen(size))
			live[n] = advanced(batch, records()...)
			other.store.Observe(live[n])
			other.forget(live[n])
		}
		engage()
		leader.erase("u1")
		Expect(leader.recordUnsent(leftOut("out", "u1", "u2"))).To(Succeed())
		Eventually(column[int](`SELECT count(*) FROM objects WHERE version = 3`)).Should(ConsistOf(batches))
		for range 30 {
			late := report(pick(random, live...), random.IntN(size), pick(random, v1alpha1.OutcomeDelivered, v1alpha1.OutcomeBounced, v1alpha1.OutcomeUndelivered), "")
			Eventually(pick(random, leader, other).TakeReports).WithArguments(ctx, agency, late).Should(Succeed())
		}
		engage()
		Eventually(waiting).Should(ConsistOf(0))

		rows, err := leader.search(archive.Query{Limit: 1000})()
		Expect(err).NotTo(HaveOccurred())
		Expect(rows).To(HaveLen(batches*size + 2))
		for _, row := range rows {
			Expect(row.ClickedAt != nil).To(Equal(clicked[row.ID]), row.ID)
		}
		counted := leader.report("")
		for i := range counted.Types {
			counted.Types[i].Rates = stats.Rates{}
		}
		Expect(counted.Types).To(ConsistOf(recount(rows)))
		var inSeries int64
		news := leader.report("news")
		for _, point := range news.Series {
			inSeries += point.Sent + point.Failed + point.Pending
		}
		Expect(inSeries).To(Equal(news.Total.Queued))
	})

	It("keep the first of each event, and the action of the click", func() {
		message := newMessage("m", email, accepted())
		leader.archives(message)
		at := positionOf(message, 0)
		received := archive.Engagement{Delivery: at, Event: archive.Received, Action: "shown", DeviceType: "iPhone\x00", OSVersion: "19.1", AppVersion: "4.2"}
		leader.engage(received, received)
		Eventually(waiting).Should(ConsistOf(0))
		execute(`UPDATE deliveries SET engagement = engagement || '{"receivedAt": "2027-01-01T00:00:00Z"}'`)
		leader.engage(received, archive.Engagement{Delivery: at, Event: archive.Clicked, Action: "reply", DeviceType: "iPad"})
		Eventually(waiting).Should(ConsistOf(0))

		Expect(leader.byID("m")()).To(ConsistOf(And(
			HaveField("ReceivedAt.Time", BeTemporally("==", time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC))), HaveField("OpenedAt", Not(BeNil())),
			HaveField("Action", "reply"), HaveField("DeviceType", "iPhone\uFFFD"), HaveField("OSVersion", "19.1"), HaveField("AppVersion", "4.2"))))
		total := leader.report("").Total
		Expect([]int64{total.Queued, total.Sent, total.Delivered, total.Opened, total.Clicked}).To(HaveEach(int64(1)))
	})

	It("give up on an event that finds no delivery in a day", func() {
		leader.engage(archive.Engagement{Delivery: archive.Position{Created: now(), UID: uuid.New()}, Event: archive.Opened},
			archive.Engagement{Delivery: archive.Position{Created: now(), UID: uuid.New(), Index: 65535}, Event: archive.Opened})
		Eventually(column[bool](`SELECT due > noted FROM engagements`)).Should(ConsistOf(true))
		execute(`UPDATE engagements SET noted = noted - interval '25 hours'`)
		Eventually(waiting).Should(ConsistOf(0))
	})

	It("expire with the history", func() {
		old := newMessage("old", email, accepted())
		old.CreationTimestamp = metav1.NewTime(old.CreationTimestamp.Add(-10 * day))
		leader.archives(old, newMessage("new", email, accepted()))
		hours := column[int](`SELECT count(*) FROM counts`)
		Eventually(hours).Should(ConsistOf(2))
		Expect(leader.report("").Total.Sent).To(BeEquivalentTo(2))
		Expect(startReplica(5 * day).report("").Total.Sent).To(BeEquivalentTo(1))
		Eventually(hours).Should(ConsistOf(1))
	})
})
