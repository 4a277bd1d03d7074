// Package monitoring_test holds the alert rules and the dashboard against promtool
// and a real operator, and follows traces into an OTLP collector.
package monitoring_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestMonitoring(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "monitoring")
}

var (
	cluster  *harness.Cluster
	database harness.Database
)

var _ = BeforeSuite(func() { cluster, database = harness.StartCluster(), harness.StartPostgres().NewDatabase() })

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// team is a namespace with a provider, a NotificationType "news", and an administrator.
type team struct {
	*harness.Tenant
	*harness.Receiver
	api, token string
}

func newTeam(operator *harness.Operator) *team {
	GinkgoHelper()
	t := &team{Tenant: cluster.NewTenant(), Receiver: harness.NewReceiver(), api: operator.APIURL}
	t.token = t.Token("pabal-admin")
	t.AddProvider("gateway", fmt.Sprintf("channels: [email], webhook: {url: %q}", t.URL))
	t.Add("MessageTemplate", "news", "variants: [{channel: email, subject: News, body: "+secretText+"}]")
	t.Add("NotificationType", "news", "template: news, channels: [email]")
	DeferCleanup(func(ctx context.Context) {
		for _, kind := range []client.Object{&v1alpha1.Notification{}, &v1alpha1.MessageSource{}} {
			Expect(cluster.DeleteAllOf(ctx, kind, client.InNamespace(t.Namespace))).To(Succeed())
		}
	})
	return t
}

const secretText = "swordfish"

func email(n int, more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf(`"channel": "email", "to": "user%d@example.com", "content": {"body": %q}`, n, secretText)), ", ") + "}"
}

// post returns the status, and the id if there is one.
func (t *team) post(path, body, traceparent string) (int, string) {
	GinkgoHelper()
	request := must(http.NewRequest(http.MethodPost, t.api+"/v1/namespaces/"+t.Namespace+"/"+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+t.token)
	if traceparent != "" {
		request.Header.Set("Traceparent", traceparent)
	}
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	var answer struct{ ID string }
	Expect(json.Unmarshal(must(io.ReadAll(response.Body)), &answer)).To(Succeed())
	return response.StatusCode, answer.ID
}

func (t *team) send(path, body, traceparent string) string {
	GinkgoHelper()
	status, id := t.post(path, body, traceparent)
	Expect(status).To(BeNumerically("<", http.StatusMultipleChoices))
	return id
}

func (t *team) addFans(count int) {
	GinkgoHelper()
	items := make([]string, count)
	for n := range items {
		items[n] = fmt.Sprintf(`{"id": "fan%d", "email": "fan%[1]d@example.com", "topics": ["fans"]}`, n)
	}
	t.send("subscribers", `{"items": [`+strings.Join(items, ", ")+`]}`, "")
}

// readKafka adds the source "in", whose topic holds some records.
func (t *team) readKafka(records ...*kgo.Record) {
	GinkgoHelper()
	kafka := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in")))
	DeferCleanup(kafka.Close)
	producer := must(kgo.NewClient(kgo.SeedBrokers(kafka.ListenAddrs()...), kgo.DefaultProduceTopic("in")))
	defer producer.Close()
	Expect(producer.ProduceSync(context.Background(), records...).FirstErr()).To(Succeed())
	t.Add("MessageSource", "in", fmt.Sprintf("kafka: {brokers: [%q], topic: in, group: pabal}", kafka.ListenAddrs()[0]))
}
