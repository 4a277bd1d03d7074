package rest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/test/harness"
)

// sendUntilRefused keeps 16 callers sending, each until its first failure, and returns the ids that got a 202.
func (c caller) sendUntilRefused() (ids []string) {
	const most = 100_000
	var mu sync.Mutex
	var next atomic.Int32
	together(16, func(int) bool {
		for n := next.Add(1); n < most; n = next.Add(1) {
			request, _ := http.NewRequest(http.MethodPost, c.url+"/v1/namespaces/"+c.namespace+"/messages", strings.NewReader(email(user(int(n)))))
			request.Header.Set("Authorization", "Bearer "+c.token)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				break
			}
			var answer struct{ ID string }
			err = json.NewDecoder(response.Body).Decode(&answer)
			if response.Body.Close(); err != nil || response.StatusCode != http.StatusAccepted {
				break
			}
			mu.Lock()
			ids = append(ids, answer.ID)
			mu.Unlock()
		}
		return true
	})
	return ids
}

var _ = Describe("A group that is claimed as it is created", func() {
	It("is not sent if admission has suspended it", func(ctx context.Context) {
		tenant, receiver, shop := newTeam(cluster.StartOperator())
		_, err := config.Apply(ctx, cluster, fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [pabal.dev], apiVersions: ["*"], operations: [CREATE], resources: [messagebatches]}]
  reinvocationPolicy: Never
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/spec/suspend", value: true}]'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s}`, tenant.Namespace))
		if meta.IsNoMatchError(err) {
			Skip("this API server has no MutatingAdmissionPolicy")
		}
		Expect(err).NotTo(HaveOccurred())

		var id string
		Eventually(func() bool {
			id = shop.grouped()[0]
			name, _, _ := strings.Cut(id, ":")
			group, err := harness.Read[v1alpha1.MessageBatch](tenant, name)()
			return err == nil && group.Spec.Suspend && group.Annotations["pabal.dev/first-claim"] != ""
		}).Should(BeTrue())
		Eventually(shop.lookup).WithArguments(id).Should(harness.BeIn(v1alpha1.PhasePending, v1alpha1.ReasonSuspended))
		Expect(receiver.IDs()).NotTo(ContainElement(id))
	})
})

var _ = DescribeTable("An operator that is stopped under REST load loses nothing that it accepted",
	func(signal syscall.Signal, timeout string, mayRepeat bool) {
		database := postgres.NewDatabase()
		first := cluster.StartOperator(database.Flag())
		tenant, receiver, shop := newTeam(first)
		tenant.Edit("ChannelProvider", "gateway", "spec: {timeout: "+timeout+"}")
		Eventually(tenant.ProviderCondition("gateway", v1alpha1.ConditionReady)).ShouldNot(BeZero())
		var arrived atomic.Int32
		receiver.Answer(func(harness.Arrival) int {
			if arrived.Add(1) == 1500 {
				first.Signal(signal)
			}
			time.Sleep(time.Millisecond)
			return http.StatusOK
		})
		accepted := shop.sendUntilRefused()
		Eventually(first).Should(gexec.Exit())
		_, groups := stored(tenant)
		Expect(groups).To(ContainElement(HaveField("Annotations", HaveKey("pabal.dev/first-claim"))))

		shop = shop.at(cluster.StartOperator(database.Flag()))
		history := func() []v1alpha1.Delivery { return shop.search("limit=1000") }
		Eventually(history).WithPolling(500 * time.Millisecond).Should(HaveEach(HaveField("Phase", v1alpha1.PhaseSent)))
		times := receiver.Times()
		Eventually(harness.Column[int](database, `SELECT count(*) FROM deliveries WHERE phase = 'SENT'`)).Should(Equal([]int{len(times)}))
		for _, id := range accepted {
			Expect(times[id]).NotTo(BeZero(), id)
		}
		marked := false
		for _, delivery := range history() {
			if times[delivery.ID] != 1 && !delivery.PossibleDuplicate {
				Fail(fmt.Sprintf("%s arrived %d times, and is not marked", delivery.ID, times[delivery.ID]))
			}
			marked = marked || delivery.PossibleDuplicate
		}
		Expect(marked).To(Equal(mayRepeat))
	},
	Entry("by SIGKILL, and marks what it repeats", syscall.SIGKILL, "5s", true),
	Entry("by SIGTERM, and repeats nothing", syscall.SIGTERM, "2m", false),
)
