package install_test

import (
	"context"
	"net/http"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("The Kustomize bases", Ordered, ContinueOnFailure, func() {
	var (
		c          cluster
		home       *harness.Tenant
		shop, bank team
	)
	strictly := func() client.Client { return client.WithFieldValidation(c.Cluster, "Strict") }
	apply := func(ctx context.Context, folder string) {
		GinkgoHelper()
		Expect(config.Apply(ctx, strictly(), []byte(kustomize(folder)))).NotTo(BeEmpty())
	}

	BeforeAll(func(ctx context.Context) {
		c = startCluster(nil)
		apply(ctx, "foundation")
		apply(ctx, "default")
		home = c.in(harness.OperatorNamespace)
		addDatabase(home, "pabal-database")
		home.Add("ChannelProvider", "sandbox", "channels: [email], sandbox: {}, sharedWith: {}")
		shop, bank = newTeam(c.addNamespace("shop")), newTeam(c.addNamespace("bank"))
	})

	It("enforce the restricted level of Pod Security", func() {
		template := must(harness.Read[appsv1.Deployment](home, "pabal")()).Spec.Template
		Expect(admit(home, template)).To(Succeed())
		template.Spec.Containers[0].SecurityContext.Capabilities = nil
		Expect(admit(home, template)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
	})

	It("give an operator that sends, and serves only the public address on the public Service", func() {
		p := startPod(home)
		bank.sendBoth(p)
		Expect(request(http.MethodGet, p.url("http", "pabal", "api")+"/openapi.json", "", "").Status).To(Equal(http.StatusOK))
		Expect(request(http.MethodGet, p.url("http", "pabal-public", "public")+"/v1/caller", bank.token, "").Status).To(Equal(http.StatusNotFound))
	})

	It("come with a quota that the API server takes", func(ctx context.Context) {
		quota := shop.Object(string(must(os.ReadFile(inConfig("samples/quota.yaml")))))
		Expect(strictly().Create(ctx, quota, client.DryRunAll)).To(Succeed())
		for _, crd := range objectsIn(kustomize("crd")) {
			Expect(quota.Object["spec"]).To(HaveKeyWithValue("hard", HaveKey("count/"+crd.GetName())))
		}
	})

	It("delete no message and no key when they are deleted", func(ctx context.Context) {
		shop.Add("Message", "waiting", anEmail)
		for _, object := range objectsIn(kustomize("default")) {
			Expect(c.Delete(ctx, object)).To(Succeed())
			Expect(c.exists(object)).To(BeFalse())
		}
		Expect(shop.MessageStatus("waiting")()).To(HaveField("Phase", v1alpha1.PhasePending))
		Expect(harness.Read[corev1.Secret](home, "pabal-signing-key")()).To(HaveField("Data", Not(BeEmpty())))
	})

	It("can confine the operator to named namespaces, where it takes up what waited", func(ctx context.Context) {
		apply(ctx, "samples/overlays/namespaced")
		expectConfined(home, "shop", "bank")
		p := startPod(home)
		Eventually(shop.MessageStatus("waiting")).Should(HaveField("Phase", v1alpha1.PhaseSent))
		shop.sendBoth(p)
		Expect(bank.try(p, http.MethodPost, "messages", anEmail)).To(beUnserved("bank"))
	})

	It("can be taken over by the chart, as can what `pabal install` applied", func() {
		outputOf(c.Command("install"))
		outputOf(helm(c.Kubeconfig, "", "install", "pabal", inConfig("chart"), "--namespace="+home.Namespace, "--take-ownership", "--force-conflicts"))
		Eventually(mayList(home, "", "secrets", "")).Should(BeTrue())
		bank.sendBoth(startPod(home))
	})

	It("work in another namespace", func(ctx context.Context) {
		elsewhere := c.addNamespace("notifications")
		apply(ctx, "samples/overlays/public")
		Eventually(mayList(elsewhere, "", "secrets", "")).Should(BeTrue())
		startPod(elsewhere)
		Expect(harness.Read[corev1.Secret](elsewhere, "pabal-signing-key")()).To(HaveField("Data", Not(BeEmpty())))
	})
})
