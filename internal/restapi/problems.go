package restapi

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/reporter"
)

// statuses are the answers to the errors whose text is meant for callers.
var statuses = []struct {
	cause  error
	status int
}{
	{collector.ErrMalformed, http.StatusBadRequest},
	{session.ErrTooLarge, http.StatusForbidden},
	{reporter.ErrNotFound, http.StatusNotFound},
	{collector.ErrKeyReused, http.StatusConflict},
	{collector.ErrTooLate, http.StatusConflict},
	{collector.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{collector.ErrStoreFull, http.StatusTooManyRequests},
	{postgres.ErrNoNamespace, http.StatusNotFound},
	{postgres.ErrNotConfigured, http.StatusNotImplemented},
	{reporter.ErrIncomplete, http.StatusServiceUnavailable},
}

// headers go with a status wherever it comes from. The store's budget comes back in steps of 15 seconds.
var headers = map[int]http.Header{
	http.StatusUnauthorized:       {"Www-Authenticate": {"Bearer"}},
	http.StatusTooManyRequests:    {"Retry-After": {"15"}},
	http.StatusServiceUnavailable: {"Retry-After": {"2"}},
}

// problemFor turns any error into RFC 9457's form, with the headers that go with it.
func (s *Server) problemFor(ctx context.Context, operation string, err error) error {
	problem := knownProblem(err)
	if problem == nil {
		// The cause may name the cluster's insides, so only the log gets it. The archive logs its own outage, once.
		if ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) {
			s.Log.Error(err, "Could not answer a request", "operation", operation)
		}
		problem = huma.Error503ServiceUnavailable(outage(err).Error())
	}
	countRefusal(ctx, operation, problem.GetStatus())
	return huma.ErrorWithHeaders(problem, headers[problem.GetStatus()])
}

func knownProblem(err error) huma.StatusError {
	if problem, ok := errors.AsType[huma.StatusError](err); ok {
		return problem
	}
	if invalid, ok := errors.AsType[*collector.InvalidError](err); ok {
		var details []error
		for _, problem := range invalid.Problems {
			details = append(details, &huma.ErrorDetail{Location: "body." + problem.Field, Message: problem.ErrorBody()})
		}
		return huma.Error422UnprocessableEntity(invalid.Error(), details...)
	}
	for _, known := range statuses {
		if errors.Is(err, known.cause) {
			return huma.NewError(known.status, err.Error())
		}
	}
	if refusal, ok := errors.AsType[*collector.RefusedError](err); ok {
		return refusedByCluster(refusal)
	}
	return nil
}

// refusedByCluster passes on the verdict of the CRD, a quota or an admission policy.
func refusedByCluster(refusal *collector.RefusedError) huma.StatusError {
	var details []error
	if about := refusal.ErrStatus.Details; about != nil {
		for _, cause := range about.Causes {
			if within, inSpec := strings.CutPrefix(cause.Field, "spec"); inSpec {
				details = append(details, &huma.ErrorDetail{Location: "body" + within, Message: cause.Message})
			}
		}
	}
	return huma.NewError(int(refusal.ErrStatus.Code), refusal.Error(), details...)
}

func outage(err error) error {
	for _, known := range []error{collector.ErrKeysUnavailable, collector.ErrUnconfirmed} {
		if errors.Is(err, known) {
			return known
		}
	}
	return errors.New("the Kubernetes API or the database did not answer: try again")
}

// badParameter is the problem of one parameter, at a location such as query.after.
func badParameter(location string, cause error) error {
	return huma.Error422UnprocessableEntity(cause.Error(), &huma.ErrorDetail{Location: location, Message: cause.Error()})
}

// refuse answers for a request that does not reach its operation.
func (s *Server) refuse(ctx huma.Context, err error) {
	problem := knownProblem(err)
	for name, values := range headers[problem.GetStatus()] {
		ctx.SetHeader(name, values[0])
	}
	var details []error
	if model, ok := problem.(*huma.ErrorModel); ok {
		for _, detail := range model.Errors {
			details = append(details, detail)
		}
	}
	// The only failure is a caller that has hung up.
	_ = huma.WriteErr(s.api, ctx, problem.GetStatus(), problem.Error(), details...)
}
