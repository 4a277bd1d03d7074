package restapi

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/reporter"
)

// searchInput is a v1alpha1.HistoryFilter in a query string.
type searchInput struct {
	InNamespace
	ID                string    `query:"id" maxLength:"257" doc:"A delivery's id, or a batch's name for all of its entries."`
	To                string    `query:"to" maxLength:"4096" doc:"An address, in any spelling."`
	Subscriber        string    `query:"subscriber" maxLength:"255" doc:"A subscriber's id. It also finds what is held, and where the person was left out."`
	Key               string    `query:"key" maxLength:"255" doc:"An idempotency key."`
	ProviderMessageID string    `query:"providerMessageID" maxLength:"255" doc:"A vendor's id for any of the attempts."`
	Category          string    `query:"category" maxLength:"63"`
	Channel           channel   `query:"channel" doc:"The channel that the delivery is on, or ended on."`
	Phase             string    `query:"phase" enum:"PENDING,SENDING,SENT,FAILED"`
	Since             time.Time `query:"since" doc:"The earliest time of registration."`
	Until             time.Time `query:"until" doc:"The time of registration that the deliveries are before."`
	Limit             int32     `query:"limit" minimum:"1" maximum:"1000" doc:"The most deliveries on the page. The default is 50."`
	After             string    `query:"after" maxLength:"255" doc:"The next of the page before."`
}

type channel v1alpha1.Channel

// Schema implements huma.SchemaProvider.
func (channel) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, name := range v1alpha1.Channels() {
		schema.Enum = append(schema.Enum, string(name))
	}
	return schema
}

// unescapedPlus is what a query string makes of the + in to=+821012345678.
var unescapedPlus = regexp.MustCompile(`^ ([1-9][0-9 ().-]*)$`)

func (s *Server) search(ctx context.Context, in *searchInput) (*output[v1alpha1.DeliveryPage], error) {
	page, err := s.Reporter.Search(ctx, in.Namespace, v1alpha1.HistoryFilter{
		ID: in.ID, To: unescapedPlus.ReplaceAllString(in.To, "+$1"), Subscriber: in.Subscriber, Key: in.Key, ProviderMessageID: in.ProviderMessageID,
		Category: in.Category, Channel: v1alpha1.Channel(in.Channel), Phase: v1alpha1.Phase(in.Phase),
		Since: optionalTime(in.Since), Until: optionalTime(in.Until), Limit: in.Limit, After: in.After,
	})
	if bad, ok := errors.AsType[*reporter.FilterError](err); ok {
		return nil, badParameter("query."+bad.Field, bad)
	}
	return &output[v1alpha1.DeliveryPage]{page}, err
}

func optionalTime(t time.Time) *v1alpha1.Time {
	if t.IsZero() {
		return nil
	}
	return v1alpha1.NewTime(t)
}
