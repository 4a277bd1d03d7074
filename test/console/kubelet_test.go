package console_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/pabal-dev/pabal/test/harness"
)

// runPod has the API server believe in a ready pod of the operator, on a node
// whose kubelet forwards that pod's port 8080 to an address.
func runPod(ctx context.Context, tenant *harness.Tenant, address string) {
	GinkgoHelper()
	mux := http.NewServeMux()
	mux.HandleFunc(fmt.Sprintf("POST /portForward/%s/ready", tenant.Namespace), func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return
		}
		tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			go func() { <-replied; pipe(stream, address) }()
			return nil
		})
		<-tunnel.CloseChan()
	})
	kubelet := httptest.NewTLSServer(mux)
	DeferCleanup(kubelet.Close)

	Expect(tenant.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: tenant.Namespace}, Status: corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)}},
	}})).To(Succeed())
	for name, ready := range map[string]corev1.ConditionStatus{"not-ready": corev1.ConditionFalse, "ready": corev1.ConditionTrue} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/name": "pabal"}},
			Spec:       corev1.PodSpec{NodeName: tenant.Namespace, Containers: []corev1.Container{{Name: "operator", Image: "pabal"}}},
		}
		Expect(tenant.Create(ctx, pod)).To(Succeed())
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		Expect(tenant.Status().Update(ctx, pod)).To(Succeed())
	}
}

func pipe(stream httpstream.Stream, address string) {
	defer stream.Close()
	if stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData || stream.Headers().Get(corev1.PortHeader) != "8080" {
		return
	}
	pod, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer pod.Close()
		_, _ = io.Copy(pod, stream)
	}()
	_, _ = io.Copy(stream, pod)
}
