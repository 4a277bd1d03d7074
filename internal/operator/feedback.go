package operator

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pabal-dev/pabal/internal/audience/feedback"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// setupFeedback comes after setupSending, and before setupServers, which hands vendors' reports to o.sender.Reports.
func (o *operator) setupFeedback(context.Context) error {
	log := ctrl.Log.WithName("feedback")
	server := &feedback.Server{Links: tracking.Links(o.links)}
	server.Register(o.public)
	reports := &feedback.Reports{Store: o.store, DB: o.db, Archive: o.archive, Region: o.regionOf}
	o.sender.Reports = reports
	if o.db == nil {
		return nil
	}

	server.Recorder = &feedback.Recorder{DB: o.db, Log: log}
	if o.links.Base != "" {
		o.sender.Tracker = &tracking.Tracker{Links: server.Links, Types: o.types.In}
	}
	refusals := &feedback.Refusals{Reports: reports, Namespace: o.Namespace, Sharded: o.Shards > 1, Loaded: o.loader.Wait, Log: log}
	o.sender.Refusals = refusals
	return errors.Join(o.manager.Add(refusals), o.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		refusals.Recover(ctx)
		return nil
	})))
}

func (o *operator) regionOf(from delivery.Origin) string {
	if provider := o.accounts.Lookup(types.NamespacedName{Namespace: from.Namespace, Name: from.Name}); provider != nil && provider.Account != nil {
		return cmp.Or(provider.Account.Traits.Region, o.DefaultRegion)
	}
	return o.DefaultRegion
}
