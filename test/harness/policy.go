package harness

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/config"
)

// Denial is what the API server says of a write that Deny stops.
const Denial = "not here"

const denyingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [pabal.dev], apiVersions: ["*"], operations: [%[2]s], resources: [messages, messagebatches]}]
  validations: [{expression: '!(%[3]s)', reason: Forbidden, message: ` + Denial + `}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`

// Deny has the API server refuse an operation on a namespace's Messages and MessageBatches if a
// CEL condition holds. It takes the place of the namespace's last such policy, after a moment.
func (c *Cluster) Deny(ctx context.Context, namespace, operation, condition string) {
	GinkgoHelper()
	Expect(config.Apply(ctx, c, fmt.Appendf(nil, denyingPolicy, namespace, operation, condition))).NotTo(BeEmpty())
}
