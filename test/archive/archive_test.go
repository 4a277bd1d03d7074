package archive_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"net/url"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

func password(of harness.Database) string {
	address, err := url.Parse(of.URL)
	Expect(err).NotTo(HaveOccurred())
	secret, _ := address.User.Password()
	return secret
}

func fromBackup(object client.Object) {
	object.SetLabels(map[string]string{"velero.io/restore-name": "monday"})
}

// sendAndDelete returns once an object is in the archive alone.
func sendAndDelete(kind store.Kind, name, spec string) {
	GinkgoHelper()
	team.Add(string(kind), name, fleeting+spec)
	Eventually(isGone(kind, name)).Should(BeTrue())
}

// everyByte returns every row of every table as text, and every batch's entries unpacked.
func everyByte() []byte {
	GinkgoHelper()
	tables, err := harness.Column[string](database, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema`)()
	Expect(err).NotTo(HaveOccurred())
	var all [][]byte
	for _, table := range tables {
		rows, err := harness.Column[[]byte](database, fmt.Sprintf(`SELECT convert_to(t::text, 'UTF8') FROM ONLY %s t`, table))()
		Expect(err).NotTo(HaveOccurred())
		all = append(all, rows...)
	}
	batches, err := harness.Column[[]byte](database, `SELECT entries FROM objects WHERE entries IS NOT NULL`)()
	Expect(err).NotTo(HaveOccurred())
	for _, packed := range batches {
		lines, err := content.Lines(&v1alpha1.MessageBatchSpec{EntriesGzip: packed})
		Expect(err).NotTo(HaveOccurred())
		all = append(all, lines...)
	}
	return bytes.Join(all, nil)
}

// recreateNamespace stands in for the namespace controller, which the control plane lacks.
func recreateNamespace(ctx context.Context) {
	GinkgoHelper()
	Expect(team.DeleteAllOf(ctx, &v1alpha1.ChannelProvider{}, client.InNamespace(team.Namespace))).To(Succeed())
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Namespace}}
	Expect(team.Delete(ctx, namespace)).To(Succeed())
	Expect(team.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
	namespace.Spec.Finalizers = nil
	Expect(team.SubResource("finalize").Update(ctx, namespace)).To(Succeed())
	Eventually(func() error {
		return team.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Namespace}})
	}).Should(Succeed())
	// Admission refuses new objects until its cache has the new namespace.
	Eventually(team.TryAdd).WithArguments("ChannelProvider", "successor", receiver.Provider()).Should(Succeed())
}

var _ = Describe("With a database", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() { cluster.StartOperator(database.Flag()) })

	It("a finished object is deleted only once it is archived", func() {
		team.AddProvider("agency", receiver.Provider())
		end := postgres.Outage()
		team.Add("Message", "order", fleeting+email)
		Eventually(team.MessageStatus("order")).Should(beAccepted())
		Consistently(isGone(store.KindMessage, "order"), time.Second).Should(BeFalse())

		end()
		Eventually(isGone(store.KindMessage, "order")).Should(BeTrue())
		Eventually(archived("order")).Should(HaveExactElements(And(beAccepted(), HaveField("ProviderMessageID", "vendor-1"))))
	})

	It("a scheduled Message is archived as it waits, and as cancelled once a user deletes it", func() {
		team.Add("Message", "later", email+`, sendAt: "2099-01-01T00:00:00Z"`)
		Eventually(archived("later")).Should(HaveExactElements(beIn(pending, v1alpha1.ReasonScheduled)))
		deleteMessage("later")
		Eventually(archived("later")).Should(HaveExactElements(beIn(failed, v1alpha1.ReasonCancelled)))
	})

	It("a report that comes after its batch is gone moves the row", func() {
		team.AddProvider("agency", receiver.ReportingProvider())
		team.Add("MessageBatch", "news", fleeting+bulk+harness.Entries(0, 2))
		Eventually(receiver.Count).Should(Equal(2))
		for _, arrival := range receiver.Arrivals() {
			Expect(harness.Post(arrival.ReportURL, `{"status": "sent"}`)).To(BeNumerically("<", 300))
		}
		Eventually(isGone(store.KindBatch, "news")).Should(BeTrue())

		bounced, other := receiver.Arrivals()[0], receiver.Arrivals()[1]
		// It is asked for again until the deletion is archived.
		Eventually(harness.Post).WithArguments(bounced.ReportURL, `{"status": "bounced", "reason": "no such mailbox"}`).Should(BeNumerically("<", 300))
		Expect(harness.Post(bounced.ReportURL, `{"status": "delivered"}`)).To(BeNumerically("<", 300))
		Eventually(archived(bounced.ID)).Should(HaveExactElements(And(beIn(failed, v1alpha1.ReasonBounced), HaveField("Message", "no such mailbox"))))
		Expect(archived(other.ID)()).To(HaveExactElements(beAccepted()))
	})

	It("a key outlives its object, and waits out an outage while plain Messages go on", func() {
		team.AddProvider("agency", receiver.Provider())
		sendAndDelete(store.KindMessage, "first", email+", idempotencyKey: order-1")

		end := postgres.Outage()
		team.Add("Message", "repeat", email+", idempotencyKey: order-1")
		team.Add("Message", "another", email+", idempotencyKey: order-2")
		team.Add("Message", "plain", email)
		Eventually(team.MessageStatus("plain")).Should(beAccepted())
		for _, name := range []string{"repeat", "another"} {
			Eventually(team.MessageStatus(name)).Should(beIn(pending, v1alpha1.ReasonDatabaseUnavailable))
		}

		end()
		Eventually(team.MessageStatus("another")).Should(beAccepted())
		Eventually(team.MessageStatus("repeat")).Should(And(beIn(failed, v1alpha1.ReasonDuplicate), HaveField("Message", ContainSubstring("by first."))))
		Expect(receiver.IDs()).To(Equal([]string{"first", "plain", "another"}))
	})

	It("a restored object takes the outcome of its finished earlier self, and otherwise waits", func() {
		team.AddProvider("agency", receiver.Provider())
		news, code := bulk+harness.Entries(0, 3), email+", sensitive: true"
		sendAndDelete(store.KindBatch, "news", news)
		sendAndDelete(store.KindMessage, "code", code)
		sendAndDelete(store.KindMessage, "changed", email)
		unsent := email + `, sendAt: "2099-01-01T00:00:00Z"`
		team.Add("Message", "unsent", unsent)
		Eventually(team.MessageStatus("unsent")).Should(beIn(pending, v1alpha1.ReasonScheduled))
		deleteMessage("unsent")
		Eventually(archived("unsent")).Should(HaveExactElements(HaveField("Phase", failed)))

		waiting := map[string]string{"changed": email + ", locale: ko", "unsent": unsent, "unknown": email}
		for name, spec := range waiting {
			team.Add("Message", name, spec, fromBackup)
			Eventually(team.MessageStatus(name)).Should(beIn(pending, v1alpha1.ReasonRestored), name)
		}
		team.Add("Message", "code", code, fromBackup)
		team.Add("MessageBatch", "news", news, fromBackup)
		Eventually(team.MessageStatus("code")).Should(And(beAccepted(), HaveField("ProviderMessageID", "vendor-4")))
		Eventually(team.Deliveries("news")).Should(HaveEach(beAccepted()))
		Eventually(archived("unknown")).Should(HaveLen(1))
		for name := range waiting {
			Expect(team.MessageStatus(name)()).To(beIn(pending, v1alpha1.ReasonRestored), name)
		}
		Expect(receiver.Count()).To(Equal(5))
		Eventually(archived("news")).Should(HaveLen(3), "each delivery is in history once")
	})

	It("a sensitive text reaches no table, though its outcome and other texts do", func() {
		team.AddProvider("agency", receiver.Provider())
		const secret = "channel: email, sensitive: true, idempotencyKey: %s, content: {subject: Code, body: hush-1}, variables: {a: hush-2}, " +
			"fallback: [{channel: email, content: {body: hush-3}}], "
		team.Add("Message", "waiting", fmt.Sprintf(secret, "k0")+`to: kim@example.com, sendAt: "2099-01-01T00:00:00Z"`)
		team.Add("MessageBatch", "held", fmt.Sprintf(secret, "k1")+`suspend: true, entries: '{"to": "kim@example.com", "variables": {"b": "hush-4"}}'`)
		sendAndDelete(store.KindMessage, "code", fmt.Sprintf(secret, "k2")+"to: kim@example.com")
		sendAndDelete(store.KindBatch, "mixed", fmt.Sprintf("channel: email, content: {body: plain-1}, entries: %q", `
			{"to": "kim@example.com", "variables": {"a": "plain-2"}}
			{"to": "kim@example.com", "sensitive": true, "content": {"body": "hush-5"}}
			{"to": "kim@example.com", "sensitve": true, "content": {"body": "hush-6"}}`))
		Eventually(archived("")).Should(HaveLen(6))
		Expect(archived("code")()).To(HaveExactElements(beAccepted()))

		stored := everyByte()
		holds := func(text string) bool {
			return bytes.Contains(stored, []byte(text)) || bytes.Contains(stored, []byte(hex.EncodeToString([]byte(text))))
		}
		Expect([]bool{holds("plain-1"), holds("plain-2"), holds("hush-")}).To(Equal([]bool{true, true, false}))
	})

	It("a recreated namespace has no history and no keys until an admin adopts them", func(ctx context.Context) {
		team.AddProvider("agency", receiver.Provider())
		sendAndDelete(store.KindMessage, "first", email+", idempotencyKey: k1")
		sendAndDelete(store.KindMessage, "second", email+", idempotencyKey: k2")
		// This one is archived only when its namespace has been replaced.
		end := postgres.Outage()
		team.Add("Message", "last", email)
		Eventually(team.MessageStatus("last")).Should(beAccepted())
		deleteMessage("last")
		recreateNamespace(ctx)
		end()

		sendAndDelete(store.KindMessage, "heir", email+", idempotencyKey: k1")
		Eventually(archived("")).Should(HaveExactElements(And(HaveField("ID", "heir"), beAccepted())))

		uid, err := database.OpenFor(cluster).NamespaceUID(ctx, team.Namespace)
		Expect(err).NotTo(HaveOccurred())
		Expect(harness.Column[int](database, `SELECT adopt_namespace($1, $2)`, team.Namespace, uid)()).To(ConsistOf(3))
		Expect(archived("")()).To(HaveLen(4))
		Expect(archived("last")()).To(HaveLen(1))
		team.Add("Message", "repeat", email+", idempotencyKey: k2")
		Eventually(team.MessageStatus("repeat")).Should(beIn(failed, v1alpha1.ReasonDuplicate))
	})
})

var _ = Describe("The database's URL", func() {
	withURL := func(url string, args ...string) *exec.Cmd {
		command := cluster.Command(append([]string{"operator", "--metrics-address=0", "--health-address=0"}, args...)...)
		command.Env = append(command.Env, "PABAL_DATABASE_URL="+url)
		return command
	}

	It("is not shown in the help", func() {
		Expect(withURL(database.URL, "--help").CombinedOutput()).To(And(ContainSubstring("--database-url"), Not(ContainSubstring(password(database)))))
	})

	It("is not repeated when it is refused", func() {
		output, err := withURL("postgres://kim:hunter2%zz@127.0.0.1/pabal").CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(output)).To(And(ContainSubstring("--database-url: not a URL"), Not(ContainSubstring("hunter2"))))
	})
})
