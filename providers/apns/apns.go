// Package apns sends push notifications through Apple, with token authentication.
package apns

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/push"
)

const (
	productionEndpoint  = "https://api.push.apple.com"
	developmentEndpoint = "https://api.sandbox.push.apple.com"

	maxPayload = 4096
	apsKey     = "aps"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "apns",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelPush},
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.APNs != nil },
	New:      newProvider,
}

type provider struct {
	*httpx.Client
	settings *v1alpha1.APNsSettings
	endpoint string
	tokens   *httpx.TokenCache
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.APNs
	tokens, err := newTokens(config.Secret, settings.TeamID)
	if err != nil {
		return nil, err
	}
	endpoint := productionEndpoint
	if settings.Environment == v1alpha1.APNsDevelopment {
		endpoint = developmentEndpoint
	}
	endpoint = strings.TrimSuffix(settings.Endpoint.Or(endpoint), "/")
	client, err := httpx.NewMultiplexed(config, endpoint)
	if err != nil {
		return nil, err
	}
	return &provider{Client: client, settings: settings, endpoint: endpoint, tokens: tokens}, nil
}

func (p *provider) Traits() providers.Traits {
	return providers.Traits{Device: &v1alpha1.Device{Platform: v1alpha1.PlatformAPNs, App: p.settings.App}}
}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	if request.To == "" || strings.Trim(request.To, "0123456789abcdefABCDEF") != "" {
		return providers.Refuse(errors.New("an APNs device token is hexadecimal: for an FCM token, set device.platform to fcm"))
	}
	notification, err := push.NewNotification(request)
	if err != nil {
		return providers.Refuse(err)
	}
	aps, headers := notification.Apple()
	body, err := payload(aps, notification.Data)
	if err != nil {
		return providers.Refuse(err)
	}
	if len(body) > maxPayload {
		return providers.OverLimit("notification", len(body), maxPayload, "bytes")
	}
	token, err := p.tokens.Get(ctx)
	if err != nil {
		return providers.NotConnected(err)
	}
	header := p.header(token, headers)
	if attempt, err := delivery.ParseReference(request.Reference); err == nil {
		header["apns-id"] = []string{idOf(attempt)}
	}
	reply, err := p.Do(ctx, httpx.Request{URL: p.endpoint + "/3/device/" + request.To, Header: header, Body: body})
	if err != nil {
		return httpx.Failed(err)
	}
	if reply.OK() {
		return providers.Accepted(reply.Header.Get("Apns-Id"), false)
	}
	result := classify(reply)
	// Apple punishes frequent new tokens, so no other refusal leads to one.
	if result.Code == reasonExpiredToken {
		p.tokens.Discard(token)
	}
	return result
}

// idOf names an attempt, and Apple answers with it. The ids of a batch differ only at
// their end, so they take next to nothing to store, where Apple's own would be random.
func idOf(attempt delivery.Reference) string {
	id := attempt.UID
	binary.BigEndian.PutUint16(id[12:], uint16(attempt.Claim))
	binary.BigEndian.PutUint16(id[14:], uint16(attempt.Index))
	return id.String()
}

// header keeps Apple's names in lower case, as HTTP/2 would make them again.
func (p *provider) header(token string, fields map[string]string) http.Header {
	header := http.Header{"Authorization": {"bearer " + token}, "Content-Type": {"application/json"}, "apns-topic": {p.settings.BundleID}}
	for name, value := range fields {
		header[name] = []string{value}
	}
	return header
}

// payload puts Apple's part before the app's own keys.
func payload(aps push.APS, data map[string]json.RawMessage) ([]byte, error) {
	if _, taken := data[apsKey]; taken {
		return nil, errors.New(`APNs reserves the data key "aps"`)
	}
	body, err := httpx.CompactJSON(struct {
		APS push.APS `json:"aps"`
	}{aps})
	if err != nil || len(data) == 0 {
		return body, err
	}
	own, err := httpx.CompactJSON(data)
	if err != nil {
		return nil, err
	}
	body[len(body)-1] = ','
	return append(body, own[1:]...), nil
}
