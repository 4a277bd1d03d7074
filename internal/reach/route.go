package reach

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/internal/reach/advert"
)

// proveWithin keeps a replica that hangs from hiding the next.
const proveWithin = 10 * time.Second

// route is a way to the API that credentials may take.
type route struct {
	url       string
	transport http.RoundTripper
	forwarded <-chan error
}

// findRoute takes the first of: the given URL, the advertised one, a replica on this machine, and a port-forward.
func findRoute(ctx context.Context, config *rest.Config, options Options) (route, error) {
	if options.URL != "" {
		address, err := ParseURL(options.URL)
		if err == nil && address.Scheme != "https" && !IsLoopback(address) {
			err = fmt.Errorf("%s would take your credentials across the network in the clear: use https", address)
		}
		if err != nil {
			return route{}, fmt.Errorf("--api-url: %w", err)
		}
		return route{url: address.String(), transport: http.DefaultTransport}, nil
	}

	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return route{}, err
	}
	said, err := advert.Read(ctx, core.ConfigMaps(options.OperatorNamespace))
	if err != nil && !apierrors.IsForbidden(err) {
		return route{}, fmt.Errorf("asking the cluster where Pabal's API is: %w", err)
	}
	if found, ok := advertised(ctx, config, said); ok {
		return found, nil
	}
	found, err := forward(ctx, config, core, options.OperatorNamespace, said)
	if err != nil {
		return route{}, fmt.Errorf("found no way to Pabal's API (%w): start the operator, or give its address with --api-url or PABAL_API_URL", err)
	}
	return found, nil
}

func advertised(ctx context.Context, config *rest.Config, said advert.Advert) (route, bool) {
	if address, err := ParseURL(said.URL); err == nil && address.Scheme == "https" && !IsLoopback(address) {
		return route{url: address.String(), transport: http.DefaultTransport}, true
	}
	// The loopback of a cluster elsewhere is not this machine's.
	if server, _, err := rest.DefaultServerUrlFor(config); err != nil || !IsLoopback(server) {
		return route{}, false
	}
	transport := provenTransport()
	prober := newHTTPClient(transport)
	prober.Timeout = proveWithin
	for _, replica := range said.Local {
		if address, err := ParseURL(replica.URL); err == nil && IsLoopback(address) && replica.Answers(ctx, prober) {
			return route{url: replica.URL, transport: transport}, true
		}
	}
	return route{}, false
}

// provenTransport is for a loopback address whose server is known by other means: a
// replica's key, or the API server's tunnel. The operator's certificate names neither.
func provenTransport() http.RoundTripper {
	return &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // See above.
}

// ParseURL reads the address of the API, which is the root of its host.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Host == "" ||
		*address != (url.URL{Scheme: address.Scheme, Host: address.Host}) {
		return nil, fmt.Errorf("%q is not a URL without a path, such as https://pabal.example.com", text)
	}
	return address, nil
}

// IsLoopback reports whether a URL stays on this machine.
func IsLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}
