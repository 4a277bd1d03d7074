package operator

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// setupPeople comes after the steps that offer erasers.
func (o *operator) setupPeople(context.Context) error {
	people := &restapi.People{DB: o.db, Deleter: &erasure.Deleter{DB: o.db, Erasers: o.erasers, History: o.archive}, DefaultRegion: o.DefaultRegion}
	o.routes = append(o.routes, people.Routes)
	if o.db == nil {
		return nil
	}
	return o.manager.Add(&erasure.Sweeper{
		DB: o.db, Store: o.store, Erasers: o.erasers, History: o.archive, Retention: o.HistoryRetention, Unsettled: o.fanout.Unsettled,
		Loaded: o.loader.Wait, Log: ctrl.Log.WithName("erasure"),
	})
}
