// Package overload_test floods one operator through REST from one namespace, and watches
// etcd, the operator's memory and another namespace's critical messages.
package overload_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var (
	duration = flag.Duration("duration", 0, "how long to flood, with checks of time and memory; 0 stops once the store is full")
	budget   = flag.String("store-budget", "8Mi", `the operator's flag, or "" for its default`)
)

const (
	// Of the callers, batchCallers send batches and the others single messages.
	callers, batchCallers = 64, 2

	impatience = 100 * time.Millisecond
	probeEvery = 250 * time.Millisecond
	promptly   = time.Second
	patience   = 3 * time.Minute
	flatEnough = 1.15
	// shortProbes is how many critical messages a short run sends. On a slow machine more would fill its small budget.
	shortProbes = 8
)

func TestOverload(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "overload")
}

var _ = Describe("More load than the operator can take", Ordered, ContinueOnFailure, func() {
	var (
		noisy, quiet *caller
		vendor       *vendor
		gauges       *gauges
		// delays are those of the critical messages, in ascending order.
		delays []time.Duration
	)

	BeforeAll(func(ctx context.Context) {
		cluster := harness.StartCluster()
		flags := []string{harness.StartPostgres().NewDatabase().Flag(), "--leader-elect"}
		if *budget != "" {
			flags = append(flags, "--store-budget="+*budget)
		}
		operator := cluster.StartOperator(flags...)
		vendor = startVendor()
		// The two namespaces share the provider too.
		cluster.Tenant(harness.OperatorNamespace).AddProvider("gateway", fmt.Sprintf("channels: [email], sharedWith: {}, webhook: {url: %q}", vendor.url))
		// Not NewTenant, which would delete a long run's objects one by one.
		noisy = newCaller(&harness.Tenant{Cluster: cluster, Namespace: "default"}, operator, v1alpha1.PriorityNormal)
		noisy.Add("MessageTemplate", "coupon", `variants: [{channel: email, subject: "A coupon for you", body: "Your code is {{ code }}."}]`)
		quiet = newCaller(cluster.NewTenant(), operator, v1alpha1.PriorityCritical)
		gauges = newGauges(cluster, operator, noisy, vendor)

		flooding, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		Expect(noisy.send()).To(BeTrue()) // Alone it becomes a Message, which has a day to live.
		for n := range callers {
			send := noisy.send
			// How often a batch is written depends on the machine, and a short run cannot wait for its budget to come back.
			if n < batchCallers && *duration > 0 {
				send = noisy.sendBatch
			}
			running.Go(func() { noisy.flood(flooding, send) })
		}
		// The pace does not wait for answers, so a stall cannot hide between two messages.
		for probes := 0; !gauges.enough(probes); time.Sleep(probeEvery) {
			if *duration > 0 || (gauges.full() >= 0 && probes < shortProbes) {
				probes++
				running.Go(func() {
					defer GinkgoRecover()
					quiet.send()
				})
			}
			gauges.read()
		}
		stop()
		running.Wait()
		AddReportEntry("figures", gauges.String())

		Eventually(vendor.criticalDelays, patience).Should(HaveLen(quiet.count(http.StatusAccepted)))
		delays = slices.Sorted(slices.Values(vendor.criticalDelays()))
		Expect(delays).NotTo(BeEmpty())
		AddReportEntry("critical messages", fmt.Sprintf("%d, from the request to the vendor: %s at p50, %s at p99, %s at worst",
			len(delays), delays[len(delays)/2], delays[len(delays)*99/100], slices.Max(delays)))
	})

	It("keeps etcd inside the budget", func() {
		Expect(gauges.peak(etcdFile, 0, 1)).To(BeNumerically("<=", gauges.budget))
		Expect(gauges.peak(etcdFile, 0, 1)).To(BeNumerically(">", gauges.budget/4), "the flood should show in etcd's figures")
	})

	It("answers 429 to the namespace that floods, and nothing worse", func() {
		Expect(noisy.answers).To(SatisfyAll(HaveLen(2), HaveKey(http.StatusAccepted), HaveKey(http.StatusTooManyRequests)))
		Expect(noisy.withoutRetryAfter).To(BeZero())
	})

	It("takes every critical message of the other namespace", func() {
		Expect(quiet.answers).To(SatisfyAll(HaveLen(1), HaveKey(http.StatusAccepted)))
	})

	It("sends all that it accepted, once", func() {
		Eventually(vendor.normal.Load, patience).Should(BeEquivalentTo(noisy.deliveries()))
		Expect(vendor.repeats()).To(BeZero())
	})

	It("deletes finished objects long before their time, and still answers for them", func() {
		Eventually(noisy.getFirst, patience).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(noisy.lookUp(noisy.firstID)).To(harness.BeAccepted())
	})

	It("leaves the other namespace's finished objects alone", func() {
		Expect(quiet.getFirst()).To(Succeed())
	})

	// What follows depends on the machine, and on a run that is long enough to level off.
	Context("for minutes", func() {
		BeforeEach(func() {
			if *duration == 0 {
				Skip("it needs -duration")
			}
		})

		It("gets those critical messages to the vendor within a second", func() {
			Expect(slices.Max(delays)).To(BeNumerically("<", promptly))
		})

		It("keeps the operator's memory flat", func() {
			Expect(gauges.peak(memory, 0.5, 1)).To(BeNumerically("<=", flatEnough*gauges.peak(memory, 0, 0.5)))
		})
	})
})
