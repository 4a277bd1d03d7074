package restapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// The rights name no address, which would reach the cluster's audit log.
func (p *People) routeSuppressions(s *Server) {
	const path = "suppressions/{channel}/{address}"
	register(s, route{
		id: "putSuppression", method: http.MethodPut, path: path, summary: "Stop sending to an address",
		needs: always("update", suppressions), body: describe[SuppressionTerms](s, "SuppressionRequest"), maxBody: maxItemBody,
	}, p.putSuppression)
	s.api.OpenAPI().Paths[namespaced+path].Put.RequestBody.Required = false
	register(s, route{
		id: "getSuppression", method: http.MethodGet, path: path, summary: "Say whether an address is suppressed, and why",
		needs: always("get", suppressions),
	}, p.getSuppression)
	register(s, route{
		id: "deleteSuppression", method: http.MethodDelete, path: path, summary: "Send to an address again",
		needs: always("delete", suppressions),
	}, p.deleteSuppression)
	items := describeItems(s, "Suppressions", schemaNamed(describe[suppressionItem](s, "Suppression")), maxItems)
	register(s, route{
		id: "putSuppressions", method: http.MethodPost, path: "suppressions", summary: "Stop sending to up to 1,000 addresses",
		needs: always("update", suppressions), body: items, maxBody: maxBulkBody,
	}, func(ctx context.Context, in *bulkInput) (*output[bulkResult], error) {
		return inBulk(in.RawBody, maxItems, func(items []suppressionItem) ([]error, error) { return p.suppress(ctx, in.Namespace, items) })
	})
	register(s, route{
		id: "deleteSuppressions", method: http.MethodPost, path: "suppressions/delete", summary: "Send to up to 1,000 addresses again",
		needs: always("delete", suppressions), body: items, maxBody: maxBulkBody,
	}, func(ctx context.Context, in *bulkInput) (*output[bulkResult], error) {
		return inBulk(in.RawBody, maxItems, func(items []suppressionItem) ([]error, error) { return p.lift(ctx, in.Namespace, items) })
	})
}

// SuppressionTerms is one suppression of an address.
type SuppressionTerms struct {
	Reason suppression.Reason `json:"reason,omitempty" enum:"Manual,Bounced,DeadToken,Complained,OptedOut" doc:"The default is Manual, and in a removal every reason."`
	Scope  string             `json:"scope,omitempty" enum:"marketing,service,all" doc:"What it stops. Only Manual has a choice, and its default is all."`
	At     *v1alpha1.Time     `json:"at,omitempty" doc:"The default is now."`
}

type suppressionItem struct {
	Channel v1alpha1.Channel `json:"channel"`
	Address string           `json:"address"`
	SuppressionTerms
}

func (item *suppressionItem) parse(region string) (suppression.Item, error) {
	reason, now := cmp.Or(item.Reason, suppression.Manual), time.Now()
	parsed := suppression.Item{Entry: suppression.Entry{Reason: reason, Scope: reason.Scope(), At: item.At.Or(now)}}
	if chosen := slices.IndexFunc(suppression.Scopes(), func(scope suppression.Scope) bool { return scope.String() == item.Scope }); chosen >= 0 {
		parsed.Scope = suppression.Scopes()[chosen]
	}
	switch {
	case !slices.Contains(v1alpha1.Channels(), item.Channel):
		return parsed, directory.Invalid("channel", errors.New("not a channel, such as email, sms or push"))
	case !slices.Contains(suppression.Reasons(), reason):
		return parsed, directory.Invalid("reason", errors.New("must be Manual, Bounced, DeadToken, Complained or OptedOut"))
	case item.Scope != "" && item.Scope != parsed.Scope.String():
		return parsed, directory.Invalid("scope", errors.New("must be marketing, service or all"))
	case reason != suppression.Manual && parsed.Scope != reason.Scope():
		return parsed, directory.Invalid("scope", errors.New("only the reason Manual has a choice of scope"))
	case parsed.At.After(now.Add(directory.MaxSkew)):
		return parsed, directory.Invalid("at", errors.New("it is in the future"))
	}
	to, err := directory.NormalizeAddress(item.Channel, item.Address, region)
	parsed.Address = suppression.Address{Channel: item.Channel, To: to}
	return parsed, directory.Invalid("address", err)
}

