package restapi

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/inventory"
)

const (
	// maxProbed bounds the namespaces that are tried, since RBAC cannot be asked where a user has rights.
	maxProbed = 200
	// reviewsAtOnce leaves most of the lane to callers who send.
	reviewsAtOnce = 8
)

// consoleRights are those that the console shapes itself by. The first three make a namespace worth listing.
var consoleRights = []string{
	"list history", "get messages", "get stats",
	"create messages", "patch messages", "list messagebatches", "patch messagebatches", "list notifications", "patch notifications",
	"list channelproviders", "list messagetemplates", "list notificationtypes", "get subscribers", "list subscribers", "get suppressions",
}

func rightNamed(name string) right {
	verb, resource, _ := strings.Cut(name, " ")
	return right{verb: verb, resource: resource}
}

// CallerRoutes tell callers about themselves, which takes no right.
func CallerRoutes(has *inventory.Inventory, sessions *session.Keeper) Routes {
	return func(s *Server) {
		c := callers{s, has, sessions}
		registerForAnyone(s, huma.Operation{
			OperationID: "getCaller", Method: http.MethodGet, Path: "/v1/caller", Summary: "Say who the caller is, and in which namespaces it may look",
		}, c.describe)
		registerForAnyone(s, huma.Operation{
			OperationID: "getRights", Method: http.MethodGet, Path: namespaced + "rights", Summary: "List which of the console's rights the caller has",
		}, c.rights)
		registerForAnyone(s, huma.Operation{
			OperationID: "linkToConsole", Method: http.MethodPost, Path: "/v1/caller/link", Summary: "Make a link that signs the caller in to the console, once",
		}, c.link)
	}
}

// registerForAnyone is register for an operation that every authenticated caller may use.
func registerForAnyone[I, O any](s *Server, operation huma.Operation, handle func(context.Context, *I) (*O, error)) {
	operation.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		request, _ := humago.Unwrap(ctx)
		who, err := s.Guard.identify(request)
		if err == nil {
			err = s.Loaded(ctx.Context())
		}
		if err != nil {
			s.refuse(ctx, s.problemFor(ctx.Context(), operation.OperationID, err))
			return
		}
		next(huma.WithValue(ctx, callerKey{}, who))
	}}
	huma.Register(s.api, operation, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, input)
		if err != nil {
			return nil, s.problemFor(ctx, operation.OperationID, err)
		}
		return output, nil
	})
}

type callers struct {
	*Server
	has      *inventory.Inventory
	sessions *session.Keeper
}

type callerDescription struct {
	Name       string   `json:"name"`
	Groups     []string `json:"groups"`
	Namespaces []string `json:"namespaces" doc:"Those that use Pabal come first. Only the first 200 are tried."`
}

func (c callers) describe(ctx context.Context, _ *struct{}) (*output[callerDescription], error) {
	who := callerOf(ctx)
	candidates, err := c.has.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !c.Guard.Watched.Has(name) })
	namespaces, err := keepAllowed(candidates[:min(len(candidates), maxProbed)], func(namespace string) (bool, error) {
		for _, name := range consoleRights[:3] {
			if allowed, err := c.Guard.allows(ctx, who, namespace, rightNamed(name)); allowed || err != nil {
				return allowed, err
			}
		}
		return false, nil
	})
	return &output[callerDescription]{callerDescription{Name: who.GetName(), Groups: who.GetGroups(), Namespaces: namespaces}}, err
}

type callerRights struct {
	Rights []string `json:"rights" doc:"Each is a verb and a resource, such as: list history."`
}

func (c callers) rights(ctx context.Context, in *InNamespace) (*output[callerRights], error) {
	if err := c.Guard.checkNamespace(in.Namespace); err != nil {
		return nil, err
	}
	granted, err := keepAllowed(consoleRights, func(name string) (bool, error) {
		return c.Guard.allows(ctx, callerOf(ctx), in.Namespace, rightNamed(name))
	})
	return &output[callerRights]{callerRights{granted}}, err
}

func keepAllowed(names []string, allows func(string) (bool, error)) ([]string, error) {
	kept := make([]string, len(names))
	var reviews errgroup.Group
	reviews.SetLimit(reviewsAtOnce)
	for i, name := range names {
		reviews.Go(func() error {
			allowed, err := allows(name)
			if allowed {
				kept[i] = name
			}
			return err
		})
	}
	err := reviews.Wait()
	return slices.DeleteFunc(kept, func(name string) bool { return name == "" }), err
}

type linkInput struct {
	Authorization string `header:"Authorization" hidden:"true"`
}

type consoleLink struct {
	Path  string    `json:"path" doc:"To be opened at the API's address within two minutes."`
	Until time.Time `json:"until,omitzero" doc:"When the caller's credential ends, if that cuts the session short."`
}

func (c callers) link(ctx context.Context, in *linkInput) (*output[consoleLink], error) {
	caller, impersonation := unmasked(callerOf(ctx))
	end := endOfCredential(caller, in.Authorization)
	ticket, err := c.sessions.Ticket(caller, impersonation, session.LinkLifetime, end)
	link := consoleLink{Path: session.LinkPath(ticket)}
	if time.Until(end) < c.sessions.Lifetime {
		link.Until = end
	}
	return &output[consoleLink]{link}, err
}

// endOfCredential keeps a short-lived credential from being traded for a longer session. It is zero if it is not known.
func endOfCredential(caller user.Info, authorization string) time.Time {
	if holder, isCertified := caller.(certified); isCertified {
		return holder.notAfter
	}
	_, token, _ := strings.Cut(authorization, " ")
	return session.EndOfToken(strings.TrimSpace(token))
}
