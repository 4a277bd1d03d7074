// Package inbox_test uses inboxes as apps and browsers do: one replica sends, and the other is read.
package inbox_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var (
	cluster          *harness.Cluster
	postgres         *harness.Postgres
	database         harness.Database
	leader, follower *harness.Operator
)

func TestInbox(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "inbox")
}

func startReplica(flags ...string) *harness.Operator {
	GinkgoHelper()
	return cluster.StartOperator(append(flags, "--leader-elect", "--lease-duration=5m")...)
}

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
	database = postgres.NewDatabase()
	leader = startReplica(database.Flag())
	Eventually(leader.Err).Should(gbytes.Say(`"msg":"Sending"`))
	follower = startReplica(database.Flag())
})

type reply struct {
	Status int
	Header http.Header
	Body   string
}

func request(method, url, token, body string, header ...string) *http.Response {
	GinkgoHelper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	return response
}

func call(method, url, token, body string, header ...string) reply {
	GinkgoHelper()
	response := request(method, url, token, body, header...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, response.Header, string(text)}
}

func decode[T any](r reply) (value T) {
	GinkgoHelper()
	Expect(r).To(HaveField("Status", http.StatusOK))
	Expect(json.Unmarshal([]byte(r.Body), &value)).To(Succeed())
	return value
}

func beProblem(status int, text string) OmegaMatcher {
	return SatisfyAll(
		HaveField("Status", status),
		HaveField("Header", HaveKeyWithValue("Content-Type", ConsistOf("application/problem+json"))),
		HaveField("Body", ContainSubstring(text)),
	)
}

func succeed() OmegaMatcher { return HaveField("Status", BeNumerically("<", 300)) }

func beDelivered() OmegaMatcher { return harness.BeIn(v1alpha1.PhaseSent, v1alpha1.ReasonDelivered) }

// app is a namespace, and the service that keeps its subscribers.
type app struct {
	*harness.Tenant
	token string
	sent  int
}

func newApp() *app {
	GinkgoHelper()
	tenant := cluster.NewTenant()
	return &app{Tenant: tenant, token: tenant.Token("pabal-sender")}
}

func (a *app) rest(method, path, body string) reply {
	GinkgoHelper()
	return call(method, leader.APIURL+"/v1/namespaces/"+a.Namespace+"/"+path, a.token, body)
}

// user is a subscriber with a token.
type user struct {
	Token     string
	ExpiresAt time.Time
}

func (a *app) signUp(id string) user {
	GinkgoHelper()
	Eventually(func() reply { return a.rest(http.MethodPut, "subscribers/"+id, "{}") }).Should(succeed())
	return a.signIn(id, "")
}

func (a *app) signIn(id, body string) user {
	GinkgoHelper()
	return decode[user](a.rest(http.MethodPost, "subscribers/"+id+"/token", body))
}

// register creates an in-app Message with more fields in YAML, and returns its name.
func (a *app) register(to, fields string) string {
	GinkgoHelper()
	a.sent++
	name := fmt.Sprintf("message-%d", a.sent)
	a.Add("Message", name, fmt.Sprintf("channel: inapp, to: %q, %s", to, fields))
	return name
}

// send returns once the Message is in the inbox.
func (a *app) send(to, content string) string {
	GinkgoHelper()
	name := a.register(to, "content: {"+content+"}")
	Eventually(a.MessageStatus(name)).Should(beDelivered())
	return name
}

// fill puts so many items into an inbox.
func (a *app) fill(to string, count int) {
	GinkgoHelper()
	a.sent++
	name, entries := fmt.Sprintf("batch-%d", a.sent), strings.Repeat(fmt.Sprintf(`{"to": %q}`+"\n", to), count)
	a.Add("MessageBatch", name, fmt.Sprintf("channel: inapp, content: {body: Filler}, entries: %q", entries))
	Eventually(a.BatchStatus(name)).Should(HaveField("Sent", BeEquivalentTo(count)))
}

type item struct {
	ID, Category, Subject, Body, URL string
	Data                             json.RawMessage
	CreatedAt                        time.Time
	ReadAt                           *time.Time
}

type page struct {
	Items []item
	Next  string
}

func (u user) get(path string) reply {
	return call(http.MethodGet, follower.PublicURL+path, u.Token, "")
}
func (u user) post(path string) reply {
	return call(http.MethodPost, leader.PublicURL+path, u.Token, "")
}
func (u user) items() []item { return decode[page](u.get("/inbox")).Items }
func (u user) unread() int   { return decode[struct{ Unread int }](u.get("/inbox/unread")).Unread }

type event struct{ ID, Name, Data string }

// stream opens a stream as an EventSource does. The channel is closed when the stream ends.
func (u user) stream(at *harness.Operator, header ...string) <-chan event {
	GinkgoHelper()
	response := request(http.MethodGet, at.PublicURL+"/inbox/stream?token="+u.Token, "", "", header...) //nolint:bodyclose // It is closed when the spec ends.
	DeferCleanup(response.Body.Close)
	Expect(response).To(HaveHTTPHeaderWithValue("Content-Type", "text/event-stream"))
	events := make(chan event, 2000)
	go func() {
		defer close(events)
		fields := map[string]string{}
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			name, value, _ := strings.Cut(lines.Text(), ": ")
			if fields[name] = value; name == "" && fields["event"] != "" {
				events <- event{fields["id"], fields["event"], fields["data"]}
				clear(fields)
			}
		}
	}()
	return events
}

func next(events <-chan event) (e event) {
	GinkgoHelper()
	Eventually(events).WithPolling(time.Millisecond).Should(Receive(&e))
	return e
}

func beItem(text string) OmegaMatcher {
	return SatisfyAll(HaveField("Name", "item"), HaveField("Data", ContainSubstring(text)))
}

func beUnread(count int) OmegaMatcher {
	return SatisfyAll(HaveField("Name", "unread"), HaveField("Data", HavePrefix(`{"unread":%d,`, count)))
}
