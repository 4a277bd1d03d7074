package operator_test

import (
	"encoding/json"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/test/harness"
)

func labelled(key, value string) func(client.Object) {
	return func(object client.Object) { object.SetLabels(map[string]string{key: value}) }
}

func annotated(pairs ...string) func(client.Object) {
	annotations := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		annotations[pairs[i]] = pairs[i+1]
	}
	return func(object client.Object) { object.SetAnnotations(annotations) }
}

func isGone[T any](read func() (T, error)) func() bool {
	return func() bool {
		_, err := read()
		return apierrors.IsNotFound(err)
	}
}

var _ = withOperator("a finished object", func(func() *harness.Operator) {
	BeforeEach(func() { team.AddProvider("agency", receiver.Provider()) })

	It("is deleted after its TTL, unless GitOps would bring it back", func() {
		managed := map[string]func(client.Object){
			"argo":     annotated("argocd.argoproj.io/tracking-id", "app:pabal.dev/Message:x/argo"),
			"old-argo": labelled("app.kubernetes.io/instance", "app"),
			"flux":     labelled("kustomize.toolkit.fluxcd.io/name", "app"),
			"helm":     annotated("meta.helm.sh/release-name", "app"),
		}
		for name, mark := range managed {
			team.Add("Message", name, email+", ttlAfterFinished: 0s", mark)
			Eventually(team.MessageStatus(name)).Should(beAccepted())
		}
		team.Add("Message", "default", email)
		Eventually(team.MessageStatus("default")).Should(beAccepted())
		team.Add("Message", "waiting", `channel: push, to: token, content: {body: x}, ttlAfterFinished: 0s`)
		team.Add("Message", "brief", email+", ttlAfterFinished: 1s")
		team.Add("MessageBatch", "brief", bulk+"ttlAfterFinished: 1s, "+harness.Entries(0, 3))
		Eventually(isGone(team.MessageStatus("brief"))).Should(BeTrue())
		Eventually(isGone(team.BatchStatus("brief"))).Should(BeTrue())
		for name := range managed {
			Expect(team.MessageStatus(name)()).To(beAccepted())
		}
		Expect(team.MessageStatus("default")()).To(beAccepted())
		Expect(team.MessageStatus("waiting")()).To(HaveField("Phase", pending))
		Eventually(team.ProviderStatus("agency")).Should(haveCounts(v1alpha1.Counts{Sent: 5}))
	})

	It("that comes back from a backup waits for a person", func() {
		team.Add("Message", "m", email, labelled("velero.io/restore-name", "monday"))
		Eventually(team.MessageStatus("m")).Should(beIn(pending, v1alpha1.ReasonRestored))
		Consistently(receiver.Count, "300ms").Should(BeZero())
		team.Edit("Message", "m", "metadata: {annotations: {pabal.dev/restored: send}}")
		Eventually(team.MessageStatus("m")).Should(beAccepted())
	})

	It("has a sensitive text erased from every place that held it", func() {
		const code = "493817"
		applied := annotated(corev1.LastAppliedConfigAnnotation, `{"spec": {"content": {"body": "`+code+`"}}}`)
		team.Add("Message", "m", fmt.Sprintf(`channel: sms, to: "+821012345678", sensitive: true, content: {body: "%[1]s"},
			variables: {code: "%[1]s"}, fallback: [{channel: email, to: kim@example.com, content: {body: "%[1]s"}}]`, code), applied)
		team.Add("MessageBatch", "b", "channel: email, sensitive: true, "+entries(
			`{"to": "kim@example.com", "content": {"body": "`+code+`"}}`, `{"content": {"body": "`+code), applied)

		Eventually(func(g Gomega) {
			message, err := harness.Read[v1alpha1.Message](team, "m")()
			g.Expect(err).NotTo(HaveOccurred())
			batch, err := harness.Read[v1alpha1.MessageBatch](team, "b")()
			g.Expect(err).NotTo(HaveOccurred())
			for _, object := range []client.Object{message, batch} {
				g.Expect(json.Marshal(object)).NotTo(ContainSubstring(`"` + code))
			}
			g.Expect(content.Lines(&batch.Spec)).To(HaveEach(Not(ContainSubstring(code))))
			g.Expect(message.Status.ObservedGeneration).To(Equal(message.Generation))
			g.Expect(batch.Status.ObservedGeneration).To(Equal(batch.Generation))
		}).Should(Succeed())
		Expect(team.MessageStatus("m")()).To(beAccepted())
		Expect(team.Deliveries("b")()).To(HaveExactElements(
			SatisfyAll(beAccepted(), HaveField("To", "kim@example.com")), beIn(failed, v1alpha1.ReasonInvalid)))
		Expect(receiver.Arrivals()).To(SatisfyAll(HaveLen(2), HaveEach(HaveField("Content.Body", code))))
		Consistently(harness.Read[v1alpha1.MessageBatch](team, "b"), "300ms").Should(HaveField("Generation", BeEquivalentTo(2)))
	})

	It("stays while it is the newest part of an unfinished bulk send", func() {
		addPart := func(part int, last bool) {
			team.Add("MessageBatch", fmt.Sprint("june-", part), bulk+"ttlAfterFinished: 1s, "+harness.Entries(part, 1), labelled(v1alpha1.SendLabel, "june"),
				annotated(v1alpha1.SendPartAnnotation, strconv.Itoa(part), v1alpha1.SendLastAnnotation, strconv.FormatBool(last)))
		}
		addPart(0, false)
		Eventually(team.BatchStatus("june-0")).Should(HaveField("Phase", sent))
		Consistently(isGone(team.BatchStatus("june-0")), "1.5s").Should(BeFalse())
		addPart(1, true)
		Eventually(isGone(team.BatchStatus("june-0"))).Should(BeTrue())
		Eventually(isGone(team.BatchStatus("june-1"))).Should(BeTrue())
	})
})

var _ = withOperator("a namespace that has spent the store budget", func(operator func() *harness.Operator) {
	It("has its batches marked and slowed, while Messages, critical work and other namespaces go on", func() {
		for n := range 14 {
			team.Add("MessageBatch", fmt.Sprint("bulk-", n), bulk+harness.Entries(n*1000, 1000))
			Eventually(team.BatchStatus(fmt.Sprint("bulk-", n))).Should(HaveField("Total", BeEquivalentTo(1000)))
		}
		Expect(team.BatchStatus("bulk-0")()).NotTo(HaveField("Reason", v1alpha1.ReasonStoreFull))
		Expect(team.BatchStatus("bulk-13")()).To(beIn(pending, v1alpha1.ReasonStoreFull))

		team.AddProvider("agency", receiver.Provider())
		team.Add("Message", "single", email)
		team.Add("MessageBatch", "codes", bulk+"priority: critical, "+harness.Entries(0, 3))
		other := cluster.NewTenant()
		other.AddProvider("agency", receiver.Provider())
		other.Add("Message", "code", email)
		Eventually(team.MessageStatus("single")).Should(beAccepted())
		Eventually(team.BatchStatus("codes")).Should(HaveField("Phase", sent))
		Eventually(other.MessageStatus("code")).Should(beAccepted())
		Expect(receiver.Count()).To(Equal(5))
		Expect(operator().Metrics()).To(ContainSubstring(`pabal_backlog_deliveries{priority="normal"} 14000`))
	})
}, "--store-budget=2Mi")
