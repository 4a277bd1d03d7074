package monitoring_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/otel/propagation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	pabal "github.com/pabal-dev/pabal/client"
	"github.com/pabal-dev/pabal/internal/tracing"
	"github.com/pabal-dev/pabal/test/harness"
)

const attempt = "send email"

func annotated(traceparent string) func(client.Object) {
	return func(object client.Object) { object.SetAnnotations(map[string]string{tracing.Annotation: traceparent}) }
}

// traceparents lists the header of each arrival whose id begins with a prefix.
func (t *team) traceparents(prefix string) func() []string {
	return func() (headers []string) {
		for _, arrival := range t.Arrivals() {
			if strings.HasPrefix(arrival.ID, prefix) {
				headers = append(headers, arrival.Header.Get("Traceparent"))
			}
		}
		return headers
	}
}

func startTraced(endpoint string) *harness.Operator {
	GinkgoT().Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
	GinkgoT().Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	return cluster.StartOperator(database.Flag())
}

var _ = Describe("A trace", Ordered, ContinueOnFailure, func() {
	var (
		spans    *collector
		operator *harness.Operator
		shop     *team
		caller   span
	)
	BeforeAll(func() {
		spans = startCollector()
		operator = startTraced(spans.httpURL)
	})
	BeforeEach(func() { shop, caller = newTeam(operator), newCaller() })

	It("goes from a REST caller through each attempt to the receiver", func() {
		var calls atomic.Int32
		shop.Answer(func(harness.Arrival) int {
			if calls.Add(1) == 1 {
				return http.StatusInternalServerError
			}
			return http.StatusOK
		})
		id := shop.send("messages", email(0, `"retry": {"maxAttempts": 2, "backoff": "100ms"}`), caller.traceparent())
		intake := spans.only(caller.Trace, "sendMessage")
		Expect(intake).To(And(HaveField("Parent", caller.ID), HaveField("Service", "pabal"), HaveField("Attributes", HaveKeyWithValue("pabal.id", id))))
		Eventually(spans.of(caller.Trace, attempt)).Should(HaveExactElements(HaveField("Failed", true), HaveField("Failed", false)))
		attempts := spans.of(caller.Trace, attempt)()
		Expect(attempts).To(HaveEach(And(HaveField("Parent", intake.ID), HaveField("Attributes", HaveKeyWithValue("pabal.provider", "gateway")))))
		Expect(shop.traceparents(id)()).To(Equal([]string{attempts[0].traceparent(), attempts[1].traceparent()}))
	})

	It("stays with its own request when several share a batch", func() {
		callers, ids := make([]span, 40), make([]string, 40)
		var requests sync.WaitGroup
		for n := range callers {
			callers[n] = newCaller()
			requests.Go(func() {
				defer GinkgoRecover()
				ids[n] = shop.send("messages", email(n), callers[n].traceparent())
			})
		}
		requests.Wait()
		Expect(ids).To(ContainElement(ContainSubstring(":")))
		for n, caller := range callers {
			Expect(spans.only(caller.Trace, attempt).Attributes).To(HaveKeyWithValue("pabal.id", ids[n]))
		}
	})

	It("is no part of what an idempotency key stands for", func() {
		for path, body := range map[string]string{
			"messages":      email(0, `"idempotencyKey": "message"`),
			"batches":       fmt.Sprintf(`{"idempotencyKey": "batch", "entries": %q}`, email(0)),
			"notifications": `{"idempotencyKey": "event", "type": "news", "to": {"topic": "fans"}}`,
		} {
			first := shop.send(path, body, caller.traceparent())
			Expect(shop.send(path, body, newCaller().traceparent())).To(Equal(first))
		}
	})

	It("begins at intake if the caller's is malformed, and tells of a refusal without its words", func() {
		id := shop.send("messages", email(0), "00-nonsense")
		Eventually(shop.traceparents(id)).Should(ConsistOf(MatchRegexp(`^00-[0-9a-f]{32}-[0-9a-f]{16}-01$`)))
		shop.post("messages", email(0, `"priority": "`+secretText+`"`), caller.traceparent())
		Expect(spans.only(caller.Trace, "sendMessage")).To(And(HaveField("Failed", true), HaveField("Attributes", HaveKeyWithValue("error.type", "422"))))
	})

	It("goes on from the Go client's context, and passes over a malformed annotation", func(ctx context.Context) {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": caller.traceparent()})
		must(must(pabal.New(cluster.Config, shop.Namespace)).Send(ctx, pabal.Text(v1alpha1.ChannelEmail, "user0@example.com", secretText)))
		Expect(spans.only(caller.Trace, attempt).Parent).To(Equal(caller.ID))

		shop.Add("Message", "odd", "channel: email, to: user0@example.com, template: news", annotated("two\r\nlines"))
		Eventually(shop.traceparents("odd")).Should(Equal([]string{""}))
	})

	It("goes on from a record's header and from a CloudEvent", func() {
		binary, structured := newCaller(), newCaller()
		shop.readKafka(
			&kgo.Record{Value: []byte(email(0)), Headers: []kgo.RecordHeader{{Key: "traceparent", Value: []byte(caller.traceparent())}}},
			&kgo.Record{Value: []byte(email(1)), Headers: []kgo.RecordHeader{{Key: "ce_traceparent", Value: []byte(binary.traceparent())}}},
			kgo.StringRecord(fmt.Sprintf(`{"specversion": "1.0", "source": "/shop", "id": "1", "traceparent": %q, "data": %s}`, structured.traceparent(), email(2))),
		)
		for _, producer := range []span{caller, binary, structured} {
			intake := spans.only(producer.Trace, "storeRecord")
			Expect(intake.Parent).To(Equal(producer.ID))
			Expect(spans.only(producer.Trace, attempt).Parent).To(Equal(intake.ID))
		}
	})

	DescribeTable("reaches all of many recipients, and has spans for a hundred", func(path, body string) {
		const recipients = 250
		shop.addFans(recipients)
		shop.send(path, body, caller.traceparent())
		Eventually(shop.Count).Should(Equal(recipients))
		Expect(shop.traceparents("")()).To(HaveEach(HavePrefix("00-" + caller.Trace)))
		Expect(strings.Count(strings.Join(shop.traceparents("")(), " ")+" ", "-01 ")).To(Equal(100))
		Eventually(spans.of(caller.Trace, attempt)).Should(HaveLen(100))
	},
		Entry("of a Notification", "notifications", `{"type": "news", "to": {"topic": "fans"}}`),
		Entry("of a batch", "batches", fmt.Sprintf(`{"entries": %q}`, strings.Repeat(email(0)+"\n", 250))),
	)

	It("survives a crash, and goes by gRPC too", func() {
		id := shop.send("messages", email(0, `"provider": "later"`), caller.traceparent())
		intake := spans.only(caller.Trace, "sendMessage")
		operator.Kill().Wait(time.Minute)

		GinkgoT().Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
		GinkgoT().Setenv("OTEL_SERVICE_NAME", "successor")
		startTraced(spans.grpcURL)
		shop.AddProvider("later", shop.Provider())
		Expect(spans.only(caller.Trace, attempt)).To(And(
			HaveField("Parent", intake.ID), HaveField("Service", "successor"), HaveField("Attributes", HaveKeyWithValue("pabal.id", id))))
	})

	AfterAll(func() {
		Expect(spans.everything()).To(ContainSubstring(attempt))
		Expect(spans.everything()).NotTo(Or(ContainSubstring(secretText), ContainSubstring("@example.com"), ContainSubstring(shop.token), ContainSubstring("127.0.0.1")))
	})
})

var _ = It("Without an endpoint, no trace is stored or passed on", func() {
	shop := newTeam(startTraced(""))
	id := shop.send("messages", email(0), newCaller().traceparent())
	shop.Add("Message", "annotated", "channel: email, to: user0@example.com, template: news", annotated(newCaller().traceparent()))
	Eventually(shop.traceparents("")).Should(Equal([]string{"", ""}))
	Expect(harness.Read[v1alpha1.Message](shop.Tenant, id)()).To(HaveField("Annotations", BeEmpty()))
})
