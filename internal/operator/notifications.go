package operator

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// setupNotifications leaves o.fanout nil without a database.
func (o *operator) setupNotifications(ctx context.Context) (err error) {
	moved := make(chan event.TypedGenericEvent[types.NamespacedName])
	if o.db != nil {
		o.fanout = fanout.New(fanout.Options{
			DB: o.db, Archive: o.archive, Store: o.store, Types: o.types, Templates: o.templates, Accounts: o.accounts, Retention: o.HistoryRetention,
			Client: o.manager.GetClient(), Live: o.manager.GetAPIReader(), Loaded: o.loader.Wait, Log: ctrl.Log.WithName("fanout"),
			Moved: func(ctx context.Context, key types.NamespacedName) {
				notify(ctx, moved, event.TypedGenericEvent[types.NamespacedName]{Object: key})
			},
		})
		o.erasers = append(o.erasers, o.fanout)
		err = o.manager.Add(o.fanout)
	}
	o.routes = append(o.routes, restapi.Notifications(o.fanout))
	reconciler := &controllers.Notifications{Client: o.manager.GetClient(), Budget: o.store.Budget(), Engine: o.fanout}
	return errors.Join(err, reconciler.Setup(ctx, o.manager, moved))
}

// newCollector is for the steps after setupNotifications.
func (o *operator) newCollector(claimer collector.Claimer) *collector.Collector {
	intake := collector.New(o.store, o.archive, claimer)
	if o.fanout != nil {
		intake.Fanout = o.fanout
	}
	return intake
}
