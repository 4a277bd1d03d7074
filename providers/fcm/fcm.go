// Package fcm sends push notifications through Firebase Cloud Messaging's HTTP v1 API.
package fcm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
)

const defaultEndpoint = "https://fcm.googleapis.com"

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "fcm",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelPush},
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.FCM != nil },
	New:      newProvider,
}

type provider struct {
	*httpx.Client
	app     string
	sendURL string
	tokens  *httpx.TokenCache
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.FCM
	endpoint := strings.TrimSuffix(settings.Endpoint.Or(defaultEndpoint), "/")
	account, err := readServiceAccount(config.Secret, endpoint)
	if err != nil {
		return nil, err
	}
	project := cmp.Or(settings.ProjectID, account.ProjectID)
	if project == "" {
		return nil, errors.New("the key file has no project_id: set fcm.projectID")
	}
	client, err := httpx.NewMultiplexed(config, endpoint)
	if err != nil {
		return nil, err
	}
	return &provider{
		Client:  client,
		app:     settings.App,
		sendURL: endpoint + "/v1/projects/" + url.PathEscape(project) + "/messages:send",
		tokens:  httpx.NewTokenCache(func(ctx context.Context) (httpx.Token, error) { return account.token(ctx, client) }),
	}, nil
}

func (p *provider) Traits() providers.Traits {
	return providers.Traits{Device: &v1alpha1.Device{Platform: v1alpha1.PlatformFCM, App: p.app}}
}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	message, err := newMessage(request)
	if err != nil {
		return providers.Refuse(err)
	}
	if request.HasReceipt() && !message.surelyFits() {
		return p.Send(ctx, request.WithoutReceipt())
	}
	if size := message.size(); size > maxPayload {
		return providers.OverLimit("notification", size, maxPayload, "bytes")
	}
	body, err := httpx.CompactJSON(sendRequest{Message: message})
	if err != nil {
		return providers.Refuse(err)
	}
	token, err := p.tokens.Get(ctx)
	if err != nil {
		return withoutToken(err)
	}
	header := httpx.JSONHeader()
	header.Set("Authorization", "Bearer "+token)
	reply, err := p.Do(ctx, httpx.Request{URL: p.sendURL, Header: header, Body: body})
	if err != nil {
		return httpx.Failed(err)
	}
	if !reply.OK() {
		result, tokenRefused := classify(reply)
		if tokenRefused {
			p.tokens.Discard(token)
		}
		return result
	}
	var sent struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(reply.Body, &sent) != nil || sent.Name == "" {
		return providers.NoAnswer(errors.New("the reply names no message"))
	}
	return providers.Accepted(sent.Name, false)
}
