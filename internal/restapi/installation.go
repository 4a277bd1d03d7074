package restapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/internal/installation"
)

// InstallationRoutes describe the operator to whoever may list the providers in its own namespace.
func InstallationRoutes(operatorNamespace string, describe func(context.Context) (installation.Facts, error)) Routes {
	return func(s *Server) {
		registerForAnyone(s, huma.Operation{
			OperationID: "getInstallation", Method: http.MethodGet, Path: installation.Path, Summary: "Say how the replica that answers is set up, and how it fares",
		}, func(ctx context.Context, _ *struct{}) (*output[installation.Facts], error) {
			if err := s.Guard.check(ctx, callerOf(ctx), operatorNamespace, right{verb: "list", resource: "channelproviders"}); err != nil {
				return nil, err
			}
			facts, err := describe(ctx)
			return &output[installation.Facts]{facts}, err
		})
	}
}
