package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/test/harness"
)

func in(wait time.Duration) string {
	return fmt.Sprintf("%q", time.Now().Add(wait).Format(time.RFC3339Nano))
}

// versionsOf follows one of the team's Messages from now on, and so misses no state however brief.
func versionsOf(ctx context.Context, name string) <-chan watch.Event {
	GinkgoHelper()
	events, err := team.Watch(ctx, &v1alpha1.MessageList{}, client.InNamespace(team.Namespace), client.MatchingFields{"metadata.name": name})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(events.Stop)
	return events.ResultChan()
}

var _ = withOperator("a Message", func(operator func() *harness.Operator) {
	status := func() (v1alpha1.MessageStatus, error) { return team.MessageStatus("m")() }

	It("is claimed before it is sent, at the cost of two writes", func(ctx context.Context) {
		team.AddProvider("agency", receiver.Provider())
		versions := versionsOf(ctx, "m")
		receiver.Answer(func(harness.Arrival) int {
			Expect(status()).To(beIn(sending, ""))
			return http.StatusOK
		})
		team.Add("Message", "m", email)

		for _, phase := range []v1alpha1.Phase{pending, sending, sent} {
			var event watch.Event
			Eventually(versions).Should(Receive(&event))
			Expect(event.Object).To(HaveField("Status.Phase", phase))
		}
		Consistently(versions, "700ms").ShouldNot(Receive())
		Expect(receiver.Arrivals()).To(HaveExactElements(SatisfyAll(
			HaveField("ID", "m"), HaveField("To", "kim@example.com"), HaveField("Attempt", 1),
			HaveField("Content", v1alpha1.Content{Subject: "Hello", Body: "World"}),
		)))
		Expect(status()).To(SatisfyAll(beAccepted(), haveOutcomes(v1alpha1.OutcomeAccepted),
			HaveField("Provider", "agency"), HaveField("ProviderMessageID", "vendor-1"), HaveField("PossibleDuplicate", false),
			HaveField("SentAt", Not(BeNil())), HaveField("FinishedAt", Not(BeNil()))))
	})

	It("has the conditions that Flux reads: in progress, current or failed", func() {
		conditions := func(name string) func() (string, error) {
			return func() (string, error) {
				message, err := harness.Read[v1alpha1.Message](team, name)()
				return fmt.Sprintf("observed=%t ready=%t stalled=%t", message.Status.ObservedGeneration == message.Generation,
					meta.IsStatusConditionTrue(message.Status.Conditions, v1alpha1.ConditionReady),
					meta.IsStatusConditionTrue(message.Status.Conditions, v1alpha1.ConditionStalled)), err
			}
		}
		team.AddProvider("agency", receiver.Provider())
		team.Add("Message", "sent", email)
		team.Add("Message", "later", email+", sendAt: "+in(time.Hour))
		Eventually(conditions("sent")).Should(Equal("observed=true ready=true stalled=false"))
		Eventually(conditions("later")).Should(Equal("observed=true ready=false stalled=false"))
		team.Edit("Message", "sent", "spec: {ttlAfterFinished: 2h}")
		team.Edit("Message", "later", "spec: {cancel: true}")
		Eventually(conditions("sent")).Should(Equal("observed=true ready=true stalled=false"))
		Eventually(conditions("later")).Should(Equal("observed=true ready=false stalled=true"))
		Expect(team.MessageStatus("later")()).To(beIn(failed, v1alpha1.ReasonCancelled))
		Expect(receiver.IDs()).To(Equal([]string{"sent"}))
	})

	It("leaves a server-side applier the owner of what it applied", func(ctx context.Context) {
		team.AddProvider("agency", receiver.Provider())
		manifest := team.Object("{apiVersion: pabal.dev/v1alpha1, kind: Message, metadata: {name: m, labels: {team: a}}, spec: {" + email + "}}")
		Expect(team.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("gitops"))).To(Succeed())
		Eventually(status).Should(beAccepted())
		Expect(harness.Read[v1alpha1.Message](team, "m")()).To(SatisfyAll(
			HaveField("Spec.Content.Body", "World"), HaveField("Labels", HaveKey("team")),
			HaveField("ManagedFields", ContainElement(manifest.GetManagedFields()[0]))))
	})

	It("carries no managedFields otherwise, where the cluster can drop them", func(ctx context.Context) {
		if meta.IsNoMatchError(team.List(ctx, &admissionv1.MutatingAdmissionPolicyList{})) {
			Skip("this API server has no MutatingAdmissionPolicy")
		}
		Eventually(func() ([]metav1.ManagedFieldsEntry, error) {
			probe := team.Object("{apiVersion: pabal.dev/v1alpha1, kind: Message, metadata: {name: probe}, spec: {" + email + "}}")
			err := team.Create(ctx, probe, client.DryRunAll)
			return probe.GetManagedFields(), err
		}).Should(BeEmpty(), "the API server has taken up the policy")
		team.AddProvider("agency", receiver.Provider())
		team.Add("Message", "m", email)
		Eventually(status).Should(beAccepted())
		Expect(harness.Read[v1alpha1.Message](team, "m")()).To(HaveField("ManagedFields", BeEmpty()))
	})

	It("waits for its sendAt", func() {
		team.AddProvider("agency", receiver.Provider())
		due := time.Now().Add(2 * time.Second).Truncate(time.Millisecond)
		team.Add("Message", "m", fmt.Sprintf("%s, sendAt: %q", email, due.Add(time.Microsecond/2).Format(time.RFC3339Nano)))
		Eventually(status).Should(beAccepted())
		Expect(receiver.Arrivals()[0].At).To(BeTemporally(">=", due))
	})

	It("may be scheduled for the year 9999 without keeping the operator busy", func() {
		team.Add("Message", "m", email+`, sendAt: "9999-01-01T00:00:00Z"`)
		Eventually(status).Should(beIn(pending, v1alpha1.ReasonScheduled))
		before := allocations(operator())
		time.Sleep(time.Second)
		Expect(allocations(operator()) - before).To(BeNumerically("<", 100_000))
	})

	It("that the API server will not let be claimed holds up no other", func(ctx context.Context) {
		refuseStatusOf(ctx, "refused")
		team.AddProvider("agency", receiver.Provider()+", concurrency: 1")
		team.Add("Message", "refused", email)
		team.Add("Message", "m", email)
		Eventually(status).Should(beAccepted())
		Expect(receiver.IDs()).To(Equal([]string{"m"}))
	})

	It("waits for a provider, and says so", func() {
		team.Add("Message", "m", email)

		Eventually(status).Should(SatisfyAll(beIn(pending, v1alpha1.ReasonNoProvider), say("channel email")))
		// The operator may come too late to see one wait, so each has longer than the last.
		lifetime := 500 * time.Millisecond
		Eventually(func() (v1alpha1.MessageStatus, error) {
			lifetime *= 2
			name := fmt.Sprint("hasty-", lifetime)
			team.Add("Message", name, email+", expiresAt: "+in(lifetime))
			Eventually(team.MessageStatus(name)).Should(beIn(failed, v1alpha1.ReasonExpired))
			return team.MessageStatus(name)()
		}).Should(say("NoProvider"))
		team.AddProvider("agency", receiver.Provider())
		Eventually(status).Should(beAccepted())
		Expect(receiver.IDs()).To(Equal([]string{"m"}))
	})

	DescribeTable("fails as Invalid without an attempt",
		func(spec, cause string) {
			team.AddProvider("agency", receiver.Provider())
			team.Add("Message", "m", spec)
			Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonInvalid), say(cause), HaveField("Attempts", BeEmpty())))
			Expect(receiver.Count()).To(BeZero())
		},
		Entry("a bad address", "channel: email, to: kim, content: {body: x}", "not an email address"),
		Entry("a national number without a region", "channel: sms, to: 010-1234-5678, content: {body: x}", "--default-region"),
		Entry("a header in the subject", `channel: email, to: kim@example.com, content: {subject: "a\r\nBcc: x@example.com"}`, "line break"),
		Entry("an empty text", `channel: sms, to: "+821012345678", content: {subject: x}`, "body is empty"),
		Entry("a number that lost digits", "channel: email, to: kim@example.com, content: {data: {id: 123456789012345678901}}", "put it in quotes"),
		Entry("no room for a status", email+", variables: {a: "+strings.Repeat("x", 1<<20)+"}", "the limit is 900 KiB"),
	)

	It("retries a passing error with backoff, under one webhook-id", func() {
		team.AddProvider("agency", receiver.Provider())
		receiver.Answer(func(arrival harness.Arrival) int {
			return map[bool]int{true: http.StatusOK, false: http.StatusInternalServerError}[arrival.Attempt == 3]
		})
		team.Add("Message", "m", email+", retry: {maxAttempts: 3, backoff: 300ms}")
		Eventually(status).Should(SatisfyAll(beAccepted(), HaveField("PossibleDuplicate", false),
			haveOutcomes(v1alpha1.OutcomeVendorError, v1alpha1.OutcomeVendorError, v1alpha1.OutcomeAccepted)))
		arrivals := receiver.Arrivals()
		Expect(arrivals[1].At.Sub(arrivals[0].At)).To(BeNumerically(">=", 299*time.Millisecond))
		Expect(arrivals[2].At.Sub(arrivals[1].At)).To(BeNumerically(">=", 599*time.Millisecond))
		Expect(arrivals).To(HaveEach(HaveField("Header", HaveKeyWithValue("Webhook-Id", arrivals[0].Header["Webhook-Id"]))))
	})

	DescribeTable("ends by what the vendor answers",
		func(answer int, more string, reason v1alpha1.Reason, calls int) {
			team.AddProvider("agency", receiver.Provider())
			receiver.AnswerAll(answer)
			team.Add("Message", "m", email+more)
			Eventually(status).Should(SatisfyAll(beIn(failed, reason), say(fmt.Sprint(answer))))
			Expect(receiver.Count()).To(Equal(calls))
		},
		Entry("a refusal", 400, "", v1alpha1.ReasonRejected, 1),
		Entry("errors at low priority", 500, ", priority: low", v1alpha1.ReasonAttemptsExhausted, 1),
		Entry("errors at high priority", 503, ", priority: high, retry: {backoff: 10ms}", v1alpha1.ReasonAttemptsExhausted, 3),
	)

	It("spends no attempt on throttling", func() {
		team.AddProvider("agency", receiver.Provider())
		receiver.AnswerAll(http.StatusTooManyRequests)
		team.Add("Message", "m", email+", priority: low")
		Eventually(status).Should(beIn(pending, v1alpha1.ReasonProviderUnavailable))
		receiver.AnswerAll(http.StatusOK)
		Eventually(status).Should(beAccepted())
	})

	Context("whose answer never comes", func() {
		BeforeEach(func() {
			team.AddProvider("agency", receiver.Provider()+", timeout: 500ms")
			holdRequests()
		})

		It("is sent again twice at most, and marked", func() {
			team.Add("Message", "m", email+", priority: low")
			Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonOutcomeUnknown), HaveField("PossibleDuplicate", true)))
			Eventually(receiver.Count).Should(Equal(3))
		})

		It("is neither repeated nor passed to its fallback under Fail", func() {
			team.Add("Message", "m", email+`, onUnknownOutcome: Fail, fallback: [{channel: sms, to: "+821012345678"}]`)
			Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonOutcomeUnknown), HaveField("PossibleDuplicate", false)))
			Eventually(receiver.Count).Should(Equal(1))
		})

		It("does not claim to be cancelled", func() {
			team.Add("Message", "m", email)
			Eventually(receiver.Count).ShouldNot(BeZero())
			team.Edit("Message", "m", "spec: {cancel: true}")
			Eventually(status).Should(beIn(failed, v1alpha1.ReasonOutcomeUnknown))
		})
	})

	It("is recorded once if it is changed while it is sent", func() {
		team.AddProvider("agency", receiver.Provider()+patient)
		release := holdRequests()
		team.Add("Message", "m", email)
		Eventually(receiver.Count).Should(Equal(1))
		team.Edit("Message", "m", "spec: {cancel: true}")
		release()
		Eventually(status).Should(beAccepted())
		Expect(receiver.Count()).To(Equal(1))
	})

	It("is another message if its name is used again while it is sent", func(ctx context.Context) {
		team.AddProvider("agency", receiver.Provider()+patient)
		release := holdRequests()
		team.Add("Message", "m", email)
		Eventually(receiver.Count).Should(Equal(1))
		Expect(team.DeleteAllOf(ctx, &v1alpha1.Message{}, client.InNamespace(team.Namespace))).To(Succeed())
		team.Add("Message", "m", email+", sendAt: "+in(time.Hour))
		release()
		Eventually(status).Should(beIn(pending, v1alpha1.ReasonScheduled))
		Consistently(status, "300ms").Should(HaveField("Attempts", BeEmpty()))
	})

	It("ends as Duplicate, naming the first, when its key is taken in its namespace", func() {
		other := cluster.NewTenant()
		for _, tenant := range []*harness.Tenant{team, other} {
			tenant.AddProvider("agency", receiver.Provider())
			tenant.Add("Message", "first", email+", idempotencyKey: order-1")
		}
		team.Add("Message", "m", email+", idempotencyKey: order-1")
		Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonDuplicate), say("first")))
		Eventually(receiver.IDs).Should(Equal([]string{"first", "first"}))
	})

	It("goes through the sandbox, which can report later or fail on request", func(ctx context.Context) {
		versions := versionsOf(ctx, "m")
		team.AddProvider("box", "channels: [email], sandbox: {reportAfter: 100ms}")
		team.Add("Message", "m", "channel: email, to: kim@example.com, content: {body: 안녕}")
		team.Add("Message", "bad", "channel: email, to: kim@example.com, content: {body: x, data: {sandbox: Bounced}}")
		Eventually(versions).Should(Receive(HaveField("Object.Status", beIn(sending, v1alpha1.ReasonAwaitingReport))))
		Eventually(status).Should(beIn(sent, v1alpha1.ReasonDelivered))
		Eventually(team.MessageStatus("bad")).Should(beIn(failed, v1alpha1.ReasonBounced))
		Eventually(operator().Out).Should(gbytes.Say(`body="안녕"`))
	})

	It("shows in the metrics, and leaves neither its text nor its address in the log", func() {
		team.AddProvider("agency", receiver.Provider())
		team.Add("Message", "m", "channel: email, to: private.person@example.com, content: {body: private-text}")
		team.Add("Message", "stuck", `channel: push, to: token, priority: high, content: {body: x}`)
		Eventually(operator().Metrics).Should(SatisfyAll(
			ContainSubstring(`pabal_deliveries{phase="SENT",reason="Accepted"} 1`),
			ContainSubstring(`pabal_deliveries{phase="PENDING",reason="NoProvider"} 1`),
			ContainSubstring(`pabal_deliveries_finished_total{channel="email",phase="SENT",reason="Accepted"}`),
			ContainSubstring(`pabal_backlog_deliveries{priority="high"} 1`),
			MatchRegexp(`pabal_oldest_due_seconds{priority="high"} [1-9]`),
			ContainSubstring(`pabal_vendor_request_duration_seconds_count{outcome="Accepted",provider="agency",provider_namespace=%q} 1`, team.Namespace),
			ContainSubstring(`pabal_circuit_open{provider="agency",provider_namespace=%q} 0`, team.Namespace),
		))
		Eventually(operator().Log).Should(SatisfyAll(ContainSubstring("p***@example.com"), Not(ContainSubstring("private"))))
	})
}, "--verbose")

// allocations counts work done, which unlike time does not depend on the machine.
func allocations(operator *harness.Operator) float64 {
	GinkgoHelper()
	count, err := operator.Metric("go_memstats_mallocs_total ")()
	Expect(count, err).NotTo(BeZero())
	return count
}

// refuseStatusOf has an admission policy deny every status write to the team's Messages of a name.
func refuseStatusOf(ctx context.Context, name string) {
	GinkgoHelper()
	Expect(config.Apply(ctx, cluster, fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [pabal.dev], apiVersions: ["*"], operations: [UPDATE], resources: [messages/status]}]
  validations: [{expression: "object.metadata.namespace != '%[1]s' || !object.metadata.name.startsWith('%[2]s')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, team.Namespace, name))).To(HaveLen(2))
	team.Add("Message", name+"-probe", email+", cancel: true")
	Eventually(func() error {
		probe, _ := harness.Read[v1alpha1.Message](team, name+"-probe")()
		return team.Status().Update(ctx, probe, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("denied request")))
}
