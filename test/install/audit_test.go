package install_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/test/harness"
)

func operatorUser(namespace string) string {
	return "system:serviceaccount:" + namespace + ":pabal-operator"
}

// right is one verb on one resource. An empty Namespace or Name is any.
type right struct{ Verb, Group, Resource, Namespace, Name string }

func (r right) covers(asked right) bool {
	return r.Verb == asked.Verb && r.Group == asked.Group && r.Resource == asked.Resource &&
		(r.Namespace == "" || r.Namespace == asked.Namespace) && (r.Name == "" || r.Name == asked.Name)
}

// auditLog is the API server's own record of what one user asked for.
type auditLog struct{ policy, path string }

func newAuditLog(user string) auditLog {
	folder := GinkgoT().TempDir()
	policy := fmt.Appendf(nil, "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [RequestReceived]\nrules: [{level: Metadata, users: [%q]}]", user)
	return auditLog{write(filepath.Join(folder, "policy.yaml"), policy), filepath.Join(folder, "audit.log")}
}

func (a auditLog) serverFlags() map[string]string {
	return map[string]string{"audit-policy-file": a.policy, "audit-log-path": a.path}
}

// asked returns the requests on which the authorizer decided "allow", or "forbid".
func (a auditLog) asked(decision string) (rights []right) {
	GinkgoHelper()
	for line := range bytes.Lines(must(os.ReadFile(a.path))) {
		var event struct {
			Verb        string
			ObjectRef   struct{ APIGroup, Resource, Subresource, Namespace, Name string }
			Annotations map[string]string
		}
		// The last line may be half written.
		if json.Unmarshal(line, &event) == nil && event.Annotations["authorization.k8s.io/decision"] == decision {
			on := event.ObjectRef
			rights = append(rights, right{event.Verb, on.APIGroup, path.Join(on.Resource, on.Subresource), on.Namespace, on.Name})
		}
	}
	return rights
}

func (a auditLog) unused(granted []right) []right {
	used := a.asked("allow")
	return slices.DeleteFunc(slices.Clone(granted), func(r right) bool { return slices.ContainsFunc(used, r.covers) })
}

// grantedTo spells out every role that the cluster binds to the operator's account.
func grantedTo(home *harness.Tenant) (granted []right) {
	GinkgoHelper()
	ctx := context.Background()
	add := func(subjects []rbacv1.Subject, ref rbacv1.RoleRef, namespace string) {
		if !slices.Contains(subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: home.Namespace, Name: "pabal-operator"}) {
			return
		}
		var role rbacv1.Role
		var clusterRole rbacv1.ClusterRole
		if ref.Kind == "Role" {
			Expect(home.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &role)).To(Succeed())
		} else {
			Expect(home.Get(ctx, client.ObjectKey{Name: ref.Name}, &clusterRole)).To(Succeed())
		}
		for _, rule := range slices.Concat(role.Rules, clusterRole.Rules) {
			granted = append(granted, spellOut(rule, namespace)...)
		}
	}
	var everywhere rbacv1.ClusterRoleBindingList
	var local rbacv1.RoleBindingList
	Expect(home.List(ctx, &everywhere)).To(Succeed())
	Expect(home.List(ctx, &local)).To(Succeed())
	for _, binding := range everywhere.Items {
		add(binding.Subjects, binding.RoleRef, "")
	}
	for _, binding := range local.Items {
		add(binding.Subjects, binding.RoleRef, binding.Namespace)
	}
	return granted
}

func spellOut(rule rbacv1.PolicyRule, namespace string) (rights []right) {
	if len(rule.ResourceNames) == 0 {
		rule.ResourceNames = []string{""}
	}
	for _, verb := range rule.Verbs {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, name := range rule.ResourceNames {
					rights = append(rights, right{verb, group, resource, namespace, name})
				}
			}
		}
	}
	return rights
}

// mayList asks the authorizer about the operator's account.
func mayList(home *harness.Tenant, group, resource, namespace string) func() (bool, error) {
	return func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               operatorUser(home.Namespace),
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: group, Resource: resource, Namespace: namespace},
		}}
		err := home.Create(context.Background(), review)
		return review.Status.Allowed, err
	}
}

func expectConfined(home *harness.Tenant, inside, outside string) {
	GinkgoHelper()
	for resource, group := range map[string]string{"secrets": "", "messages": "pabal.dev"} {
		Eventually(mayList(home, group, resource, outside)).Should(BeFalse())
		Eventually(mayList(home, group, resource, inside)).Should(BeTrue())
	}
}
