// Package restapi serves the REST API. It only translates: the collector stores,
// the reporter answers, and Kubernetes says who may ask.
package restapi

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-logr/logr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/reporter"
)

const (
	namespaced = "/v1/namespaces/{namespace}/"
	// tokenScheme is the security scheme's name in the OpenAPI description.
	tokenScheme = "kubernetesToken"
)

// Server is the API. It runs on every replica.
type Server struct {
	Collector *collector.Collector
	Reporter  *reporter.Reporter
	Guard     *Guard
	// Loaded returns once the replica knows every stored object.
	Loaded func(context.Context) error
	Log    logr.Logger

	api huma.API
}

// Routes adds a group of operations to the API.
type Routes func(*Server)

// Handler returns the routes, and their description at /openapi.json and /openapi.yaml.
func (s *Server) Handler(more ...Routes) (http.Handler, error) {
	schemas, err := newSchemas()
	if err != nil {
		return nil, fmt.Errorf("describing the API: %w", err)
	}
	config := huma.DefaultConfig("Pabal", v1alpha1.SchemeGroupVersion.Version)
	// The page of docs loads scripts from elsewhere, and the hooks put $schema into every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	// A misspelt filter would otherwise find everything.
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas = schemas
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{tokenScheme: {
		Type: "http", Scheme: "bearer", Description: "A Kubernetes token. Over plain HTTP its audience must be " + Audience + ".",
	}}
	config.Security = []map[string][]string{{tokenScheme: {}}}

	mux := http.NewServeMux()
	s.api = humago.New(mux, config)
	s.routeMessages()
	s.routeBatches()
	for _, add := range more {
		add(s)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(humago.NewContext(&huma.Operation{}, r, w), huma.Error404NotFound("there is no such method and path: /openapi.json lists them"))
	})
	return mux, nil
}

// route is one operation. There is none without a right that it needs.
type route struct {
	id, method, path, summary string
	needs                     func(huma.Context) right
	// status is that of success.
	status int
	// body names the schema of the request's body, which may take maxBody bytes.
	body    string
	maxBody int64
}

// InNamespace is the part of the path that every operation has.
type InNamespace struct {
	Namespace string `path:"namespace"`
}

func register[I, O any](s *Server, r route, handle func(context.Context, *I) (*O, error)) {
	operation := huma.Operation{
		OperationID: r.id, Method: r.method, Path: namespaced + r.path, Summary: r.summary, DefaultStatus: r.status,
		Middlewares: huma.Middlewares{s.admit(r)},
		// huma would read numbers as floats. It refuses a body that reaches its limit.
		SkipValidateBody: true, MaxBodyBytes: r.maxBody + 1,
	}
	if r.body != "" {
		operation.RequestBody = &huma.RequestBody{}
	}
	huma.Register(s.api, operation, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, input)
		if err != nil {
			return nil, s.problemFor(ctx, r.id, err)
		}
		return output, nil
	})
	if r.body != "" {
		operation.RequestBody.Content["application/json"].Schema = &huma.Schema{Ref: schemaPrefix + r.body}
	}
}

// admit lets a request through, before its body is read, if its caller has the right.
func (s *Server) admit(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, _ := humago.Unwrap(ctx)
		who, err := s.Guard.identify(request)
		if err == nil {
			err = s.Guard.check(ctx.Context(), who, ctx.Param("namespace"), r.needs(ctx))
		}
		if err == nil && r.body != "" && request.ContentLength > r.maxBody {
			err = huma.Error413RequestEntityTooLarge("the body may take " + strconv.FormatInt(r.maxBody>>20, 10) + " MiB")
		}
		if err == nil {
			err = checkParameters(request)
		}
		if err == nil {
			err = s.Loaded(ctx.Context())
		}
		if err != nil {
			s.refuse(ctx, s.problemFor(ctx.Context(), r.id, err))
			return
		}
		next(huma.WithValue(ctx, callerKey{}, who))
	}
}
