package restapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

func (s *Server) routeBatches() {
	register(s, route{
		id: "sendBatch", method: http.MethodPost, path: "batches", summary: "Send up to 1,000 messages",
		needs: always("create", batches), status: http.StatusAccepted, body: batchSchema, maxBody: content.MaxEntriesBytes,
	}, traced("sendBatch", s.sendBatch))
	register(s, route{
		id: "getBatch", method: http.MethodGet, path: "batches/{name}", summary: "Look up a batch's counts, live or archived",
		needs: overBatch("get"),
	}, s.getBatch)
	register(s, route{
		id: "cancelBatch", method: http.MethodPost, path: "batches/{name}/cancel", summary: "Cancel what a batch has not sent",
		needs: overBatch("patch"), status: http.StatusAccepted,
	}, s.cancelBatch)
}

func overBatch(verb string) func(huma.Context) right {
	return func(ctx huma.Context) right { return right{verb, batches, ctx.Param("name")} }
}

func batchKey(namespace, name string) store.Key {
	return store.KeyFor(namespace, delivery.ID{Name: name, InBatch: true})
}

func (s *Server) sendBatch(ctx context.Context, in *sendInput) (*output[accepted], error) {
	spec, err := collector.Decode[v1alpha1.MessageBatchSpec](in.RawBody)
	if err != nil {
		return nil, err
	}
	if err := in.applyKey(&spec.DeliverySpec); err != nil {
		return nil, err
	}
	id, err := s.Collector.SendBatch(ctx, in.Namespace, spec)
	return &output[accepted]{accepted{id}}, err
}

type batchInput struct {
	InNamespace
	Name string `path:"name" maxLength:"253" pattern:"^[a-z0-9.-]+$" patternDescription:"the name of a batch"`
}

type batchStatus struct {
	ID      string          `json:"id"`
	Phase   v1alpha1.Phase  `json:"phase"`
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Message string          `json:"message"`
	Total   int32           `json:"total"`
	v1alpha1.Counts
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`
}

func (s *Server) getBatch(ctx context.Context, in *batchInput) (*output[batchStatus], error) {
	status, err := s.Reporter.Batch(ctx, in.Namespace, in.Name)
	return &output[batchStatus]{batchStatus{
		ID: in.Name, Phase: status.Phase, Reason: status.Reason, Message: status.Message,
		Total: status.Total, Counts: status.Counts, FinishedAt: status.FinishedAt,
	}}, err
}

func (s *Server) cancelBatch(ctx context.Context, in *batchInput) (*output[accepted], error) {
	return &output[accepted]{accepted{in.Name}}, s.cancel(ctx, delivery.ID{Name: in.Name}, batchKey(in.Namespace, in.Name))
}
