package operator

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"os"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/reach/advert"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create,namespace=pabal-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;update,resourceNames=pabal-api,namespace=pabal-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get,resourceNames=extension-apiserver-authentication,roleName=pabal-operator-cluster

// advertise tells the commands where the API is. They have --api-url to fall back on, so a refusal stops nothing.
func (o *operator) advertise(ctx context.Context, maps corev1client.ConfigMapInterface, front *http.ServeMux, listening net.Addr) error {
	address, err := netip.ParseAddrPort(listening.String())
	if err != nil {
		return err
	}
	own := advert.Advert{URL: o.APIURL, Port: int(address.Port()), TLS: o.APICertFile != ""}
	if address.Addr().IsUnspecified() && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	if address.Addr().IsLoopback() {
		local, proof, err := advert.NewLocal(advert.LoopbackURL(own.TLS, address.String()))
		if err != nil {
			return err
		}
		own.Local = append(own.Local, local)
		front.Handle("GET "+advert.ProofPath, proof)
	}
	if err := advert.Publish(ctx, maps, own); err != nil {
		ctrl.Log.Error(err, "Could not advertise the API: commands will need --api-url or a port-forward")
	}
	return nil
}
