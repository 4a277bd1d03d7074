package restapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// The resources that RBAC knows the paths by.
const (
	subscribers  = "subscribers"
	topics       = "topics"
	suppressions = "suppressions"
)

const (
	maxItemBody = 1 << 20
	maxBulkBody = 4 << 20
	maxItems    = 1000
)

// People is the part of the API for subscribers, devices, topics and suppressions.
type People struct {
	// DB is nil without a database.
	DB            *postgres.DB
	Deleter       *erasure.Deleter
	DefaultRegion string
}

// Routes adds the operations.
func (p *People) Routes(s *Server) {
	schemas := s.api.OpenAPI().Components.Schemas
	for from, to := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[v1alpha1.Time]():                             reflect.TypeFor[time.Time](),
		reflect.TypeFor[v1alpha1.Values]():                           reflect.TypeFor[map[string]any](),
		reflect.TypeFor[v1alpha1.Preference]():                       reflect.TypeFor[preferenceSchema](),
		reflect.TypeFor[directory.Optional[string]]():                reflect.TypeFor[*string](),
		reflect.TypeFor[directory.Optional[*v1alpha1.DailyWindow]](): reflect.TypeFor[v1alpha1.DailyWindow](),
	} {
		schemas.RegisterTypeAlias(from, to)
	}
	p.routeSubscribers(s)
	p.routeDevices(s)
	p.routeTopics(s)
	p.routeSuppressions(s)
}

type preferenceSchema bool

// Schema implements huma.SchemaProvider.
func (preferenceSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeBoolean},
		{Type: huma.TypeObject, Required: []string{"provider"}, Properties: map[string]*huma.Schema{"provider": {Type: huma.TypeString}}},
	}}
}

// describe adds the schema of a request's body, and returns its name.
func describe[T any](s *Server, name string) string {
	schemas := s.api.OpenAPI().Components.Schemas
	schemas.Map()[name] = huma.SchemaFromType(schemas, reflect.TypeFor[T]())
	return name
}

// describeItems is describe for the body of a bulk form.
func describeItems(s *Server, name string, item *huma.Schema, limit int) string {
	s.api.OpenAPI().Components.Schemas.Map()[name] = &huma.Schema{
		Type: huma.TypeObject, Required: []string{"items"},
		Properties: map[string]*huma.Schema{"items": {Type: huma.TypeArray, Items: item, MaxItems: &limit}},
	}
	return name
}

func schemaNamed(name string) *huma.Schema { return &huma.Schema{Ref: schemaPrefix + name} }

// over asks for a right over what a part of the path names.
func over(verb, resource, parameter string) func(huma.Context) right {
	return func(ctx huma.Context) right { return right{verb, resource, ctx.Param(parameter)} }
}

func checkPathName(parameter, name string) error {
	if err := directory.CheckName(name); err != nil {
		return badParameter("path."+parameter, fmt.Errorf("the %s is not valid: %w", parameter, err))
	}
	return nil
}

// Paging is the query of a list that is in the order of its names.
type Paging struct {
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"50" doc:"The most items on the page."`
	After string `query:"after" maxLength:"255" doc:"The next of the page before."`
}

type bulkInput struct {
	InNamespace
	RawBody []byte `contentType:"application/json"`
}

type bulkResult struct {
	Done         int           `json:"done" doc:"How many items took effect."`
	Failed       []itemFailure `json:"failed" nullable:"false"`
	StaleConsent int           `json:"staleConsent,omitempty" doc:"How many grants of consent gave way to a withdrawal or an opt-out."`
}

type itemFailure struct {
	Index   int    `json:"index" doc:"The item's position, from 0."`
	Message string `json:"message"`
}

// inBulk decodes each of a body's items alone, and hands those that decode to
// apply. Its failures are by their index among those, and may be nil if there is none.
func inBulk[T any](body []byte, limit int, apply func([]T) (failures []error, err error)) (*output[bulkResult], error) {
	list, err := collector.Decode[struct {
		Items []json.RawMessage `json:"items"`
	}](body)
	switch {
	case err != nil:
		return nil, err
	case list.Items == nil:
		return nil, badParameter("body.items", errors.New(`the body is {"items": [...]}`))
	case len(list.Items) > limit:
		return nil, huma.Error413RequestEntityTooLarge(fmt.Sprintf("the body has %d items, and may have %d", len(list.Items), limit))
	}
	all := make([]error, len(list.Items))
	items, indexes := make([]T, 0, len(all)), make([]int, 0, len(all))
	for i, text := range list.Items {
		var item *T
		if item, all[i] = collector.Decode[T](text); all[i] == nil {
			items, indexes = append(items, *item), append(indexes, i)
		} else if errors.Is(all[i], collector.ErrMalformed) {
			all[i] = errors.New("the item is not of the JSON type that /openapi.json gives")
		}
	}
	failures, err := apply(items)
	for i, failure := range failures {
		all[indexes[i]] = failure
	}
	result := bulkResult{Failed: []itemFailure{}}
	for i, failure := range all {
		if failure != nil {
			result.Failed = append(result.Failed, itemFailure{Index: i, Message: failure.Error()})
		}
	}
	result.Done = len(all) - len(result.Failed)
	return &output[bulkResult]{result}, err
}

// alone is the answer to a request that is a list of one item.
func alone(failures []error, err error) error {
	if err = cmp.Or(err, errors.Join(failures...)); errors.Is(err, directory.ErrNotFound) {
		return huma.Error404NotFound(directory.ErrNotFound.Error())
	} else if invalid, ok := errors.AsType[*directory.InvalidError](err); ok {
		return &collector.InvalidError{Problems: invalid.Problems}
	}
	return err
}

// may checks a right that only some bodies need.
func (s *Server) may(ctx context.Context, namespace string, needed right) error {
	return s.Guard.check(ctx, callerOf(ctx), namespace, needed)
}
