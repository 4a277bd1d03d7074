package stats_test

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/stats"
)

func TestStats(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "stats")
}

const (
	sent    = stats.OutcomeSent
	tracked = stats.SignalOpens | stats.SignalClicks | stats.SignalOptOuts
)

var noon = time.Date(2027, time.March, 15, 12, 30, 0, 0, time.UTC)

func group(provider string, outcome stats.Outcome, signals stats.Signals, counts stats.Counts) stats.Group {
	return stats.Group{Class: stats.Class{Channel: "email", Category: "news", Provider: provider, Outcome: outcome, Signals: signals}, Counts: counts}
}

func summarize(category string, groups ...stats.Group) stats.Report {
	return stats.Summarize(stats.LastDays(30, noon), category, groups, nil)
}

var _ = DescribeTable("The rates", func(groups []stats.Group, want stats.Rates) {
	Expect(summarize("", groups...).Channels).To(ConsistOf(HaveField("Rates", want)))
},
	Entry("follow the funnel", []stats.Group{
		group("ses", sent, tracked, stats.Counts{Deliveries: 40, Sent: 40, Confirmed: 40, Delivered: 40, Opened: 10, Clicked: 2, OptedOut: 4}),
		group("ses", "Bounced", tracked, stats.Counts{Deliveries: 10, Sent: 10}),
		group("", "Expired", 0, stats.Counts{Deliveries: 50}),
		group("", "NoConsent", 0, stats.Counts{Deliveries: 7}), group("", "Duplicate", 0, stats.Counts{Deliveries: 7}),
	}, stats.Rates{Delivery: new(0.5), Reach: new(0.8), Open: new(0.25), Click: new(0.2), OptOut: new(0.1)}),
	Entry("are unknown without reports and tracking", []stats.Group{group("smtp", sent, 0, stats.Counts{Deliveries: 5, Sent: 5})}, stats.Rates{Delivery: new(1.0)}),
	Entry("are all unknown if everybody was left out", []stats.Group{group("", "OptedOut", 0, stats.Counts{Deliveries: 5})}, stats.Rates{}),
	Entry("are zero where that is known", []stats.Group{group("sms", "Undelivered", 0, stats.Counts{Deliveries: 5, Sent: 5})}, stats.Rates{Delivery: new(1.0), Reach: new(0.0)}),
	Entry("take opens of what was sent where arrivals are unknown", []stats.Group{
		group("smtp", sent, tracked, stats.Counts{Deliveries: 10, Sent: 10, Delivered: 2, Opened: 2}),
		group("smtp", "Bounced", tracked, stats.Counts{Deliveries: 3, Sent: 3}),
	}, stats.Rates{Delivery: new(1.0), Open: new(0.2), Click: new(0.0), OptOut: new(0.0)}),
	Entry("take clicks of what arrived where opens are unknown", []stats.Group{
		group("ses", sent, stats.SignalClicks, stats.Counts{Deliveries: 10, Sent: 10, Confirmed: 10, Delivered: 10, Opened: 1, Clicked: 1}),
	}, stats.Rates{Delivery: new(1.0), Reach: new(1.0), Click: new(0.1)}),
	Entry("are not diluted by deliveries that could not tell", []stats.Group{
		group("ses", sent, stats.SignalOpens, stats.Counts{Deliveries: 10, Sent: 10, Confirmed: 8, Delivered: 8, Opened: 4}),
		group("smtp", sent, 0, stats.Counts{Deliveries: 90, Sent: 90}),
	}, stats.Rates{Delivery: new(1.0), Reach: new(0.8), Open: new(0.5)}),
	Entry("are unknown while the app posts no receipts", []stats.Group{
		group("fcm", sent, stats.SignalReceipts, stats.Counts{Deliveries: 10, Sent: 10}),
	}, stats.Rates{Delivery: new(1.0)}),
	Entry("follow the kinds of receipt that the app posts", []stats.Group{
		group("fcm", sent, stats.SignalReceipts, stats.Counts{Deliveries: 10, Sent: 10, Received: 5, Delivered: 5, Opened: 1}),
		group("apns", sent, stats.SignalReceipts, stats.Counts{Deliveries: 10, Sent: 10}),
	}, stats.Rates{Delivery: new(1.0), Reach: new(0.25), Open: new(0.2)}),
)

