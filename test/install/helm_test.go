package install_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("A Helm release", Ordered, ContinueOnFailure, func() {
	const (
		namespace = "notify"
		usual     = "shards: 2, allowDestinations: [127.0.0.0/8], database: {secretName: postgres}"
	)
	var (
		c          cluster
		audit      auditLog
		home       *harness.Tenant
		database   harness.Database
		receiver   *harness.Receiver
		shop, bank team
	)
	release := func(values string, args ...string) string {
		GinkgoHelper()
		return outputOf(helm(c.Kubeconfig, values, append(args, "--namespace="+namespace)...))
	}
	upgrade := func(values string) { GinkgoHelper(); release(values, "upgrade", "pabal", inConfig("chart")) }
	count := func(rows string) func() (int, error) {
		return func() (int, error) {
			counts, err := harness.Column[int](database, "SELECT count(*) FROM "+rows)()
			return append(counts, -1)[0], err
		}
	}

	BeforeAll(func(ctx context.Context) {
		audit = newAuditLog(operatorUser(namespace))
		c = startCluster(audit.serverFlags())
		home, receiver = c.addNamespace(namespace), harness.NewReceiver()
		database = addDatabase(home, "postgres")

		// The release begins as an earlier version, whose Messages are in a category that has since gone.
		earlier := GinkgoT().TempDir()
		Expect(os.CopyFS(earlier, os.DirFS(inConfig("chart")))).To(Succeed())
		crd := filepath.Join(earlier, "files", "crd", "pabal.dev_messages.yaml")
		write(crd, []byte(strings.Replace(string(must(os.ReadFile(crd))), "    categories:\n", "    categories:\n    - earlier\n", 1)))
		Expect(release(usual, "install", "pabal", earlier)).To(ContainSubstring("serves every namespace"))

		// It is first, since the operator deletes one only after a minute.
		Eventually(home.TryAdd).WithArguments("HistoryQuery", "old", "").Should(Succeed())
		for kind, spec := range map[string]string{"Message": anEmail, "MessageBatch": aBatch, "Notification": anEvent} {
			Eventually(func() ([]metav1.ManagedFieldsEntry, error) {
				object := pabalObject(home, kind, "probe", spec)
				err := c.Create(ctx, object, client.DryRunAll)
				return object.GetManagedFields(), err
			}).Should(BeEmpty(), "the policy drops a %s's managedFields", kind)
		}
		shop, bank = newTeam(c.addNamespace("shop")), newTeam(c.addNamespace("bank"))
		home.Add("ChannelProvider", "gateway", receiver.Provider()+", sharedWith: {}")
	})

	It("updates the CRDs when it is upgraded", func(ctx context.Context) {
		crd := objectsIn(kustomize("crd"))["CustomResourceDefinition/messages.pabal.dev"]
		categories := func() any {
			Expect(c.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(Succeed())
			return crd.Object["spec"].(map[string]any)["names"].(map[string]any)["categories"]
		}
		Expect(categories()).To(ContainElement("earlier"))
		upgrade(usual)
		Expect(categories()).NotTo(ContainElement("earlier"))
	})

	It("gives the Leases a queue of their own", func(ctx context.Context) {
		var schema flowcontrolv1.FlowSchema
		Expect(c.Get(ctx, client.ObjectKey{Name: "pabal-leases"}, &schema)).To(Succeed())
		// A request for no Lease at all is sorted like any other. An impersonator's stays out of the audit log, so it uses no right.
		asking := must(http.NewRequestWithContext(ctx, http.MethodGet,
			strings.TrimSuffix(c.Config.Host, "/")+"/apis/coordination.k8s.io/v1/namespaces/"+namespace+"/leases/none", http.NoBody))
		asking.Header.Set("Impersonate-User", operatorUser(namespace))
		response, err := must(rest.HTTPClientFor(c.Config)).Do(asking)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response.Header.Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID)).To(BeEquivalentTo(schema.UID))
	})

	It("runs two replicas that do all that Pabal does", func(ctx context.Context) {
		// Where an API server cannot stream a list, as older ones cannot, an informer asks for one.
		const plainLists = "KUBE_FEATURE_WatchListClient=false"
		first, second := startPod(home, plainLists), startPod(home, plainLists)
		shop.sendBoth(first)
		bank.sendBoth(second)
		Expect(receiver.Times()).To(HaveLen(4))

		By("looking up, cancelling and deleting each kind")
		for path, kind := range map[string]struct{ name, spec string }{
			"messages": {"Message", anEmail}, "batches": {"MessageBatch", aBatch}, "notifications": {"Notification", anEvent},
		} {
			name := shop.post(first, path, kind.spec+tomorrow()+", ttlAfterFinished: 1s")
			Expect(shop.try(second, http.MethodGet, path+"/"+name, "").Status).To(Equal(http.StatusOK))
			Expect(shop.try(second, http.MethodGet, path+"/none", "").Status).To(Equal(http.StatusNotFound))
			shop.post(second, path+"/"+name+"/cancel", "")
			Eventually(c.exists).WithArguments(pabalObject(shop.Tenant, kind.name, name, "")).Should(BeFalse())
		}

		By("signing in to the console with a kubeconfig's certificate")
		link := outputOf(c.Command("console", "--print", "--operator-namespace="+namespace))
		ticket := regexp.MustCompile(`ticket=([^&]+)`).FindStringSubmatch(link)[1]
		response, err := http.PostForm(first.url("http", "pabal", "api")+"/v1/session", url.Values{"ticket": {ticket}})
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusOK))

		By("asking about a namespace that the cache does not have")
		Expect(finish(c.Command("subscribers", "get", "kim", "--namespace=none", "--operator-namespace="+namespace))).To(gexec.Exit(1))

		By("rotating the signing key")
		key := must(harness.Read[corev1.Secret](home, "pabal-signing-key")())
		Expect(c.Patch(ctx, key.DeepCopy(), client.RawPatch(types.MergePatchType,
			fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, v1alpha1.RotateAnnotation)))).To(Succeed())
		Eventually(harness.Read[corev1.Secret](home, key.Name)).ShouldNot(HaveField("Data", key.Data))
	})

	It("has statuses that Argo CD's checks read rightly", func() {
		checks, cases := loadHealthChecks(), healthCases()
		for _, h := range cases {
			shop.Add(h.kind, h.name, h.spec)
			if h.name != "paused" {
				Expect(checks.of(shop.Tenant, h.kind, h.name)()).To(Equal("Progressing"), "%s %s, without an operator", h.kind, h.name)
			}
		}
		p := startPod(home)
		// The last are HistoryQueries, which are deleted after a minute.
		for _, h := range slices.Backward(cases) {
			Eventually(checks.of(shop.Tenant, h.kind, h.name)).Should(Equal(h.health), "%s %s", h.kind, h.name)
		}
		p.stop()
		shop.Edit("ChannelProvider", "sound", "spec: {order: 1}")
		Expect(checks.of(shop.Tenant, "ChannelProvider", "sound")()).To(Equal("Progressing"), "a status of an earlier generation")
	})

	It("lets the shell complete names, also for the kubectl plugin", func() {
		// A cluster that is slow to answer gives no names.
		Eventually(func() string { return outputOf(c.Command("__complete", "send", "-n", "shop", "--template", "n")) }).Should(HavePrefix("news\n:4\n"))
		Expect(outputOf(c.Command("__complete", "send", "--channel", ""))).To(ContainSubstring("\nalimtalk\n"))
		completer := filepath.Join(GinkgoT().TempDir(), "kubectl_complete-pabal")
		Expect(os.Symlink(harness.Binary(), completer)).To(Succeed())
		Eventually(func() string {
			return outputOf(exec.Command(completer, "explain", "--kubeconfig", c.Kubeconfig, "-n", "shop", "--type", "s"))
		}).Should(HavePrefix("sound\n:4\n"))
	})

	Context("that watches named namespaces", func() {
		const confined = usual + `, watchNamespaces: [shop, lab], api: {tlsSecretName: tls, url: "https://127.0.0.1:1"},
			oidc: {issuerURL: "https://127.0.0.1:1", clientID: pabal, secretName: postgres, secretKey: url, scopes: [email, groups], groupsPrefix: "sso:"},
			defaultRegion: KR, storeBudget: 64Mi, public: {ingress: {host: pabal.example.com}}, networkPolicy: {egress: [{}]}`

		It("serves those, refuses the others, and leaves their rows alone", func(ctx context.Context) {
			By("leaving work open in both namespaces")
			p := startPod(home)
			for _, t := range []team{shop, bank} {
				t.Add("Message", "open", anEmail+tomorrow())
				t.Add("NotificationType", "digest", "template: news, channels: [email], digest: {window: 1h}")
				t.Add("Notification", "open", "type: digest, to: {subscribers: [kim]}")
			}
			const heldFor = "held h JOIN notifications n ON n.uid = h.notification WHERE n.name = 'open' AND n.namespace_name = "
			for _, rows := range []string{"objects WHERE open AND name = 'open'", heldFor + "ANY ('{shop,bank}')"} {
				Eventually(count(rows)).Should(Equal(2))
			}
			p.stop()
			// Those of shop become real orphans, which shows when the operator has looked for any.
			for _, kind := range []string{"Message", "Notification"} {
				Expect(c.Delete(ctx, pabalObject(shop.Tenant, kind, "open", ""))).To(Succeed())
			}
			must(harness.Column[int](database, `UPDATE held SET due_at = now() FROM notifications n WHERE n.uid = notification AND n.namespace_name = 'bank'`)())
			must(harness.Column[int](database, `INSERT INTO erasures (namespace, namespace_name, subscriber, at)
				SELECT namespace, namespace_name, 'lee', now() FROM notifications WHERE name = 'open'`)())

			By("upgrading")
			c.addNamespace("lab")
			certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
			Expect(err).NotTo(HaveOccurred())
			home.AddSecret("tls", map[string][]byte{"tls.crt": certificate, "tls.key": key})
			upgrade(confined)
			expectConfined(home, "shop", "bank")
			p = startPod(home)

			shop.sendBoth(p)
			api := p.url("https", "pabal", "api")
			Expect(request(http.MethodGet, api+"/v1/session/ways", "", "").Body).To(ContainSubstring(`"oidc"`))
			Expect(request(http.MethodGet, api+"/v1/caller", bank.token, "").Body).NotTo(ContainSubstring(`"bank"`))
			Expect(bank.try(p, http.MethodPost, "messages", anEmail)).To(beUnserved("bank"))
			Expect(bank.try(p, http.MethodPost, "notifications", anEvent)).To(beUnserved("bank"))
			Expect(bank.try(p, http.MethodGet, "rights", "")).To(beUnserved("bank"))
			Eventually(func() error {
				return c.Create(ctx, pabalObject(bank.Tenant, "Message", "lost", anEmail), client.DryRunAll)
			}).
				Should(MatchError(ContainSubstring("does not serve this namespace")))

			kinds := []string{"objects WHERE open AND name = 'open' AND namespace_name = ", heldFor, "erasures WHERE namespace_name = "}
			for _, rows := range kinds {
				Eventually(count(rows + "'shop'")).Should(BeZero())
			}
			p.stop()
			for _, rows := range kinds {
				Expect(count(rows+"'bank'")()).To(Equal(1), rows)
			}
			Expect(string(p.Err.Contents())).NotTo(ContainSubstring("bank"))
			Expect(audit.asked("forbid")).To(BeEmpty())
		})

		It("goes on without one whose RoleBinding has gone, until that is back", func(ctx context.Context) {
			binding := must(harness.Read[rbacv1.RoleBinding](c.in("lab"), "pabal-operator-watch")())
			Expect(c.Delete(ctx, binding)).To(Succeed())
			expectConfined(home, "shop", "lab")
			p := startPod(home)
			shop.post(p, "messages", anEmail)
			Expect(team{c.in("lab"), shop.token}.try(p, http.MethodPost, "messages", anEmail)).To(beUnserved("lab"))
			upgrade(confined)
			Eventually(p.Session).Should(gexec.Exit(1))
			Expect(p.Err).To(gbytes.Say("the namespace lab can be read now"))
		})
	})

	It("takes up a namespace's work when it is served again", func() {
		upgrade(usual)
		Eventually(mayList(home, "pabal.dev", "messages", "")).Should(BeTrue())
		startPod(home)
		Eventually(notificationPhase(bank.Tenant, "open")).Should(Equal(v1alpha1.PhaseSent))
		Eventually(count("erasures")).Should(BeZero())
		Eventually(c.exists).WithArguments(pabalObject(home, "HistoryQuery", "old", "")).Should(BeFalse())
	})

	It("has by now used every right that it grants the operator, and lacked none", func() {
		granted := grantedTo(home)
		Expect(granted).To(ContainElements(right{"watch", "", "secrets", "", ""}, right{"get", "", "secrets", namespace, "pabal-signing-key"}))
		needless := right{Verb: "delete", Resource: "secrets"}
		Expect(audit.unused(append(granted, needless))).To(ConsistOf(needless))
		Expect(slices.Compact(audit.asked("forbid"))).To(ConsistOf(right{"list", "pabal.dev", "messages", "lab", ""}))
	})

	It("leaves the messages, the history and the key when it is uninstalled, and nothing that would hold up a deletion", func(ctx context.Context) {
		installed := objectsIn(release("", "get", "manifest", "pabal"))
		key, archived := must(harness.Read[corev1.Secret](home, "pabal-signing-key")()), must(count("deliveries")())
		release("", "uninstall", "pabal", "--wait")
		for name, object := range installed {
			Expect(c.exists(object)).To(Equal(object.GetKind() == "CustomResourceDefinition"), name)
		}
		Expect(bank.MessageStatus("open")()).To(harness.BeIn(v1alpha1.PhasePending, v1alpha1.ReasonScheduled))
		Expect(harness.Read[corev1.Secret](home, key.Name)()).To(HaveField("Data", key.Data))
		Expect(count("deliveries")()).To(SatisfyAll(Equal(archived), BeNumerically(">", 0)))

		By("installing again over what was kept")
		release(usual, "install", "pabal", inConfig("chart"))
		release("", "uninstall", "pabal")

		By("deleting the CRDs, with no operator to help")
		crds := objectsIn(kustomize("crd"))
		for _, crd := range crds {
			Expect(c.Delete(ctx, crd)).To(Succeed())
		}
		for _, crd := range crds {
			Eventually(c.exists).WithArguments(crd).Should(BeFalse())
		}
	})
})
