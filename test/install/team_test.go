package install_test

import (
	"encoding/json"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// team is a namespace with the type news, and its administrator.
type team struct {
	*harness.Tenant
	token string
}

func newTeam(tenant *harness.Tenant) team {
	GinkgoHelper()
	addNews(tenant)
	return team{tenant, tenant.Token("pabal-admin", "pabal")}
}

// try calls the REST API. Its body is YAML in flow style, without the outer braces.
func (t team) try(p *pod, method, path, body string) reply {
	GinkgoHelper()
	if body != "" {
		body = string(must(yaml.YAMLToJSON([]byte("{" + body + "}"))))
	}
	return request(method, p.url(p.scheme, "pabal", "api")+"/v1/namespaces/"+t.Namespace+"/"+path, t.token, body)
}

// post returns the id of what was accepted.
func (t team) post(p *pod, path, body string) string {
	GinkgoHelper()
	answer := t.try(p, http.MethodPost, path, body)
	Expect(answer.Status).To(Equal(http.StatusAccepted), answer.Body)
	var accepted struct{ ID string }
	if answer.Body != "" {
		Expect(json.Unmarshal([]byte(answer.Body), &accepted)).To(Succeed())
	}
	return accepted.ID
}

// sendBoth sends a Message and a Notification to their end.
func (t team) sendBoth(p *pod) {
	GinkgoHelper()
	// The database is migrated a moment after the operator is ready.
	Eventually(func() reply { return t.try(p, http.MethodPut, "subscribers/kim", "email: kim@example.com") }).
		Should(HaveField("Status", BeNumerically("<", 300)))
	message, notification := t.post(p, "messages", anEmail), t.post(p, "notifications", anEvent)
	Eventually(t.MessageStatus(message)).Should(HaveField("Phase", v1alpha1.PhaseSent))
	Eventually(notificationPhase(t.Tenant, notification)).Should(Equal(v1alpha1.PhaseSent))
}

func beUnserved(namespace string) OmegaMatcher {
	return SatisfyAll(HaveField("Status", http.StatusForbidden), HaveField("Body", ContainSubstring("does not serve the namespace "+namespace)))
}
