package shards_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/test/harness"
)

// post sends one message to a replica's REST API, and returns the status.
func post(replica *harness.Operator, token string) int {
	GinkgoHelper()
	request, err := http.NewRequest(http.MethodPost, replica.APIURL+"/v1/namespaces/"+team.Namespace+"/messages",
		strings.NewReader(`{"channel": "email", "to": "kim@example.com", "content": {"body": "Hello"}}`))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode
}

var _ = It("runs on the control plane that --kubeconfig names, with a token, Secrets and Leases from there", func(ctx context.Context) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: harness.OperatorNamespace, Name: "pabal-operator"}}
	token := &authenticationv1.TokenRequest{}
	Expect(cluster.SubResource("token").Create(ctx, account, token)).To(Succeed())
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

	replica := startFleet(1, "--kubeconfig="+kubeconfig)[0]
	Expect(leases(shard.LeaseShard)()).To(HaveLen(shards))
	team.Add("ChannelProvider", "agency", receiver.Provider()+", secretRef: {name: agency}")
	Eventually(team.ProviderCondition("agency", "Ready")).Should(HaveField("Reason", "SecretNotFound"))
	team.AddSecret("agency", map[string][]byte{"signingSecret": []byte("whsec_YSBrZXkgZm9yIHRoaXMgc3BlYywgYW5kIG5vIG90aGVy")})
	Expect(post(replica, team.Token("pabal-sender", "pabal"))).To(Equal(http.StatusAccepted))
	awaitSent(1)

	// The same account and rights in the cluster where the pods run count for nothing.
	home := harness.StartCluster()
	Expect(home.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Namespace}})).To(Succeed())
	Expect(post(replica, home.Tenant(team.Namespace).Token("pabal-sender", "pabal"))).To(Equal(http.StatusUnauthorized))
})
