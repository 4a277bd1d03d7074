package sources_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	. "github.com/onsi/gomega"
)

// authority has signed one certificate, which serves 127.0.0.1 and names the user.
type authority struct{ ca, certificate, key []byte }

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

func newAuthority() *authority {
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test CA"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: username}, NotBefore: from, NotAfter: until, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	rootKey, leafKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	encode := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	return &authority{
		ca:          encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, root, root, rootKey.Public(), rootKey))),
		certificate: encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, leaf, root, leafKey.Public(), rootKey))),
		key:         encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(leafKey))),
	}
}

// mutual is for either end of a connection on which both show a certificate.
func (a *authority) mutual() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(a.ca)
	return &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(a.certificate, a.key))},
		RootCAs:      roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

// secret adds the CA and the client's certificate to a login.
func (a *authority) secret(login map[string][]byte) map[string][]byte {
	login["ca.crt"], login["tls.crt"], login["tls.key"] = a.ca, a.certificate, a.key
	return login
}

func login(password string) map[string][]byte {
	return map[string][]byte{"username": []byte(username), "password": []byte(password + "\n")}
}
