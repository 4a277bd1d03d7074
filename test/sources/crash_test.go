package sources_test

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/test/harness"
)

// everyBroker is a team for each kind of broker, so that one operator's start serves them all.
type everyBroker []struct {
	team
	broker
}

func withEveryBroker(prepare func(broker)) everyBroker {
	all := make(everyBroker, len(brokers))
	for i, kind := range brokers {
		all[i].broker = kind.new()
		prepare(all[i].broker)
		all[i].team = teamReading(all[i].broker)
	}
	return all
}

// awaitExactly waits until the brokers have nothing left, and the first count users have one message each.
func (all everyBroker) awaitExactly(ctx context.Context, count int) {
	GinkgoHelper()
	for i, each := range all {
		By(brokers[i].name)
		Eventually(each.receiver.Count).Should(BeNumerically(">=", count))
		Eventually(each.status).Should(lagOf(0))
		each.awaitFinished(ctx)
		Expect(each.reached()).To(ConsistOf(series(user, 0, count)))
	}
}

var _ = DescribeTable("An operator killed between store and acknowledgement sends nothing twice, and loses nothing",
	func(ctx context.Context, flags func() []string) {
		var helds []func() bool
		var releases []func()
		all := withEveryBroker(func(b broker) {
			held, release := b.holdAcknowledgements()
			helds, releases = append(helds, held), append(releases, release)
			b.publish(nil, slices.Insert(series(email, 0, 7), 0, "not JSON")...)
		})
		database := flags()
		operator := cluster.StartOperator(database...)
		for i, each := range all {
			Eventually(helds[i]).Should(BeTrue(), brokers[i].name)
			// Nothing is then on its way to the store or the vendor, which a kill may rightly repeat.
			Eventually(ctx, each.deliveries).WithTimeout(2 * time.Minute).Should(HaveLen(8))
			each.awaitFinished(ctx)
			Expect(each.receiver.Count()).To(Equal(7))
		}
		operator.Kill().Wait(time.Minute)

		// What comes again shares its polls with what is new.
		for i, each := range all {
			releases[i]()
			each.publish(nil, series(email, 7, 23)...)
		}
		cluster.StartOperator(database...)
		for _, each := range all {
			Eventually(each.status).Should(HaveField("Repeated", BeNumerically(">", 0)))
		}
		all.awaitExactly(ctx, 30)
		for _, each := range all {
			Expect(each.deliveries(ctx)).To(And(HaveLen(31), ContainElement(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonInvalid))))
		}
	},
	Entry("with a database", func() []string { return []string{postgres.NewDatabase().Flag()} }),
	Entry("without one", func() []string { return nil }),
)

var _ = It("Equal RabbitMQ messages without ids are each sent once, wherever the operator is killed", func(ctx context.Context) {
	queue, database := rabbit.newQueue(), postgres.NewDatabase().Flag()
	queue.id = func() string { return "" }
	team := teamReading(queue)
	for _, whileMoving := range []bool{true, false} {
		held, release := queue.holdCommits(whileMoving)
		queue.publish(nil, email(1), email(1))
		operator := cluster.StartOperator(database)
		Eventually(held).Should(BeTrue())
		if !whileMoving {
			team.awaitFinished(ctx)
		}
		operator.Kill().Wait(time.Minute)
		release()
	}
	queue.publish(nil, email(1))
	cluster.StartOperator(database)
	Eventually(team.receiver.Count).Should(BeNumerically(">=", 5))
	Eventually(team.status).Should(And(lagOf(0), HaveField("Repeated", BeNumerically(">", 0))))
	Expect(team.deliveries(ctx)).To(HaveLen(5))
})

var _ = Describe("A source pauses", func() {
	It("past the store budget, and a clean stop leaves its records and counts in order", func(ctx context.Context) {
		database := postgres.NewDatabase().Flag()
		all := withEveryBroker(func(broker) {})
		hoarder := cluster.NewTenant()
		for _, name := range []string{"ballast-1", "ballast-2"} {
			hoarder.Add("Message", name, `channel: email, to: kim@example.com, sendAt: "2099-01-01T00:00:00Z", content: {html: `+strings.Repeat("x", 480<<10)+"}")
		}
		operator := cluster.StartOperator(database, "--store-budget=1Mi")
		for _, each := range all {
			each.publish(nil, series(email, 0, 5)...)
		}
		for _, each := range all {
			each.awaitReady(source.ReasonStoreFull, saying("store budget"))
			Eventually(each.status).Should(And(lagOf(5), counts(0, 0, 0)))
			Expect(each.condition(v1alpha1.ConditionConnected)()).To(HaveField("Status", BeEquivalentTo("True")))
		}
		Eventually(operator.Terminate()).Should(gexec.Exit(0))

		operator = cluster.StartOperator(database)
		for _, each := range all {
			Eventually(each.receiver.Count).Should(Equal(5))
		}
		Eventually(operator.Terminate()).Should(gexec.Exit(0))
		for _, each := range all {
			Expect(each.status()).To(counts(5, 0, 0))
			each.publish(nil, email(5))
		}
		cluster.StartOperator(database)
		all.awaitExactly(ctx, 6)
		for _, each := range all {
			Eventually(each.status).Should(counts(6, 0, 0))
		}
	})

	It("while the database is down, and keeps its group and its messages", func(ctx context.Context) {
		cluster.StartOperator(postgres.NewDatabase().Flag())
		all := withEveryBroker(func(b broker) { b.publish(nil, email(0)) })
		all.awaitExactly(ctx, 1)
		topic, queue := all[0].broker.(*kafkaTopic), all[2].broker.(*sqsQueue)
		group := topic.GroupInfo("pabal")

		pass := queue.StopClock()
		end := postgres.Outage()
		for _, each := range all {
			each.publish(nil, series(email, 1, 4)...)
		}
		for _, each := range all {
			each.awaitReady(source.ReasonDatabaseUnavailable)
		}
		// Together these outlast the three seconds for which the messages were first hidden.
		for range 2 {
			pass(2 * time.Second)
			Eventually(queue.HiddenFor).WithArguments(inbound).Should(And(HaveLen(4), HaveEach(3*time.Second)))
		}
		Expect(queue.Messages(inbound)).To(HaveEach(HaveField("Receives", 1)))
		Expect(topic.GroupInfo("pabal")).To(And(HaveField("State", "Stable"), HaveField("Epoch", group.Epoch)))

		end()
		all.awaitExactly(ctx, 5)
		for _, each := range all {
			each.awaitReady("Reading")
			Eventually(each.status).Should(counts(5, 0, 0))
		}
	})
})
