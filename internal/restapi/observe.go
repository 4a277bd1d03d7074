package restapi

import (
	"context"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pabal-dev/pabal/internal/tracing"
)

// Refusals counts the problems that operations answer with.
var Refusals = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "pabal_api_refusals_total", Help: "REST requests that were answered with a problem.",
}, []string{"operation", "code"})

// countRefusal leaves out a caller that has hung up, and so gets no answer.
func countRefusal(ctx context.Context, operation string, status int) {
	if ctx.Err() == nil {
		Refusals.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	}
}

type sendHandler func(context.Context, *sendInput) (*output[accepted], error)

// traced puts a span around an operation that takes something in.
func traced(operation string, handle sendHandler) sendHandler {
	return func(ctx context.Context, in *sendInput) (*output[accepted], error) {
		intake := tracing.StartRequest(operation, in.Namespace, in.Traceparent)
		answer, err := handle(intake.Context(ctx), in)
		if err == nil {
			intake.Stored(answer.Body.ID)
		} else if problem := knownProblem(err); problem != nil {
			intake.Refused(strconv.Itoa(problem.GetStatus()))
		} else {
			intake.Refused(strconv.Itoa(http.StatusServiceUnavailable))
		}
		return answer, err
	}
}
