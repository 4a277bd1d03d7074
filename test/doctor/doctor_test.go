// Package doctor_test breaks an installation, and sees `pabal doctor` name each fault.
package doctor_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestDoctor(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "doctor")
}

var cluster *harness.Cluster

// doctor returns what the command printed, and then its exit status.
func doctor(args ...string) func() string {
	return func() string {
		command := cluster.Command(append([]string{"doctor"}, args...)...)
		output, _ := command.CombinedOutput()
		GinkgoWriter.Println(string(output))
		return fmt.Sprintf("%sexit %d", output, command.ProcessState.ExitCode())
	}
}

// find matches a finding that says some things in order, its advice included.
func find(grade, subject string, said ...string) OmegaMatcher {
	pattern := `(?m)^` + grade + ` +` + regexp.QuoteMeta(subject) + `: `
	for _, part := range said {
		pattern += `.*(\n .*)?` + regexp.QuoteMeta(part)
	}
	return MatchRegexp(pattern)
}

func pass(findings ...OmegaMatcher) OmegaMatcher {
	return And(append(findings, HaveSuffix("exit 0"))...)
}

func fail(findings ...OmegaMatcher) OmegaMatcher {
	return And(append(findings, HaveSuffix("exit 1"))...)
}

func clusterObject(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}}
}

func newTenant() *harness.Tenant {
	shop := cluster.NewTenant()
	DeferCleanup(func(ctx context.Context) {
		for _, kind := range []client.Object{&v1alpha1.MessageTemplate{}, &v1alpha1.NotificationType{}, &v1alpha1.Notification{}, &v1alpha1.MessageSource{}} {
			Expect(cluster.DeleteAllOf(ctx, kind, client.InNamespace(shop.Namespace))).To(Succeed())
		}
	})
	return shop
}

// kubeconfigOf returns the flag that makes a command run with a token.
func kubeconfigOf(token string) string {
	GinkgoHelper()
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
	path := GinkgoT().TempDir() + "/kubeconfig"
	Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return "--kubeconfig=" + path
}

