package shards_test

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

// expectRate checks the arrivals against a limit. Only the span from before the first
// could be sent is judged, which a slow machine can lengthen and never shorten.
func expectRate(perSecond int, began time.Time) {
	GinkgoHelper()
	arrivals := receiver.Arrivals()
	span := arrivals[len(arrivals)-1].At.Sub(began)
	AddReportEntry("rate", fmt.Sprintf("%.0f a second under a limit of %d", float64(len(arrivals))/span.Seconds(), perSecond))
	Expect(float64(len(arrivals))).To(BeNumerically("<=", float64(perSecond)*(span.Seconds()+0.3)))
}

var _ = Describe("three replicas without a database", Ordered, ContinueOnFailure, func() {
	var fleet []*harness.Operator
	BeforeAll(func() { fleet = startFleet(3) })

	It("each send their part, and count every delivery once", func() {
		team.AddProvider("agency", receiver.Provider())
		addBatches(100)
		for n := range 12 {
			team.Add("Message", fmt.Sprint("m-", n), email)
		}
		awaitSent(612)
		Expect(calls(fleet...)()).To(HaveEach(204))
		Expect(metricOfEach(fleet, "pabal_deliveries{")()).To(Equal([]int{612, 0, 0}))
		Eventually(metricOfEach(fleet, "pabal_deliveries_finished_total")).Should(HaveEach(204))
	})

	It("keep to one rate limit together", func() {
		addBatches(100)
		began := time.Now()
		team.AddProvider("agency", receiver.Provider()+", rateLimit: {perSecond: 200}")
		awaitSent(600)
		expectRate(200, began)
	})

	It("lend the rate limit to the one that has all the work", func() {
		team.AddProvider("agency", receiver.Provider()+", rateLimit: {perSecond: 200}, timeout: 2m")
		// The loan lasts only while there is work.
		release, began := receiver.HoldAfter(300), time.Now()
		team.Add("MessageBatch", "only", bulk+harness.Entries(0, 500))
		Eventually(leases("replica")).Should(ContainElement(HaveField("Annotations", ContainElement(MatchRegexp(`"except":\{"[^"]+":0\.933`)))))
		release()
		awaitSent(500)
		expectRate(200, began)
	})

	It("send one of the objects that share an idempotency key, wherever their names fall", func() {
		team.AddProvider("agency", receiver.Provider())
		for n := range shards {
			team.Add("Message", fmt.Sprint("m-", n), email+", idempotencyKey: once")
			team.Add("MessageBatch", fmt.Sprint("b-", n), bulk+`entries: '{"to": "lee@example.com", "idempotencyKey": "once"}'`)
		}
		Eventually(metric(fleet[0], `pabal_deliveries{phase="FAILED",reason="Duplicate"}`)).Should(Equal(2*shards - 1))
		awaitSent(1)
	})

	It("show an outage and a send in flight at any of them in the provider's status", func() {
		team.AddProvider("agency", receiver.Provider()+", timeout: 2m")
		var elsewhere string
		for n := 0; elsewhere == ""; n++ {
			before, err := calls(fleet[0])()
			Expect(err).NotTo(HaveOccurred())
			team.Add("Message", fmt.Sprint("m-", n), email)
			Eventually(team.MessageStatus(fmt.Sprint("m-", n))).Should(harness.BeAccepted())
			if after, _ := calls(fleet[0])(); total(after) == total(before) {
				elsewhere = fmt.Sprint("m-", n+shards)
			}
		}
		receiver.AnswerAll(http.StatusServiceUnavailable)
		team.Add("MessageBatch", elsewhere, bulk+harness.Entries(0, 20))
		Eventually(team.ProviderCondition("agency", v1alpha1.ConditionReady)).
			Should(SatisfyAll(HaveField("Reason", "CircuitOpen"), HaveField("Message", ContainSubstring("503"))))
		Expect(metric(fleet[0], "pabal_circuit_open")()).To(BeZero())

		probed, answer := make(chan struct{}, 20), make(chan struct{})
		release := sync.OnceFunc(func() { close(answer) })
		DeferCleanup(release)
		receiver.Answer(func(harness.Arrival) int {
			probed <- struct{}{}
			<-answer
			return http.StatusOK
		})
		Eventually(probed).Should(Receive())
		team.Edit("MessageBatch", elsewhere, "spec: {cancel: true}")
		team.Edit("ChannelProvider", "agency", "spec: {suspend: true}")
		drained := team.ProviderCondition("agency", v1alpha1.ConditionDrained)
		Eventually(drained).Should(HaveField("Reason", "Sending"))
		release()
		Eventually(drained).Should(HaveField("Status", metav1.ConditionTrue))
	})
})

var _ = Describe("two replicas with a database", func() {
	It("claim REST groups as they create them, and the leader archives and deletes what either sent", func(ctx SpecContext) {
		database := harness.StartPostgres().NewDatabase()
		fleet := startFleet(2, database.Flag())
		team.AddProvider("agency", receiver.Provider())
		token := team.Token("pabal-sender")
		// A replica that has sent something knows the provider.
		for n := range shards {
			team.Add("Message", fmt.Sprint("m-", n), email)
		}
		awaitSent(shards)

		var groups v1alpha1.MessageBatchList
		posted := shards
		for len(groups.Items) < 10 {
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() {
					defer GinkgoRecover()
					Expect(post(fleet[1], token)).To(Equal(http.StatusAccepted))
				})
			}
			callers.Wait()
			posted += 8
			Eventually(receiver.Count).Should(Equal(posted))
			// The lane is idle again only once the outcomes are stored.
			Eventually(func() ([]v1alpha1.MessageBatch, error) {
				err := team.List(ctx, &groups, client.InNamespace(team.Namespace))
				return groups.Items, err
			}).ShouldNot(ContainElement(HaveField("Status.Phase", Not(Equal(v1alpha1.PhaseSent)))))
		}
		Expect(groups.Items).To(HaveEach(Satisfy(func(group v1alpha1.MessageBatch) bool { return store.ClaimedOnCreation(&group) })))
		awaitSent(posted)

		addBatches(10, "ttlAfterFinished: 0s")
		for n := range shards {
			team.Add("Message", fmt.Sprint("keyed-", n), email+", idempotencyKey: once")
		}
		Eventually(metric(fleet[0], `pabal_deliveries{phase="FAILED",reason="Duplicate"}`)).Should(Equal(shards - 1))
		Eventually(harness.Column[int](database, "SELECT count(*) FROM deliveries")).Should(ConsistOf(posted + 11*shards))
		Eventually(team.ProviderStatus("agency")).Should(HaveField("Counts", v1alpha1.Counts{Sent: int32(posted + 1)}))
		Expect(receiver.Count()).To(Equal(posted + 10*shards + 1))
	}, SpecTimeout(3*time.Minute))
})
