package notifications_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// restart kills the team's operator, and starts another.
func (t *team) restart() {
	GinkgoHelper()
	t.operator.Kill().Wait(time.Minute)
	t.operator = cluster.StartOperator(database.Flag())
}

var _ = Describe("A Notification to a topic", func() {
	var t *team
	BeforeEach(func() {
		// What a killed operator had claimed waits out the timeout.
		t = newTeam(cluster.StartOperator(database.Flag()), "timeout: 3s")
		t.addType("post", "New post", "channels: [email]")
	})

	It("goes no faster than it is sent, shows progress, and can be suspended, resumed and cancelled", func(ctx context.Context) {
		t.Edit("ChannelProvider", "gateway", "spec: {rateLimit: {perSecond: 100}, timeout: 30s}")
		const followers = 12_000
		t.addFollowers(followers)
		name := t.notify("type: post, to: {topic: fans}")
		Eventually(t.status(name)).Should(SatisfyAll(
			beIn(v1alpha1.PhaseSending, ""), count("Audience", followers), HaveField("Sent", BeNumerically(">", 0)),
			HaveField("Handled", SatisfyAll(BeNumerically(">", 5000), BeNumerically("<", followers))),
		))

		t.Edit("Notification", name, "spec: {suspend: true}")
		Eventually(t.status(name)).Should(SatisfyAll(beIn(v1alpha1.PhaseSending, v1alpha1.ReasonSuspended), count("Sending", 0)))
		// The status may be ahead of the batches, the last of which may not even be created.
		Eventually(harness.Column[string](database, `SELECT name FROM outbox WHERE namespace_name = $1 AND batch IS NOT NULL`, t.Namespace)).Should(BeEmpty())
		Eventually(func() ([]v1alpha1.MessageBatch, error) {
			var batches v1alpha1.MessageBatchList
			err := t.List(ctx, &batches, client.InNamespace(t.Namespace))
			return batches.Items, err
		}).Should(HaveEach(SatisfyAll(count("Status.Sending", 0), SatisfyAny(HaveField("Spec.Suspend", true), HaveField("Status.FinishedAt", Not(BeNil()))))))
		paused := t.Count()
		Consistently(t.Count, time.Second).Should(Equal(paused))
		t.Edit("Notification", name, "spec: {suspend: false}")
		Eventually(t.Count).Should(BeNumerically(">", paused))

		t.must(http.MethodPost, "notifications/"+name+"/cancel", "")
		Eventually(t.status(name)).Should(beIn(v1alpha1.PhaseSent, v1alpha1.ReasonCancelled))
		status, _ := t.status(name)()
		Expect(status).To(SatisfyAll(count("Sent", t.Count()), count("Failed", int(status.Handled)-t.Count()), count("Audience", followers)))
		Expect(status.Handled).To(BeNumerically("<", followers))
	})

	It("skips nobody and doubles nobody through kills, a second replica and changes to the topic", func() {
		const followers, comeAndGo = 14_000, 500
		t.addFollowers(followers)
		// Some leave and come back, on both sides of the cursor.
		var restless []string
		for n := range comeAndGo {
			restless = append(restless, follower(n*followers/comeAndGo))
		}
		items := "items: [" + strings.Join(restless, ", ") + "]"

		name := t.notify("type: post, to: {topic: fans}")
		for round := range 3 {
			Eventually(t.Count).WithPolling(time.Millisecond).Should(BeNumerically(">", round*1500))
			t.restart()
			t.must(http.MethodPost, "topics/fans/subscribers/delete", items)
			t.must(http.MethodPost, "topics/fans/subscribers", items)
		}
		cluster.StartOperator(database.Flag())
		Eventually(t.status(name), 3*time.Minute).Should(beSent())

		deliveries := t.deliveriesTo()
		Expect(deliveries).To(HaveEach(1))
		for n := range followers {
			if n%(followers/comeAndGo) != 0 && deliveries[follower(n)+"@example.com"] != 1 {
				Fail(follower(n) + " followed throughout, and was skipped")
			}
		}
		Expect(t.status(name)()).To(SatisfyAll(count("Handled", len(deliveries)), count("Sent", len(deliveries))))
		Eventually(harness.Column[string](database, `SELECT name FROM outbox WHERE namespace_name = $1`, t.Namespace)).Should(BeEmpty())
	})

	It("creates, once, a batch that was decided on and refused before a crash", func(ctx context.Context) {
		t.addFollowers(60)
		quota := t.refuseBatches(ctx)
		name := t.notify("type: post, to: {topic: fans}")
		Eventually(t.status(name)).Should(HaveField("Message", ContainSubstring("exceeded quota")))
		t.restart()
		Expect(t.Delete(ctx, quota)).To(Succeed())
		Eventually(t.status(name)).Should(SatisfyAll(beSent(), count("Sent", 60)))
		Expect(t.deliveriesTo()).To(SatisfyAll(HaveLen(60), HaveEach(1)))
	})

	It("puts each event into exactly one digest for each follower, through kills and a second replica", func() {
		const followers, events = 20, 90
		t.addType("comment", "{% for event in digest.events %}{{ event.number }} {% endfor %}", "channels: [email], digest: {window: 1s}")
		t.addFollowers(followers)
		cluster.StartOperator(database.Flag())
		for n := range events {
			t.Add("Notification", fmt.Sprint("n", n), fmt.Sprintf("type: comment, to: {topic: fans}, variables: {number: %d}", n))
			if time.Sleep(30 * time.Millisecond); n%30 == 20 {
				t.restart()
			} else if n == events/2 {
				Eventually(t.Count).ShouldNot(BeZero(), "the later events need a digest of their own")
			}
		}
		for n := range events {
			Eventually(t.status(fmt.Sprint("n", n))).Should(SatisfyAll(beSent(), count("Sent", followers)))
		}
		heard, seen := map[string]int{}, map[string]bool{}
		for _, arrival := range t.Arrivals() {
			for _, event := range strings.Fields(arrival.Content.Body) {
				if !seen[arrival.ID] {
					heard[arrival.To+" "+event]++
				}
			}
			seen[arrival.ID] = true
		}
		Expect(heard).To(SatisfyAll(HaveLen(followers*events), HaveEach(1)))
		Expect(len(seen)).To(SatisfyAll(BeNumerically(">", followers), BeNumerically("<", followers*events)))
	})
})