func (p *People) suppress(ctx context.Context, namespace string, items []suppressionItem) ([]error, error) {
	failures := make([]error, len(items))
	var valid []suppression.Item
	for i := range items {
		var parsed suppression.Item
		if parsed, failures[i] = items[i].parse(p.DefaultRegion); failures[i] == nil {
			valid = append(valid, parsed)
		}
	}
	return failures, p.DB.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		return suppression.Put(ctx, tx, uid, valid)
	})
}

func (p *People) lift(ctx context.Context, namespace string, items []suppressionItem) ([]error, error) {
	failures, byReason := make([]error, len(items)), map[suppression.Reason][]suppression.Address{}
	for i, item := range items {
		var parsed suppression.Item
		if parsed, failures[i] = item.parse(p.DefaultRegion); failures[i] == nil {
			byReason[item.Reason] = append(byReason[item.Reason], parsed.Address)
		}
	}
	return failures, p.DB.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		for reason, addresses := range byReason {
			if err := suppression.Lift(ctx, tx, uid, reason, addresses); err != nil {
				return err
			}
		}
		return nil
	})
}

// OfAddress is the path of one address's suppressions.
type OfAddress struct {
	InNamespace
	Channel channel `path:"channel"`
	Address string  `path:"address" doc:"In any spelling. Write a slash in it as %2F."`
}

func (in *OfAddress) address(region string) (suppression.Address, error) {
	to, err := directory.NormalizeAddress(v1alpha1.Channel(in.Channel), in.Address, region)
	if err != nil {
		err = badParameter("path.address", err)
	}
	return suppression.Address{Channel: v1alpha1.Channel(in.Channel), To: to}, err
}

type suppressInput struct {
	OfAddress
	RawBody []byte `contentType:"application/json"`
}

func (p *People) putSuppression(ctx context.Context, in *suppressInput) (*struct{}, error) {
	address, err := in.address(p.DefaultRegion)
	terms := &SuppressionTerms{}
	if err == nil && len(in.RawBody) > 0 {
		terms, err = collector.Decode[SuppressionTerms](in.RawBody)
	}
	if err != nil {
		return nil, err
	}
	return nil, alone(p.suppress(ctx, in.Namespace, []suppressionItem{{address.Channel, address.To, *terms}}))
}

type liftInput struct {
	OfAddress
	Reason string `query:"reason" enum:"Manual,Bounced,DeadToken,Complained,OptedOut" doc:"The one reason to lift. The default is all of them."`
}

func (p *People) deleteSuppression(ctx context.Context, in *liftInput) (*struct{}, error) {
	address, err := in.address(p.DefaultRegion)
	if err != nil {
		return nil, err
	}
	return nil, alone(p.lift(ctx, in.Namespace, []suppressionItem{{address.Channel, address.To, SuppressionTerms{Reason: suppression.Reason(in.Reason)}}}))
}

type suppressionStatus struct {
	SuppressionTerms
	Message string             `json:"message"`
	Others  []SuppressionTerms `json:"others,omitempty" doc:"The address's other suppressions, none of which is wider."`
}

func (p *People) getSuppression(ctx context.Context, in *OfAddress) (*output[suppressionStatus], error) {
	address, err := in.address(p.DefaultRegion)
	if err != nil {
		return nil, err
	}
	var entries []suppression.Entry
	if err := p.DB.ReadIn(ctx, in.Namespace, func(ctx context.Context, q postgres.Querier, uid uuid.UUID) error {
		found, err := suppression.FindAll(ctx, q, uid, []suppression.Address{address})
		entries = found[address]
		return err
	}); err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, huma.Error404NotFound("the address is not suppressed")
	}
	slices.SortFunc(entries, func(a, b suppression.Entry) int { return cmp.Or(cmp.Compare(b.Scope, a.Scope), b.At.Compare(a.At)) })
	all := make([]SuppressionTerms, len(entries))
	for i, entry := range entries {
		all[i] = SuppressionTerms{Reason: entry.Reason, Scope: entry.Scope.String(), At: v1alpha1.NewTime(entry.At)}
	}
	return &output[suppressionStatus]{suppressionStatus{all[0], entries[0].Sentence(), all[1:]}}, nil
}
