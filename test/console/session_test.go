package console_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/test/harness"
)

type caller struct {
	Name               string
	Groups, Namespaces []string
}

var _ = Describe("A session", Ordered, ContinueOnFailure, func() {
	var operator, replica *harness.Operator
	var tenant *harness.Tenant
	BeforeAll(func() { operator, replica = cluster.StartOperator(), cluster.StartOperator("--leader-elect") })
	BeforeEach(func() { tenant = cluster.NewTenant() })

	It("is opened once by a link, holds on every replica, and ends on all of them", func() {
		link := linkFor(operator, tenant.Token("pabal-support"))
		v := newVisitor(replica)
		Expect(v.redeem(link)).To(SatisfyAll(haveStatus(http.StatusOK), HaveField("Header", Not(HaveKey("Set-Cookie")))))
		Expect(newVisitor(operator).redeem(link)).To(haveStatus(http.StatusUnauthorized))
		Eventually(v.at(operator).namespaces).Should(ConsistOf(tenant.Namespace))
		Expect(decode[struct{ Rights []string }](v.get(in(tenant, "rights"))).Rights).To(SatisfyAll(ContainElement("list history"), Not(ContainElement("create messages"))))

		Expect(v.do(http.MethodDelete, "/v1/session", "")).To(haveStatus(http.StatusNoContent))
		Expect(v.get("/v1/caller")).To(haveStatus(http.StatusUnauthorized))
		Eventually(v.at(operator).get).WithArguments("/v1/caller").Should(haveStatus(http.StatusUnauthorized))
		Expect(signedIn(operator, tenant.Token("pabal-support")).get("/v1/caller")).To(haveStatus(http.StatusOK))
	})

	It("impersonates only whom it was opened as, and only while its user may", func(ctx context.Context) {
		tenant.Token("pabal-support")
		support := "system:serviceaccount:" + tenant.Namespace + ":pabal-support"
		token := tenant.TokenWith(rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"serviceaccounts"}, Verbs: []string{"impersonate"}})
		var answer reply
		Eventually(func() reply {
			answer = newVisitor(operator).do(http.MethodPost, "/v1/caller/link", "", "Authorization", "Bearer "+token, "Impersonate-User", support)
			return answer
		}).Should(haveStatus(http.StatusOK))
		v := newVisitor(operator)
		Expect(v.redeem(decode[struct{ Path string }](answer).Path)).To(haveStatus(http.StatusOK))
		Expect(decode[caller](v.get("/v1/caller")).Name).To(Equal(support))
		Expect(decode[caller](signedIn(operator, token).do(http.MethodGet, "/v1/caller", "", "Impersonate-User", support)).Name).NotTo(Equal(support))

		Expect(tenant.DeleteAllOf(ctx, &rbacv1.RoleBinding{}, client.InNamespace(tenant.Namespace))).To(Succeed())
		Eventually(v.get).WithArguments("/v1/caller").WithTimeout(time.Minute).Should(SatisfyAll(haveStatus(http.StatusUnauthorized), say("may not impersonate")))
	})

	It("serves neither to send nor to make another link", func() {
		v := signedIn(operator, tenant.Token("pabal-admin"))
		Expect(v.post(in(tenant, "messages"), `{"channel": "email", "to": "a@example.com", "content": {"body": "Hello"}}`)).To(haveStatus(http.StatusForbidden))
		Expect(v.do(http.MethodPut, in(tenant, "subscribers/cancel"), `{}`)).To(haveStatus(http.StatusForbidden))
		Expect(v.post("/v1/caller/link", "")).To(haveStatus(http.StatusForbidden))
	})

	It("takes no action that another site asks for", func() {
		tenant.Add("Message", "later", text+", "+nextYears)
		v := signedIn(operator, tenant.Token("pabal-admin"))
		cancel := in(tenant, "messages/later/cancel")
		for _, path := range []string{cancel, in(tenant, "messages/later/retry"), "/v1/session", "/v1/session/frame"} {
			for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://elsewhere.example"}} {
				Expect(v.do(http.MethodPost, path, "{}", header...)).To(SatisfyAll(haveStatus(http.StatusForbidden), say("cross-origin")))
			}
		}
		Expect(v.do(http.MethodPost, cancel, "", "Sec-Fetch-Site", "same-origin")).To(haveStatus(http.StatusAccepted))
	})

	It("has its pages and its frame under their policies", func() {
		under := func(directive string) OmegaMatcher {
			return HaveField("Header", HaveKeyWithValue("Content-Security-Policy", ConsistOf(ContainSubstring(directive))))
		}
		Expect(newVisitor(operator).get("/")).To(SatisfyAll(under("default-src 'none'; script-src 'self';"), under("frame-ancestors 'none'")))
		Expect(newVisitor(operator).frame("<p>")).To(haveStatus(http.StatusUnauthorized))
		framed := signedIn(operator, tenant.Token("pabal-support")).frame(`<p>Hello<LINK rel="preconnect">`)
		Expect(framed).To(SatisfyAll(under("sandbox; default-src 'none';"), say("<p>Hello"), Not(say("<LINK"))))
	})

	DescribeTable("reads only with the matching right, in its own namespace",
		func(path, verb, resource string) {
			tenant.Add("MessageTemplate", "hello", "variants: [{channel: sms, body: Hello}]")
			tenant.Add("Message", "later", text+", "+nextYears)
			allowed := signedIn(operator, tenant.TokenWith(may(resource, verb)))
			Eventually(allowed.get).WithArguments(in(tenant, path)).Should(haveStatus(http.StatusOK))
			Expect(allowed.get(in(cluster.NewTenant(), path))).To(haveStatus(http.StatusForbidden))
			Expect(signedIn(operator, tenant.TokenWith(may("history", "list"))).get(in(tenant, path))).To(haveStatus(http.StatusForbidden))
			Expect(newVisitor(operator).get(in(tenant, path))).To(haveStatus(http.StatusUnauthorized))
		},
		EntryDescription("%s by %s %s"),
		Entry(nil, "providers", "list", "channelproviders"),
		Entry(nil, "templates", "list", "messagetemplates"),
		Entry(nil, "templates/hello", "get", "messagetemplates"),
		Entry(nil, "types", "list", "notificationtypes"),
		Entry(nil, "backlog", "get", "stats"),
		Entry(nil, "sends", "list", "messagebatches"),
		Entry(nil, "notifications", "list", "notifications"),
		Entry(nil, "messages/later/text", "get", "messages"),
		Entry(nil, "messages/later/retry", "get", "messages"),
	)
})
