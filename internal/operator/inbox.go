package operator

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/inbox/public"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// setupInbox comes before the providers are set up, since one of them writes to it.
func (o *operator) setupInbox(context.Context) error {
	log, issuer := ctrl.Log.WithName("inbox"), pass.Issuer{Keyring: o.links.Keyring}
	var inboxes *inbox.Store
	if o.db != nil {
		inboxes = inbox.New(o.db, log)
	}
	(&public.Server{Store: inboxes, Issuer: issuer, Log: log}).Route(o.public)
	o.routes = append(o.routes, restapi.TokenRoutes(inboxes, issuer))
	if inboxes == nil {
		return nil
	}
	o.inbox = inboxes
	o.erasers = append(o.erasers, inboxes)
	return errors.Join(o.manager.Add(inboxes), o.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		inboxes.Expire(ctx, o.HistoryRetention)
		return nil
	})))
}
