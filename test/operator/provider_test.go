package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func addMessages(prefix string, count int, spec string) {
	GinkgoHelper()
	for n := range count {
		team.Add("Message", fmt.Sprintf("%s-%d", prefix, n), spec)
	}
}

func haveCounts(counts v1alpha1.Counts) OmegaMatcher { return HaveField("Counts", counts) }

// tellOfOpenCircuit matches a log in which a circuit of the team's has opened.
func tellOfOpenCircuit() OmegaMatcher { return MatchRegexp("Circuit opened.*" + team.Namespace) }

var _ = withOperator("a provider", func(operator func() *harness.Operator) {
	ready := func() (metav1.Condition, error) { return team.ProviderCondition("agency", v1alpha1.ConditionReady)() }
	agency := func() (v1alpha1.ChannelProviderStatus, error) { return team.ProviderStatus("agency")() }

	It("reads only a labelled Secret, and follows it without a restart", func(ctx context.Context) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: "key"}, StringData: map[string]string{"other": "x"}}
		Expect(team.Create(ctx, secret)).To(Succeed())
		team.Add("ChannelProvider", "agency", receiver.Provider()+", secretRef: {name: key}")
		team.Add("Message", "m", email)
		Eventually(ready).Should(SatisfyAll(HaveField("Reason", "SecretNotFound"), say(v1alpha1.CredentialsLabel)))
		Eventually(team.MessageStatus("m")).Should(beIn(pending, v1alpha1.ReasonProviderUnavailable))

		secret.Labels = map[string]string{v1alpha1.CredentialsLabel: "true"}
		Expect(team.Update(ctx, secret)).To(Succeed())
		Eventually(ready).Should(SatisfyAll(HaveField("Reason", "InvalidSettings"), say("signingSecret")))
		Expect(receiver.Count()).To(BeZero())

		secret.StringData = map[string]string{"signingSecret": "whsec_c2VjcmV0LW9uZQ=="}
		Expect(team.Update(ctx, secret)).To(Succeed())
		Eventually(team.MessageStatus("m")).Should(beAccepted())
		Expect(receiver.Arrivals()[0].Header.Get("Webhook-Signature")).To(HavePrefix("v1,"))

		secret.Labels = nil
		Expect(team.Update(ctx, secret)).To(Succeed())
		Eventually(ready).Should(HaveField("Reason", "SecretNotFound"))
	})

	It("follows a change of its own settings", func() {
		team.AddProvider("agency", fmt.Sprintf(`channels: [email], webhook: {url: "http://%s"}`, harness.FreeAddress()))
		team.Add("Message", "m", email+", priority: low")
		Eventually(team.MessageStatus("m")).Should(HaveField("Attempts", ContainElement(HaveField("Outcome", v1alpha1.OutcomeNotReached))))
		team.Edit("ChannelProvider", "agency", "spec: {"+receiver.Provider()+"}")
		Eventually(team.MessageStatus("m")).Should(beAccepted())
	})

	It("keeps to its concurrency, counts by phase, and holds up no other", func() {
		other := harness.NewReceiver()
		team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 3")
		team.AddProvider("other", other.Provider()+", order: 1")
		release := holdRequests()
		addMessages("m", 8, email)
		team.Add("Message", "elsewhere", email+", provider: other")
		Eventually(team.MessageStatus("elsewhere")).Should(beAccepted())
		Eventually(agency).Should(haveCounts(v1alpha1.Counts{Pending: 5, Sending: 3}))
		Eventually(receiver.Count).Should(Equal(3))
		release()
		Eventually(agency).Should(haveCounts(v1alpha1.Counts{Sent: 8}))
	})

	It("keeps to its rate, over Messages and batches together", func() {
		team.AddProvider("agency", receiver.Provider()+", rateLimit: {perSecond: 20}")
		began := time.Now()
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 40))
		addMessages("m", 10, email)
		Eventually(agency).Should(haveCounts(v1alpha1.Counts{Sent: 50}))
		arrivals := receiver.Arrivals()
		Expect(arrivals).To(HaveLen(50))
		// A busy machine can delay any request, the first too, but never hurry the last.
		Expect(arrivals[49].At.Sub(began)).To(BeNumerically(">", 2400*time.Millisecond))
	})

	It("sends by priority", func() {
		team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 1")
		release := holdRequests()
		team.Add("Message", "first", email)
		Eventually(receiver.Count).Should(Equal(1))
		for _, priority := range []string{"low", "normal", "high", "critical"} {
			addMessages(priority, 2, email+", priority: "+priority)
		}
		Eventually(agency).Should(haveCounts(v1alpha1.Counts{Pending: 8, Sending: 1}))
		release()
		Eventually(receiver.IDs).Should(Equal(strings.Fields("first critical-0 critical-1 high-0 high-1 normal-0 normal-1 low-0 low-1")))
	})

	It("delays through an outage and fails nothing, though each message has one attempt", func() {
		team.AddProvider("agency", receiver.Provider())
		receiver.AnswerAll(http.StatusServiceUnavailable)
		team.Add("MessageBatch", "b", bulk+"priority: low, "+harness.Entries(0, 300))
		Eventually(ready).Should(SatisfyAll(HaveField("Reason", "CircuitOpen"), say("503")))
		Eventually(team.BatchStatus("b")).Should(HaveField("Reason", v1alpha1.ReasonProviderUnavailable))
		Expect(operator().Metrics()).To(ContainSubstring(`pabal_circuit_open{provider="agency",provider_namespace=%q} 1`, team.Namespace))
		Eventually(operator().Log).Should(tellOfOpenCircuit())
		calls := receiver.Count()
		Expect(calls).To(BeNumerically("<", 100))
		Eventually(receiver.Count).Should(BeNumerically(">", calls), "a probe")

		receiver.AnswerAll(http.StatusOK)
		Eventually(team.BatchStatus("b")).Should(haveCounts(v1alpha1.Counts{Sent: 300}))
		Eventually(ready).Should(HaveField("Reason", "Ready"))
	})

	It("is not stopped by refusals, or by one poison message", func() {
		team.AddProvider("agency", receiver.Provider())
		receiver.Answer(func(arrival harness.Arrival) int {
			return map[bool]int{true: http.StatusInternalServerError, false: http.StatusBadRequest}[arrival.ID == "poison"]
		})
		team.Add("Message", "poison", email+", retry: {maxAttempts: 8, backoff: 1ms}")
		Eventually(team.MessageStatus("poison")).Should(beIn(failed, v1alpha1.ReasonAttemptsExhausted))
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 50))
		Eventually(team.BatchStatus("b")).Should(beIn(failed, v1alpha1.ReasonRejected))
		Expect(receiver.Count()).To(Equal(58))
		Expect(operator().Log()).NotTo(tellOfOpenCircuit())
	})

	Context("in the operator's namespace", func() {
		var system *harness.Tenant
		BeforeEach(func() { system = cluster.Tenant(harness.OperatorNamespace) })

		It("serves the namespaces that it selects, after their own", func(ctx context.Context) {
			system.AddProvider("shared", receiver.Provider()+", sharedWith: {matchLabels: {mail: shared}}")
			system.AddProvider("private", receiver.Provider())
			team.Add("Message", "m", email)
			Eventually(team.MessageStatus("m")).Should(beIn(pending, v1alpha1.ReasonNoProvider))
			Expect(team.Update(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Namespace, Labels: map[string]string{"mail": "shared"}}})).To(Succeed())
			Eventually(team.MessageStatus("m")).Should(SatisfyAll(beAccepted(), HaveField("Provider", "shared")))
			Eventually(system.ProviderStatus("shared")).Should(haveCounts(v1alpha1.Counts{Sent: 1}))

			team.AddProvider("own", receiver.Provider()+", order: 9")
			team.Add("Message", "next", email)
			team.Add("Message", "sneaky", email+", provider: private")
			Eventually(team.MessageStatus("next")).Should(HaveField("Provider", "own"))
			Eventually(team.MessageStatus("sneaky")).Should(beIn(pending, v1alpha1.ReasonNoProvider))
		})

		It("tells no tenant what its vendor said of another's message", func() {
			system.AddProvider("shared", receiver.Provider()+", sharedWith: {}")
			receiver.AnswerAll(http.StatusBadGateway)
			cluster.NewTenant().Add("MessageBatch", "b", bulk+harness.Entries(0, 200))
			Eventually(system.ProviderCondition("shared", v1alpha1.ConditionReady)).Should(say("502"))
			team.Add("MessageBatch", "b", bulk+harness.Entries(0, 200))
			Eventually(team.Deliveries("b")).Should(ContainElement(HaveField("Message", "No provider can take it now: shared is failing.")))
		})

		It("takes turns among namespaces, however much one has waiting", func() {
			system.AddProvider("shared", receiver.Provider()+patient+", sharedWith: {}, concurrency: 1")
			release := holdRequests()
			addMessages("many", 20, email)
			cluster.NewTenant().Add("Message", "one", email)
			Eventually(system.ProviderStatus("shared")).Should(haveCounts(v1alpha1.Counts{Pending: 20, Sending: 1}))
			release()
			Eventually(receiver.Count).Should(Equal(21))
			Expect(receiver.IDs()[:3]).To(ContainElement("one"))
		})
	})

	It("cannot be shared from a tenant's namespace", func() {
		team.Add("ChannelProvider", "agency", receiver.Provider()+", sharedWith: {}")
		Eventually(ready).Should(SatisfyAll(HaveField("Status", metav1.ConditionFalse), say("only in the operator's namespace")))
		Expect(team.ProviderCondition("agency", v1alpha1.ConditionStalled)()).To(HaveField("Status", metav1.ConditionTrue))
	})

	Describe("with others on its channel", func() {
		var second *harness.Receiver
		BeforeEach(func() { second = harness.NewReceiver() })

		It("fails over by order, at no cost to a message", func() {
			team.AddProvider("down", fmt.Sprintf(`channels: [email], webhook: {url: "http://%s"}`, harness.FreeAddress()))
			team.AddProvider("broke", receiver.Provider()+", order: 1")
			team.AddProvider("spare", second.Provider()+", order: 2")
			receiver.AnswerAll(http.StatusPaymentRequired)
			team.Add("Message", "m", email+", priority: low")
			Eventually(team.MessageStatus("m")).Should(SatisfyAll(beAccepted(), HaveField("Provider", "spare"),
				haveOutcomes(v1alpha1.OutcomeNotReached, v1alpha1.OutcomeAccountFault, v1alpha1.OutcomeAccepted)))

			team.Add("MessageBatch", "b", bulk+"priority: low, "+harness.Entries(0, 500))
			Eventually(team.BatchStatus("b")).Should(haveCounts(v1alpha1.Counts{Sent: 500}))
			Expect(second.Count()).To(Equal(501))
		})

		It("returns to the first when it recovers", func() {
			team.AddProvider("agency", receiver.Provider())
			team.AddProvider("spare", second.Provider()+", order: 1")
			receiver.AnswerAll(http.StatusInternalServerError)
			team.Add("MessageBatch", "b", bulk+harness.Entries(0, 50))
			Eventually(team.BatchStatus("b")).Should(haveCounts(v1alpha1.Counts{Sent: 50}))
			Eventually(ready).Should(HaveField("Reason", "CircuitOpen"))
			receiver.AnswerAll(http.StatusOK)
			var n atomic.Int32
			Eventually(func() (metav1.Condition, error) {
				team.Add("Message", fmt.Sprint("m-", n.Add(1)), email)
				return ready()
			}).WithPolling(200 * time.Millisecond).Should(HaveField("Reason", "Ready"))
			team.Add("Message", "last", email)
			Eventually(team.MessageStatus("last")).Should(SatisfyAll(beAccepted(), HaveField("Provider", "agency")))
		})

		It("shares by weight", func() {
			// Each has room for all of the work, since one that is full for long gives way to its equal.
			team.AddProvider("agency", receiver.Provider()+", concurrency: 400, weight: 3")
			team.AddProvider("second", second.Provider()+", concurrency: 400")
			team.Add("MessageBatch", "pinned", bulk+"provider: agency, "+harness.Entries(0, 300))
			Eventually(team.BatchStatus("pinned")).Should(HaveField("Phase", sent))
			for n := range 40 {
				team.Add("Message", fmt.Sprint("m-", n), email)
			}
			Eventually(func() int { return receiver.Count() + second.Count() }).Should(Equal(340))
			Expect(second.Count()).To(BeNumerically("~", 10, 1))
			team.Add("MessageBatch", "b", bulk+harness.Entries(0, 400))
			Eventually(team.BatchStatus("b")).Should(haveCounts(v1alpha1.Counts{Sent: 400}))
			Expect(second.Count()).To(BeNumerically("~", 110, 64), "a batch is shared in runs of 16")
		})

		It("does not wait for an equal that hangs", func() {
			team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 2")
			team.AddProvider("second", second.Provider())
			holdRequests()
			team.Add("MessageBatch", "b", bulk+harness.Entries(0, 500))
			Eventually(team.BatchStatus("b")).Should(haveCounts(v1alpha1.Counts{Sending: 2, Sent: 498}))
		})

		It("is Drained once it is suspended and its last report is in", func() {
			drained := team.ProviderCondition("agency", v1alpha1.ConditionDrained)
			team.AddProvider("agency", receiver.ReportingProvider())
			team.Add("Message", "old", email)
			Eventually(team.MessageStatus("old")).Should(beIn(sending, v1alpha1.ReasonAwaitingReport))
			team.AddProvider("successor", second.Provider()+", order: 1")
			team.Edit("ChannelProvider", "agency", "spec: {suspend: true}")
			Eventually(drained).Should(HaveField("Reason", "Sending"))

			team.Add("Message", "new", email)
			Eventually(team.MessageStatus("new")).Should(SatisfyAll(beAccepted(), HaveField("Provider", "successor")))
			Expect(harness.Post(receiver.Arrivals()[0].ReportURL, `{"status": "delivered"}`)).To(Equal(http.StatusOK))
			Eventually(drained).Should(HaveField("Status", metav1.ConditionTrue))

			team.Add("Message", "pinned", email+", provider: agency")
			Eventually(drained).Should(HaveField("Reason", "Pending"))
		})
	})
})
