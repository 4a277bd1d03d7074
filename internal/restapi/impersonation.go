package restapi

import (
	"context"
	"fmt"
	"maps"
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

// persona is a user whom a caller impersonates.
type persona struct {
	user.Info
	caller user.Info
	header http.Header
}

// unmasked returns who really calls, and the headers with which they impersonate, if they do.
func unmasked(who user.Info) (user.Info, http.Header) {
	as, isPersona := who.(persona)
	if !isPersona {
		return who, nil
	}
	header := as.header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !strings.HasPrefix(name, "Impersonate-") })
	return as.caller, header
}

// impersonate returns whom some headers ask to act as, under the API server's rules.
func (g *Guard) impersonate(ctx context.Context, caller user.Info, header http.Header) (user.Info, error) {
	as, needs := impersonated(header)
	if len(needs) == 0 {
		return caller, nil
	}
	if as.Name == "" {
		return nil, huma.Error400BadRequest("impersonation needs the header " + authenticationv1.ImpersonateUserHeader)
	}
	for _, need := range needs {
		need.User, need.Verb, need.ResourceRequest = caller, "impersonate", true
		decision, _, err := g.rights.Authorize(ctx, need)
		if err != nil {
			return nil, fmt.Errorf("reviewing an impersonation: %w", err)
		}
		if decision != authorizer.DecisionAllow {
			return nil, huma.Error403Forbidden(fmt.Sprintf("%s may not impersonate %s %q", caller.GetName(), need.Resource, need.Name))
		}
	}
	return persona{as, caller, header}, nil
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
