// Package sources_test feeds the real operator from a real RabbitMQ, franz-go's Kafka and a fake SQS.
package sources_test

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	username = "courier"
	password = "swift-horse-1597"
)

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
	pki      *authority
	rabbit   *rabbitServer
)

func TestSources(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Sources")
}

var _ = BeforeSuite(func() {
	pki = newAuthority()
	rabbit = startRabbit() // It boots while the others do.
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
})

// broker is a topic or queue, and another for its dead letters.
type broker interface {
	// spec is the source's block, and secret what it logs in with.
	spec(deadLetters string) string
	secret() map[string][]byte
	publish(headers map[string]string, bodies ...string)
	// holdAcknowledgements keeps them from the broker until release. held reports whether one has come.
	holdAcknowledgements() (held func() bool, release func())
	deadLetters() []deadLetter
}

type deadLetter struct{ Body, Reason string }

// deadLetters is the name of the destination that each broker has.
const deadLetters = "dead"

var brokers = []struct {
	name string
	new  func() broker
}{
	{"kafka", func() broker { return newKafka() }},
	{"rabbitmq", func() broker { return rabbit.newQueue() }},
	{"sqs", func() broker { return newSQS() }},
}

// team is a namespace with a provider, whose source is called "in".
type team struct {
	*harness.Tenant
	receiver *harness.Receiver
}

func newTeam() team {
	t := team{cluster.NewTenant(), harness.NewReceiver()}
	t.Add("ChannelProvider", "gateway", t.receiver.Provider())
	DeferCleanup(func(ctx context.Context) {
		Expect(cluster.DeleteAllOf(ctx, &v1alpha1.MessageSource{}, client.InNamespace(t.Namespace))).To(Succeed())
	})
	return t
}

func (t team) read(spec string, secret map[string][]byte) team {
	GinkgoHelper()
	if secret != nil {
		t.AddSecret("login", secret)
		spec += ", secretRef: {name: login}"
	}
	t.Add("MessageSource", "in", spec)
	return t
}

func teamReading(b broker) team { return newTeam().read(b.spec(""), b.secret()) }

func (t team) status() (v1alpha1.MessageSourceStatus, error) {
	source, err := harness.Read[v1alpha1.MessageSource](t.Tenant, "in")()
	return source.Status, err
}

func (t team) condition(name string) func() (metav1.Condition, error) {
	return func() (metav1.Condition, error) {
		status, err := t.status()
		if found := meta.FindStatusCondition(status.Conditions, name); found != nil {
			return *found, err
		}
		return metav1.Condition{}, err
	}
}

func (t team) awaitReady(reason string, more ...OmegaMatcher) {
	GinkgoHelper()
	Eventually(t.condition(v1alpha1.ConditionReady)).Should(SatisfyAll(append(more, HaveField("Reason", reason))...))
}

func saying(text string) OmegaMatcher { return HaveField("Message", ContainSubstring(text)) }

func lagOf(records int64) OmegaMatcher { return HaveField("Lag", HaveValue(Equal(records))) }

func counts(accepted, repeated, rejected int64) OmegaMatcher {
	return HaveField("RecordCounts", v1alpha1.RecordCounts{Accepted: accepted, Repeated: repeated, Rejected: rejected})
}

// deliveries lists all that the namespace's objects hold.
func (t team) deliveries(ctx context.Context) (all []v1alpha1.Delivery, err error) {
	for _, list := range []client.ObjectList{&v1alpha1.MessageList{}, &v1alpha1.MessageBatchList{}} {
		Expect(cluster.List(ctx, list, client.InNamespace(t.Namespace))).To(Succeed())
		objects, err := meta.ExtractList(list)
		Expect(err).NotTo(HaveOccurred())
		for _, object := range objects {
			view, err := store.Open(object.(client.Object))
			if err != nil {
				return nil, err
			}
			for i := range view.Records {
				all = append(all, view.Delivery(i))
			}
		}
	}
	return all, nil
}

func (t team) awaitFinished(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, t.deliveries).Should(HaveEach(HaveField("Phase", BeElementOf(v1alpha1.PhaseSent, v1alpha1.PhaseFailed))))
}

// reached lists the address of every send.
func (t team) reached() (addresses []string) {
	for _, arrival := range t.receiver.Arrivals() {
		addresses = append(addresses, arrival.To)
	}
	return addresses
}

func user(n int) string { return fmt.Sprintf("user%d@example.com", n) }

func email(n int) string {
	return fmt.Sprintf(`{"channel": "email", "to": %q, "content": {"body": "Hello"}}`, user(n))
}

func series(of func(int) string, first, count int) (all []string) {
	for n := range count {
		all = append(all, of(first+n))
	}
	return all
}
