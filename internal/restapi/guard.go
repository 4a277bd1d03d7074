package restapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	tokencache "k8s.io/apiserver/pkg/authentication/token/cache"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/reach/assertion"
	"github.com/pabal-dev/pabal/internal/watched"
)

// Audience marks a token that is for this API, and that the Kubernetes API does not take.
const Audience = assertion.Audience

// How long a review is remembered.
const (
	allowFor = 10 * time.Second
	denyFor  = 2 * time.Second
	// grantFor is the last part of allowFor: see sharedReviews.
	grantFor = time.Second
)

// Guard asks Kubernetes who a caller is and what it may do.
type Guard struct {
	// Sessions, if set before the guard is used, lets in those who have signed in to the console.
	Sessions *session.Keeper
	// Watched, if set before then too, are the only namespaces that callers may use.
	Watched watched.Namespaces

	tokens       authenticator.Token
	certificates *certificates
	rights       authorizer.Authorizer
	readiness    *readiness
	// trustNetwork says that plain HTTP is encrypted by other means.
	trustNetwork bool
}

// NewGuard returns a guard. Unless it is to trust the network, it does not let
// callers make a habit of sending their keys to the cluster in the clear.
func NewGuard(config *rest.Config, trustNetwork bool) (*Guard, error) {
	reviewer, err := newTokenReviewer(config)
	if err != nil {
		return nil, err
	}
	authorization, err := authorizationclient.NewForConfig(withLane(config, maxAccessReviews))
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	rights, err := authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: authorization, AllowCacheTTL: allowFor - grantFor, DenyCacheTTL: denyFor,
		WebhookRetryBackoff: &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 3},
	}.New()
	return &Guard{
		tokens: tokencache.New(reviewer, false, allowFor, denyFor), certificates: &certificates{kubeSystem: core.ConfigMaps(metav1.NamespaceSystem)},
		rights: shareReviews(rights), readiness: &readiness{server: core.RESTClient()}, trustNetwork: trustNetwork,
	}, err
}

// identify returns whom a request acts as.
func (g *Guard) identify(request *http.Request) (user.Info, error) {
	if offered, isOffered := session.Offered(request); isOffered && g.Sessions != nil {
		return g.signedIn(request, offered)
	}
	caller, err := g.authenticate(request)
	if err != nil {
		return nil, err
	}
	return g.impersonate(request.Context(), caller, request.Header)
}

func (g *Guard) authenticate(request *http.Request) (user.Info, error) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if scheme == assertion.Scheme {
		return g.certificates.identify(request.Context(), token)
	}
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return nil, huma.Error401Unauthorized("send a Kubernetes token in the header Authorization: Bearer TOKEN")
	}
	found, valid, err := g.tokens.AuthenticateToken(request.Context(), token)
	switch {
	case err != nil:
		return nil, fmt.Errorf("reviewing a token: %w", err)
	case !valid:
		return nil, huma.Error401Unauthorized("the cluster does not accept the token: it may have expired")
	case !slices.Contains(found.Audiences, Audience) && !g.trustNetwork && !isPrivate(request):
		return nil, huma.Error401Unauthorized("this token also opens the Kubernetes API, so it must not cross the network in the clear: " +
			"use HTTPS, or a token from `kubectl create token NAME --audience " + Audience + "`")
	}
	return found.User, nil
}

// consoleActions end the paths of all that a session may do besides reading.
var consoleActions = []string{"cancel", "retry", "preview"}

func (g *Guard) signedIn(request *http.Request, offered string) (user.Info, error) {
	holder, err := g.Sessions.Identify(request.Context(), offered)
	switch {
	case errors.Is(err, session.ErrEnded):
		return nil, huma.Error401Unauthorized(err.Error())
	case err != nil:
		return nil, err
	case request.Method != http.MethodGet && !slices.Contains(consoleActions, path.Base(request.Pattern)):
		return nil, huma.Error403Forbidden("the console's session does not serve for this: send a token")
	}
	who, err := g.impersonate(request.Context(), &holder.User, holder.Impersonation)
	if refusal, refused := errors.AsType[huma.StatusError](err); refused && refusal.GetStatus() == http.StatusForbidden {
		return nil, huma.Error401Unauthorized("the sign-in has ended: " + refusal.Error())
	}
	return who, err
}

// isPrivate is true over TLS, and on loopback, where a port-forward or a mesh's sidecar arrives.
func isPrivate(request *http.Request) bool {
	peer, _ := netip.ParseAddrPort(request.RemoteAddr)
	return request.TLS != nil || peer.Addr().IsLoopback()
}

// right is something that RBAC may grant in Pabal's API group.
type right struct {
	verb, resource string
	// name is empty for a right over the whole resource.
	name string
}

func always(verb, resource string) func(huma.Context) right {
	return func(huma.Context) right { return right{verb: verb, resource: resource} }
}

// check returns nil if the caller has a right in a namespace.
func (g *Guard) check(ctx context.Context, who user.Info, namespace string, needed right) error {
	if err := g.checkNamespace(namespace); err != nil {
		return err
	}
	if allowed, err := g.allows(ctx, who, namespace, needed); allowed || err != nil {
		return err
	}
	return huma.Error403Forbidden(fmt.Sprintf("%s may not %s %s in the namespace %s", who.GetName(), needed.verb, v1alpha1.Resource(needed.resource), namespace))
}

func (g *Guard) checkNamespace(name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return huma.Error404NotFound("no namespace can have this name")
	}
	if !g.Watched.Has(name) {
		return huma.Error403Forbidden("Pabal does not serve the namespace " + name +
			": it must be in the operator's --watch-namespaces, and have a RoleBinding for the operator")
	}
	return nil
}

func (g *Guard) allows(ctx context.Context, who user.Info, namespace string, needed right) (bool, error) {
	// The answer for the whole resource is the one that serves again for the next name.
	for _, name := range slices.Compact([]string{"", needed.name}) {
		decision, _, err := g.rights.Authorize(ctx, authorizer.AttributesRecord{
			User: who, Verb: needed.verb, ResourceRequest: true, Namespace: namespace, Resource: needed.resource, Name: name,
			APIGroup: v1alpha1.SchemeGroupVersion.Group, APIVersion: v1alpha1.SchemeGroupVersion.Version,
		})
		if err != nil {
			return false, fmt.Errorf("reviewing a caller's access: %w", err)
		}
		if decision == authorizer.DecisionAllow {
			return true, nil
		}
	}
	return false, g.readiness.check()
}

type callerKey struct{}

// callerOf returns who made a request that was admitted.
func callerOf(ctx context.Context) user.Info { return ctx.Value(callerKey{}).(user.Info) }
