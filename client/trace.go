package client

import (
	"context"

	"go.opentelemetry.io/otel/trace"
)

// traceAnnotations make the operator continue the trace of a context's span, if it has one.
func traceAnnotations(ctx context.Context) map[string]string {
	span := trace.SpanContextFromContext(ctx)
	if !span.IsValid() {
		return nil
	}
	flags := span.TraceFlags() & trace.FlagsSampled
	return map[string]string{"pabal.dev/traceparent": "00-" + span.TraceID().String() + "-" + span.SpanID().String() + "-" + flags.String()}
}
