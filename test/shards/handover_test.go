package shards_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("replicas that come and go", func() {
	It("divide the shards evenly, change their number at the end of a rolling change, and leave no Lease of their own", func() {
		fleet := startFleet(2)
		Expect(leases(shard.LeaseShard)()).To(HaveLen(shards))
		third := startReplica("--shards=4")
		Eventually(holdings(fleet[0], fleet[1], third)).Should(HaveEach(2))
		fourth := startReplica("--shards=4")
		Eventually(holdings(fleet[0], fleet[1], third, fourth)).Should(ConsistOf(2, 2, 1, 1))
		stop(fleet[0])
		Eventually(holdings(fleet[1], third, fourth)).Should(HaveEach(2))
		stop(fleet[1])
		Eventually(holdings(third, fourth)).Should(HaveEach(2))
		stop(third)
		Eventually(holdings(fourth)).Should(HaveEach(4))
		stop(fourth)
		Expect(leases(shard.LeaseReplica)()).To(BeEmpty())
		Expect(leases(shard.LeaseShard)()).To(HaveEach(HaveField("Spec.HolderIdentity", HaveValue(BeEmpty()))))
	})

	It("repeat nothing in a rolling restart, and keep to the rate limit", func() {
		fleet := startFleet(3)
		team.Add("Message", "first", email+", idempotencyKey: once")
		addBatches(1000)
		receiver.Delay(20 * time.Millisecond)
		began := time.Now()
		// The limit keeps work in every shard until the restart is over.
		team.AddProvider("agency", receiver.Provider()+", rateLimit: {perSecond: 60}")
		for i, old := range fleet {
			fleet[i] = startReplica("--shards=9")
			Eventually(calls(fleet[i])).Should(HaveEach(BeNumerically(">", 10)))
			stop(old)
		}
		Eventually(holdings(fleet...)).Should(HaveEach(3))
		expectRate(60, began)

		team.Add("Message", "second", email+", idempotencyKey: once")
		team.Edit("ChannelProvider", "agency", "spec: {rateLimit: null}")
		Eventually(receiver.Count).Should(BeNumerically(">", 3000))
		stop(fleet[0])
		awaitSent(6001)
		Expect(team.MessageStatus("second")()).To(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonDuplicate))
		repeated, marked := repeats()
		Expect(append(repeated, marked...)).To(BeEmpty())
	})

	It("refuse a number of shards that cannot work", func() {
		for flags, advice := range map[[2]string]string{
			{"--shards=0", "--leader-elect"}:       "from 1 to 256",
			{"--shards=257", "--leader-elect"}:     "from 1 to 256",
			{"--shards=2", "--leader-elect=false"}: "needs Leases",
		} {
			output, err := cluster.Command("operator", flags[0], flags[1]).CombinedOutput()
			Expect(err).To(HaveOccurred())
			Expect(string(output)).To(ContainSubstring(advice))
		}
	})
})

var _ = Describe("replicas that fall silent in mid-send", func() {
	It("are replaced, and one that wakes sends nothing that another has taken over", func() {
		const size, concurrency = 300, 4
		// The leader and another are frozen, and a third is killed.
		flags := []string{"--lease-duration=9s"}
		fleet := startFleet(3, flags...)
		leader, frozen, killed := fleet[0], fleet[1], fleet[2]
		addBatches(size)
		var count atomic.Int64
		receiver.Answer(func(harness.Arrival) int {
			if count.Add(1) == 300 {
				leader.Signal(syscall.SIGSTOP)
				frozen.Signal(syscall.SIGSTOP)
				killed.Signal(syscall.SIGKILL)
			}
			time.Sleep(10 * time.Millisecond)
			return http.StatusOK
		})
		team.Add("ChannelProvider", "agency", fmt.Sprintf("%s, concurrency: %d, timeout: 5s", receiver.Provider(), concurrency))
		Eventually(killed).Should(gexec.Exit())
		successor := startReplica(flags...)
		awaitSent(shards * size)
		Expect(leases(shard.LeaseReplica)()).To(HaveLen(1))
		repeated, marked := repeats()
		Expect(repeated).NotTo(BeEmpty())
		Expect(marked).To(ContainElements(repeated))
		Expect(len(marked)).To(BeNumerically(">", len(repeated)), "claims were waiting for a slot")

		arrived := receiver.Count()
		leader.Signal(syscall.SIGCONT)
		frozen.Signal(syscall.SIGCONT)
		Eventually(leader).Should(gexec.Exit(1))
		Expect(string(leader.Err.Contents())).To(ContainSubstring("leader election lost"))
		Eventually(holdings(frozen, successor)).Should(HaveEach(shards / 2))
		Expect(leases(shard.LeaseReplica)()).To(HaveLen(2))
		for n := range shards {
			team.Add("Message", fmt.Sprint("m-", n), email)
		}
		awaitSent(shards*size + shards)
		Expect(team.ProviderCondition("agency", v1alpha1.ConditionReady)()).To(HaveField("Reason", "Ready"))
		stop(frozen) // All that it had begun is recorded by now.
		awaitSent(shards*size + shards)
		Expect(receiver.Count()).To(Equal(arrived + shards))
	})
})
