package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

// everyDelivery reads the deliveries of all of the team's Messages and batches.
func everyDelivery() (all []v1alpha1.Delivery) {
	GinkgoHelper()
	var messages v1alpha1.MessageList
	var batches v1alpha1.MessageBatchList
	Expect(team.List(context.Background(), &messages, client.InNamespace(team.Namespace))).To(Succeed())
	Expect(team.List(context.Background(), &batches, client.InNamespace(team.Namespace))).To(Succeed())
	add := func(object client.Object) {
		view, err := store.Open(object)
		Expect(err).NotTo(HaveOccurred())
		for i := range view.Records {
			all = append(all, view.Delivery(i))
		}
	}
	for i := range messages.Items {
		add(&messages.Items[i])
	}
	for i := range batches.Items {
		add(&batches.Items[i])
	}
	return all
}

// audit waits until total deliveries are sent, and checks each against the receiver's own count.
func audit(total int) (repeated, marked int) {
	GinkgoHelper()
	Eventually(team.ProviderStatus("agency")).WithTimeout(3 * time.Minute).Should(haveCounts(v1alpha1.Counts{Sent: int32(total)}))
	times := receiver.Times()
	reached := len(times) // A failure should not print them all.
	Expect(reached).To(Equal(total))
	for _, delivery := range everyDelivery() {
		if times[delivery.ID] == 0 || (times[delivery.ID] > 1 && !delivery.PossibleDuplicate) {
			Fail(fmt.Sprintf("%s arrived %d times, and its status is %+v", delivery.ID, times[delivery.ID], delivery.DeliveryStatus))
		}
		repeated += times[delivery.ID] - 1
		if delivery.PossibleDuplicate {
			marked++
		}
	}
	AddReportEntry("repeats", fmt.Sprintf("%d sent, %d repeated, %d marked", total, repeated, marked))
	return repeated, marked
}

// signalAt has the receiver signal the operator while it holds the nth request.
func signalAt(n int64, delay time.Duration, operator *harness.Operator, signal syscall.Signal) {
	var count atomic.Int64
	receiver.Answer(func(harness.Arrival) int {
		if count.Add(1) == n {
			operator.Signal(signal)
		}
		time.Sleep(delay)
		return http.StatusOK
	})
}

