package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/reach"
	"github.com/pabal-dev/pabal/test/harness"
)

func connect(ctx context.Context, config *rest.Config, namespace, apiURL string) (*reach.Client, error) {
	return reach.Connect(ctx, config, reach.Options{Namespace: namespace, URL: apiURL, OperatorNamespace: harness.OperatorNamespace})
}

func withToken(token string) *rest.Config {
	config := rest.AnonymousClientConfig(cluster.Config)
	config.BearerToken = token
	return config
}

// withPlugin is a kubeconfig whose exec plugin answers with a status.
func withPlugin(status map[string]string) *rest.Config {
	GinkgoHelper()
	const version = "client.authentication.k8s.io/v1"
	answer, err := json.Marshal(map[string]any{"apiVersion": version, "kind": "ExecCredential", "status": status})
	Expect(err).NotTo(HaveOccurred())
	config := rest.AnonymousClientConfig(cluster.Config)
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: version, Command: "printf", Args: []string{"%s", string(answer)}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	return config
}

func beRefused(status int, text string) OmegaMatcher {
	return SatisfyAll(HaveField("Status", status), MatchError(ContainSubstring(text)))
}

var _ = Describe("A command's way to the API", Ordered, func() {
	var operator *harness.Operator
	var tenant *harness.Tenant
	BeforeAll(func() { operator, tenant = cluster.StartOperator(), cluster.NewTenant() })

	search := func(ctx context.Context, config *rest.Config, apiURL string) error {
		client, err := connect(ctx, config, tenant.Namespace, apiURL)
		if err != nil {
			return err
		}
		return client.Do(ctx, http.MethodGet, "messages?limit=1", nil, &v1alpha1.DeliveryPage{})
	}

	It("takes a certificate or a token, from the kubeconfig or from its plugin", func(ctx context.Context) {
		token := tenant.Token("pabal-support")
		for _, config := range []*rest.Config{
			cluster.Config, withToken(token), withPlugin(map[string]string{"token": token}),
			withPlugin(map[string]string{"clientCertificateData": string(cluster.Config.CertData), "clientKeyData": string(cluster.Config.KeyData)}),
		} {
			Expect(search(ctx, config, "")).To(Succeed())
		}
	})

	It("gives a certificate its own rights and no more", func(ctx context.Context) {
		user, err := cluster.Environment.AddUser(envtest.User{Name: "mina"}, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(search(ctx, user.Config(), "")).To(beRefused(http.StatusForbidden, "mina may not list history"))
	})

	It("refuses a certificate that the cluster did not issue", func(ctx context.Context) {
		config := rest.AnonymousClientConfig(cluster.Config)
		var err error
		config.CertData, config.KeyData, err = certutil.GenerateSelfSignedCertKey("admin", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(search(ctx, config, operator.APIURL)).To(beRefused(http.StatusUnauthorized, "does not accept the client certificate"))
	})

	It("acts as whom the kubeconfig impersonates, if it may", func(ctx context.Context) {
		config := rest.CopyConfig(cluster.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: "mina", UID: "7", Extra: map[string][]string{"example.com/team": {"care"}}}
		Expect(search(ctx, config, "")).To(beRefused(http.StatusForbidden, "mina may not list history"))

		token := tenant.Token("pabal-support")
		config.Impersonate = rest.ImpersonationConfig{UserName: fmt.Sprintf("system:serviceaccount:%s:pabal-support", tenant.Namespace)}
		Expect(search(ctx, config, "")).To(Succeed())

		config = withToken(token)
		config.Impersonate = rest.ImpersonationConfig{UserName: "mina", Groups: []string{"system:masters"}}
		Expect(search(ctx, config, operator.APIURL)).To(beRefused(http.StatusForbidden, "may not impersonate"))
	})

	It("sends no credentials in the clear", func(ctx context.Context) {
		Expect(connect(ctx, cluster.Config, tenant.Namespace, "http://pabal.invalid")).Error().To(MatchError(ContainSubstring("use https")))
	})

	It("passes over a replica that is gone, and tells nothing to what has taken its address", func(ctx context.Context) {
		newer := cluster.StartOperator()
		Expect(connect(ctx, cluster.Config, tenant.Namespace, "")).To(HaveField("URL", newer.APIURL))
		newer.Kill().Wait("1m")

		var asked, told atomic.Bool
		squatter := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			asked.Store(true)
			told.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		}))
		Expect(squatter.Listener.Close()).To(Succeed())
		var err error
		squatter.Listener, err = net.Listen("tcp", strings.TrimPrefix(newer.APIURL, "http://"))
		Expect(err).NotTo(HaveOccurred())
		squatter.Start()
		DeferCleanup(squatter.Close)

		Expect(connect(ctx, cluster.Config, tenant.Namespace, "")).To(HaveField("URL", operator.APIURL))
		Expect([]bool{asked.Load(), told.Load()}).To(Equal([]bool{true, false}))
	})

	It("names the flag when there is no operator", func(ctx context.Context) {
		Expect(reach.Connect(ctx, cluster.Config, reach.Options{OperatorNamespace: tenant.Namespace})).Error().
			To(MatchError(SatisfyAll(ContainSubstring("no pod of the operator is ready"), ContainSubstring("--api-url"))))
	})

	It("forwards a port to a ready pod", func(ctx context.Context) {
		address, err := url.Parse(operator.APIURL)
		Expect(err).NotTo(HaveOccurred())
		runPod(ctx, tenant, address.Host)
		client, err := reach.Connect(ctx, cluster.Config, reach.Options{Namespace: tenant.Namespace, OperatorNamespace: tenant.Namespace})
		Expect(err).NotTo(HaveOccurred())
		Expect(client.Forwarded).NotTo(BeNil())
		Expect(client.Do(ctx, http.MethodGet, "messages/nothing", nil, nil)).To(beRefused(http.StatusNotFound, "nothing has this id"))
	})
})
