package restapi

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	tokenPath            = "subscribers/{id}/token"
	tokenSchema          = "SubscriberTokenRequest"
	defaultTokenLifetime = time.Hour
	maxTokenLifetime     = 24 * time.Hour
)

type tokenInput struct {
	InNamespace
	ID      string `path:"id"`
	RawBody []byte `contentType:"application/json"`
}

type tokenRequest struct {
	TTL *v1alpha1.Duration `json:"ttl,omitempty"`
}

// SubscriberToken opens one subscriber's inbox and preferences on the public address.
type SubscriberToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expiresAt"`
}

type tokenOutput struct {
	CacheControl string `header:"Cache-Control"`
	Body         SubscriberToken
}

// TokenRoutes hands out subscribers' tokens. inboxes is nil without a database.
func TokenRoutes(inboxes *inbox.Store, issuer pass.Issuer) Routes {
	return func(s *Server) {
		s.api.OpenAPI().Components.Schemas.Map()[tokenSchema] = &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
			"ttl": {Type: huma.TypeString, Description: "How long the token lasts, from 1s to 24h. The default is 1h."},
		}}
		register(s, route{
			id: "createSubscriberToken", method: http.MethodPost, path: tokenPath,
			summary: "Get a token for a subscriber's own browser or app", needs: always("create", "subscribertokens"),
			status: http.StatusOK, body: tokenSchema, maxBody: 1 << 20,
		}, func(ctx context.Context, input *tokenInput) (*tokenOutput, error) {
			if inboxes == nil {
				return nil, postgres.ErrNotConfigured
			}
			lifetime, err := tokenLifetime(input.RawBody)
			if err != nil {
				return nil, err
			}
			admitted, err := inboxes.Admit(ctx, input.Namespace, input.ID, lifetime)
			if errors.Is(err, directory.ErrNotFound) {
				return nil, huma.Error404NotFound("there is no such subscriber: PUT it first")
			} else if err != nil {
				return nil, err
			}
			return &tokenOutput{"no-store", SubscriberToken{issuer.Issue(admitted), admitted.ExpiresAt.UTC().Truncate(time.Second)}}, nil
		})
		s.api.OpenAPI().Paths[namespaced+tokenPath].Post.RequestBody.Required = false
	}
}

func tokenLifetime(body []byte) (time.Duration, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return defaultTokenLifetime, nil
	}
	request, err := collector.Decode[tokenRequest](body)
	if err != nil {
		return 0, err
	}
	lifetime := request.TTL.Or(defaultTokenLifetime)
	if lifetime < time.Second || lifetime > maxTokenLifetime {
		return 0, badParameter("body.ttl", errors.New("set ttl between 1s and 24h"))
	}
	return lifetime, nil
}