// busiestQuarterSecond is the most requests that arrived within one.
func busiestQuarterSecond() (most int) {
	arrivals := receiver.Arrivals()
	slices.SortFunc(arrivals, func(a, b harness.Arrival) int { return a.At.Compare(b.At) })
	for first, last := 0, 0; last < len(arrivals); last++ {
		for arrivals[last].At.Sub(arrivals[first].At) > time.Second/4 {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

var _ = Describe("stopping the operator in mid-send", func() {
	const concurrency = 8
	// After a kill, a claim is waited out for as long as the timeout and 5 s more.
	addProvider := func(timeout string) {
		team.Add("ChannelProvider", "agency", fmt.Sprintf("%s, concurrency: %d, timeout: %s", receiver.Provider(), concurrency, timeout))
	}
	addBatches := func(count int) {
		for n := range count {
			team.Add("MessageBatch", fmt.Sprint("b-", n), bulk+"priority: low, "+harness.Entries(n*1000, 1000))
		}
	}

	It("with SIGKILL loses no Message, and repeats only what was in flight, marked", func() {
		addMessages("m", 100, email+", priority: low")
		first := cluster.StartOperator()
		signalAt(40, 20*time.Millisecond, first, syscall.SIGKILL)
		addProvider("5s")
		Eventually(first).Should(gexec.Exit())
		cluster.StartOperator()
		repeated, marked := audit(100)
		Expect(repeated).To(BeNumerically(">=", 1))
		Expect(marked).To(BeNumerically("<=", concurrency))
	})

	It("with SIGKILL loses none of 100,000 recipients, and repeats at most a quarter second of them, marked", func() {
		addBatches(100)
		first := cluster.StartOperator()
		signalAt(40_000, 0, first, syscall.SIGKILL)
		addProvider("5s")
		Eventually(first).WithTimeout(3 * time.Minute).Should(gexec.Exit())
		// The sends that end in a quarter second include those that were in flight when it began.
		bound := concurrency + (concurrency + busiestQuarterSecond())
		cluster.StartOperator()
		repeated, marked := audit(100_000)
		Expect(repeated).To(BeNumerically(">=", 1))
		Expect(marked).To(BeNumerically("<=", bound))
	})

	It("with SIGTERM finishes and records what is in flight, and repeats nothing", func() {
		addMessages("m", 50, email)
		addBatches(2)
		first := cluster.StartOperator()
		signalAt(500, 5*time.Millisecond, first, syscall.SIGTERM)
		addProvider("2m")
		Eventually(first).Should(gexec.Exit(0))
		Expect(everyDelivery()).To(SatisfyAll(
			HaveEach(HaveField("Phase", BeElementOf(pending, sent))), ContainElement(HaveField("Phase", pending))))
		cluster.StartOperator()
		repeated, marked := audit(2050)
		Expect([]int{repeated, marked}).To(HaveEach(0))
	})

	It("with SIGTERM hands over to the next replica while a slow send is still recorded", func() {
		DeferCleanup(deleteLease)
		leader := cluster.StartOperator("--leader-elect")
		Eventually(leader.Metric("pabal_shards ")).Should(BeEquivalentTo(1))
		team.AddProvider("agency", receiver.Provider()+patient)
		cluster.StartOperator("--leader-elect")
		release := holdRequests()
		team.Add("Message", "slow", email)
		Eventually(receiver.Count).Should(Equal(1))
		receiver.AnswerAll(http.StatusOK)
		leader.Terminate()
		Eventually(leader.Err).Should(gbytes.Say("Stopping and waiting for leader election runnables"))
		team.Add("Message", "new", email)
		Eventually(team.MessageStatus("new")).Should(beAccepted())
		Expect(leader).NotTo(gexec.Exit())
		release()
		Eventually(leader).Should(gexec.Exit(0))
		repeated, marked := audit(2)
		Expect([]int{repeated, marked}).To(HaveEach(0))
	})

	It("with SIGKILL leaves the work to a replica that stood by, which waits out the claim", func() {
		DeferCleanup(deleteLease)
		leader := cluster.StartOperator("--leader-elect", "--lease-duration=9s")
		Eventually(leader.Metric("pabal_shards ")).Should(BeEquivalentTo(1))
		addProvider("10s")
		Eventually(team.ProviderStatus("agency")).Should(HaveField("Vendor", "webhook"))
		standby := cluster.StartOperator("--leader-elect", "--lease-duration=9s")
		release, beforeClaims := holdRequests(), time.Now()
		team.Add("Message", "resend", email)
		team.Add("Message", "fail", email+", onUnknownOutcome: Fail")
		Eventually(receiver.Count).Should(Equal(2))
		Expect(standby.Metrics()).NotTo(ContainSubstring("pabal_backlog"))
		leader.Kill().Wait()
		release()

		team.Add("Message", "new", email)
		Eventually(team.MessageStatus("new")).Should(beAccepted())
		Eventually(team.MessageStatus("fail")).Should(beIn(failed, v1alpha1.ReasonOutcomeUnknown))
		Eventually(team.MessageStatus("resend")).Should(SatisfyAll(beAccepted(), HaveField("PossibleDuplicate", true)))
		Expect(receiver.Times()).To(Equal(map[string]int{"resend": 2, "fail": 1, "new": 1}))
		repeat := receiver.Arrivals()[2+slices.Index(receiver.IDs()[2:], "resend")]
		Expect(repeat.At.Sub(beforeClaims)).To(BeNumerically(">=", 15*time.Second), "the time to begin a send, and the provider's timeout")
	})

	It("is not needed to survive a restart of the API server", func() {
		addMessages("m", 50, email)
		addBatches(2)
		cluster.StartOperator()
		receiver.Delay(5 * time.Millisecond)
		addProvider("2m")
		Eventually(receiver.Count).Should(BeNumerically(">", 300))
		server := cluster.Environment.ControlPlane.APIServer
		Expect(server.Stop()).To(Succeed())
		Expect(server.Start()).To(Succeed())
		Expect(config.Install(context.Background(), cluster.Config, harness.OperatorNamespace)).Error().NotTo(HaveOccurred(), "it takes Messages again")
		repeated, marked := audit(2050)
		Expect([]int{repeated, marked}).To(HaveEach(0))
	})
})

var _ = Describe("two operators that both believe they lead", func() {
	It("send nothing twice, since safety rests on the claim", func() {
		cluster.StartOperator()
		cluster.StartOperator()
		team.AddProvider("agency", receiver.Provider())
		addMessages("m", 100, email)
		for n := range 3 {
			team.Add("MessageBatch", fmt.Sprint("b-", n), bulk+harness.Entries(n*1000, 1000))
		}
		repeated, _ := audit(3100)
		Expect(repeated).To(BeZero())
	})
})
