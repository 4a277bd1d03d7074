package assertion_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/reach/assertion"
)

func TestAssertion(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Assertion")
}

var now = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func certify(key crypto.Signer) *tls.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "mina"}}
	return &tls.Certificate{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}, PrivateKey: key}
}

func curveKey(curve elliptic.Curve) crypto.Signer { return must(ecdsa.GenerateKey(curve, rand.Reader)) }

var _ = Describe("An assertion", func() {
	It("can be made with every kind of key", func() {
		for _, key := range []crypto.Signer{
			must(rsa.GenerateKey(rand.Reader, 2048)), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)),
			curveKey(elliptic.P256()), curveKey(elliptic.P384()), curveKey(elliptic.P521()),
		} {
			Expect(assertion.Verify(must(assertion.Sign(certify(key), now)), now)).To(ConsistOf(HaveField("Subject.CommonName", "mina")))
		}
	})

	It("is refused for an RSA key, anywhere in its chain, that would be costly to check", func() {
		key := curveKey(elliptic.P256())
		large := &rsa.PublicKey{N: new(big.Int).SetBit(big.NewInt(1), 8192, 1), E: 65537}
		costly := must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, large, key))
		for _, chain := range [][][]byte{{costly}, append(certify(key).Certificate, costly)} {
			signed := must(assertion.Sign(&tls.Certificate{Certificate: chain, PrivateKey: key}, now))
			Expect(assertion.Verify(signed, now)).Error().To(MatchError(ContainSubstring("may have 8192 bits")))
		}
	})

	It("holds for a few minutes around the time that it was made", func() {
		signed := must(assertion.Sign(certify(curveKey(elliptic.P256())), now))
		for later, holds := range map[time.Duration]bool{-3 * time.Minute: false, -time.Minute: true, 2 * time.Minute: true, 4 * time.Minute: false} {
			_, err := assertion.Verify(signed, now.Add(later))
			Expect(err == nil).To(Equal(holds), later.String())
		}
	})

	It("needs the certificate's own key, and this API as its audience", func() {
		own := certify(curveKey(elliptic.P256()))
		sign := func(method jwt.SigningMethod, key any, audience string) string {
			token := jwt.NewWithClaims(method, jwt.MapClaims{"aud": audience, "exp": now.Add(time.Minute).Unix()})
			token.Header["x5c"] = own.Certificate
			return must(token.SignedString(key))
		}
		Expect(assertion.Verify(sign(jwt.SigningMethodES256, own.PrivateKey, assertion.Audience), now)).To(HaveLen(1))
		for _, bad := range []string{
			sign(jwt.SigningMethodES256, own.PrivateKey, "other"),
			sign(jwt.SigningMethodES256, curveKey(elliptic.P256()), assertion.Audience),
			sign(jwt.SigningMethodHS256, own.Certificate[0], assertion.Audience),
			sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, assertion.Audience),
		} {
			Expect(assertion.Verify(bad, now)).Error().To(HaveOccurred())
		}
	})
})
