// Package operator_test drives the real program on a real control plane.
package operator_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "operator")
}

const (
	pending = v1alpha1.PhasePending
	sending = v1alpha1.PhaseSending
	sent    = v1alpha1.PhaseSent
	failed  = v1alpha1.PhaseFailed

	// email is the spec of a plain Message, and bulk that of a batch without its entries.
	email = "channel: email, to: kim@example.com, content: {subject: Hello, body: World}"
	bulk  = "channel: email, content: {subject: Hello, body: World}, "
	// patient is for a provider whose requests are held for as long as a spec takes.
	patient = ", timeout: 2m"
)

var (
	cluster  *harness.Cluster
	team     *harness.Tenant
	receiver *harness.Receiver

	beIn       = harness.BeIn
	beAccepted = harness.BeAccepted
)

var _ = BeforeSuite(func() { cluster = harness.StartCluster() })

var _ = BeforeEach(func() { team, receiver = cluster.NewTenant(), harness.NewReceiver() })

// withOperator declares specs that share one operator.
//
//nolint:unparam // The result lets it be called at the top level, as Describe is.
func withOperator(text string, specs func(operator func() *harness.Operator), flags ...string) bool {
	return Describe(text, Ordered, ContinueOnFailure, func() {
		var operator *harness.Operator
		BeforeAll(func() {
			DeferCleanup(deleteLease)
			operator = cluster.StartOperator(flags...)
		})
		specs(func() *harness.Operator { return operator })
	})
}

// deleteLease spares the next operator the wait for one that was killed.
func deleteLease(ctx context.Context) error {
	return cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(harness.OperatorNamespace))
}

// holdRequests makes the receiver keep every request until release is called.
func holdRequests() (release func()) { return receiver.HoldAfter(0) }

func haveOutcomes(outcomes ...v1alpha1.Outcome) OmegaMatcher {
	var each []OmegaMatcher
	for _, outcome := range outcomes {
		each = append(each, HaveField("Outcome", outcome))
	}
	return HaveField("Attempts", HaveExactElements(each))
}

func say(text string) OmegaMatcher { return HaveField("Message", ContainSubstring(text)) }
