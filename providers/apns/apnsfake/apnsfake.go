// Package apnsfake is a strict stand-in for APNs, for tests.
package apnsfake

import (
	"cmp"
	"crypto/ecdsa"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
)

const (
	teamID   = "DEF123GHIJ"
	keyID    = "ABC123DEFG"
	bundleID = "com.example.shop"
)

// Fake is APNs on loopback, over TLS and HTTP/2.
type Fake struct {
	httpfake.Service
	url string
	ca  []byte
	key *ecdsa.PrivateKey
	// verified holds the provider tokens that passed, so that each is checked once.
	verified sync.Map
}

// New starts a fake that stops when the spec ends.
func New() *Fake {
	f := &Fake{key: httpfake.NewP256Key()}
	f.Refusals = map[v1alpha1.Outcome]httpfake.Reply{
		v1alpha1.OutcomeThrottled:    Error(http.StatusTooManyRequests, "TooManyRequests"),
		v1alpha1.OutcomeVendorError:  Error(http.StatusInternalServerError, "InternalServerError"),
		v1alpha1.OutcomeRejected:     Error(http.StatusBadRequest, "BadDeviceToken"),
		v1alpha1.OutcomeBadAddress:   Error(http.StatusGone, "Unregistered"),
		v1alpha1.OutcomeAccountFault: Error(http.StatusBadRequest, "TopicDisallowed"),
	}
	mux := http.NewServeMux()
	mux.Handle("POST /3/device/{token}", f.Handle(f.check))
	server, ca := conformance.ServeTLS(mux)
	f.url, f.ca = server.URL, ca
	return f
}

// Error is a refusal with one of Apple's reasons.
func Error(status int, reason string) httpfake.Reply {
	return httpfake.Reply{Status: status, Body: fmt.Sprintf(`{"reason": %q}`, reason)}
}

// Tokens counts the different provider tokens that were used.
func (f *Fake) Tokens() (count int) {
	for range f.verified.Range {
		count++
	}
	return count
}

func (f *Fake) authentic(authorization string) bool {
	if _, known := f.verified.Load(authorization); known {
		return true
	}
	signed, isBearer := strings.CutPrefix(authorization, "bearer ")
	token, err := httpfake.VerifyJWT(signed, "ES256", f.key.Public(), jwt.WithIssuer(teamID), jwt.WithIssuedAt())
	if !isBearer || err != nil || token.Header["kid"] != keyID {
		return false
	}
	if issued, _ := token.Claims.GetIssuedAt(); issued == nil || time.Since(issued.Time) > time.Hour {
		return false
	}
	f.verified.Store(authorization, true)
	return true
}

var idPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func (f *Fake) check(call httpfake.Call) (*conformance.Received, httpfake.Reply) {
	var payload struct {
		APS *struct{ Alert struct{ Body string } }
	}
	_, tokenErr := hex.DecodeString(call.PathValue("token"))
	pushType, priority := call.Header.Get("Apns-Push-Type"), call.Header.Get("Apns-Priority")
	id := cmp.Or(call.Header.Get("Apns-Id"), uuid.NewString())
	switch {
	case call.ProtoMajor != 2:
		return nil, httpfake.Reply{Status: http.StatusHTTPVersionNotSupported}
	case f.Revoked() || !f.authentic(call.Header.Get("Authorization")):
		return nil, Error(http.StatusForbidden, "InvalidProviderToken")
	case tokenErr != nil:
		return nil, Error(http.StatusBadRequest, "BadDeviceToken")
	case call.Header.Get("Apns-Topic") != bundleID:
		return nil, Error(http.StatusBadRequest, "DeviceTokenNotForTopic")
	case pushType != "alert" && pushType != "background":
		return nil, Error(http.StatusBadRequest, "InvalidPushType")
	case priority != "5" && (priority != "10" || pushType == "background"):
		return nil, Error(http.StatusBadRequest, "BadPriority")
	case len(call.Header.Get("Apns-Collapse-Id")) > 64:
		return nil, Error(http.StatusBadRequest, "BadCollapseId")
	case !idPattern.MatchString(id):
		return nil, Error(http.StatusBadRequest, "BadMessageId")
	case len(call.Payload) > 4096:
		return nil, Error(http.StatusRequestEntityTooLarge, "PayloadTooLarge")
	case json.Unmarshal(call.Payload, &payload) != nil || payload.APS == nil:
		return nil, Error(http.StatusBadRequest, "PayloadEmpty")
	}
	return &conformance.Received{Text: payload.APS.Alert.Body}, httpfake.Reply{Status: http.StatusOK, Header: http.Header{"Apns-Id": {id}}}
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	config.Spec.APNs = &v1alpha1.APNsSettings{TeamID: teamID, BundleID: bundleID, Endpoint: v1alpha1.URL(f.url)}
	config.Secret = providers.Secret{apns.PrivateKeyKey: httpfake.PEM(f.key), apns.KeyIDKey: []byte(keyID), providers.CAKey: f.ca}
}

// Address implements conformance.Fake.
func (f *Fake) Address(request *providers.Request) {
	request.Channel, request.To = v1alpha1.ChannelPush, "00fc13adff785122b4ad28809a3420982341241421348097878e577c991de8f0"
	request.Device = &v1alpha1.Device{Platform: v1alpha1.PlatformAPNs}
}

// RequiredKeys implements conformance.Authenticating.
func (f *Fake) RequiredKeys() []string { return []string{apns.PrivateKeyKey, apns.KeyIDKey} }
