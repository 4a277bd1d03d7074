package main

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns"
	"github.com/pabal-dev/pabal/providers/push"
)

const (
	pushConcurrency = 256
	teamID, keyID   = "TEAM123456", "KEY1234567"
	bundleID        = "com.example.shop"
	// tokenDigits is how much of the end of a device token is its recipient's number.
	tokenDigits = 8
)

// deviceToken has 64 characters, and compresses hardly better than a real one.
func deviceToken(n int) string {
	random := sha256.Sum256([]byte(strconv.Itoa(n)))
	return fmt.Sprintf("%x%0*d", random[tokenDigits/2:], tokenDigits, n)
}

func alert(name, code string) string {
	return name + ", this week's new arrivals are in, and members see them first. Your code is " + code + "."
}

// servePush answers as APNs does, over HTTP/2 and TLS with 1,000 streams a connection.
func servePush(seen *ledger) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /3/device/{token}", func(w http.ResponseWriter, r *http.Request) {
		token := r.PathValue("token")
		if size, err := io.Copy(io.Discard, r.Body); err != nil || size == 0 || r.ProtoMajor != 2 || len(token) < tokenDigits {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		seen.noteNumber(token[len(token)-tokenDigits:])
		id := r.Header.Get("Apns-Id")
		if id == "" {
			id = uuid.NewString()
		}
		w.Header().Set("Apns-Id", id)
	})
	server := httptest.NewUnstartedServer(mux)
	server.EnableHTTP2, server.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: 1000}
	server.StartTLS()
	return server
}

// pushAccount is what Apple would have issued, with the receiver's certificate.
func (r *rig) pushAccount() (v1alpha1.ChannelProviderSpec, providers.Secret, error) {
	spec := v1alpha1.ChannelProviderSpec{
		Channels: []v1alpha1.Channel{v1alpha1.ChannelPush}, Concurrency: pushConcurrency,
		SecretRef:      &v1alpha1.SecretReference{Name: providerName},
		VendorSettings: v1alpha1.VendorSettings{APNs: &v1alpha1.APNsSettings{TeamID: teamID, BundleID: bundleID, Endpoint: v1alpha1.URL(r.receiver.pushURL)}},
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return spec, nil, err
	}
	file, err := x509.MarshalPKCS8PrivateKey(key)
	return spec, providers.Secret{
		apns.KeyIDKey:      []byte(keyID),
		apns.PrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: file}),
		providers.CAKey:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.receiver.certificate}),
	}, err
}

// pushTuning is how many connections a bare client spreads how many requests over.
type pushTuning struct{ connections, concurrency int }

// bulkPush holds Pabal against the best of several tunings of the bare client.
func bulkPush(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(100_000)
	provider, secret, err := r.pushAccount()
	if err != nil {
		return m, err
	}
	for _, tuning := range []pushTuning{{1, 64}, {1, 256}, {4, 256}, {4, 1000}} {
		rate, err := r.receiver.rate(ctx, count, func() error { return barePush(ctx, r.receiver.pushURL, secret, tuning, count) })
		if err != nil {
			return m, err
		}
		if rate > m.baseline {
			m.baseline, m.notes = rate, fmt.Sprintf("The bare client did best with %d at once over %d connections.", tuning.concurrency, tuning.connections)
		}
	}
	credentials := metav1.ObjectMeta{Namespace: tenant, Name: providerName, Labels: map[string]string{v1alpha1.CredentialsLabel: "true"}}
	if err := r.kube.Create(ctx, &corev1.Secret{ObjectMeta: credentials, Data: secret}); err != nil {
		return m, err
	}
	m.pabal, err = r.bulkRate(ctx, provider, count)
	return m, err
}

// barePush has no timeout and no pool, stores nothing, and sends only the headers that Apple requires.
func barePush(ctx context.Context, endpoint string, secret providers.Secret, tuning pushTuning, count int) error {
	key, err := jwt.ParseECPrivateKeyFromPEM(secret[apns.PrivateKeyKey])
	if err != nil {
		return err
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.MapClaims{"iss": teamID, "iat": time.Now().Unix()}).SignedString(key)
	if err != nil {
		return err
	}
	header := http.Header{"Authorization": {"bearer " + token}, "Apns-Topic": {bundleID}, "Apns-Push-Type": {"alert"}}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret[providers.CAKey])
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true}
	connections := make([]*http.ClientConn, tuning.connections)
	for i := range connections {
		if connections[i], err = transport.NewClientConn(ctx, "https", endpoint[len("https://"):]); err != nil {
			return err
		}
		defer connections[i].Close()
	}
	return inParallel(ctx, tuning.concurrency, count, func(worker, n int) error {
		body, err := json.Marshal(struct {
			APS push.APS `json:"aps"`
		}{push.APS{Alert: &push.Alert{Title: subject, Body: alert(person(n))}, Sound: "default"}})
		if err != nil {
			return err
		}
		request, err := http.NewRequest(http.MethodPost, endpoint+"/3/device/"+deviceToken(n), bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header = header
		response, err := connections[worker%len(connections)].RoundTrip(request)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = fmt.Errorf("the receiver answered %s", response.Status)
		}
		_ = response.Body.Close()
		return err
	})
}
