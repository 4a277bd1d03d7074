package restapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/manage"
)

// RetryRoutes send one failed delivery again, live or archived.
func RetryRoutes(resender *manage.Resender) Routes {
	return func(s *Server) {
		r := retries{s, resender}
		register(s, route{
			id: "planRetry", method: http.MethodGet, path: "messages/{id}/retry", summary: "Ask whether a delivery can be sent again, or has been",
			needs: overDelivery("get"),
		}, r.plan)
		register(s, route{
			id: "retryMessage", method: http.MethodPost, path: "messages/{id}/retry", status: http.StatusAccepted,
			summary: "Send a failed delivery again, once however often it is asked. It also takes the right to create messages",
			needs:   overDelivery("get"), body: describe[retryRules](s, "RetryRules"), maxBody: maxMessageBody,
		}, r.retry)
	}
}

type retries struct {
	*Server
	resender *manage.Resender
}

func (r retries) plan(ctx context.Context, in *idInput) (*output[manage.RetryPlan], error) {
	found, err := r.entryOf(ctx, in)
	if err != nil {
		return nil, err
	}
	plan, err := r.resender.Plan(ctx, found)
	return &output[manage.RetryPlan]{plan}, err
}

type retryRules struct {
	Include   []v1alpha1.Reason `json:"include,omitempty" doc:"The failures to send again though it could do harm, as the plan lists them."`
	ExpiresAt *v1alpha1.Time    `json:"expiresAt,omitempty" doc:"A new expiry."`
}

type retryInput struct {
	InNamespace
	ID      string `path:"id" maxLength:"257"`
	RawBody []byte `contentType:"application/json"`
}

func (r retries) retry(ctx context.Context, in *retryInput) (*output[accepted], error) {
	if err := r.Guard.check(ctx, callerOf(ctx), in.Namespace, right{verb: "create", resource: messages}); err != nil {
		return nil, err
	}
	rules, err := collector.Decode[retryRules](in.RawBody)
	if err != nil {
		return nil, err
	}
	found, err := r.entryOf(ctx, &idInput{in.InNamespace, in.ID})
	if err != nil {
		return nil, err
	}
	id, err := r.resender.Resend(ctx, found, manage.RetryRules(*rules))
	if errors.Is(err, manage.ErrNotResent) {
		return nil, huma.Error409Conflict(err.Error())
	}
	if err == nil {
		r.Log.Info("Retried a delivery", "namespace", in.Namespace, "id", in.ID, "as", id, "by", callerOf(ctx).GetName())
	}
	return &output[accepted]{accepted{id}}, err
}
