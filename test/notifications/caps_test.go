package notifications_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// putOff is the condition of the team's events that wait for a cap's hour. No pass touches those.
const putOff = `due_at > now() + interval '10 minutes' AND notification IN (SELECT uid FROM notifications WHERE namespace_name = $1)`

// awaitPutOff outlasts the moment for which a new event is due, to join the overflow before it.
func (t *team) awaitPutOff(events int) {
	GinkgoHelper()
	Eventually(harness.Column[int](database, `SELECT count(*) FROM held WHERE `+putOff, t.Namespace)).Should(ConsistOf(events))
}

// endTheHour gives the overflow of so many events the room of a new hour.
func (t *team) endTheHour(events int) {
	GinkgoHelper()
	t.awaitPutOff(events)
	Expect(harness.Column[int](database, `WITH due AS (UPDATE held SET due_at = now() WHERE `+putOff+` RETURNING namespace)
		DELETE FROM debits WHERE namespace IN (SELECT * FROM due) RETURNING 1`, t.Namespace)()).To(HaveLen(1))
}

// order sends Ann a Notification for each number, of which only the first finds room.
func (t *team) order(numbers ...int) {
	GinkgoHelper()
	for i, number := range numbers {
		name := t.notify(fmt.Sprintf("type: order, to: {subscribers: [ann]}, variables: {number: %d}", number))
		if i == 0 {
			Eventually(t.status(name)).Should(beSent())
		} else {
			Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonCapped))
		}
	}
}

var _ = Describe("With two replicas, a cap", Ordered, ContinueOnFailure, func() {
	var (
		operator *harness.Operator
		t        *team
	)
	BeforeAll(func() {
		operator = cluster.StartOperator(database.Flag())
		cluster.StartOperator(database.Flag())
	})
	BeforeEach(func() {
		t = newTeam(operator)
		t.addSubscriber("ann", device)
	})

	It("defers what passes it, over all types, and merges it", func() {
		t.addType("like", "{{ digest.count }}", "channels: [email], caps: [{channel: email, limit: 2, per: 1h}]")
		t.addType("free", "free", "channels: [email]")
		began := time.Now().Truncate(time.Millisecond)
		Eventually(t.status(t.notify("type: free, to: {subscribers: [ann]}"))).Should(beSent())
		for range 8 {
			t.notify("type: like, to: {subscribers: [ann]}")
		}
		t.awaitPutOff(7)
		Eventually(t.bodies).Should(Equal([]string{"free", "1"}))

		t.Edit("NotificationType", "like", "spec: {caps: [{channel: email, limit: 2, per: 6s}]}")
		Eventually(func() ([]string, error) {
			// A replica that has not seen the change puts them off for the hour again.
			_, err := harness.Column[int](database, `UPDATE held SET due_at = now() WHERE `+putOff+` RETURNING 1`, t.Namespace)()
			return t.bodies(), err
		}).Should(Equal([]string{"free", "1", "7"}))
		Expect(t.Arrivals()[2].At).To(BeTemporally(">=", began.Add(6*time.Second)))
	})

	It("lets types take turns, so that one which keeps it full does not shut out another", func() {
		const flood = 12
		for _, name := range []string{"alert", "receipt"} {
			t.Add("MessageTemplate", name, fmt.Sprintf("variants: [{channel: email, subject: News, body: %s}]", name))
			t.Add("NotificationType", name, "template: "+name+", channels: [email], caps: [{channel: email, limit: 1, per: 2s}]")
		}
		for range flood {
			t.notify("type: alert, to: {subscribers: [ann]}")
		}
		Eventually(t.bodies).ShouldNot(BeEmpty())
		t.notify("type: receipt, to: {subscribers: [ann]}")
		Eventually(t.bodies).Should(ContainElement("receipt"))
		Expect(slices.Index(t.bodies(), "receipt")).To(BeNumerically("<", flood))
	})

	It("is twenty pushes an hour by default", func() {
		t.addType("like", "like", "channels: [push]")
		for range 23 {
			t.notify("type: like, to: {subscribers: [ann]}")
		}
		reasons := func() map[v1alpha1.Reason]int {
			counts := map[v1alpha1.Reason]int{}
			for _, delivery := range t.history("ann")() {
				counts[delivery.Reason]++
			}
			return counts
		}
		Eventually(reasons).Should(Equal(map[v1alpha1.Reason]int{v1alpha1.ReasonAccepted: 20, v1alpha1.ReasonCapped: 3}))
		Expect(t.Count()).To(Equal(20))
	})

	It("lists its overflow in one push, if the push can tell of only one event", func() {
		t.Add("MessageTemplate", "order", `variants: [{channel: push, body: "order {{ number }}"}, {channel: sms, body: "{{ digest.count }} orders"}]`)
		t.Add("NotificationType", "order", "template: order, channels: [push], caps: [{channel: push, limit: 1, per: 1h}]")
		t.order(1, 2, 2, 3)
		t.endTheHour(3)
		Eventually(t.bodies).Should(Equal([]string{"order 1", "order 3\norder 2\n(+1)"}))
	})

	It("lets its overflow go one by one, oldest first, if an email can tell of only one event", func() {
		t.Add("MessageTemplate", "order", `variants: [{channel: email, subject: News, body: "order {{ number }}"}, {channel: push, body: "{{ digest.count }} orders"}]`)
		t.Add("NotificationType", "order", "template: order, channels: [email], caps: [{channel: email, limit: 1, per: 1h}]")
		t.order(1, 2, 3)
		t.endTheHour(2)
		Eventually(t.bodies).Should(Equal([]string{"order 1", "order 2"}))
		t.endTheHour(1)
		Eventually(t.bodies).Should(Equal([]string{"order 1", "order 2", "order 3"}))
	})
})
