package restapi

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	// maxDeletions is lower than maxItems, since each goes through the person's history.
	maxDeletions = 100
	allParts     = directory.WithDevices | directory.WithAttributes
)

func (p *People) routeSubscribers(s *Server) {
	change := describe[directory.Change](s, "SubscriberChange")
	changes := describeItems(s, "SubscriberChanges", schemaNamed(change), maxItems)
	replace, merge := subscriberWriter{p, s, directory.Replace}, subscriberWriter{p, s, directory.Merge}
	register(s, route{
		id: "putSubscriber", method: http.MethodPut, path: "subscribers/{id}", summary: "Create or replace a subscriber, keeping what the person has chosen",
		needs: over("update", subscribers, "id"), body: change, maxBody: maxItemBody,
	}, replace.one)
	register(s, route{
		id: "patchSubscriber", method: http.MethodPatch, path: "subscribers/{id}", summary: "Create a subscriber, or change only the fields given",
		needs: over("update", subscribers, "id"), body: change, maxBody: maxItemBody,
	}, merge.one)
	register(s, route{
		id: "putSubscribers", method: http.MethodPost, path: "subscribers", summary: "Create or replace up to 1,000 subscribers",
		needs: always("update", subscribers), body: changes, maxBody: maxBulkBody,
	}, replace.many)
	register(s, route{
		id: "patchSubscribers", method: http.MethodPatch, path: "subscribers", summary: "Create or change up to 1,000 subscribers",
		needs: always("update", subscribers), body: changes, maxBody: maxBulkBody,
	}, merge.many)
	register(s, route{
		id: "getSubscriber", method: http.MethodGet, path: "subscribers/{id}", summary: "Look up a subscriber",
		needs: over("get", subscribers, "id"),
	}, p.getSubscriber)
	register(s, route{
		id: "listSubscribers", method: http.MethodGet, path: "subscribers", summary: "List subscribers by id, or find them by address",
		needs: always("list", subscribers),
	}, p.listSubscribers)
	register(s, route{
		id: "deleteSubscriber", method: http.MethodDelete, path: "subscribers/{id}", summary: "Cancel what is open for a subscriber, and erase the person",
		needs: over("delete", subscribers, "id"),
	}, p.deleteSubscriber)
	register(s, route{
		id: "deleteSubscribers", method: http.MethodPost, path: "subscribers/delete", summary: "Delete up to 100 subscribers",
		needs: always("delete", subscribers), body: describeItems(s, "SubscriberDeletions", &huma.Schema{Type: huma.TypeString}, maxDeletions), maxBody: maxItemBody,
	}, p.deleteSubscribers)
}

// OfSubscriber is the path of what belongs to one subscriber.
type OfSubscriber struct {
	InNamespace
	ID string `path:"id" doc:"The subscriber's id. Write a slash in it as %2F."`
}

type subscriberBodyInput struct {
	OfSubscriber
	RawBody []byte `contentType:"application/json"`
}

type subscriberWriter struct {
	*People
	server *Server
	mode   directory.Mode
}

func (w subscriberWriter) one(ctx context.Context, in *subscriberBodyInput) (*output[*directory.Person], error) {
	if err := checkPathName("id", in.ID); err != nil {
		return nil, err
	}
	change, err := collector.Decode[directory.Change](in.RawBody)
	if err != nil {
		return nil, err
	}
	if change.ID != "" && change.ID != in.ID {
		return nil, badParameter("body.id", errors.New("the id differs from the path's: give only one"))
	}
	change.ID = in.ID
	outcome, err := w.put(ctx, in.Namespace, []directory.Change{*change})
	if err := alone(outcome.Failures, err); err != nil {
		return nil, err
	}
	return w.getSubscriber(ctx, &in.OfSubscriber)
}

func (w subscriberWriter) many(ctx context.Context, in *bulkInput) (*output[bulkResult], error) {
	var outcome directory.Outcome
	result, err := inBulk(in.RawBody, maxItems, func(changes []directory.Change) (_ []error, err error) {
		outcome, err = w.put(ctx, in.Namespace, changes)
		return outcome.Failures, err
	})
	if err == nil {
		result.Body.StaleConsent = outcome.StaleConsent
	}
	return result, err
}

