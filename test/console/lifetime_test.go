package console_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	certutil "k8s.io/client-go/util/cert"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/reach/assertion"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/test/harness"
)

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

// certifyUntil has the cluster publish one more client CA, and returns a certificate from it.
func certifyUntil(ctx context.Context, end, endOfCA time.Time) *tls.Certificate {
	GinkgoHelper()
	from, key := time.Now().Add(-time.Hour), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: from, NotAfter: endOfCA, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	root = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, root, root, key.Public(), key))))
	Eventually(func() error {
		published := must(harness.Read[corev1.ConfigMap](cluster.Tenant(metav1.NamespaceSystem), "extension-apiserver-authentication")())
		published.Data["client-ca-file"] += string(must(certutil.EncodeCertificates(root)))
		return cluster.Update(ctx, published)
	}).Should(Succeed())
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "mina"}, NotBefore: from, NotAfter: end, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	own := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return &tls.Certificate{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, leaf, root, own.Public(), key))}, PrivateKey: own}
}

var _ = It("ends a session with the credential that opened it, or else after eight hours", func(ctx context.Context) {
	soon, late := time.Now().Add(time.Hour).Truncate(time.Second), time.Now().Add(48*time.Hour)
	short, underShortCA, long := certifyUntil(ctx, soon, late), certifyUntil(ctx, late, soon), certifyUntil(ctx, late, late)
	operator, tenant := cluster.StartOperator(), cluster.NewTenant()
	tenant.Token("pabal-support")
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(1800))}}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "pabal-support"}}
	Expect(tenant.SubResource("token").Create(ctx, account, request)).To(Succeed())

	// This keeper is a replica whose clock can be set.
	clock := clocktesting.NewFakePassiveClock(time.Now())
	ledger := &session.Ledger{ConfigMaps: must(corev1client.NewForConfig(cluster.Config)).ConfigMaps(harness.OperatorNamespace)}
	replica := &session.Keeper{Keyring: &signing.Keyring{}, Clock: clock, Ledger: ledger}
	must(replica.Keyring.Load(ctx, cluster, harness.OperatorNamespace))
	signIn := func(authorization string) (opened string, until time.Time) {
		v := newVisitor(operator)
		link := decode[struct {
			Path  string
			Until time.Time
		}](v.do(http.MethodPost, "/v1/caller/link", "", "Authorization", authorization))
		Expect(v.redeem(link.Path)).To(haveStatus(http.StatusOK))
		return *v.session, link.Until
	}
	expectEnd := func(opened string, holds, hasEnded time.Time) {
		GinkgoHelper()
		clock.SetTime(holds)
		Expect(replica.Identify(ctx, opened)).NotTo(BeNil())
		clock.SetTime(hasEnded)
		Expect(replica.Identify(ctx, opened)).Error().To(MatchError(session.ErrEnded))
	}
	proofOf := func(certificate *tls.Certificate) string {
		return assertion.Scheme + " " + must(assertion.Sign(certificate, time.Now()))
	}

	for _, certificate := range []*tls.Certificate{short, underShortCA} {
		opened, until := signIn(proofOf(certificate))
		Expect(until).To(BeTemporally("==", soon))
		expectEnd(opened, soon.Add(-time.Second), soon)
	}

	opened, until := signIn("Bearer " + request.Status.Token)
	// The API server reads its clock twice, for the token and for the status.
	Expect(until).To(BeTemporally("~", request.Status.ExpirationTimestamp.Time, time.Minute))
	expectEnd(opened, until.Add(-time.Second), until)

	before := time.Now()
	opened, until = signIn(proofOf(long))
	Expect(until).To(BeZero())
	expectEnd(opened, before.Add(8*time.Hour), time.Now().Add(8*time.Hour))
})
