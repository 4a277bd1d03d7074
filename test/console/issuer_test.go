package console_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"
)

const clientID, clientSecret = "pabal-console", "s3cret"

// issuer is an OpenID provider that signs everybody in at once, and refuses any request that the specifications would.
type issuer struct {
	URL, redirectURI string
	key              *rsa.PrivateKey

	mutex sync.Mutex
	// claims are added to each ID token, which signer signs.
	claims jwt.MapClaims
	signer *rsa.PrivateKey
	// asked holds the authorization request of each code that has not been used.
	asked map[string]url.Values
}

func newKey() *rsa.PrivateKey {
	GinkgoHelper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Expect(err).NotTo(HaveOccurred())
	return key
}

func startIssuer(redirectURI string) *issuer {
	i := &issuer{redirectURI: redirectURI, key: newKey(), asked: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, map[string]any{
			"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token", "jwks_uri": i.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{"RS256"},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, map[string]any{"keys": []any{map[string]string{"kty": "RSA", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(i.key.N.Bytes())}}})
	})
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.token)
	server := httptest.NewServer(mux)
	DeferCleanup(server.Close)
	// Another name for this machine makes it another site to a browser.
	i.URL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return i
}

func answer(w http.ResponseWriter, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func (i *issuer) vouch(claims jwt.MapClaims, signer *rsa.PrivateKey) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.claims, i.signer = claims, signer
}

func (i *issuer) authorize(w http.ResponseWriter, r *http.Request) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	query := r.URL.Query()
	if query.Get("client_id") != clientID || query.Get("redirect_uri") != i.redirectURI || query.Get("response_type") != "code" ||
		!slices.Contains(strings.Fields(query.Get("scope")), "openid") || query.Get("code_challenge_method") != "S256" ||
		query.Get("state") == "" || query.Get("nonce") == "" {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	i.asked[code] = query
	http.Redirect(w, r, i.redirectURI+"?"+url.Values{"code": {code}, "state": query["state"]}.Encode(), http.StatusFound)
}

func (i *issuer) token(w http.ResponseWriter, r *http.Request) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	id, secret, _ := r.BasicAuth()
	asked := i.asked[r.PostFormValue("code")]
	delete(i.asked, r.PostFormValue("code"))
	if id != clientID || secret != clientSecret || asked == nil || r.PostFormValue("grant_type") != "authorization_code" ||
		r.PostFormValue("redirect_uri") != i.redirectURI || oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != asked.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	claims := jwt.MapClaims{"iss": i.URL, "aud": clientID, "sub": "7", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	maps.Copy(claims, i.claims)
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(i.signer)
	answer(w, map[string]any{"access_token": "unused", "token_type": "Bearer", "id_token": signed})
}
