// Package marketing_test drives the check at each claim, unsubscribing and the
// preferences page through the real program, control plane and PostgreSQL.
package marketing_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestMarketing(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "marketing")
}

const (
	// email and text are the specs of plain Messages, to which ad and ofNews add.
	email  = "channel: email, to: kim@example.com, content: {subject: Hello, body: World}, "
	text   = `channel: sms, to: "+821012345678", content: {body: 봄 할인}, `
	ad     = "purpose: marketing, "
	ofNews = "subscriber: kim, notificationType: news, "

	addresses = `email: kim@example.com, phone: "+821012345678", `
	// consenting covers the night too, so that no spec depends on the time in Korea.
	consenting = "consent: {email: {marketing: true}, sms: {marketing: true, night: true}}, "
)

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
	operator *harness.Operator
	team     *harness.Tenant
	receiver *harness.Receiver
	admin    string

	beAccepted = harness.BeAccepted
)

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
	operator = cluster.StartOperator(postgres.NewDatabase().Flag())
})

var _ = BeforeEach(func() {
	team, receiver = cluster.NewTenant(), harness.NewReceiver()
	admin = team.Token("pabal-admin")
	team.AddProvider("vendor", receiver.Provider())
	// The spec before may have ended an outage only just now.
	Eventually(func() int { return callAPI(http.MethodGet, "subscribers", "").status }).Should(Equal(http.StatusOK))
})

type reply struct {
	status int
	header http.Header
	body   string
}

// call takes headers as names and values in turn.
func call(method, url, body string, headers ...string) reply {
	GinkgoHelper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, response.Header, string(read)}
}

// asJSON reads YAML in flow style, without the outer braces.
func asJSON(fields string) string {
	GinkgoHelper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

func callAPI(method, path, fields string) reply {
	GinkgoHelper()
	url := operator.APIURL + "/v1/namespaces/" + team.Namespace + "/" + path
	return call(method, url, asJSON(fields), "Authorization", "Bearer "+admin, "Content-Type", "application/json")
}

// api is callAPI for what must succeed.
func api(method, path, fields string) string {
	GinkgoHelper()
	answer := callAPI(method, path, fields)
	Expect(answer.status).To(BeNumerically("<", 300), answer.body)
	return answer.body
}

func decode[T any](body string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(body), &value)).To(Succeed(), body)
	return value
}

func setKim(fields string) {
	GinkgoHelper()
	api(http.MethodPatch, "subscribers/kim", fields)
}

func storedKim() v1alpha1.Subscriber {
	GinkgoHelper()
	return decode[v1alpha1.Subscriber](api(http.MethodGet, "subscribers/kim", ""))
}

// addType returns once the operator has the type.
func addType(name, spec string) {
	GinkgoHelper()
	team.Add("NotificationType", name, "template: t, "+spec)
	Eventually(harness.Read[v1alpha1.NotificationType](team, name)).Should(HaveField("Status.Conditions", Not(BeEmpty())))
}

// send creates a Message, and reads its status.
func send(name, spec string) func() (v1alpha1.MessageStatus, error) {
	GinkgoHelper()
	team.Add("Message", name, spec)
	return team.MessageStatus(name)
}

// deliver returns what the vendor got of a Message.
func deliver(name, spec string) harness.Arrival {
	GinkgoHelper()
	Eventually(send(name, spec)).Should(beAccepted())
	return receiver.Arrivals()[slices.Index(receiver.IDs(), name)]
}

func failAs(reason v1alpha1.Reason) OmegaMatcher { return harness.BeIn(v1alpha1.PhaseFailed, reason) }
func waitAs(reason v1alpha1.Reason) OmegaMatcher { return harness.BeIn(v1alpha1.PhasePending, reason) }
func say(words string) OmegaMatcher              { return HaveField("Message", ContainSubstring(words)) }
