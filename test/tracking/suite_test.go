// Package tracking_test follows opens, clicks, receipts, complaints and opt-outs through the real program.
package tracking_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestTracking(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tracking")
}

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
	database harness.Database
	operator *harness.Operator

	team     *harness.Tenant
	token    string
	receiver *harness.Receiver
)

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
	database = postgres.NewDatabase()
})

var _ = BeforeEach(func() {
	team, receiver = cluster.NewTenant(), harness.NewReceiver()
	token = team.Token("pabal-admin")
})

func addGateway() {
	GinkgoHelper()
	team.AddProvider("gateway", fmt.Sprintf("channels: [email, sms, push], webhook: {url: %q, reports: true}", receiver.URL))
}

// send creates a Message, and returns it as the receiver got it.
func send(name, spec string) harness.Arrival {
	GinkgoHelper()
	team.Add("Message", name, spec)
	Eventually(team.MessageStatus(name)).Should(harness.BeIn(v1alpha1.PhaseSending, v1alpha1.ReasonAwaitingReport))
	return receiver.Arrivals()[slices.Index(receiver.IDs(), name)]
}

type reply struct {
	Status int
	Header http.Header
	Body   string
}

// call follows no redirect.
func call(method, url, body string, header http.Header) reply {
	GinkgoHelper()
	request, err := http.NewRequestWithContext(context.Background(), method, url, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	if header != nil {
		request.Header = header
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, response.Header, string(text)}
}

func get(url string) reply        { return call(http.MethodGet, url, "", nil) }
func post(url, body string) reply { return call(http.MethodPost, url, body, nil) }

func api(method, path, body string) reply {
	return call(method, operator.APIURL+"/v1/namespaces/"+team.Namespace+"/"+path, body, http.Header{"Authorization": {"Bearer " + token}})
}

// engagement reads what history says that a delivery's recipient did.
func engagement(id string) func() (v1alpha1.Engagement, error) {
	return func() (v1alpha1.Engagement, error) {
		var found v1alpha1.Delivery
		answer := api(http.MethodGet, "messages/"+id, "")
		if answer.Status != http.StatusOK {
			return found.Engagement, fmt.Errorf("%d: %s", answer.Status, answer.Body)
		}
		err := json.Unmarshal([]byte(answer.Body), &found)
		return found.Engagement, err
	}
}

func have(field string) OmegaMatcher { return HaveField(field, Not(BeNil())) }

// outage crashes Postgres. The function returned brings it back, and waits until the operator knows.
func outage() (end func()) {
	resume := postgres.Outage()
	return func() {
		GinkgoHelper()
		resume()
		Eventually(func() reply { return api(http.MethodGet, "stats", "") }).Should(HaveField("Status", http.StatusOK))
	}
}
