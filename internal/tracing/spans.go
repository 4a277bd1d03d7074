package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// This file has all that a span can say. No error's text is among it, since that may quote an address or a message.
const (
	namespaceKey = attribute.Key("pabal.namespace")
	idKey        = attribute.Key("pabal.id")
	channelKey   = attribute.Key("pabal.channel")
	priorityKey  = attribute.Key("pabal.priority")
	providerKey  = attribute.Key("pabal.provider")
	attemptKey   = attribute.Key("pabal.attempt")
	outcomeKey   = attribute.Key("pabal.outcome")
	errorKey     = attribute.Key("error.type")
)

// Intake is the span in which something is taken in. The zero one does nothing.
type Intake struct{ span trace.Span }

// StartRequest begins the intake of a REST request. Without a caller's traceparent it begins a trace.
func StartRequest(operation, namespace, traceparent string) Intake {
	return startIntake(operation, trace.SpanKindServer, namespace, traceparent)
}

// StartRecord begins the intake of a broker's record.
func StartRecord(namespace, traceparent string) Intake {
	return startIntake("storeRecord", trace.SpanKindConsumer, namespace, traceparent)
}

func startIntake(name string, kind trace.SpanKind, namespace, traceparent string) Intake {
	if tracer == nil {
		return Intake{}
	}
	return Intake{start(parse(traceparent), name, kind, namespaceKey.String(namespace))}
}

func start(parent trace.SpanContext, name string, kind trace.SpanKind, attributes ...attribute.KeyValue) trace.Span {
	_, span := tracer.Start(trace.ContextWithSpanContext(context.Background(), parent), name, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
	return span
}

// Context returns a context from which FromContext gives the intake's traceparent.
func (i Intake) Context(ctx context.Context) context.Context {
	if i.span == nil {
		return ctx
	}
	// The span itself would have the Kubernetes libraries add spans of their own.
	return trace.ContextWithSpanContext(ctx, i.span.SpanContext())
}

// Stored ends an intake that has given an id.
func (i Intake) Stored(id string) {
	if i.span != nil {
		i.span.SetAttributes(idKey.String(id))
		i.span.End()
	}
}

// Refused ends an intake that failed. The class is one of a few words, such as an HTTP status.
func (i Intake) Refused(class string) {
	if i.span != nil {
		fail(i.span, class)
		i.span.End()
	}
}

func fail(span trace.Span, class string) {
	span.SetAttributes(errorKey.String(class))
	span.SetStatus(codes.Error, class)
}

// Call describes one call to a vendor.
type Call struct {
	Namespace, ID, Provider string
	Channel                 v1alpha1.Channel
	Priority                v1alpha1.Priority
	Attempt                 int
}

// Attempt is the span of a call. The zero one does nothing.
type Attempt struct {
	// Traceparent is for the receiver.
	Traceparent string
	span        trace.Span
}

// StartAttempt begins a span if the delivery's traceparent is sampled. That was decided
// at intake, so no sampler can give a span to each of a million recipients.
func StartAttempt(traceparent string, call Call) Attempt {
	if tracer == nil {
		return Attempt{}
	}
	parent := parse(traceparent)
	if !parent.IsSampled() {
		return Attempt{Traceparent: format(parent)}
	}
	span := start(parent, "send "+string(call.Channel), trace.SpanKindClient,
		namespaceKey.String(call.Namespace), idKey.String(call.ID), providerKey.String(call.Provider),
		channelKey.String(string(call.Channel)), priorityKey.String(string(call.Priority)), attemptKey.Int(call.Attempt))
	return Attempt{Traceparent: format(span.SpanContext()), span: span}
}

// End ends an attempt with what the vendor said.
func (a Attempt) End(outcome v1alpha1.Outcome) {
	if a.span == nil {
		return
	}
	a.span.SetAttributes(outcomeKey.String(string(outcome)))
	if outcome != v1alpha1.OutcomeAccepted && outcome != v1alpha1.OutcomeAwaitingReport && outcome != v1alpha1.OutcomeDelivered {
		fail(a.span, string(outcome))
	}
	a.span.End()
}
