// Package shards_test runs several replicas of the real program on one control plane.
package shards_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestShards(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shards")
}

const (
	shards = 6
	// email is the spec of a plain Message, and bulk that of a batch without its entries.
	email = "channel: email, to: kim@example.com, content: {subject: Hello, body: World}"
	bulk  = "channel: email, content: {subject: Hello, body: World}, "
)

var (
	cluster  *harness.Cluster
	team     *harness.Tenant
	receiver *harness.Receiver
)

var _ = BeforeSuite(func() { cluster = harness.StartCluster() })

var _ = BeforeEach(func() { team, receiver = cluster.NewTenant(), harness.NewReceiver() })

func startReplica(flags ...string) *harness.Operator {
	GinkgoHelper()
	return cluster.StartOperator(append([]string{"--leader-elect", fmt.Sprint("--shards=", shards)}, flags...)...)
}

// startFleet returns replicas that have divided the shards. The first leads.
func startFleet(size int, flags ...string) (fleet []*harness.Operator) {
	GinkgoHelper()
	// The next fleet need not wait for replicas that were killed.
	DeferCleanup(func(ctx context.Context) error {
		return cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(harness.OperatorNamespace))
	})
	for range size {
		fleet = append(fleet, startReplica(flags...))
		Eventually(metric(fleet[0], `leader_election_master_status{name="pabal"}`)).Should(Equal(1))
	}
	Eventually(holdings(fleet...)).Should(HaveEach(shards / size))
	return fleet
}

func stop(replica *harness.Operator) {
	GinkgoHelper()
	Eventually(replica.Terminate()).Should(gexec.Exit(0))
}

// metric is for series that count.
func metric(replica *harness.Operator, prefix string) func() (int, error) {
	return func() (int, error) {
		sum, err := replica.Metric(prefix)()
		return int(sum), err
	}
}

func metricOfEach(fleet []*harness.Operator, prefix string) func() ([]int, error) {
	return func() (values []int, err error) {
		values = make([]int, len(fleet))
		for i := 0; i < len(fleet) && err == nil; i++ {
			values[i], err = metric(fleet[i], prefix)()
		}
		return values, err
	}
}

// holdings reads how many shards each replica sends.
func holdings(fleet ...*harness.Operator) func() ([]int, error) {
	return metricOfEach(fleet, "pabal_shards ")
}

// calls reads how often each replica has called one of the team's providers.
func calls(fleet ...*harness.Operator) func() ([]int, error) {
	return metricOfEach(fleet, fmt.Sprintf(`pabal_vendor_request_duration_seconds_count{outcome="Accepted",provider="agency",provider_namespace=%q}`, team.Namespace))
}

func leases(kind string) func() ([]coordinationv1.Lease, error) {
	return func() ([]coordinationv1.Lease, error) {
		var list coordinationv1.LeaseList
		err := cluster.List(context.Background(), &list, client.InNamespace(harness.OperatorNamespace), client.MatchingLabels{shard.LeaseLabel: kind})
		return list.Items, err
	}
}

// addBatches puts a batch in each shard.
func addBatches(size int, more ...string) {
	GinkgoHelper()
	for n := range shards {
		team.Add("MessageBatch", fmt.Sprint("b-", n), bulk+strings.Join(append(more, harness.Entries(n*size, size)), ", "))
	}
}

func awaitSent(total int) {
	GinkgoHelper()
	Eventually(team.ProviderStatus("agency")).WithTimeout(3 * time.Minute).Should(HaveField("Counts", v1alpha1.Counts{Sent: int32(total)}))
	reached := len(receiver.Times()) // A failure should not print them all.
	Expect(reached).To(Equal(total))
}

// repeats lists what the receiver got more than once, and what the batches say that it may have.
func repeats() (repeated, marked []string) {
	GinkgoHelper()
	times := receiver.Times()
	for n := range shards {
		deliveries, err := team.Deliveries(fmt.Sprint("b-", n))()
		Expect(err).NotTo(HaveOccurred())
		for _, delivery := range deliveries {
			if times[delivery.ID] > 1 {
				repeated = append(repeated, delivery.ID)
			}
			if delivery.PossibleDuplicate {
				marked = append(marked, delivery.ID)
			}
		}
	}
	return repeated, marked
}

func total(values []int) (sum int) {
	for _, value := range values {
		sum += value
	}
	return sum
}
