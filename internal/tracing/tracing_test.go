package tracing_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/tracing"
)

func TestTracing(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tracing")
}

const caller = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

var _ = Describe("Tracing", func() {
	It("allocates nothing while it is off", func() {
		message := &v1alpha1.Message{}
		tracing.Annotate(&message.ObjectMeta, caller)
		Expect(testing.AllocsPerRun(100, func() {
			intake := tracing.StartRequest("sendMessage", "shop", caller)
			tracing.FromContext(intake.Context(context.Background()))
			intake.Stored("id")
			tracing.StartAttempt(tracing.Share(tracing.FromObject(message), 500), tracing.Call{}).End(v1alpha1.OutcomeAccepted)
		})).To(BeZero())
	})

	It("gives a great many recipients a hundred spans, even with a sampler that takes all", func() {
		recorder := tracetest.NewSpanRecorder()
		tracing.Use(sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.AlwaysSample()), sdktrace.WithSpanProcessor(recorder)))
		DeferCleanup(func() { tracing.Use(nil) })
		for n := range 5000 {
			tracing.StartAttempt(tracing.Share(caller, n), tracing.Call{}).End(v1alpha1.OutcomeAccepted)
			tracing.StartAttempt("", tracing.Call{}).End(v1alpha1.OutcomeAccepted)
		}
		Expect(recorder.Ended()).To(HaveLen(100))
	})
})
