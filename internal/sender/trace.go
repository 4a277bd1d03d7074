package sender

import "github.com/pabal-dev/pabal/internal/tracing"

// startSpan traces a ticket's call under its entry's own traceparent, or else its object's.
func (t *ticket) startSpan() tracing.Attempt {
	view, request := t.run.view, &t.request
	traceparent := view.Entries[t.index].Traceparent
	if traceparent == "" {
		traceparent = tracing.Share(tracing.FromObject(view.Object()), t.index)
	}
	attempt := tracing.StartAttempt(traceparent, tracing.Call{
		Namespace: view.Namespace, ID: request.ID, Provider: t.run.provider.Key.Name,
		Channel: request.Channel, Priority: request.Priority, Attempt: request.Attempt,
	})
	request.Traceparent = attempt.Traceparent
	return attempt
}