var _ = Describe("A report", func() {
	It("gives a type the same funnel whether it is asked for alone or with the others", func() {
		ignored := group("fcm", sent, stats.SignalReceipts, stats.Counts{Deliveries: 10, Sent: 10})
		ignored.Category = "ignored"
		groups := []stats.Group{ignored, group("fcm", sent, stats.SignalReceipts, stats.Counts{Deliveries: 10, Sent: 10, Delivered: 1, Opened: 1})}
		Expect(summarize("ignored", groups...).Types).To(ConsistOf(And(Equal(summarize("", groups...).Types[0]), HaveField("Rates.Open", new(0.0)))))
	})

	It("ranks reasons and providers", func() {
		report := summarize("", group("a", "Rejected", 0, stats.Counts{Deliveries: 1}), group("b", "Bounced", 0, stats.Counts{Deliveries: 2}),
			group("b", stats.OutcomeOpen, 0, stats.Counts{Deliveries: 3}), group("", "NoAddress", 0, stats.Counts{Deliveries: 4}), group("c", "Expired", 0, stats.Counts{}))
		Expect(report.Failures).To(HaveExactElements(HaveField("Reason", v1alpha1.ReasonBounced), HaveField("Message", "The vendor refused it.")))
		Expect(report.LeftOut).To(ConsistOf(HaveField("Count", int64(4))))
		Expect(report.Providers).To(HaveExactElements(HaveField("Standing", stats.Standing{Failed: 2, Pending: 3}), HaveField("Provider", "a")))
	})

	It("has no rate outside 0 to 1, whatever its deliveries", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		maybe := func() *metav1.Time { return []*metav1.Time{nil, nil, {Time: noon}}[random.IntN(3)] }
		records := []delivery.Record{
			delivery.New(), {Phase: "SENT", Reason: "Accepted", SentAt: noon}, {Phase: "SENT", Reason: "Delivered", SentAt: noon, DeliveredAt: noon},
			{Phase: "FAILED", Reason: "Bounced"}, {Phase: "FAILED", Reason: "OutcomeUnknown"}, {Phase: "FAILED", Reason: "Suppressed"},
		}
		for range 2000 {
			var groups []stats.Group
			for range 1 + random.IntN(4) {
				record := &records[random.IntN(len(records))]
				did := &v1alpha1.Engagement{ReceivedAt: maybe(), OpenedAt: maybe(), ClickedAt: maybe(), OptedOutAt: maybe(), ComplainedAt: maybe()}
				groups = append(groups, group([]string{"a", "b"}[random.IntN(2)], stats.OutcomeOf(record), stats.Signals(random.IntN(16)), stats.Count(record, did)))
			}
			rates := summarize("", groups...).Total.Rates
			Expect([]*float64{rates.Delivery, rates.Reach, rates.Open, rates.Click, rates.OptOut}).
				To(HaveEach(Or(BeNil(), HaveValue(BeNumerically("~", 0.5, 0.5)))), "%+v", groups)
		}
	})
})

var _ = DescribeTable("A series", func(zoneName string, days int, since string, steps int, first int64) {
	zone, err := time.LoadLocation(zoneName)
	Expect(err).NotTo(HaveOccurred())
	period := stats.LastDays(days, noon.In(zone))
	var hours []stats.Hour
	for hour := period.Since(); hour.Before(noon); hour = hour.Add(time.Hour) {
		hours = append(hours, stats.Hour{Start: hour, Outcome: sent, Deliveries: 1}, stats.Hour{Start: hour, Outcome: "NoConsent", Deliveries: 1})
	}
	series := stats.Summarize(period, "", nil, hours).Series
	Expect(series).To(HaveLen(steps))
	Expect(series[0].Time.Format(time.RFC3339)).To(Equal(since))
	Expect(series[0].Standing).To(Equal(stats.Standing{Sent: first}))
},
	Entry("has the hours of one day", "UTC", 1, "2027-03-14T13:00:00Z", 24, int64(1)),
	Entry("has the days of a zone", "Asia/Seoul", 7, "2027-03-09T00:00:00+09:00", 7, int64(24)),
	Entry("has whole hours where midnight divides one", "Asia/Kolkata", 3, "2027-03-13T00:00:00+05:30", 3, int64(24)),
	Entry("has a short day where the clock skips midnight", "America/Santiago", 191, "2026-09-06T01:00:00-03:00", 191, int64(23)),
)
