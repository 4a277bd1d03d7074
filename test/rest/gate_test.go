package rest_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = It("A group that is claimed as it is created still sends nothing to a suppressed or a bad address", func() {
	tenant, receiver, shop := newTeam(cluster.StartOperator(postgres.NewDatabase().Flag()))
	const suppressed, bad = "gone@example.com", "nobody"
	Expect(shop.do(http.MethodPut, "suppressions/email/"+suppressed, "{}", "").Status).To(BeNumerically("<", http.StatusMultipleChoices))
	outcomes := map[string]OmegaMatcher{
		suppressed: SatisfyAll(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonSuppressed), HaveField("Attempts", BeEmpty())),
		bad:        SatisfyAll(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonInvalid), HaveField("Attempts", BeEmpty())),
		user(0):    SatisfyAll(harness.BeAccepted(), HaveField("Attempts", HaveLen(1))),
	}
	addresses, claimedEarly := []string{suppressed, bad, user(0)}, map[string]bool{}

	Eventually(func() map[string]bool {
		for n, id := range together(15, func(n int) string { return shop.send(email(addresses[n%len(addresses)])) }) {
			to := addresses[n%len(addresses)]
			Eventually(shop.lookup).WithArguments(id).Should(outcomes[to])
			name, _, _ := strings.Cut(id, ":")
			if group, err := harness.Read[v1alpha1.MessageBatch](tenant, name)(); err == nil && group.Annotations["pabal.dev/first-claim"] != "" {
				claimedEarly[to] = true
			}
		}
		return claimedEarly
	}).Should(HaveLen(len(addresses)))
	Expect(receiver.Arrivals()).To(HaveEach(HaveField("To", user(0))))
})
