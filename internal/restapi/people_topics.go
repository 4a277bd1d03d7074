package restapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
)

func (p *People) routeTopics(s *Server) {
	ids := describeItems(s, "TopicMembers", &huma.Schema{Type: huma.TypeString}, maxItems)
	adding, removing := memberWriter{p.DB, directory.Follow}, memberWriter{p.DB, unfollow}
	register(s, route{
		id: "putMember", method: http.MethodPut, path: "topics/{topic}/subscribers/{id}", summary: "Add a subscriber to a topic",
		needs: over("update", topics, "topic"),
	}, adding.one)
	register(s, route{
		id: "deleteMember", method: http.MethodDelete, path: "topics/{topic}/subscribers/{id}", summary: "Take a subscriber out of a topic",
		needs: over("delete", topics, "topic"),
	}, removing.one)
	register(s, route{
		id: "putMembers", method: http.MethodPost, path: "topics/{topic}/subscribers", summary: "Add up to 1,000 subscribers to a topic",
		needs: over("update", topics, "topic"), body: ids, maxBody: maxBulkBody,
	}, adding.many)
	register(s, route{
		id: "deleteMembers", method: http.MethodPost, path: "topics/{topic}/subscribers/delete", summary: "Take up to 1,000 subscribers out of a topic",
		needs: over("delete", topics, "topic"), body: ids, maxBody: maxBulkBody,
	}, removing.many)
	register(s, route{
		id: "listMembers", method: http.MethodGet, path: "topics/{topic}/subscribers", summary: "List the ids of a topic's subscribers",
		needs: over("get", topics, "topic"),
	}, p.listMembers)
	register(s, route{
		id: "listTopicsOfSubscriber", method: http.MethodGet, path: "subscribers/{id}/topics", summary: "List the topics that a subscriber follows",
		needs: always("list", topics),
	}, p.listTopics)
}

// OfTopic is the path of one topic.
type OfTopic struct {
	InNamespace
	Topic string `path:"topic" doc:"Write a slash in it as %2F."`
}

type memberInput struct {
	OfTopic
	ID string `path:"id"`
}

type membersInput struct {
	OfTopic
	RawBody []byte `contentType:"application/json"`
}

type memberWriter struct {
	db    *postgres.DB
	write func(ctx context.Context, tx pgx.Tx, uid uuid.UUID, topic string, ids []string) ([]error, error)
}

func unfollow(ctx context.Context, tx pgx.Tx, uid uuid.UUID, topic string, ids []string) ([]error, error) {
	valid, failures := checkIDs(ids)
	return failures, directory.Unfollow(ctx, tx, uid, topic, valid)
}

func (w memberWriter) one(ctx context.Context, in *memberInput) (*struct{}, error) {
	if err := checkPathName("id", in.ID); err != nil {
		return nil, err
	}
	return nil, alone(w.all(ctx, in.OfTopic, []string{in.ID}))
}

func (w memberWriter) many(ctx context.Context, in *membersInput) (*output[bulkResult], error) {
	return inBulk(in.RawBody, maxItems, func(ids []string) ([]error, error) { return w.all(ctx, in.OfTopic, ids) })
}

func (w memberWriter) all(ctx context.Context, in OfTopic, ids []string) (failures []error, err error) {
	if err := checkPathName("topic", in.Topic); err != nil {
		return nil, err
	}
	err = w.db.WriteIn(ctx, in.Namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		failures, err = w.write(ctx, tx, uid, in.Topic, ids)
		return err
	})
	return failures, err
}

type namePage struct {
	Items []string `json:"items" nullable:"false"`
	Next  string   `json:"next,omitempty" doc:"The after of the next page, if there is one."`
}

type memberListInput struct {
	OfTopic
	Paging
}

func (p *People) listMembers(ctx context.Context, in *memberListInput) (*output[namePage], error) {
	if err := checkPathName("topic", in.Topic); err != nil {
		return nil, err
	}
	return p.listNames(ctx, in.Namespace, directory.Members, in.Topic, in.Paging)
}

type topicListInput struct {
	OfSubscriber
	Paging
}

func (p *People) listTopics(ctx context.Context, in *topicListInput) (*output[namePage], error) {
	if err := checkPathName("id", in.ID); err != nil {
		return nil, err
	}
	return p.listNames(ctx, in.Namespace, directory.TopicsOf, in.ID, in.Paging)
}

type nameLister func(ctx context.Context, q postgres.Querier, uid uuid.UUID, of, after string, limit int) ([]string, string, error)

func (p *People) listNames(ctx context.Context, namespace string, list nameLister, of string, paging Paging) (*output[namePage], error) {
	var page namePage
	err := p.DB.ReadIn(ctx, namespace, func(ctx context.Context, q postgres.Querier, uid uuid.UUID) (err error) {
		page.Items, page.Next, err = list(ctx, q, uid, of, paging.After, paging.Limit)
		return err
	})
	page.Items = append([]string{}, page.Items...)
	return &output[namePage]{page}, err
}
