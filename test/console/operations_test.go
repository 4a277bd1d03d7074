package console_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/inventory"
	"github.com/pabal-dev/pabal/test/harness"
)

type accepted struct{ ID string }

var _ = Describe("What the console adds to the API", Ordered, ContinueOnFailure, func() {
	var operator *harness.Operator
	var tenant *harness.Tenant
	var receiver *harness.Receiver
	var admin visitor
	BeforeAll(func() { operator = cluster.StartOperator(postgres.NewDatabase().Flag()) })
	BeforeEach(func() {
		tenant, receiver = newTeam()
		admin = signedIn(operator, tenant.Token("pabal-admin"))
	})

	const briefly = ", ttlAfterFinished: 0s"
	retry := func(id string) reply { return admin.post(in(tenant, "messages/"+id+"/retry"), "{}") }
	awaitArchive := func(message string) {
		GinkgoHelper()
		Eventually(func() error { _, err := tenant.MessageStatus(message)(); return err }).Should(Satisfy(apierrors.IsNotFound))
	}
	awaitSent := func(id string) {
		GinkgoHelper()
		Eventually(admin.get).WithArguments(in(tenant, "messages/"+id)).Should(say(`"phase":"SENT"`))
	}

	It("retries the entries of an archived batch, each once, with the batch's variables", func() {
		tenant.Add("MessageTemplate", "hello", `variants: [{channel: email, subject: Hello, body: "{{ shop }} {{ n }}"}]`)
		tenant.Add("MessageBatch", "news", "channel: email, template: hello, idempotencyKey: news, variables: {shop: Moon, 'n': none}, "+harness.Entries(0, 2)+briefly)
		Eventually(func() error { _, err := tenant.BatchStatus("news")(); return err }).Should(Satisfy(apierrors.IsNotFound))
		receiver.AnswerAll(http.StatusOK)

		ids := make([]string, 6)
		var clicks sync.WaitGroup
		for n := range ids {
			clicks.Go(func() {
				defer GinkgoRecover()
				ids[n] = decode[accepted](retry("news:1")).ID
			})
		}
		clicks.Wait()
		Expect(ids).To(HaveEach(ids[0]))
		awaitSent(ids[0])
		awaitSent(decode[accepted](retry("news:0")).ID)
		Expect(receiver.Arrivals()[2:]).To(HaveExactElements(HaveField("Content.Body", "Moon 1"), HaveField("Content.Body", "Moon 0")))
	})

	It("remembers a retry after both have been archived", func() {
		tenant.Add("Message", "parcel", text+briefly)
		awaitArchive("parcel")
		again := decode[accepted](retry("parcel")).ID
		awaitArchive(again)
		Expect(decode[accepted](retry("parcel")).ID).To(Equal(again))
		Consistently(receiver.Count, "300ms").Should(Equal(2))
	})

	It("retries only what has failed, and what could do harm only if asked", func() {
		tenant.Add("Message", "later", text+", "+nextYears)
		Expect(retry("later")).To(SatisfyAll(haveStatus(http.StatusConflict), say("PENDING")))
		addFailed(tenant, "unwanted", text+", cancel: true")
		Expect(retry("unwanted")).To(SatisfyAll(haveStatus(http.StatusConflict), say("include Cancelled")))
		Expect(admin.post(in(tenant, "messages/unwanted/retry"), `{"include": ["Cancelled"]}`)).To(haveStatus(http.StatusAccepted))
	})

	It("neither shows nor retries a sensitive text", func() {
		tenant.Add("Message", "waiting", text+", sensitive: true, "+nextYears)
		Expect(admin.get(in(tenant, "messages/waiting/text"))).To(SatisfyAll(say(`"withheld":"Sensitive"`), Not(say("parcel"))))
		addFailed(tenant, "code", text+", sensitive: true")
		Expect(retry("code")).To(SatisfyAll(haveStatus(http.StatusConflict), say("sensitive")))
	})

	It("does not make up a message for somebody whom a notification left out", func() {
		tenant.Add("MessageTemplate", "sale", `variants: [{channel: email, subject: Sale, body: "{{ discount }} off"}]`)
		tenant.Add("NotificationType", "sale", "template: sale, channels: [email]")
		token := []string{"Authorization", "Bearer " + tenant.Token("pabal-admin")}
		Expect(admin.do(http.MethodPut, in(tenant, "subscribers/u1"), `{"email": "a@example.com", "preferences": {"sale": {"email": false}}}`, token...)).To(haveStatus(http.StatusOK))
		tenant.Add("Notification", "sale", "type: sale, to: {subscribers: [u1]}, variables: {discount: 10%}")
		var found v1alpha1.DeliveryPage
		Eventually(func() []v1alpha1.Delivery {
			found = decode[v1alpha1.DeliveryPage](admin.get(in(tenant, "messages?subscriber=u1")))
			return found.Items
		}).Should(ConsistOf(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonOptedOut)))
		Expect(admin.get(in(tenant, "messages/"+found.Items[0].ID+"/text"))).To(say(`"withheld":"Gone"`))
		Expect(retry(found.Items[0].ID)).To(SatisfyAll(haveStatus(http.StatusConflict), say("never written")))
	})

	It("takes the right to create for a retry, that to history for an archived text, and that to a template for its text", func() {
		tenant.Add("MessageTemplate", "hello", "variants: [{channel: sms, body: Dear you}]")
		addFailed(tenant, "live", `channel: sms, to: "+821000000142", template: hello`)
		tenant.Add("Message", "archived", text+briefly)
		awaitArchive("archived")

		support, reader := signedIn(operator, tenant.Token("pabal-support")), signedIn(operator, tenant.TokenWith(may("messages", "get", "create")))
		Expect(support.post(in(tenant, "messages/live/retry"), "{}")).To(SatisfyAll(haveStatus(http.StatusForbidden), say("create messages")))
		Expect(support.get(in(tenant, "messages/archived/text"))).To(say("Your parcel is here"))
		Expect(support.get(in(tenant, "messages/live/text"))).To(say("Dear you"))
		Expect(reader.get(in(tenant, "messages/archived/text"))).To(SatisfyAll(haveStatus(http.StatusForbidden), say("list history")))
		Expect(reader.get(in(tenant, "messages/live/text"))).To(SatisfyAll(say(`"withheld":"NoRight"`), Not(say("Dear you"))))
	})

	It("counts the backlog by each entry's own priority", func() {
		tenant.Add("MessageBatch", "later", "channel: email, content: {body: Hello}, priority: low, "+nextYears+
			`, entries: "{\"to\": \"a@example.com\"}\n{\"to\": \"b@example.com\", \"priority\": \"high\"}\n{\"to\": \"c@example.com\"}"`)
		tenant.Add("Message", "stuck", "channel: chat, to: general, content: {body: Hello}")
		Eventually(func() []inventory.PriorityBacklog {
			return decode[struct{ Items []inventory.PriorityBacklog }](admin.get(in(tenant, "backlog"))).Items
		}).Should(Equal([]inventory.PriorityBacklog{{Priority: "critical"}, {Priority: "high", Deferred: 1}, {Priority: "normal", Waiting: 1}, {Priority: "low", Deferred: 2}}))
	})

	It("gives the parts of a file as one send", func() {
		receiver.AnswerAll(http.StatusOK)
		file := filepath.Join(GinkgoT().TempDir(), "people.csv")
		Expect(os.WriteFile(file, []byte("to\n"+addresses(1200)), 0o600)).To(Succeed())
		output, err := cluster.Command("send", "-n", tenant.Namespace, "--file", file, "--name", "letter", "--channel", "email", "--body", "Hello", "--wait").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		Eventually(func() []inventory.BulkProgress {
			return decode[struct{ Items []inventory.BulkProgress }](admin.get(in(tenant, "sends"))).Items
		}).Should(ConsistOf(SatisfyAll(
			HaveField("Name", "letter"), HaveField("Parts", BeNumerically(">", 1)), HaveField("Total", 1200), HaveField("Counts", v1alpha1.Counts{Sent: 1200}),
		)))
	})

	It("tells a tenant of a shared provider's health, and nothing of its use or settings", func() {
		operators := cluster.Tenant(harness.OperatorNamespace)
		// Every later spec's tenant would have it too.
		DeferCleanup(func(ctx context.Context) error {
			return cluster.DeleteAllOf(ctx, &v1alpha1.ChannelProvider{}, client.InNamespace(operators.Namespace))
		})
		operators.AddProvider("company", receiver.ReportingProvider()+", sharedWith: {}")
		operators.AddProvider("private", receiver.Provider())
		answer := admin.get(in(tenant, "providers"))
		Expect(decode[struct{ Items []inventory.ProviderHealth }](answer).Items).To(HaveExactElements(
			SatisfyAll(HaveField("Name", "gateway"), HaveField("Counts", Not(BeNil()))),
			SatisfyAll(HaveField("Name", "company"), HaveField("Shared", true), HaveField("Counts", BeNil())),
		))
		Expect(answer).NotTo(say("http://"))
	})
})

func addresses(count int) string {
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, "user%d@example.com\n", n)
	}
	return lines.String()
}