var _ = Describe("pabal doctor", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() { cluster = harness.StartCluster() })

	Context("with a database", Ordered, func() {
		var postgres *harness.Postgres
		BeforeAll(func() {
			postgres = harness.StartPostgres()
			cluster.StartOperator(postgres.NewDatabase().Flag(), "--leader-elect")
		})

		It("finds nothing wrong with a sound installation, and stores nothing", func(ctx context.Context) {
			newTenant().AddProvider("sandbox", "channels: [email], sandbox: {}")
			Eventually(doctor()).Should(pass(
				find("ok", "CRDs"), find("ok", "Rights"), find("ok", "Replicas"), find("ok", "Database"), find("ok", "managedFields policy"),
				find("ok", "ChannelProviders", "1 of 1"), Not(MatchRegexp(`(?m)^(note|unchecked)`))))
			var messages v1alpha1.MessageList
			Expect(cluster.List(ctx, &messages)).To(Succeed())
			Expect(messages.Items).To(BeEmpty())
		})

		It("names what is not Ready and what waits, to an administrator and to the tenant", func(ctx context.Context) {
			shop := newTenant()
			in := shop.Namespace
			Expect(cluster.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: in, Name: "bare"}})).To(Succeed())
			shop.Add("ChannelProvider", "gateway", "channels: [email], secretRef: {name: bare}, sandbox: {}")
			shop.Add("MessageSource", "orders", fmt.Sprintf("secretRef: {name: absent}, kafka: {brokers: [%q], topic: in, group: pabal}", harness.FreeAddress()))
			shop.Add("MessageTemplate", "broken", `variants: [{channel: sms, body: "{% if %}"}]`)
			shop.Add("NotificationType", "orphan", "template: absent, channels: [sms]")
			shop.Add("Notification", "early", "type: absent, to: {topic: fans}")
			shop.Add("Message", "text", `channel: sms, to: "+821012345678", content: {body: Hi}`)
			shop.Add("MessageBatch", "texts", `channel: sms, content: {body: Hi}, entries: "{\"to\": \"+821012345671\"}\n{\"to\": \"+821012345672\"}"`)
			shop.Add("Message", "later", `channel: chat, to: x, content: {body: Hi}, sendAt: "2999-01-01T00:00:00Z"`)
			waiting := find("problem", "Deliveries by sms in "+in, "3 wait as NoProvider", "Add a ChannelProvider")
			Eventually(doctor()).Should(fail(
				find("problem", "ChannelProvider "+in+"/gateway", "lacks the label", "secret bare pabal.dev/credentials=true"),
				find("problem", "MessageSource "+in+"/orders", "absent does not exist"),
				find("problem", "MessageTemplate "+in+"/broken", "not Ready"),
				find("problem", "NotificationType "+in+"/orphan", "TemplateNotFound"),
				find("problem", "Notifications in "+in, "1 wait as NoType, such as early"),
				waiting, Not(ContainSubstring("by chat")), Not(ContainSubstring("+8210"))))

			tenant := kubeconfigOf(shop.Token("pabal-support"))
			Expect(doctor(tenant, "--namespace="+in)()).To(fail(
				waiting, find("problem", "ChannelProvider "+in+"/gateway", "SecretNotFound"),
				find("unchecked", "Rights", "forbidden"), find("unchecked", "Replicas", "forbidden"), find("unchecked", "CRDs", "forbidden"),
				find("unchecked", "API", "may not list"), find("unchecked", "Database")))
			Expect(doctor(tenant)()).To(pass(find("unchecked", "ChannelProviders", "forbidden"), ContainSubstring("--namespace")))
		})

		It("names the database that is down", func() {
			postgres.Outage()
			Eventually(doctor()).Should(fail(find("problem", "Database", "It is down")))
		})
	})

	It("takes a missing database or public URL for a problem only once something needs it, and names a full store", func() {
		cluster.StartOperator("--public-url=", "--store-budget=1Mi")
		Eventually(doctor()).Should(pass(find("note", "Database"), find("note", "Public URL"), find("ok", "Store budget")))
		shop := newTenant()
		shop.Add("NotificationType", "sale", "template: sale, channels: [email], purpose: marketing")
		for n := range 4 {
			shop.Add("Message", fmt.Sprint("large", n), `channel: email, to: a@example.com, sendAt: "2999-01-01T00:00:00Z", content: {body: `+strings.Repeat("a", 200<<10)+`}`)
		}
		Eventually(doctor()).Should(fail(
			find("problem", "Database", "/sale needs one", "PABAL_DATABASE_URL"), find("problem", "Public URL", "/sale", "--public-url"),
			find("problem", "Store budget", "of 1 MiB", "--store-budget")))
	})

	It("looks only where the operator serves, and says so of a namespace that it does not", func() {
		served, other := newTenant(), newTenant()
		other.Add("ChannelProvider", "unseen", "channels: [email], sandbox: {}")
		cluster.StartOperator("--watch-namespaces=" + served.Namespace)
		Eventually(doctor()).Should(pass(find("ok", "ChannelProviders", "0 of 0")))
		Expect(doctor("--namespace=" + other.Namespace)()).To(fail(find("problem", "Namespace "+other.Namespace, "does not serve", "--watch-namespaces")))
	})

	It("names a shard that nobody holds, and then replicas that have died", func(ctx context.Context) {
		Expect(cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(harness.OperatorNamespace))).To(Succeed())
		flags := []string{"--leader-elect", "--shards=2", "--lease-duration=12s"}
		first := cluster.StartOperator(flags...)
		Eventually(doctor()).Should(pass(find("ok", "Replicas", "of 2")))

		// A Lease that another holds for an hour cannot be taken, and is never renewed.
		Expect(cluster.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: harness.OperatorNamespace, Name: "stranger"}})).To(Succeed())
		stolen := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"holderIdentity": "stranger", "leaseDurationSeconds": 3600}}`))
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: harness.OperatorNamespace, Name: "pabal-shard-1"}}
		Expect(cluster.Patch(ctx, lease, stolen)).To(Succeed())
		Eventually(doctor(), 2*time.Minute).Should(fail(find("problem", "Replicas", "Nobody sends 1 of the 2 shards: 1.")))

		first.Signal(syscall.SIGKILL).Wait(time.Minute)
		Eventually(doctor()).Should(fail(
			find("problem", "Replicas", "No replica leads"), find("problem", "Replicas", "nothing is sent"),
			find("problem", "API", "cannot be reached"), find("ok", "Rights"), find("unchecked", "Store budget")))
	})

	It("names a missing right, a missing policy, and CRDs that are missing or of another version", func(ctx context.Context) {
		Expect(cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(harness.OperatorNamespace))).To(Succeed())
		var role rbacv1.ClusterRole
		Expect(cluster.Get(ctx, client.ObjectKey{Name: "pabal-operator"}, &role)).To(Succeed())
		for i := range role.Rules {
			role.Rules[i].Resources = slices.DeleteFunc(role.Rules[i].Resources, func(resource string) bool { return resource == "messages/status" })
		}
		Expect(cluster.Update(ctx, &role)).To(Succeed())
		Expect(cluster.Delete(ctx, clusterObject("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding", "pabal-drop-managed-fields"))).To(Succeed())
		crd := func(plural string) client.Object {
			return clusterObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+".pabal.dev")
		}
		Expect(cluster.Delete(ctx, crd("messagesources"))).To(Succeed())
		older := `[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/description"}]`
		Expect(cluster.Patch(ctx, crd("notificationtypes"), client.RawPatch(types.JSONPatchType, []byte(older)))).To(Succeed())

		Eventually(doctor()).Should(fail(
			find("problem", "Rights", "pabal-operator may not: update messages/status."),
			find("problem", "CRDs", "Missing: messagesources.pabal.dev.", "pabal install"),
			find("problem", "CRDs", "another version", ": notificationtypes.pabal.dev."),
			find("unchecked", "MessageSources", "CRD is missing"), find("note", "managedFields policy", "not in force")))
	})
})
