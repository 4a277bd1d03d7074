package restapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// The resources that RBAC knows the paths by.
const (
	messages = "messages"
	batches  = "messagebatches"
	history  = "history"
)

const maxMessageBody = 1 << 20

func (s *Server) routeMessages() {
	register(s, route{
		id: "sendMessage", method: http.MethodPost, path: "messages", summary: "Send a message",
		needs: always("create", messages), status: http.StatusAccepted, body: messageSchema, maxBody: maxMessageBody,
	}, traced("sendMessage", s.sendMessage))
	register(s, route{
		id: "searchMessages", method: http.MethodGet, path: "messages", summary: "Search deliveries, live or archived, newest first",
		needs: always("list", history),
	}, s.search)
	register(s, route{
		id: "getMessage", method: http.MethodGet, path: "messages/{id}", summary: "Look up a delivery, live or archived",
		needs: overDelivery("get"),
	}, s.getMessage)
	register(s, route{
		id: "cancelMessage", method: http.MethodPost, path: "messages/{id}/cancel", summary: "Cancel a message, an entry of a batch, or a whole batch",
		needs: overDelivery("patch"), status: http.StatusAccepted,
	}, s.cancelMessage)
}

// overDelivery asks for a right over what the caller sent. That a message was
// stored in a group is the operator's doing, and changes nobody's rights.
func overDelivery(verb string) func(huma.Context) right {
	return func(ctx huma.Context) right {
		if id, err := delivery.ParseID(ctx.Param("id")); err == nil && id.InBatch && !collector.IsGroup(id.Name) {
			return right{verb, batches, id.Name}
		}
		return right{verb, messages, ctx.Param("id")}
	}
}

type sendInput struct {
	InNamespace
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"Makes the request safe to repeat. The same as the spec's idempotencyKey."`
	Traceparent    string `header:"traceparent" doc:"The caller's W3C trace context, which the sending continues."`
	RawBody        []byte `contentType:"application/json"`
}

// keyHeader is the location of a problem with the header.
const keyHeader = "header.Idempotency-Key"

// applyKey puts the header's key into the spec.
func (in *sendInput) applyKey(spec *v1alpha1.DeliverySpec) error {
	if !utf8.ValidString(in.IdempotencyKey) {
		return badParameter(keyHeader, errors.New("the Idempotency-Key is not UTF-8"))
	}
	if spec.IdempotencyKey = cmp.Or(spec.IdempotencyKey, in.IdempotencyKey); in.IdempotencyKey != "" && in.IdempotencyKey != spec.IdempotencyKey {
		return badParameter(keyHeader, errors.New("the Idempotency-Key differs from the body's idempotencyKey: give only one"))
	}
	return nil
}

type accepted struct {
	ID string `json:"id" doc:"A Message's or a batch's name, or <batch>:<index>."`
}

type output[T any] struct{ Body T }

func (s *Server) sendMessage(ctx context.Context, in *sendInput) (*output[accepted], error) {
	spec, err := collector.Decode[v1alpha1.MessageSpec](in.RawBody)
	if err != nil {
		return nil, err
	}
	if err := in.applyKey(&spec.DeliverySpec); err != nil {
		return nil, err
	}
	id, err := s.Collector.Send(ctx, in.Namespace, spec)
	return &output[accepted]{accepted{id}}, err
}

type idInput struct {
	InNamespace
	ID string `path:"id" maxLength:"257"`
}

func (in *idInput) parse() (delivery.ID, error) {
	id, err := delivery.ParseID(in.ID)
	if err != nil {
		return id, badParameter("path.id", err)
	}
	return id, nil
}

func (s *Server) getMessage(ctx context.Context, in *idInput) (*output[v1alpha1.Delivery], error) {
	id, err := in.parse()
	if err != nil {
		return nil, err
	}
	found, err := s.Reporter.Lookup(ctx, in.Namespace, id)
	return &output[v1alpha1.Delivery]{found}, err
}

func (s *Server) cancelMessage(ctx context.Context, in *idInput) (*output[accepted], error) {
	id, err := in.parse()
	if err != nil {
		return nil, err
	}
	keys := []store.Key{store.KeyFor(in.Namespace, id)}
	// A name alone may be a batch's, for a caller who may cancel that.
	if !id.InBatch {
		allowed, err := s.Guard.allows(ctx, callerOf(ctx), in.Namespace, right{"patch", batches, id.Name})
		if err != nil {
			return nil, err
		}
		if allowed {
			keys = append(keys, batchKey(in.Namespace, id.Name))
		}
	}
	return &output[accepted]{accepted{in.ID}}, s.cancel(ctx, id, keys...)
}
