// Package operator wires the parts of `pabal operator` together.
package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/content/templates"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/restapi"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/registry"
	"github.com/pabal-dev/pabal/webhook"
)

// recordWithin covers the longest timeout that a provider may have, and the write after it.
const recordWithin = 5*time.Minute + 20*time.Second

// operator holds the parts that more than one other part needs.
type operator struct {
	Options
	manager   ctrl.Manager
	scope     *scope
	guard     destination.Guard
	loader    *controllers.Loader
	links     signing.Links
	store     *store.Store
	sender    *sender.Sender
	accounts  *accounts.Directory
	templates *templates.Library
	types     *audience.Types
	// db, archive and inbox are nil without a database.
	db      *postgres.DB
	archive *archive.Archive
	inbox   providers.Inbox
	// fanout is nil without a database too.
	fanout *fanout.Engine
	// public and routes gather what the steps offer on the public address and in the REST API.
	public *http.ServeMux
	routes []restapi.Routes
	// erasers gather what removes the traces of a subscriber who is deleted.
	erasers []erasure.Eraser
}

// Run runs the operator until ctx ends and the sends in flight are recorded.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	guard, err := options.complete()
	if err != nil {
		return err
	}
	paceCollector()
	flushSpans, err := startTracing(ctx)
	if err != nil {
		return err
	}
	defer flushSpans()

	// The store bounds the writes in flight, and the API server's own fairness does the rest.
	config = readingShallow(config)
	config.QPS, config.DisableCompression = -1, true

	o := &operator{
		Options: options, guard: guard, links: signing.Links{Base: options.PublicURL, Keyring: &signing.Keyring{}},
		templates: templates.NewLibrary(), types: audience.NewTypes(), public: http.NewServeMux(),
	}
	if o.scope, err = newScope(ctx, config, &o.Options); err != nil {
		return err
	}
	if o.manager, err = newManager(config, &o.Options, o.scope); err != nil {
		return err
	}
	if _, err := o.manager.GetRESTMapper().RESTMapping(v1alpha1.SchemeGroupVersion.WithKind("Message").GroupKind()); meta.IsNoMatchError(err) {
		return errors.New("the cluster does not know Pabal's kinds: run `pabal install` first")
	}
	if o.loader, err = controllers.NewLoader(o.manager); err != nil {
		return err
	}
	if o.store, err = store.New(config, store.NewBudget(o.StoreBudget.Value(), clock.RealClock{}), ctrl.Log.WithName("store")); err != nil {
		return err
	}
	for _, setup := range []func(context.Context) error{
		o.setupScope,
		o.setupArchive,
		o.setupInbox,
		o.setupAccounts,
		o.setupSending,
		o.setupNotifications,
		o.setupFeedback,
		o.setupRetention,
		o.setupPreferences,
		o.setupServers,
		o.setupSources,
		o.setupPeople,
		o.setupMonitoring,
		o.setupAPI,
	} {
		if err := setup(ctx); err != nil {
			return fmt.Errorf("starting the operator: %w", err)
		}
	}

	if o.db != nil {
		defer o.db.Close()
	}

	// The store outlives the manager, to record the sends that outlast the lease.
	storing, stopStoring := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStoring()
	go o.store.Run(storing)
	err = o.manager.Start(ctx)
	if !o.sender.Drain(recordWithin) {
		err = errors.Join(err, errors.New("some sends could not be recorded, and will count as unknown"))
	}
	return err
}

func (o *operator) setupAccounts(ctx context.Context) error {
	o.accounts = accounts.NewDirectory(accounts.Options{
		Namespace: o.Namespace, Guard: o.guard, Links: o.links, Output: o.Output, Inbox: o.inbox, Vendor: registry.Lookup,
	})
	keeper := &keyKeeper{keyring: o.links.Keyring, client: o.manager.GetClient(), namespace: o.Namespace, rotated: make(chan event.GenericEvent)}
	if _, err := keeper.keyring.Load(ctx, keeper.client, o.Namespace); err != nil {
		return err
	}
	return errors.Join(o.manager.Add(keeper), controllers.SetupChannelProviders(o.manager, o.loader, o.accounts, keeper.rotated))
}

func (o *operator) setupSending(ctx context.Context) error {
	fleet, err := o.fleet()
	if err != nil {
		return err
	}
	healthChanged := make(chan event.TypedGenericEvent[types.NamespacedName])
	o.sender = sender.New(sender.Options{
		Store: o.store, Accounts: o.accounts, Templates: o.templates, Gate: o.gate(), Keys: o.keys(), Links: o.links,
		Fleet: fleet, DefaultRegion: o.DefaultRegion, Loaded: o.loader.Wait, Log: ctrl.Log.WithName("sender"),
		HealthChanged: func(ctx context.Context, provider types.NamespacedName) {
			notify(ctx, healthChanged, event.TypedGenericEvent[types.NamespacedName]{Object: provider})
		},
	})
	metrics.Registry.MustRegister(slices.Concat(o.store.Collectors(), o.sender.Collectors())...)
	return errors.Join(
		o.manager.Add(o.sender),
		o.manager.Add(manager.RunnableFunc(o.sender.Lead)),
		controllers.SetupMessages(ctx, o.manager, o.loader, o.store),
		controllers.SetupMessageTemplates(o.manager, o.loader, o.templates, o.sender.TemplatesChanged),
		controllers.SetupNotificationTypes(o.manager, o.loader, o.types),
		(&controllers.ProviderStatusReconciler{Client: o.manager.GetClient(), Health: o.sender.Health}).Setup(o.manager, healthChanged),
	)
}

func (o *operator) setupRetention(context.Context) error {
	return (&controllers.Retention{Client: o.manager.GetClient(), Store: o.store, Archive: o.keeper()}).Setup(o.manager)
}

func (o *operator) setupServers(context.Context) error {
	reports := &webhook.Reports{Links: o.links, Accounts: o.accounts, Store: o.sender.Reports, Loaded: o.loader.Wait, Log: ctrl.Log.WithName("reports")}
	o.public.Handle(signing.ReportsPath, reports.Handler())
	err := errors.Join(
		o.manager.AddHealthzCheck("alive", healthz.Ping),
		o.manager.AddReadyzCheck("loaded", func(request *http.Request) error {
			ctx, cancel := context.WithTimeout(request.Context(), 100*time.Millisecond)
			defer cancel()
			return o.loader.Wait(ctx)
		}),
	)
	if o.PublicAddress != Off {
		err = errors.Join(err, o.manager.Add(newServer("public", o.PublicAddress, o.public)))
	}
	return err
}
