package sources_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	corev1 "k8s.io/api/core/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/test/harness"
	"github.com/pabal-dev/pabal/test/sources/sqsfake"
)

func (t team) editSecret(ctx context.Context, edit func(*corev1.Secret)) {
	GinkgoHelper()
	secret := must(harness.Read[corev1.Secret](t.Tenant, "login")())
	edit(secret)
	Expect(t.Update(ctx, secret)).To(Succeed())
}

func secureKafka(mechanism string) *kafkaTopic {
	topic := newKafka(kfake.TLS(pki.mutual()), kfake.EnableSASL(), kfake.Superuser("PLAIN", "producer", "own"), kfake.Superuser(mechanism, username, password))
	topic.access = []kgo.Opt{kgo.DialTLSConfig(pki.mutual()), kgo.SASL(plain.Auth{User: "producer", Pass: "own"}.AsMechanism())}
	return topic
}

func secureRabbit(queue *rabbitQueue) string {
	return fmt.Sprintf(`rabbitmq: {url: "amqps://%s/", queue: %q}`, rabbit.secureAddress, queue.name)
}

var _ = Describe("A source", Ordered, ContinueOnFailure, func() {
	var operator *harness.Operator
	BeforeAll(func() { operator = cluster.StartOperator() })

	It("logs in over TLS as soon as its Secret is right, and never repeats it", func(ctx context.Context) {
		const wrong = "tired-horse-1598"
		var teams []team
		read := func(b broker, spec string, secret map[string][]byte) {
			b.publish(nil, email(1))
			teams = append(teams, newTeam().read(spec, pki.secret(secret)))
		}
		for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
			topic := secureKafka(mechanism)
			read(topic, topic.specWith("sasl: "+mechanism), login(wrong))
		}
		queue, sqs := rabbit.newQueue(), newSQS()
		read(queue, secureRabbit(queue), login(wrong))
		read(sqs, sqs.spec(""), map[string][]byte{"accessKeyID": []byte(sqsfake.AccessKeyID), "secretAccessKey": []byte(wrong)})

		for _, team := range teams {
			team.awaitReady(source.ReasonDisconnected, Not(saying(wrong)), Not(saying(sqsfake.AccessKeyID)))
			Expect(team.status()).To(HaveField("Lag", BeNil()))
			Expect(team.receiver.Count()).To(BeZero())
			team.editSecret(ctx, func(s *corev1.Secret) {
				s.Data["password"], s.Data["secretAccessKey"] = []byte(password), []byte(sqsfake.SecretAccessKey)
			})
		}
		for _, team := range teams {
			team.awaitReady("Reading")
			Eventually(team.reached).Should(ConsistOf(user(1)))
		}
		Expect(string(operator.Err.Contents())).To(And(ContainSubstring("cannot reach its broker"),
			Not(MatchRegexp(wrong+"|"+password+"|"+sqsfake.AccessKeyID+"|"+sqsfake.SecretAccessKey))))
	})

	It("logs in to RabbitMQ by its certificate alone, and stops when the Secret loses its label", func(ctx context.Context) {
		queue := rabbit.newQueue()
		queue.publish(nil, email(1))
		team := newTeam().read(secureRabbit(queue), pki.secret(map[string][]byte{}))
		Eventually(team.reached).Should(ConsistOf(user(1)))

		team.editSecret(ctx, func(s *corev1.Secret) { s.Labels = nil })
		team.awaitReady(accounts.ReasonSecretNotFound, saying(v1alpha1.CredentialsLabel))
		Eventually(func() int {
			return must(queue.QueueDeclarePassive(queue.name, true, false, false, false, nil)).Consumers
		}).Should(BeZero())
	})

	It("says what is wrong with it", func() {
		topic, queue, sqs := secureKafka("PLAIN"), rabbit.newQueue(), newSQS()
		missing := rabbit.newQueue()
		missing.name = "missing"
		cases := []struct {
			team         team
			reason, text string
		}{
			{newTeam().read(topic.specWith("sasl: PLAIN"), login(password)), source.ReasonDisconnected, "unknown authority"},
			{newTeam().read(secureRabbit(queue), login(password)), source.ReasonDisconnected, "unknown authority"},
			{teamReading(missing), source.ReasonDisconnected, "no queue 'missing'"},
			{newTeam().read(fmt.Sprintf("kafka: {brokers: [%q], topic: missing}", newKafka().ListenAddrs()[0]), nil), source.ReasonDisconnected, "UNKNOWN_TOPIC"},
			{newTeam().read(topic.spec(""), login(password)), accounts.ReasonInvalidSettings, "set kafka.sasl"},
			{newTeam().read(queue.spec(""), nil), accounts.ReasonInvalidSettings, `"username"`},
			// A tenant never gets the operator's own identity.
			{newTeam().read(sqs.spec(""), nil), accounts.ReasonInvalidSettings, `"accessKeyID"`},
		}
		for _, c := range cases {
			c.team.awaitReady(c.reason, saying(c.text))
		}
	})

	It("connects again after the broker has dropped it", func() {
		queue := rabbit.newQueue()
		team := teamReading(queue)
		team.awaitReady("Reading")
		must(queue.QueueDelete(queue.name, false, false, false))
		team.awaitReady(source.ReasonDisconnected)
		must(queue.QueueDeclare(queue.name, true, false, false, false, nil))
		queue.publish(nil, email(1))
		Eventually(team.reached).Should(ConsistOf(user(1)))
	})

	DescribeTable("is refused", func(spec, advice string) {
		Expect(cluster.NewTenant().TryAdd("MessageSource", "bad", spec)).To(MatchError(ContainSubstring(advice)))
	},
		Entry("without a broker", "suspend: true", "exactly one of"),
		Entry("with a login in its URL", `rabbitmq: {url: "amqp://kim:pw@mq.example.com", queue: q}, suspend: true`, "put the login in the Secret"),
		Entry("with a URL for a Kafka broker", `kafka: {brokers: ["SSL://kafka.example.com:9093"], topic: t}, suspend: true`, "host:port"),
		Entry("with its own topic for dead letters", `kafka: {brokers: ["kafka.example.com:9092"], topic: t, deadLetterTopic: t}, suspend: true`, "another topic"),
	)
})

var _ = It("The guard on destinations holds for every broker, and for those that Kafka names", func() {
	// A later flag adds to the harness's range, so this operator is started without it.
	operator := must(gexec.Start(cluster.Command("operator", "--allow-destinations=127.0.0.2/32", "--leader-elect=false",
		"--api-address=0", "--public-address=0", "--health-address=0", "--metrics-address=0"), nil, nil))
	DeferCleanup(func() { operator.Kill().Wait(time.Minute) })
	var seed atomic.Pointer[string]
	named := newKafka(kfake.ListenFn(func(network, _ string) (net.Listener, error) {
		if seed.Load() != nil {
			return net.Listen(network, "127.0.0.1:0")
		}
		listener, err := net.Listen(network, "127.0.0.2:0")
		seed.Store(new(listener.Addr().String()))
		return listener, err
	}))
	Expect(named.MoveTopicPartition(inbound, 0, 1)).To(Succeed())
	Expect(named.ListenAddrs()[0]).To(Equal(*seed.Load()))

	teams := []team{teamReading(named)}
	for _, kind := range brokers {
		teams = append(teams, teamReading(kind.new()))
	}
	for _, team := range teams {
		team.awaitReady(source.ReasonDisconnected, saying("127.0.0.1 is a loopback address"))
	}
})
