// Package assertion lets the holder of a Kubernetes client certificate prove who
// it is in a header. TLS cannot carry that proof through an ingress or plain loopback.
package assertion

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// Scheme goes before an assertion in the Authorization header.
	Scheme = "Certificate"
	// Audience marks a credential that is for Pabal's API, and that the Kubernetes API does not take.
	Audience = "pabal"

	lifetime = time.Minute
	// skew is how far the two clocks may differ.
	skew     = 2 * time.Minute
	maxChain = 5
	// maxRSABits is the limit of crypto/tls. Anybody may send a key, and its cost grows with the square of its size.
	maxRSABits = 8192
)

// Sign returns a JWT that carries the certificate's chain and is signed with its key.
func Sign(certificate *tls.Certificate, now time.Time) (string, error) {
	signer, ok := certificate.PrivateKey.(crypto.Signer)
	if !ok {
		return "", errors.New("the client certificate has no key")
	}
	method := methodFor(signer.Public())
	if method == nil {
		return "", fmt.Errorf("a client certificate's key of the type %T cannot sign", signer)
	}
	token := jwt.NewWithClaims(method, jwt.RegisteredClaims{
		Audience: jwt.ClaimStrings{Audience}, ExpiresAt: jwt.NewNumericDate(now.Add(lifetime)),
	})
	token.Header["x5c"] = certificate.Certificate
	return token.SignedString(signer)
}

// Verify returns the chain whose first certificate's key signed the assertion.
// Whether the chain is to be trusted is the caller's to decide.
func Verify(text string, now time.Time) ([]*x509.Certificate, error) {
	var chain []*x509.Certificate
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(text, &claims, func(token *jwt.Token) (key any, err error) {
		if chain, err = chainOf(token); err != nil {
			return nil, err
		}
		if token.Method != methodFor(chain[0].PublicKey) {
			return nil, errors.New("the algorithm is not that of the certificate's key")
		}
		return chain[0].PublicKey, nil
	}, jwt.WithAudience(Audience), jwt.WithExpirationRequired(), jwt.WithLeeway(skew), jwt.WithTimeFunc(func() time.Time { return now }))
	if err != nil {
		return nil, err
	}
	if claims.ExpiresAt.After(now.Add(lifetime + skew)) {
		return nil, errors.New("it lasts too long, or the caller's clock is ahead")
	}
	return chain, nil
}

func chainOf(token *jwt.Token) ([]*x509.Certificate, error) {
	encoded, _ := token.Header["x5c"].([]any)
	if len(encoded) == 0 || len(encoded) > maxChain {
		return nil, fmt.Errorf("x5c must hold 1 to %d certificates", maxChain)
	}
	chain := make([]*x509.Certificate, len(encoded))
	for i, item := range encoded {
		text, _ := item.(string)
		der, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, err
		}
		if chain[i], err = x509.ParseCertificate(der); err != nil {
			return nil, err
		}
		if key, isRSA := chain[i].PublicKey.(*rsa.PublicKey); isRSA && key.N.BitLen() > maxRSABits {
			return nil, fmt.Errorf("an RSA key may have %d bits", maxRSABits)
		}
	}
	return chain, nil
}

// methodFor is nil for a key that JWT has no algorithm for.
func methodFor(key crypto.PublicKey) jwt.SigningMethod {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return jwt.SigningMethodPS256
	case *ecdsa.PublicKey:
		// The curve of 521 bits goes with ES512.
		return jwt.GetSigningMethod("ES" + strconv.Itoa(min(key.Params().BitSize, 512)))
	case ed25519.PublicKey:
		return jwt.SigningMethodEdDSA
	default:
		return nil
	}
}
