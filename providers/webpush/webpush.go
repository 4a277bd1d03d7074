// Package webpush sends notifications to browsers, as RFC 8030, 8291 and 8292 describe.
package webpush

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/push"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "webpush",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelWebPush},
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.WebPush != nil },
	New:      newProvider,
}

type provider struct {
	*httpx.Client
	identity *vapid
}

func newProvider(config providers.Config) (providers.Provider, error) {
	identity, err := newVAPID(config.Secret, config.Spec.WebPush.Subject)
	if err != nil {
		return nil, err
	}
	client, err := httpx.NewUntrusted(config)
	if err != nil {
		return nil, err
	}
	return &provider{Client: client, identity: identity}, nil
}

// payload is what the site's service worker reads.
type payload struct {
	push.Alert
	URL  string          `json:"url,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
	// Tag makes a repeat replace the notification on show.
	Tag string `json:"tag"`
}

func plaintextOf(request *providers.Request) ([]byte, error) {
	content := request.Content
	message := payload{Alert: push.Alert{Title: content.Subject, Body: content.Body}, URL: content.URL, Tag: request.DedupeKey}
	if content.Data != nil {
		message.Data = content.Data.Raw
	}
	if message.Alert == (push.Alert{}) && message.URL == "" && len(message.Data) == 0 {
		return nil, push.ErrEmpty
	}
	return httpx.CompactJSON(message)
}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	browser, err := parseSubscription(request.To)
	if err != nil {
		return providers.Refuse(err) // Only its push service can say that a subscription is dead.
	}
	plaintext, err := plaintextOf(request)
	if err != nil {
		return providers.Refuse(err)
	}
	if len(plaintext) > maxPlaintext {
		return providers.OverLimit("notification", len(plaintext), maxPlaintext, "bytes")
	}
	body, err := browser.encrypt(plaintext)
	if err != nil {
		return providers.Refuse(err)
	}
	authorization, err := p.identity.authorization(ctx, browser.origin)
	if err != nil {
		return providers.NotConnected(err)
	}
	header := push.Header(push.WebHeaders(request))
	header.Set("Authorization", authorization)
	header.Set("Content-Encoding", "aes128gcm")
	header.Set("Content-Type", "application/octet-stream")

	reply, err := p.Do(ctx, httpx.Request{URL: browser.endpoint, Header: header, Body: body})
	if err != nil {
		return ofRecipient(unanswered(err))
	}
	if !reply.OK() {
		return ofRecipient(classify(reply))
	}
	location := reply.Header.Get("Location")
	return providers.Accepted(cmp.Or(reply.Header.Get("Apns-Id"), location[strings.LastIndexByte(location, '/')+1:]), false)
}
