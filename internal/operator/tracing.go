package operator

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/tracing"
	"github.com/pabal-dev/pabal/internal/tracing/otlp"
)

// flushWithin bounds how long a collector that is down can keep the operator from stopping.
const flushWithin = 3 * time.Second

// startTracing returns what to call once the last send has ended.
func startTracing(ctx context.Context) (flush func(), err error) {
	provider, err := otlp.NewProvider(ctx)
	if provider == nil {
		return func() {}, err
	}
	complain := func(err error) { ctrl.Log.Info("Could not export spans", "cause", err.Error()) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(complain))
	tracing.Use(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushWithin)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			complain(err)
		}
	}, nil
}
