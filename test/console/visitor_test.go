package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/test/harness"
)

// visitor keeps cookies as a browser does and a session as the page does, for the specs that need no page.
type visitor struct {
	base    string
	client  *http.Client
	session *string
}

func newVisitor(operator *harness.Operator) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{operator.APIURL, &http.Client{Jar: jar}, new(string)}
}

func (v visitor) at(operator *harness.Operator) visitor {
	return visitor{operator.APIURL, v.client, v.session}
}

type reply struct {
	Status int
	Header http.Header
	Body   string
	// Landing is the URL after redirects.
	Landing string
}

// do takes headers as pairs of name and value.
func (v visitor) do(method, path, body string, headers ...string) reply {
	GinkgoHelper()
	request, err := http.NewRequest(method, v.base+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	if *v.session != "" {
		request.Header.Set("Authorization", "Session "+*v.session)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, response.Header, string(text), response.Request.URL.String()}
}

func (v visitor) get(path string) reply        { return v.do(http.MethodGet, path, "") }
func (v visitor) post(path, body string) reply { return v.do(http.MethodPost, path, body) }

func (v visitor) postForm(path, fields string) reply {
	return v.do(http.MethodPost, path, fields, "Content-Type", "application/x-www-form-urlencoded")
}

func (v visitor) frame(html string) reply {
	return v.postForm("/v1/session/frame", "session="+*v.session+"&html="+url.QueryEscape(html))
}

func (v visitor) redeem(link string) reply {
	GinkgoHelper()
	_, ticket, _ := strings.Cut(link, "#ticket=")
	answer := v.postForm("/v1/session", "ticket="+ticket)
	if answer.Status == http.StatusOK {
		*v.session = decode[struct{ Session string }](answer).Session
	}
	return answer
}

// linkFor is the link that signs a token's holder in.
func linkFor(operator *harness.Operator, token string) string {
	GinkgoHelper()
	answer := newVisitor(operator).do(http.MethodPost, "/v1/caller/link", "", "Authorization", "Bearer "+token)
	return operator.APIURL + decode[struct{ Path string }](answer).Path
}

func signedIn(operator *harness.Operator, token string) visitor {
	GinkgoHelper()
	v := newVisitor(operator)
	Expect(v.redeem(linkFor(operator, token))).To(haveStatus(http.StatusOK))
	return v
}

// namespaces is for Eventually, since a replica learns of a new one from its watch.
func (v visitor) namespaces() ([]string, error) {
	var who caller
	err := json.Unmarshal([]byte(v.get("/v1/caller").Body), &who)
	return who.Namespaces, err
}

func decode[T any](r reply) (value T) {
	GinkgoHelper()
	Expect(r.Status).To(BeNumerically("<", http.StatusMultipleChoices), r.Body)
	Expect(json.Unmarshal([]byte(r.Body), &value)).To(Succeed())
	return value
}

func haveStatus(status int) OmegaMatcher { return HaveField("Status", status) }
func say(text string) OmegaMatcher       { return HaveField("Body", ContainSubstring(text)) }

func in(tenant *harness.Tenant, path string) string {
	return fmt.Sprintf("/v1/namespaces/%s/%s", tenant.Namespace, path)
}

func may(resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{"pabal.dev"}, Resources: []string{resource}, Verbs: verbs}
}

// bindGroup returns once the authorizer knows that a group has a role which may list history.
func bindGroup(ctx context.Context, tenant *harness.Tenant, group, role string) {
	GinkgoHelper()
	Expect(tenant.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, GenerateName: "group-"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}},
	})).To(Succeed())
	Eventually(func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			Groups:             []string{group},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: tenant.Namespace, Verb: "list", Group: "pabal.dev", Resource: "history"},
		}}
		err := tenant.Create(ctx, review)
		return review.Status.Allowed, err
	}).Should(BeTrue())
}
