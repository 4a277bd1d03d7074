package restapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/store"
)

const notifications = "notifications"

type notificationRoutes struct {
	*Server
	engine *fanout.Engine
}

// Notifications returns the routes of Notifications. engine is nil without a database.
func Notifications(engine *fanout.Engine) Routes {
	return func(s *Server) {
		n := notificationRoutes{s, engine}
		byName := func(verb string) func(huma.Context) right {
			return func(ctx huma.Context) right { return right{verb, notifications, ctx.Param("name")} }
		}
		register(s, route{
			id: "notify", method: http.MethodPost, path: "notifications", summary: "Tell subscribers or a topic of an event",
			needs: always("create", notifications), status: http.StatusAccepted, body: notificationSchema, maxBody: maxMessageBody,
		}, traced("notify", n.notify))
		register(s, route{
			id: "getNotification", method: http.MethodGet, path: "notifications/{name}", summary: "Look up a notification's counts, live or archived",
			needs: byName("get"),
		}, n.get)
		register(s, route{
			id: "cancelNotification", method: http.MethodPost, path: "notifications/{name}/cancel", summary: "Cancel what a notification has not sent",
			needs: byName("patch"), status: http.StatusAccepted,
		}, n.cancel)
		register(s, route{
			id: "explain", method: http.MethodGet, path: "subscribers/{id}/explain", summary: "Say what a subscriber would get of a type, and why",
			needs: func(ctx huma.Context) right { return right{"get", "subscribers", ctx.Param("id")} },
		}, n.explain)
	}
}

func (n notificationRoutes) notify(ctx context.Context, in *sendInput) (*output[accepted], error) {
	spec, err := collector.Decode[v1alpha1.NotificationSpec](in.RawBody)
	if err != nil {
		return nil, err
	}
	keyed := v1alpha1.DeliverySpec{IdempotencyKey: spec.IdempotencyKey}
	if err := in.applyKey(&keyed); err != nil {
		return nil, err
	}
	spec.IdempotencyKey = keyed.IdempotencyKey
	name, err := n.Collector.Notify(ctx, in.Namespace, spec)
	return &output[accepted]{accepted{name}}, err
}

type notificationInput struct {
	InNamespace
	Name string `path:"name" maxLength:"253" pattern:"^[a-z0-9][a-z0-9.-]*$" patternDescription:"the name of a notification"`
}

func (in *notificationInput) key() client.ObjectKey {
	return client.ObjectKey{Namespace: in.Namespace, Name: in.Name}
}

type notificationStatus struct {
	ID       string          `json:"id"`
	Phase    v1alpha1.Phase  `json:"phase"`
	Reason   v1alpha1.Reason `json:"reason,omitempty"`
	Message  string          `json:"message"`
	Audience int32           `json:"audience"`
	Handled  int32           `json:"handled"`
	Held     int32           `json:"held"`
	LeftOut  int32           `json:"leftOut"`
	v1alpha1.Counts
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`
}

func (n notificationRoutes) get(ctx context.Context, in *notificationInput) (*output[notificationStatus], error) {
	object, err := n.Reporter.Store.FetchNotification(ctx, in.key())
	status := object.Status
	// A repeated request may have left a Duplicate under the name of the one that counts.
	if errors.Is(err, store.ErrGone) || (err == nil && status.Reason == v1alpha1.ReasonDuplicate) {
		status, err = n.archived(ctx, in)
	}
	return &output[notificationStatus]{notificationStatus{
		ID: in.Name, Phase: status.Phase, Reason: status.Reason, Message: status.Message, Audience: status.Audience,
		Handled: status.Handled, Held: status.Held, LeftOut: status.LeftOut, Counts: status.Counts, FinishedAt: status.FinishedAt,
	}}, err
}

func (n notificationRoutes) archived(ctx context.Context, in *notificationInput) (v1alpha1.NotificationStatus, error) {
	if n.engine == nil {
		return v1alpha1.NotificationStatus{}, reporter.ErrNotFound
	}
	status, err := n.engine.Status(ctx, in.Namespace, in.Name)
	if errors.Is(err, fanout.ErrUnknown) {
		err = reporter.ErrNotFound
	}
	return status, err
}

func (n notificationRoutes) cancel(ctx context.Context, in *notificationInput) (*output[accepted], error) {
	err := n.Collector.CancelNotification(ctx, in.key())
	if errors.Is(err, store.ErrGone) {
		status, failure := n.archived(ctx, in)
		err = cmp.Or(failure, collector.TooLate(status.Phase, status.Reason))
	}
	return &output[accepted]{accepted{in.Name}}, err
}

type explainInput struct {
	InNamespace
	ID        string    `path:"id" maxLength:"255"`
	Type      string    `query:"type" required:"true" maxLength:"63" doc:"The name of a NotificationType."`
	At        time.Time `query:"at" doc:"When the event is taken to happen. The default is now."`
	Actor     string    `query:"actor" maxLength:"255" doc:"The actor's name, for the text."`
	Variables string    `query:"variables" doc:"A JSON object, for the text."`
}

func (n notificationRoutes) explain(ctx context.Context, in *explainInput) (_ *output[v1alpha1.Explanation], err error) {
	if n.engine == nil {
		return nil, postgres.ErrNotConfigured
	}
	question := fanout.Question{Namespace: in.Namespace, Subscriber: in.ID, Type: in.Type, At: cmp.Or(in.At, time.Now().Truncate(time.Second))}
	if in.Actor != "" {
		question.Actor = &v1alpha1.Actor{Name: in.Actor}
	}
	if in.Variables != "" {
		if question.Variables, err = collector.Decode[v1alpha1.Values]([]byte(in.Variables)); err != nil {
			return nil, badParameter("query.variables", errors.New(`variables must be a JSON object, such as {"name": "Kim"}`))
		}
	}
	explanation, err := n.engine.Explain(ctx, question)
	switch {
	case errors.Is(err, fanout.ErrUnusableType):
		err = badParameter("query.type", err)
	case errors.Is(err, directory.ErrNotFound):
		err = huma.Error404NotFound("there is no subscriber with this id, so a notification would leave it out as UnknownSubscriber")
	}
	return &output[v1alpha1.Explanation]{explanation}, err
}
