// Package inapp puts messages into subscribers' inboxes, which the operator keeps in Postgres.
package inapp

import (
	"context"
	"errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
)

// maxItemBytes keeps a page of an inbox small.
const maxItemBytes = 16 << 10

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "inapp",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelInApp},
	// The sends that are under way share one write, so this is the size of a write and no load of its own.
	Concurrency: 1000,
	Selected:    func(settings *v1alpha1.VendorSettings) bool { return settings.InApp != nil },
	New: func(config providers.Config) (providers.Provider, error) {
		if config.Inbox == nil {
			return nil, errors.New("inboxes are kept in Postgres, and the operator has none: set its --database-url")
		}
		return provider{config.Inbox}, nil
	},
}

type provider struct {
	inbox providers.Inbox
}

func (p provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	text := &request.Content
	size := len(text.Subject) + len(text.Body) + len(text.URL)
	if text.Data != nil {
		size += len(text.Data.Raw)
	}
	switch {
	case request.Sensitive:
		return providers.Unsuited(errors.New("an inbox keeps its text, which sensitive forbids: use another channel"))
	case text.Subject == "" && text.Body == "":
		return providers.Unsuited(errors.New("an inbox shows the subject and the body, and both are empty"))
	case size > maxItemBytes:
		return providers.OverLimit("item", size, maxItemBytes, "bytes")
	}

	switch err := p.inbox.Put(ctx, request); {
	case err == nil:
		return providers.Result{Outcome: v1alpha1.OutcomeDelivered}
	case errors.Is(err, providers.ErrNoSubscriber):
		// BadAddress would suppress an id that may yet be given to somebody.
		return providers.Refuse(err)
	case errors.Is(err, providers.ErrMayBeStored):
		return providers.NoAnswer(providers.ErrMayBeStored)
	default:
		// Tenants read this, and the cause names the operator's database.
		return providers.Result{Outcome: v1alpha1.OutcomeNotReached, Detail: "The database takes no writes now."}
	}
}