func (w subscriberWriter) put(ctx context.Context, namespace string, changes []directory.Change) (outcome directory.Outcome, err error) {
	if slices.ContainsFunc(changes, func(change directory.Change) bool { return len(change.Topics) > 0 }) {
		if err := w.server.may(ctx, namespace, right{verb: "update", resource: topics}); err != nil {
			return outcome, err
		}
	}
	prepared := directory.Prepare(changes, w.mode, w.DefaultRegion)
	err = w.DB.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		outcome, err = prepared.Put(ctx, tx, uid)
		return err
	})
	return outcome, err
}

func (p *People) getSubscriber(ctx context.Context, in *OfSubscriber) (*output[*directory.Person], error) {
	if err := checkPathName("id", in.ID); err != nil {
		return nil, err
	}
	var person *directory.Person
	err := p.DB.ReadIn(ctx, in.Namespace, func(ctx context.Context, q postgres.Querier, uid uuid.UUID) error {
		found, err := directory.Load(ctx, q, uid, []string{in.ID}, allParts)
		if person = found[in.ID]; person == nil && err == nil {
			return directory.ErrNotFound
		}
		return err
	})
	return &output[*directory.Person]{person}, alone(nil, err)
}

type subscriberListInput struct {
	InNamespace
	Paging
	Email string `query:"email" maxLength:"320" doc:"An email address, in any case."`
	Phone string `query:"phone" maxLength:"64" doc:"A phone number, in any spelling."`
}

type subscriberPage struct {
	Items []*directory.Person `json:"items" nullable:"false"`
	Next  string              `json:"next,omitempty" doc:"The after of the next page, if there is one."`
}

func (p *People) listSubscribers(ctx context.Context, in *subscriberListInput) (*output[subscriberPage], error) {
	channel, parameter, address := v1alpha1.ChannelEmail, "query.email", in.Email
	if in.Phone != "" {
		channel, parameter, address = v1alpha1.ChannelSMS, "query.phone", unescapedPlus.ReplaceAllString(in.Phone, "+$1")
	}
	if in.Email != "" && in.Phone != "" {
		return nil, badParameter(parameter, errors.New("give email or phone, but not both"))
	}
	if address != "" {
		var err error
		if address, err = directory.NormalizeAddress(channel, address, p.DefaultRegion); err != nil {
			return nil, badParameter(parameter, err)
		}
	}
	var page subscriberPage
	err := p.DB.ReadIn(ctx, in.Namespace, func(ctx context.Context, q postgres.Querier, uid uuid.UUID) (err error) {
		if address == "" {
			page.Items, page.Next, err = directory.Page(ctx, q, uid, in.After, in.Limit, allParts)
		} else {
			page.Items, page.Next, err = directory.HolderPage(ctx, q, uid, channel, address, in.After, in.Limit, allParts)
		}
		return err
	})
	page.Items = append([]*directory.Person{}, page.Items...)
	return &output[subscriberPage]{page}, err
}

func (p *People) deleteSubscriber(ctx context.Context, in *OfSubscriber) (*struct{}, error) {
	if err := checkPathName("id", in.ID); err != nil {
		return nil, err
	}
	return nil, p.Deleter.Delete(ctx, in.Namespace, []string{in.ID})
}

func (p *People) deleteSubscribers(ctx context.Context, in *bulkInput) (*output[bulkResult], error) {
	return inBulk(in.RawBody, maxDeletions, func(ids []string) ([]error, error) {
		valid, failures := checkIDs(ids)
		return failures, p.Deleter.Delete(ctx, in.Namespace, valid)
	})
}

func checkIDs(ids []string) (valid []string, failures []error) {
	failures = make([]error, len(ids))
	for i, id := range ids {
		if failures[i] = directory.Invalid("id", directory.CheckName(id)); failures[i] == nil {
			valid = append(valid, id)
		}
	}
	return valid, failures
}
