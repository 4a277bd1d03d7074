package doctor

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
)

const (
	reviewsAtOnce = 8
	// rightsShown is enough to tell a missing rule from a missing role.
	rightsShown = 12
)

// checkRights asks the cluster about each right of the shipped roles, so it works when the operator does not.
func (e *examination) checkRights(ctx context.Context) []Finding {
	const subject = "Rights"
	needed, err := e.neededRights()
	if err != nil {
		return one(Problem, subject, err.Error(), "")
	}
	who := serviceaccount.MakeUsername(e.OperatorNamespace, e.ServiceAccount)
	groups := append(serviceaccount.MakeGroupNames(e.OperatorNamespace), user.AllAuthenticated)
	if e.facts != nil {
		who, groups = e.facts.User, e.facts.Groups
	}

	lacking := make([]string, len(needed))
	var reviews errgroup.Group
	reviews.SetLimit(reviewsAtOnce)
	for i := range needed {
		reviews.Go(func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: who, Groups: groups, ResourceAttributes: &needed[i]}}
			err := e.kube.Create(ctx, review)
			if !review.Status.Allowed {
				lacking[i] = describe(&needed[i])
			}
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return failedToCheck(subject, err)
	}
	if lacking = slices.DeleteFunc(lacking, func(right string) bool { return right == "" }); len(lacking) == 0 {
		return one(OK, subject, who+" has all that it needs.", "")
	}
	mend := "Apply the roles and bindings of the operator's release again."
	if e.facts == nil && e.Namespace == "" {
		mend += " If it has --watch-namespaces, check each with --namespace instead."
	}
	return one(Problem, subject, who+" may not: "+firstOf(lacking, rightsShown)+".", mend)
}

func (e *examination) neededRights() (needed []authorizationv1.ResourceAttributes, err error) {
	everywhere, atHome, err := config.OperatorRules()
	for _, right := range rightsOf(atHome) {
		right.Namespace = e.OperatorNamespace
		needed = append(needed, right)
	}
	for _, right := range rightsOf(everywhere) {
		namespaces := []string{""}
		switch {
		case right.Group == v1alpha1.SchemeGroupVersion.Group || right.Resource == "secrets":
			namespaces = e.namespaces()
		case right.Name == "extension-apiserver-authentication":
			namespaces = []string{metav1.NamespaceSystem}
		}
		for _, namespace := range namespaces {
			right.Namespace = namespace
			needed = append(needed, right)
		}
	}
	return needed, err
}

func rightsOf(rules []rbacv1.PolicyRule) (rights []authorizationv1.ResourceAttributes) {
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, path := range rule.Resources {
			resource, subresource, _ := strings.Cut(path, "/")
			for _, name := range names {
				for _, verb := range rule.Verbs {
					// The generator writes a rule for each group.
					rights = append(rights, authorizationv1.ResourceAttributes{Verb: verb, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource, Name: name})
				}
			}
		}
	}
	return rights
}

func describe(right *authorizationv1.ResourceAttributes) string {
	words := []string{right.Verb, strings.TrimSuffix(right.Resource+"/"+right.Subresource, "/")}
	if right.Name != "" {
		words = append(words, right.Name)
	}
	if right.Namespace != "" {
		words = append(words, "in", right.Namespace)
	}
	return strings.Join(words, " ")
}
