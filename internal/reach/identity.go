package reach

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/pabal-dev/pabal/internal/reach/assertion"
)

// withIdentity makes requests as the kubeconfig's user. client-go adds its token
// and whom it impersonates, and runs its plugins.
func withIdentity(config *rest.Config, next http.RoundTripper) (http.RoundTripper, error) {
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	secure, err := transport.TLSConfigFor(settings)
	if err != nil {
		return nil, err
	}
	return transport.HTTPWrappersForConfig(settings, certified{secure, next})
}

// certified puts a client certificate before a token, as the API server does.
type certified struct {
	tls  *tls.Config
	next http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (c certified) RoundTrip(request *http.Request) (*http.Response, error) {
	signed, err := c.assert()
	switch {
	case err != nil:
		return nil, fmt.Errorf("using the kubeconfig's client certificate: %w", err)
	case signed != "":
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", assertion.Scheme+" "+signed)
	case !strings.HasPrefix(request.Header.Get("Authorization"), "Bearer "):
		return nil, errors.New("the kubeconfig has neither a token nor a client certificate")
	}
	return c.next.RoundTrip(request)
}

// assert returns "" if there is no certificate.
func (c certified) assert() (string, error) {
	if c.tls == nil || c.tls.GetClientCertificate == nil {
		return "", nil
	}
	certificate, err := c.tls.GetClientCertificate(&tls.CertificateRequestInfo{})
	if err != nil || len(certificate.Certificate) == 0 {
		return "", err
	}
	return assertion.Sign(certificate, time.Now())
}
