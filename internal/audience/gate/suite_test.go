package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/gate"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestGate(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "gate")
}

var (
	database  harness.Database
	db        *postgres.DB
	namespace string
	clock     *clocktesting.FakePassiveClock
	subject   *gate.Gate
)

var _ = BeforeSuite(func() {
	SetDefaultEventuallyTimeout(45 * time.Second)
	database = harness.StartPostgres().NewDatabase()
	db = database.Open()
})

var _ = BeforeEach(func() {
	namespace, clock = uuid.NewString(), clocktesting.NewFakePassiveClock(inKorea(12, 0))
	links := signing.Links{Base: "https://pabal.example", Keyring: &signing.Keyring{}}
	links.Keyring.Set([]byte("key"))
	subject = &gate.Gate{DB: db, Types: audience.NewTypes(), Links: links, Clock: clock, Log: GinkgoLogr}
	subject.SetPatience(time.Minute) // No verdict is to depend on how busy the machine is.
	subject.Types.Put(namespace, "news", &v1alpha1.NotificationTypeSpec{})
})

func inKorea(hour, minute int) time.Time {
	return time.Date(2027, 3, 1, hour-9, minute, 0, 0, time.UTC)
}

func read[T any](fields string) (value T) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &value)).To(Succeed())
	return value
}

func write(do func(context.Context, pgx.Tx, uuid.UUID) error) {
	GinkgoHelper()
	Expect(db.WriteIn(context.Background(), namespace, do)).To(Succeed())
}

func put(subscriber string) {
	GinkgoHelper()
	prepared := directory.Prepare([]directory.Change{read[directory.Change](subscriber)}, directory.Merge, "")
	write(func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		outcome, err := prepared.Put(ctx, tx, uid)
		Expect(outcome.Failures).NotTo(ContainElement(HaveOccurred()))
		return err
	})
}

func bounce(emails ...string) {
	GinkgoHelper()
	var addresses []suppression.Address
	for _, email := range emails {
		addresses = append(addresses, suppression.Address{Channel: v1alpha1.ChannelEmail, To: email})
	}
	write(func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		return suppression.Add(ctx, tx, uid, suppression.Bounced, addresses)
	})
}

// admitFrom takes a Message that was created at a given time through the gate.
func admitFrom(created time.Time, spec string) *sender.Passage {
	GinkgoHelper()
	return admitLabelled(created, nil, spec)
}

func admitLabelled(created time.Time, labels map[string]string, spec string) *sender.Passage {
	GinkgoHelper()
	view, err := store.Open(&v1alpha1.Message{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "m", Labels: labels, CreationTimestamp: metav1.NewTime(created)},
		Spec:       read[v1alpha1.MessageSpec]("content: {body: Hello}, " + spec),
	})
	Expect(err).NotTo(HaveOccurred())
	passage := &sender.Passage{}
	passage.Outgoing, err = view.Entries[0].Address(0, "KR")
	Expect(err).NotTo(HaveOccurred())
	subject.Admit(context.Background(), view, []*sender.Passage{passage})
	return passage
}

func verdictOn(spec string) sender.Verdict {
	GinkgoHelper()
	return admitFrom(time.Now(), spec).Verdict
}

func be(action sender.Action, reason v1alpha1.Reason, saying string) OmegaMatcher {
	return SatisfyAll(HaveField("Action", action), HaveField("Reason", reason), HaveField("Detail", ContainSubstring(saying)))
}
