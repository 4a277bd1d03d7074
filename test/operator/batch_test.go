package operator_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/test/harness"
)

func entries(lines ...string) string { return fmt.Sprintf("entries: %q", strings.Join(lines, "\r\n")) }

func gzipped(text []byte) string { return "entriesGzip: " + base64.StdEncoding.EncodeToString(text) }

var _ = withOperator("a MessageBatch", func(func() *harness.Operator) {
	status := func() (v1alpha1.MessageBatchStatus, error) { return team.BatchStatus("b")() }
	deliveries := func() ([]v1alpha1.Delivery, error) { return team.Deliveries("b")() }

	It("gives each entry its own outcome, and lets a bad one fail alone", func() {
		team.AddProvider("agency", receiver.Provider())
		receiver.Answer(func(arrival harness.Arrival) int {
			switch {
			case arrival.To == "refused@example.com":
				return http.StatusBadRequest
			case arrival.To == "flaky@example.com" && arrival.Attempt == 1:
				return http.StatusInternalServerError
			default:
				return http.StatusOK
			}
		})
		team.Add("MessageBatch", "b", bulk+"retry: {backoff: 10ms}, "+entries(
			`{"to": "kim@example.com", "idempotencyKey": "k"}`,
			`{"to": "broken@example.com"`,
			`{"to": "refused@example.com"}`,
			``,
			`{"to": "flaky@example.com"}`,
			`{"to": "+821012345678", "channel": "sms", "content": {"body": "Own text"}}`,
			`{"to": "lee@example.com", "priorty": "high"}`,
			`{"to": "nobody"}`,
			`{"to": "kim@example.com", "idempotencyKey": "k"}`,
		))
		Eventually(status).Should(SatisfyAll(HaveField("Phase", sent), haveCounts(v1alpha1.Counts{Sent: 3, Failed: 5})))
		Expect(deliveries()).To(HaveExactElements(
			SatisfyAll(beAccepted(), HaveField("ID", "b:0"), HaveField("ProviderMessageID", HavePrefix("vendor-"))),
			SatisfyAll(beIn(failed, v1alpha1.ReasonInvalid), say("JSON")),
			beIn(failed, v1alpha1.ReasonRejected),
			SatisfyAll(beAccepted(), haveOutcomes(v1alpha1.OutcomeVendorError, v1alpha1.OutcomeAccepted)),
			SatisfyAll(beAccepted(), HaveField("Channel", v1alpha1.ChannelSMS)),
			SatisfyAll(beIn(failed, v1alpha1.ReasonInvalid), say("priorty")),
			SatisfyAll(beIn(failed, v1alpha1.ReasonInvalid), say("not an email address")),
			SatisfyAll(beIn(failed, v1alpha1.ReasonDuplicate), say("b:0")),
		))
	})

	DescribeTable("fails whole, with the cause, if its entries cannot be read",
		func(stored []byte, cause string) {
			team.Add("MessageBatch", "b", bulk+gzipped(stored))
			Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonInvalid), say(cause)))
		},
		Entry("not gzip", []byte(`{"to": "kim@example.com"}`), "not gzip"),
		Entry("too many", content.Compress([]byte(strings.Repeat("{}\n", 1001))), "more than 1000 entries"),
		Entry("too large", content.Compress(make([]byte, 64<<20)), "more than 8 MiB"),
	)

	It("has one key for all of its entries", func() {
		team.AddProvider("agency", receiver.Provider())
		team.Add("MessageBatch", "first", bulk+"idempotencyKey: june, "+harness.Entries(0, 5))
		team.Add("MessageBatch", "b", bulk+"idempotencyKey: june, "+harness.Entries(0, 5))
		Eventually(status).Should(SatisfyAll(beIn(failed, v1alpha1.ReasonDuplicate), say("first")))
		Eventually(team.BatchStatus("first")).Should(haveCounts(v1alpha1.Counts{Sent: 5}))
	})

	It("can be suspended, partly cancelled and resumed", func() {
		team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 4")
		release := holdRequests()
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 100))
		Eventually(receiver.Count).Should(Equal(4))
		team.Edit("MessageBatch", "b", "spec: {suspend: true, cancelIndexes: [0, 98, 99]}")
		Eventually(status).Should(HaveField("Failed", BeEquivalentTo(2)))
		release()
		Eventually(status).Should(SatisfyAll(beIn(sending, v1alpha1.ReasonSuspended), haveCounts(v1alpha1.Counts{Pending: 94, Sent: 4, Failed: 2})))
		Consistently(receiver.Count, "300ms").Should(Equal(4))

		team.Edit("MessageBatch", "b", "spec: {suspend: false}")
		Eventually(status).Should(SatisfyAll(HaveField("Phase", sent), haveCounts(v1alpha1.Counts{Sent: 98, Failed: 2})))
		Expect(receiver.Times()).To(SatisfyAll(HaveLen(98), HaveEach(1), Not(HaveKey("b:98"))))
	})

	It("stops when it is cancelled, and its counts match the receiver's", func() {
		team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 4")
		release := receiver.HoldAfter(60)
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 1000))
		Eventually(receiver.Count).Should(BeNumerically(">", 60))
		team.Edit("MessageBatch", "b", "spec: {cancel: true}")
		Eventually(status).Should(HaveField("Failed", Not(BeZero())))
		release()
		Eventually(status).Should(HaveField("Phase", sent))
		count := int32(receiver.Count())
		Expect(count).To(BeNumerically("<", 1000))
		Expect(status()).To(haveCounts(v1alpha1.Counts{Sent: count, Failed: 1000 - count}))
	})

	It("lets a critical Message take the next free slot, before what is claimed ahead", func() {
		// With one slot, the order of arrivals is the order in which the sends began.
		team.AddProvider("agency", receiver.Provider()+patient+", concurrency: 1")
		release := receiver.HoldAfter(300)
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 1000))
		Eventually(receiver.Count).Should(BeNumerically(">", 300))
		team.Add("Message", "code", email+", priority: critical")
		Eventually(team.ProviderStatus("agency")).Should(WithTransform(func(s v1alpha1.ChannelProviderStatus) int32 {
			return s.Pending + s.Sending + s.Sent
		}, BeEquivalentTo(1001)), "the operator has seen it")
		release()
		Eventually(receiver.IDs).Should(ContainElement("code"))
		Expect(slices.Index(receiver.IDs(), "code")).To(Equal(301))
	})

	It("claims nothing ahead under Fail", func() {
		team.AddProvider("agency", receiver.Provider()+", concurrency: 3")
		team.Add("MessageBatch", "b", bulk+"onUnknownOutcome: Fail, "+harness.Entries(0, 200))
		Eventually(func(g Gomega) v1alpha1.Phase {
			now, err := status()
			g.Expect(err).NotTo(HaveOccurred())
			Expect(now.Sending).To(BeNumerically("<=", 3))
			return now.Phase
		}).WithTimeout(2 * time.Minute).WithPolling(time.Millisecond).Should(Equal(sent))
	})

	Describe("with a template", func() {
		const welcome = `defaultLocale: en, variables: [name], variants: [
			{channel: email, locale: en, subject: "Hi {{ name }}", body: "{{ shop }} {{ order }}", html: "<b>{{ name }}</b>"},
			{channel: email, locale: ko, subject: "{{ name }}님", body: "안녕하세요"}]`
		ready := func(name string) func() ([]metav1.Condition, error) {
			return func() ([]metav1.Condition, error) {
				template, err := harness.Read[v1alpha1.MessageTemplate](team, name)()
				return template.Status.Conditions, err
			}
		}
		BeforeEach(func() { team.AddProvider("agency", receiver.Provider()) })

		It("waits for it, then renders each entry in its own locale with its own values", func() {
			team.Add("MessageBatch", "b", "channel: email, template: welcome, variables: {shop: Pabal, order: 0}, "+entries(
				`{"to": "a@example.com", "variables": {"name": "<A&{{ shop }}>", "order": 123456789012345678901234}}`,
				`{"to": "b@example.com", "variables": {"name": "민준"}, "locale": "ko-KR"}`,
				`{"to": "c@example.com"}`,
			))
			Eventually(status).Should(SatisfyAll(beIn(pending, v1alpha1.ReasonNoTemplate), say("welcome")))
			team.Add("MessageTemplate", "welcome", welcome)
			Eventually(status).Should(haveCounts(v1alpha1.Counts{Sent: 2, Failed: 1}))
			Expect(receiver.Arrivals()).To(ConsistOf(
				HaveField("Content", v1alpha1.Content{Subject: "Hi <A&{{ shop }}>", Body: "Pabal 123456789012345678901234", HTML: "<b>&lt;A&amp;{{ shop }}&gt;</b>"}),
				HaveField("Content.Subject", "민준님"),
			))
			Expect(deliveries()).To(ContainElement(SatisfyAll(HaveField("ID", "b:2"), beIn(failed, v1alpha1.ReasonInvalid), say("name"))))
		})

		It("keeps every digit that a Go client gives it", func(ctx context.Context) {
			team.Add("MessageTemplate", "welcome", welcome)
			for name, order := range map[string]string{"int": "9007199254740993", "long": "123456789012345678901", "fraction": "0.12345678901234567891"} {
				message := &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: name}}
				message.Spec = v1alpha1.MessageSpec{To: "kim@example.com", DeliverySpec: v1alpha1.DeliverySpec{
					Channel: v1alpha1.ChannelEmail, Template: "welcome", Variables: &v1alpha1.Values{Raw: []byte(`{"name": "Kim", "order": ` + order + `}`)},
				}}
				Expect(team.Create(ctx, message)).To(Succeed())
				Eventually(receiver.Arrivals).Should(ContainElement(HaveField("Content.Body", " "+order)))
			}
		})

		It("waits while it is broken, and its status gives the line", func() {
			team.Add("MessageBatch", "b", "channel: email, template: welcome, "+harness.Entries(0, 3))
			Eventually(status).Should(beIn(pending, v1alpha1.ReasonNoTemplate))
			team.Add("MessageTemplate", "welcome", `variants: [{channel: email, body: "Hello\n{% if %}"}]`)
			Eventually(ready("welcome")).Should(ContainElement(SatisfyAll(HaveField("Type", v1alpha1.ConditionStalled), say("line 2"))))
			Eventually(status).Should(SatisfyAll(beIn(pending, v1alpha1.ReasonNoTemplate), say("line 2")))

			team.Edit("MessageTemplate", "welcome", `spec: {layout: frame, variants: [{channel: email, html: "{{ n }}"}]}`)
			Eventually(ready("welcome")).Should(HaveExactElements(HaveField("Reason", "LayoutNotFound")))
			team.Add("MessageTemplate", "frame", `variants: [{channel: email, html: "<main>{{ content }}</main>"}]`)
			Eventually(ready("welcome")).Should(HaveExactElements(HaveField("Status", metav1.ConditionTrue)))
			Eventually(status).Should(haveCounts(v1alpha1.Counts{Sent: 3}))
			Expect(receiver.Arrivals()).To(ContainElement(HaveField("Content.HTML", "<main>2</main>")))
		})
	})
})
