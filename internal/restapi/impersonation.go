package restapi

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// impersonate returns whom a request's headers ask to act as, under the API server's rules.
func (g *Guard) impersonate(request *http.Request, caller user.Info) (user.Info, error) {
	as, needs := impersonated(request.Header)
	if len(needs) == 0 {
		return caller, nil
	}
	if as.Name == "" {
		return nil, huma.Error400BadRequest("impersonation needs the header " + authenticationv1.ImpersonateUserHeader)
	}
	for _, need := range needs {
		need.User, need.Verb, need.ResourceRequest = caller, "impersonate", true
		decision, _, err := g.rights.Authorize(request.Context(), need)
		if err != nil {
			return nil, fmt.Errorf("reviewing an impersonation: %w", err)
		}
		if decision != authorizer.DecisionAllow {
			return nil, huma.Error403Forbidden(fmt.Sprintf("%s may not impersonate %s %q", caller.GetName(), need.Resource, need.Name))
		}
	}
	return as, nil
}

// impersonated reads the headers, and lists what the caller must be allowed to impersonate.
func impersonated(header http.Header) (as *user.DefaultInfo, needs []authorizer.AttributesRecord) {
	as = &user.DefaultInfo{
		Name: header.Get(authenticationv1.ImpersonateUserHeader), UID: header.Get(authenticationv1.ImpersonateUIDHeader),
		Groups: slices.Clone(header.Values(authenticationv1.ImpersonateGroupHeader)), Extra: map[string][]string{},
	}
	for _, group := range as.Groups {
		needs = append(needs, authorizer.AttributesRecord{Resource: "groups", Name: group})
	}
	if namespace, name, err := serviceaccount.SplitUsername(as.Name); err == nil {
		needs = append(needs, authorizer.AttributesRecord{Resource: "serviceaccounts", Namespace: namespace, Name: name})
		if len(as.Groups) == 0 {
			as.Groups = serviceaccount.MakeGroupNames(namespace)
		}
	} else if as.Name != "" {
		needs = append(needs, authorizer.AttributesRecord{Resource: "users", Name: as.Name})
	}
	if as.UID != "" {
		needs = append(needs, authorizer.AttributesRecord{APIGroup: authenticationv1.GroupName, Resource: "uids", Name: as.UID})
	}
	for name, values := range header {
		if key, isExtra := strings.CutPrefix(name, authenticationv1.ImpersonateUserExtraHeaderPrefix); isExtra {
			key = strings.ToLower(key)
			if plain, err := url.PathUnescape(key); err == nil {
				key = plain
			}
			as.Extra[key] = values
			for _, value := range values {
				needs = append(needs, authorizer.AttributesRecord{APIGroup: authenticationv1.GroupName, Resource: "userextras", Subresource: key, Name: value})
			}
		}
	}
	if as.Name != user.Anonymous && !slices.Contains(as.Groups, user.AllUnauthenticated) {
		as.Groups = append(as.Groups, user.AllAuthenticated)
	}
	return as, needs
}
