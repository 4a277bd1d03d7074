// Package tracing follows a delivery from its caller to its vendor with OpenTelemetry.
//
// Hours and restarts may lie between the two, so the trace's context is stored with the
// delivery, as a W3C traceparent. An empty one means that the delivery is not traced,
// and until Use is called that is all there is, at no cost.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Header is the name of the W3C header, and of the CloudEvents attribute.
const Header = "traceparent"

// Annotation holds the traceparent of a Message, a MessageBatch or a Notification.
const Annotation = "pabal.dev/traceparent"

// maxTraced is how many deliveries of one batch or Notification get spans.
const maxTraced = 100

// tracer is nil while tracing is off.
var tracer trace.Tracer

// Use switches tracing on, or off with nil. Nothing else of this package may be in use meanwhile.
func Use(provider trace.TracerProvider) {
	if tracer = nil; provider != nil {
		tracer = provider.Tracer("github.com/pabal-dev/pabal")
	}
}

// FromContext returns the traceparent of a context's span.
func FromContext(ctx context.Context) string {
	if tracer == nil {
		return ""
	}
	return format(trace.SpanContextFromContext(ctx))
}

// FromObject returns the traceparent that an object is annotated with, if it is well formed.
func FromObject(object metav1.Object) string {
	if tracer == nil {
		return ""
	}
	return format(parse(object.GetAnnotations()[Annotation]))
}

// Annotate stores a traceparent with an object that is about to be created.
func Annotate(object *metav1.ObjectMeta, traceparent string) {
	if traceparent != "" {
		metav1.SetMetaDataAnnotation(object, Annotation, traceparent)
	}
}

// Share returns the traceparent of one of many deliveries, after earlier ones have got theirs.
// All belong to the trace, but only the first few are sampled, here and by their receivers.
func Share(traceparent string, earlier int) string {
	if traceparent == "" || earlier < maxTraced {
		return traceparent
	}
	whole := parse(traceparent)
	return format(whole.WithTraceFlags(whole.TraceFlags().WithSampled(false)))
}

// parse returns an invalid context for a malformed text, which the standard says to pass over.
func parse(traceparent string) trace.SpanContext {
	if traceparent == "" {
		return trace.SpanContext{}
	}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Header: traceparent}))
}

func format(span trace.SpanContext) string {
	if !span.IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpanContext(context.Background(), span), carrier)
	return carrier[Header]
}
