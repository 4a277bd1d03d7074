package operator

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/internal/source/kafka"
	"github.com/pabal-dev/pabal/internal/source/rabbitmq"
	"github.com/pabal-dev/pabal/internal/source/sqs"
)

// setupSources gives the brokers a collector of their own, so that a backlog takes none of the REST API's writes.
func (o *operator) setupSources(context.Context) error {
	sources := source.New(source.Options{
		Namespace: o.Namespace, Guard: o.guard, Kinds: []source.Kind{kafka.Kind, rabbitmq.Kind, sqs.Kind},
		Collector: o.newCollector(o.sender), Log: ctrl.Log.WithName("sources"),
	})
	metrics.Registry.MustRegister(sources)
	reconciler := &controllers.MessageSources{Client: o.manager.GetClient(), Secrets: o.manager.GetCache(), Sources: sources, Loader: o.loader}
	return reconciler.Setup(o.manager)
}
