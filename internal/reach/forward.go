package reach

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/pabal-dev/pabal/internal/reach/advert"
)

const (
	operatorPods = "app.kubernetes.io/name=pabal"
	defaultPort  = 8080
)

// forward opens a port-forward to a ready pod of the operator, until ctx ends.
func forward(ctx context.Context, config *rest.Config, core corev1client.CoreV1Interface, namespace string, said advert.Advert) (route, error) {
	pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: operatorPods})
	if err != nil {
		return route{}, err
	}
	ready := slices.IndexFunc(pods.Items, isReady)
	if ready < 0 {
		return route{}, fmt.Errorf("no pod of the operator is ready in the namespace %s", namespace)
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return route{}, err
	}
	target := core.RESTClient().Post().Namespace(namespace).Resource("pods").Name(pods.Items[ready].Name).SubResource("portforward").URL()
	dialer := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, target)
	listening, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(ctx, dialer,
		[]string{"127.0.0.1"}, []string{":" + strconv.Itoa(cmp.Or(said.Port, defaultPort))}, listening, io.Discard, io.Discard)
	if err != nil {
		return route{}, err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return route{}, cmp.Or(err, ctx.Err())
	case <-listening:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return route{}, err
	}
	return route{url: advert.LoopbackURL(said.TLS, "127.0.0.1:"+strconv.Itoa(int(ports[0].Local))), transport: provenTransport(), forwarded: ended}, nil
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
