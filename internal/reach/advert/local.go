package advert

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"io"
	"net/http"
)

// ProofPath is where a local replica shows that it is the one in the advert.
const ProofPath = "/v1/proof/"

// Local is a replica on a loopback address. Any program may take that address once
// the replica is gone, so it must prove that it has the key before it is sent credentials.
type Local struct {
	URL string            `json:"url"`
	Key ed25519.PublicKey `json:"key"`
}

// NewLocal returns a replica's entry, and what it is to serve below ProofPath.
func NewLocal(url string) (Local, http.Handler, error) {
	public, private, err := ed25519.GenerateKey(nil)
	return Local{URL: url, Key: public}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(ed25519.Sign(private, []byte(r.URL.Path)))
	}), err
}

// Answers reports whether the replica is still the one at its address.
func (l Local) Answers(ctx context.Context, client *http.Client) bool {
	challenge := ProofPath + rand.Text()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.URL+challenge, http.NoBody)
	if err != nil || len(l.Key) != ed25519.PublicKeySize {
		return false
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	signature, err := io.ReadAll(io.LimitReader(response.Body, ed25519.SignatureSize))
	return err == nil && ed25519.Verify(l.Key, []byte(challenge), signature)
}

// LoopbackURL is the URL of a host and port on this machine.
func LoopbackURL(tls bool, address string) string {
	if tls {
		return "https://" + address
	}
	return "http://" + address
}
