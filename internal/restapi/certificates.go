package restapi

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	x509request "k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authentication/user"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/pabal-dev/pabal/internal/reach/assertion"
)

// The API server publishes here whose client certificates it trusts, for servers that act in its name.
const (
	authorityName = "extension-apiserver-authentication"
	authorityKey  = "client-ca-file"
)

// certificates knows the holders of the cluster's client certificates.
type certificates struct {
	kubeSystem corev1client.ConfigMapInterface

	mutex  sync.Mutex
	roots  *x509.CertPool
	readAt time.Time
}

// certified is the holder of a client certificate, and when the cluster stops taking it.
type certified struct {
	user.Info
	notAfter time.Time
}

func (c *certificates) identify(ctx context.Context, signed string) (user.Info, error) {
	chain, err := assertion.Verify(signed, time.Now())
	if err != nil {
		return nil, huma.Error401Unauthorized("the proof of a client certificate is not valid: " + err.Error())
	}
	options := x509request.DefaultVerifyOptions()
	if options.Roots, err = c.authority(ctx); err != nil {
		return nil, fmt.Errorf("reading the cluster's client CA: %w", err)
	}
	options.Intermediates = x509.NewCertPool()
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	trusted, err := chain[0].Verify(options)
	if err != nil {
		return nil, huma.Error401Unauthorized("the cluster does not accept the client certificate: " + err.Error())
	}
	found, named, err := x509request.CommonNameUserConversion(chain)
	if err != nil || !named {
		return nil, huma.Error401Unauthorized("the client certificate names no user")
	}
	who := found.User
	holder := &user.DefaultInfo{Name: who.GetName(), UID: who.GetUID(), Groups: append(who.GetGroups(), user.AllAuthenticated), Extra: who.GetExtra()}
	firstToEnd := slices.MinFunc(trusted[0], func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	return certified{holder, firstToEnd.NotAfter}, nil
}

// authority is an empty pool, and never the system's, where the cluster takes no certificates.
func (c *certificates) authority(ctx context.Context) (*x509.CertPool, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.readAt) > allowFor {
		published, err := c.kubeSystem.Get(ctx, authorityName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		c.roots, c.readAt = x509.NewCertPool(), time.Now()
		c.roots.AppendCertsFromPEM([]byte(published.Data[authorityKey]))
	}
	return c.roots, nil
}
