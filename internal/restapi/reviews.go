package restapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
)

const (
	// These bound the reviews in flight, so that no caller can spend the operator's share of the API server.
	maxTokenReviews  = 8
	maxAccessReviews = 64
	// awaitTurn is how long a review may wait behind others.
	awaitTurn    = 2 * time.Second
	reviewWithin = 10 * time.Second

	maxKnownTokens = 10_000
	maxGrants      = 1000
)

// lane is a transport that has only so many requests in flight.
type lane struct {
	slots *semaphore.Weighted
	next  http.RoundTripper
}

func withLane(config *rest.Config, width int64) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return lane{semaphore.NewWeighted(width), next} })
	return config
}

// RoundTrip implements http.RoundTripper.
func (l lane) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), awaitTurn)
	defer cancel()
	if l.slots.Acquire(ctx, 1) != nil {
		return nil, errors.Join(huma.Error503ServiceUnavailable("too many callers are waiting to be checked: try again"), request.Body.Close())
	}
	defer l.slots.Release(1)
	return l.next.RoundTrip(request)
}

// tokenReviewer stands in for the library's, which gives a bad token and an outage as the same error.
type tokenReviewer struct {
	// known holds hashes of the tokens that were good when last reviewed. They have a
	// lane of their own, so a flood of bad ones cannot keep out a caller whose answer has expired.
	known              *lru.Cache
	forKnown, forOther authenticationclient.AuthenticationV1Interface
}

func newTokenReviewer(config *rest.Config) (tokenReviewer, error) {
	forKnown, knownErr := authenticationclient.NewForConfig(withLane(config, maxTokenReviews))
	forOther, otherErr := authenticationclient.NewForConfig(withLane(config, maxTokenReviews))
	return tokenReviewer{lru.New(maxKnownTokens), forKnown, forOther}, errors.Join(knownErr, otherErr)
}

// AuthenticateToken takes a token for this API, or else for the Kubernetes API.
func (t tokenReviewer) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	hash, reviewer := sha256.Sum256([]byte(token)), t.forOther
	if _, isKnown := t.known.Get(hash); isKnown {
		reviewer = t.forKnown
	}
	for _, audiences := range [][]string{{Audience}, nil} {
		review, err := reviewer.TokenReviews().Create(ctx, &authenticationv1.TokenReview{
			Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, false, err
		}
		if found := review.Status.User; review.Status.Authenticated {
			t.known.Add(hash, nil)
			who := &user.DefaultInfo{Name: found.Username, UID: found.UID, Groups: found.Groups, Extra: map[string][]string{}}
			for key, values := range found.Extra {
				who.Extra[key] = values
			}
			return &authenticator.Response{User: who, Audiences: review.Status.Audiences}, true, nil
		}
	}
	t.known.Remove(hash)
	return nil, false, nil
}

// sharedReviews spares a busy service's requests the same question: they share a review that is
// under way, and for a moment its yes, which costs less to find than in the library's own cache.
type sharedReviews struct {
	authorizer.Authorizer
	calls   singleflight.Group
	granted *cache.LRUExpireCache
}

func shareReviews(rights authorizer.Authorizer) *sharedReviews {
	return &sharedReviews{Authorizer: rights, granted: cache.NewLRUExpireCache(maxGrants)}
}

// grant knows a caller by its pointer, which is the same for as long as its token's review is remembered.
type grant struct {
	who                                                 *user.DefaultInfo
	verb, namespace, group, resource, subresource, name string
}

// Authorize implements authorizer.Authorizer.
func (s *sharedReviews) Authorize(ctx context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	who := asked.GetUser()
	// One who acts as another is no such pointer, and is not remembered.
	self, _ := who.(*user.DefaultInfo)
	wanted := grant{self, asked.GetVerb(), asked.GetNamespace(), asked.GetAPIGroup(), asked.GetResource(), asked.GetSubresource(), asked.GetName()}
	if _, granted := s.granted.Get(wanted); granted {
		return authorizer.DecisionAllow, "", nil
	}
	question := fmt.Sprintf("%q", []any{
		who.GetName(), who.GetUID(), who.GetGroups(), who.GetExtra(),
		wanted.verb, wanted.namespace, wanted.group, wanted.resource, wanted.subresource, wanted.name,
	})
	decision, err, _ := s.calls.Do(question, func() (any, error) {
		// No one caller may cut short what others wait for.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewWithin)
		defer cancel()
		decision, _, err := s.Authorizer.Authorize(ctx, asked)
		return decision, err
	})
	if decision == authorizer.DecisionAllow && err == nil && self != nil {
		s.granted.Add(wanted, nil, grantFor)
	}
	return decision.(authorizer.Decision), "", err
}
