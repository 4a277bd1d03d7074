package sources_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kgo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/test/harness"
)

func event(id, data string) string {
	return fmt.Sprintf(`{"specversion": "1.0", "type": "com.example.send", "source": "/shop", "id": %q, "data": %s}`, id, data)
}

func keyed(key, spec string) string { return fmt.Sprintf(`{"idempotencyKey": %q, %s`, key, spec[1:]) }

var _ = Describe("Records", Ordered, ContinueOnFailure, func() {
	var operator *harness.Operator
	BeforeAll(func() { operator = cluster.StartOperator(postgres.NewDatabase().Flag()) })

	history := func(t team, query string) func() (string, error) {
		token := t.Token("pabal-support")
		return func() (string, error) {
			request := must(http.NewRequest(http.MethodGet, operator.APIURL+"/v1/namespaces/"+t.Namespace+"/messages?"+query, nil))
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			return string(must(io.ReadAll(response.Body))), nil
		}
	}

	for _, kind := range brokers {
		It("of "+kind.name+" are sent bare or from CloudEvents, and the bad ones become dead letters", func(ctx context.Context) {
			b := kind.new()
			team := newTeam().read(b.spec(deadLetters), b.secret())
			b.publish(nil, email(0), email(0), event("e1", email(1)), keyed("order-3", email(3)))
			b.publish(map[string]string{"ce_specversion": "1.0", "ce_source": "/shop", "ce_id": "e2"}, email(2))
			Eventually(team.receiver.Count).Should(Equal(5))

			bad := []string{"not JSON", `{"channel": "email", "content": {"body": "Hello"}}`, keyed("order-3", email(4))}
			b.publish(nil, append(bad, event("e2", email(2)), event("e1", email(1)), email(5))...)
			Eventually(team.status).Should(And(counts(6, 2, 3), lagOf(0), HaveField("Broker", kind.name), HaveField("LastRejection", ContainSubstring("went to"))))
			Expect(b.deadLetters()).To(ConsistOf(
				And(HaveField("Body", bad[0]), HaveField("Reason", ContainSubstring("not a JSON object"))),
				And(HaveField("Body", bad[1]), HaveField("Reason", "to: Required value")),
				And(HaveField("Body", bad[2]), HaveField("Reason", ContainSubstring("used for a different request"))),
			))
			team.awaitFinished(ctx)
			Expect(team.reached()).To(ConsistOf(user(0), user(0), user(1), user(2), user(3), user(5)))
		})
	}

	It("are kept as FAILED deliveries when the dead-letter destination does not take them", func(ctx context.Context) {
		var teams []team
		for _, kind := range brokers {
			b := kind.new()
			b.publish(nil, `{"to": "kim@example.com", "channel": "email", "txet": "Hello"}`, email(1))
			teams = append(teams, newTeam().read(b.spec("missing"), b.secret()))
		}
		for _, team := range teams {
			Eventually(team.status).Should(And(counts(1, 0, 1), lagOf(0), HaveField("LastRejection", MatchRegexp("is kept as rejected-.*missing did not take it"))))
			team.awaitFinished(ctx)
			Expect(team.reached()).To(ConsistOf(user(1)))
		}
	})

	It("that were rejected stay in history, once, after their object has gone", func(ctx context.Context) {
		queue := rabbit.newQueue()
		queue.id = func() string { return "the same" }
		const misspelt = `{"to": "kim@example.com", "channel": "email", "txet": "Hello"}`
		team := teamReading(queue)
		queue.publish(nil, misspelt, "\xff\x00")
		Eventually(team.status).Should(counts(0, 0, 2))
		team.awaitFinished(ctx)
		Expect(cluster.DeleteAllOf(ctx, &v1alpha1.MessageBatch{}, client.InNamespace(team.Namespace))).To(Succeed())

		queue.publish(nil, misspelt)
		Eventually(team.status).Should(counts(0, 1, 2))
		Expect(team.deliveries(ctx)).To(BeEmpty())
		Eventually(history(team, "to=kim@example.com")).Should(And(ContainSubstring(`"FAILED"`), ContainSubstring("txet")))
		Eventually(history(team, "category="+source.RejectedCategory)).Should(Satisfy(func(page string) bool { return strings.Count(page, `"Invalid"`) == 2 }))
	})

	It("may be Notifications", func(ctx context.Context) {
		topic := newKafka()
		team := teamReading(topic)
		const comment = `{"type": "comment", "to": {"subscribers": ["u1"]}}`
		topic.publish(nil, event("n1", comment), `{"type": "comment", "to": {}}`)
		Eventually(team.status).Should(And(counts(1, 0, 1), lagOf(0)))
		topic.publish(nil, event("n1", comment), email(1))
		Eventually(team.status).Should(And(lagOf(0), WithTransform(func(s v1alpha1.MessageSourceStatus) int64 { return s.Accepted + s.Repeated }, BeEquivalentTo(3))))
		var stored v1alpha1.NotificationList
		Expect(cluster.List(ctx, &stored, client.InNamespace(team.Namespace))).To(Succeed())
		Expect(stored.Items).To(ConsistOf(HaveField("Spec.IdempotencyKey", "ce:/shop n1")))
	})

	It("of a backlog share batches of a modest size", func(ctx context.Context) {
		topic := newKafka()
		topic.publish(nil, series(func(n int) string { return strings.Replace(email(n), "Hello", rand.Text()+rand.Text()+rand.Text(), 1) }, 0, 2500)...)
		team := teamReading(topic)
		Eventually(team.status).Should(And(counts(2500, 0, 0), lagOf(0)))
		Eventually(team.receiver.Times).Should(And(HaveLen(2500), HaveEach(1)))
		var batches v1alpha1.MessageBatchList
		Expect(cluster.List(ctx, &batches, client.InNamespace(team.Namespace))).To(Succeed())
		Expect(len(batches.Items)).To(BeNumerically("<", 15))
		for _, batch := range batches.Items {
			Expect(len(batch.Spec.EntriesGzip)).To(BeNumerically("<=", 32<<10))
		}
	})

	It("of a Kafka topic that was made again are new, though their offsets are not", func() {
		topic := newKafka()
		topic.publish(nil, email(1))
		team := teamReading(topic)
		Eventually(team.status).Should(And(counts(1, 0, 0), lagOf(0)))
		team.Edit("MessageSource", "in", "spec: {suspend: true}")
		team.awaitReady(source.ReasonSuspended, HaveField("Status", BeEquivalentTo(corev1.ConditionTrue)))

		Expect(topic.DeleteTopic(inbound)).To(Succeed())
		Expect(topic.CreateTopic(inbound, 3, nil)).To(Succeed())
		topic.publish(nil, email(1))
		team.Edit("MessageSource", "in", "spec: {suspend: false, kafka: {group: afresh}}")
		Eventually(team.status).Should(counts(2, 0, 0))

		By("while another group finds nothing new in the same topic")
		team.Edit("MessageSource", "in", "spec: {kafka: {group: another}}")
		Eventually(team.status).Should(counts(2, 1, 0))
		Eventually(team.reached).Should(ConsistOf(user(1), user(1)))
	})

	It("of an aborted Kafka transaction are not sent", func(ctx context.Context) {
		topic := newKafka()
		producer := topic.client(kgo.TransactionalID("shop"), kgo.DefaultProduceTopic(inbound))
		defer producer.Close()
		for n, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
			Expect(producer.BeginTransaction()).To(Succeed())
			Expect(producer.ProduceSync(ctx, kgo.StringRecord(email(n))).FirstErr()).To(Succeed())
			Expect(producer.EndTransaction(ctx, end)).To(Succeed())
		}
		team := teamReading(topic)
		Eventually(team.status).Should(And(counts(1, 0, 0), lagOf(0)))
		Eventually(team.reached).Should(ConsistOf(user(1)))
	})
})
