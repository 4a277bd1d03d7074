package sources_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/test/harness"
)

// awaitRefusal waits until the API server has taken up a rule about Messages.
func (t team) awaitRefusal(ctx context.Context, text string) {
	GinkgoHelper()
	Eventually(func() error {
		probe := t.Object(`{apiVersion: pabal.dev/v1alpha1, kind: Message, metadata: {name: probe}, spec: ` + email(0) + `}`)
		return t.Create(ctx, probe, client.DryRunAll)
	}).Should(MatchError(ContainSubstring(text)))
}

const brokenWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: broken.example.com
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [pabal.dev], apiVersions: ["*"], operations: [CREATE], resources: [messages]}]
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  sideEffects: None
  admissionReviewVersions: [v1]`

var _ = It("A record that the cluster denies is rejected, while a quota or a failing API server only pauses its source", func(ctx context.Context) {
	denied, limited, failing := newTeam(), newTeam(), newTeam()
	cluster.Deny(ctx, denied.Namespace, "CREATE", fmt.Sprintf("object.spec.?to == optional.of(%q)", user(0)))

	none := corev1.ResourceList{"count/messages.pabal.dev": resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: limited.Namespace, Name: "none"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	Expect(cluster.Create(ctx, quota)).To(Succeed())
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	Expect(cluster.Status().Update(ctx, quota)).To(Succeed())

	broken := httptest.NewUnstartedServer(http.NotFoundHandler())
	broken.TLS = &tls.Config{Certificates: pki.mutual().Certificates}
	broken.StartTLS()
	defer broken.Close()
	must(config.Apply(ctx, cluster, fmt.Appendf(nil, brokenWebhook, failing.Namespace, broken.URL, base64.StdEncoding.EncodeToString(pki.ca))))

	denied.awaitRefusal(ctx, harness.Denial)
	limited.awaitRefusal(ctx, "exceeded quota")
	failing.awaitRefusal(ctx, "failed calling webhook")
	const records = 100 // Were each to wait for the API server in turn, the pause would show only after a minute.
	for _, team := range []team{denied, limited, failing} {
		topic := newKafka()
		topic.publish(nil, series(email, 0, records)...)
		team.read(topic.spec(""), nil)
	}
	cluster.StartOperator()

	Eventually(denied.status).Should(And(counts(records-1, 0, 1), lagOf(0), HaveField("LastRejection", ContainSubstring(harness.Denial))))
	limited.awaitReady(source.ReasonRefused, saying("exceeded quota"))
	Expect(cluster.Delete(ctx, quota)).To(Succeed())
	failing.awaitReady(source.ReasonStoreUnavailable)
	Eventually(failing.status).Should(And(counts(0, 0, 0), lagOf(records)))
	Expect(cluster.Delete(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: failing.Namespace}})).To(Succeed())
	for _, team := range []team{limited, failing} {
		Eventually(team.reached).Should(ConsistOf(series(user, 0, records)))
		team.awaitReady("Reading")
	}
})
