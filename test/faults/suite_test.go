// Package faults_test loads three replicas from every way in while it breaks them and all
// that they stand on. It then holds Pabal's records against a ledger that the vendor kept.
package faults_test

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/test/harness"
)

var (
	deliveries = flag.Int("deliveries", 20_000, "how many deliveries to ask for")
	faultCount = flag.Int("faults", 12, "how many faults to cause")
)

// patience is how long the run waits for any sign of life. No check depends on it being short.
const patience = 2 * time.Minute

func TestFaults(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "faults")
}

// site is an installation with one tenant, and the vendor that it sends to.
type site struct {
	*harness.Tenant
	postgres *harness.Postgres
	database harness.Database
	fleet    fleet
	vendor   *vendor
	token    string
}

func newSite(seed uint64) *site {
	cluster, postgres := harness.StartCluster(), harness.StartPostgres()
	// Not NewTenant, which would delete a long run's objects one by one.
	tenant := &harness.Tenant{Cluster: cluster, Namespace: "default"}
	s := &site{Tenant: tenant, postgres: postgres, database: postgres.NewDatabase()}
	s.token = s.Token("pabal-admin")
	s.fleet = startFleet(cluster, s.database)
	s.vendor = startVendor(seed, s.fleet)
	const common = "concurrency: 256, timeout: 3s"
	s.AddProvider("plain", fmt.Sprintf("channels: [%s], %s, webhook: {url: %q}", plainChannel, common, s.vendor.url))
	s.AddProvider("reporting", fmt.Sprintf("channels: [%s], %s, reportTimeout: 5s, webhook: {url: %q, reports: true}", reportingChannel, common, s.vendor.url))
	return s
}

var _ = It("loses nothing and marks every repeat, whatever fails", Label("run"), func(ctx context.Context) {
	seed := uint64(GinkgoRandomSeed())
	s := newSite(seed)
	load := newLoad(s, *deliveries)
	began := time.Now()

	loading, stopLoading := context.WithCancel(ctx)
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stopLoading()
	storm := newStorm(s, seed, *faultCount)
	callers.Go(func() { load.run(loading, storm.timetable) })
	storm.blow(ctx, load.size())
	calmed, heardInStorm := time.Now(), s.vendor.heard.Load()

	s.settle(ctx, load)
	stopLoading()
	callers.Wait()

	// The archive and the statistics trail the objects. What the ledger shows to be wrong stays wrong.
	var result verdict
	defer func() {
		AddReportEntry("figures", fmt.Sprintf("seed %d: %s\n%s\n%s\n%d%% of the load reached the vendor amid the faults; time %s, of which %s after the last fault",
			seed, &result, storm, s.vendor, 100*heardInStorm/int64(load.size()), time.Since(began).Round(time.Second), time.Since(calmed).Round(time.Second)))
	}()
	Eventually(func(g Gomega) {
		evidence, err := s.gather(ctx, load)
		g.Expect(err).NotTo(HaveOccurred())
		result = audit(evidence)
		g.Expect(result.examples()).To(BeEmpty())
	}).WithTimeout(time.Minute).WithPolling(2 * time.Second).Should(Succeed())
	Expect(load.unplaced()).To(BeEmpty(), "callers could not get these accepted")
	Expect(s.vendor.owed.Load()).To(BeZero(), "reports were never taken")
	Expect(s.fleet.crashes()).To(BeEmpty())
})
