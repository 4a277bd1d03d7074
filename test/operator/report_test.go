package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/test/harness"
)

func report(url, status string) {
	GinkgoHelper()
	Expect(harness.Post(url, fmt.Sprintf(`{"status": %q, "reason": "handset off"}`, status))).To(Equal(http.StatusOK))
}

var _ = withOperator("a report", func(operator func() *harness.Operator) {
	status := func() (v1alpha1.MessageStatus, error) { return team.MessageStatus("m")() }
	// accepted sends a Message and returns its report URL.
	accepted := func(spec string) string {
		GinkgoHelper()
		team.Add("Message", "m", spec)
		Eventually(status).Should(beIn(sending, v1alpha1.ReasonAwaitingReport))
		return receiver.Arrivals()[receiver.Count()-1].ReportURL
	}
	BeforeEach(func() { team.AddProvider("agency", receiver.ReportingProvider()+patient) })

	DescribeTable("is stored before it is answered, in whatever order and however often it comes",
		func(statuses string, phase v1alpha1.Phase, reason v1alpha1.Reason) {
			url := accepted(email)
			for status := range strings.FieldsSeq(statuses) {
				report(url, status)
			}
			Expect(status()).To(beIn(phase, reason))
			Expect(receiver.Count()).To(Equal(1))
		},
		EntryDescription("%s: %s (%s)"),
		Entry(nil, "sent", sent, v1alpha1.ReasonAccepted),
		Entry(nil, "delivered delivered sent", sent, v1alpha1.ReasonDelivered),
		Entry(nil, "failed failed sent", failed, v1alpha1.ReasonUndelivered),
		Entry(nil, "sent failed", failed, v1alpha1.ReasonUndelivered),
		Entry(nil, "delivered failed", sent, v1alpha1.ReasonDelivered),
		Entry(nil, "failed delivered", sent, v1alpha1.ReasonDelivered),
		Entry(nil, "delivered bounced", failed, v1alpha1.ReasonBounced),
		Entry(nil, "bounced delivered", failed, v1alpha1.ReasonBounced),
	)

	It("may reach another replica, and before the send has returned", func() {
		standby := cluster.StartOperator("--leader-elect")
		receiver.Answer(func(arrival harness.Arrival) int {
			// A replica whose watch is far behind asks for the report again.
			url := strings.Replace(arrival.ReportURL, operator().PublicURL, standby.PublicURL, 1)
			Eventually(harness.Post).WithArguments(url, `{"status": "delivered"}`).Should(Equal(http.StatusOK))
			return http.StatusOK
		})
		team.Add("Message", "m", email)
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 100))
		Eventually(status).Should(SatisfyAll(beIn(sent, v1alpha1.ReasonDelivered), HaveField("ProviderMessageID", HavePrefix("vendor-"))))
		Eventually(team.Deliveries("b")).Should(HaveEach(beIn(sent, v1alpha1.ReasonDelivered)))
		Expect(receiver.Count()).To(Equal(101))
	})

	It("is refused if it is forged or malformed", func() {
		url := accepted(email)
		team.AddProvider("other", receiver.ReportingProvider()+", order: 1")
		team.Add("Message", "another", email+", provider: other")
		Eventually(receiver.Count).Should(Equal(2))
		otherURL := receiver.Arrivals()[1].ReportURL
		own, err := team.ProviderStatus("agency")()
		Expect(err).NotTo(HaveOccurred())
		reference, tokenURL := path.Base(url), strings.TrimSuffix(url, "/"+path.Base(url))

		for _, forged := range []string{
			strings.Replace(url, path.Base(tokenURL), strings.Repeat("A", 24), 1),
			strings.Replace(otherURL, path.Base(otherURL), reference, 1),
			strings.Replace(url, "/agency/", "/other/", 1),
			own.ReportURL + "/" + reference,
			tokenURL,
		} {
			Expect(harness.Post(forged, `{"status": "failed"}`)).To(Equal(http.StatusForbidden), forged)
		}
		Expect(harness.Post(own.ReportURL, `{"status": "failed"}`)).To(Equal(http.StatusBadRequest))
		Expect(harness.Post(url, `{"status": "lost"}`)).To(Equal(http.StatusBadRequest))
		Expect(harness.Post(url, strings.Repeat(" ", 2<<20+1))).To(Equal(http.StatusRequestEntityTooLarge))
		Expect(status()).To(beIn(sending, v1alpha1.ReasonAwaitingReport))
	})

	It("that never comes ends the message without a resend or fallback, and still counts if it is late", func() {
		team.Edit("ChannelProvider", "agency", "spec: {reportTimeout: 1s}")
		Eventually(team.ProviderCondition("agency", v1alpha1.ConditionReady)).ShouldNot(BeZero())
		team.Add("Message", "m", email+`, fallback: [{channel: sms, to: "+821012345678"}]`)
		Eventually(status).Should(beIn(failed, v1alpha1.ReasonNoReport))
		report(receiver.Arrivals()[0].ReportURL, "delivered")
		Expect(status()).To(beIn(sent, v1alpha1.ReasonDelivered))
		Expect(receiver.Count()).To(Equal(1))
	})

	It("of failure starts the fallback once, and cannot undo it", func() {
		url := accepted(`channel: alimtalk, to: "+82 10-1234-5678", content: {body: Kakao}, fallback: [{channel: sms, content: {body: Text}}]`)
		report(url, "failed")
		Eventually(receiver.Count).Should(Equal(2))
		first, second := receiver.Arrivals()[0], receiver.Arrivals()[1]
		Expect(second).To(SatisfyAll(HaveField("Channel", v1alpha1.ChannelSMS), HaveField("To", "+821012345678"), HaveField("Content.Body", "Text")))
		Expect(second.Header.Get("Webhook-Id")).NotTo(Equal(first.Header.Get("Webhook-Id")))
		report(url, "failed")
		report(second.ReportURL, "delivered")
		report(url, "failed")
		Expect(status()).To(SatisfyAll(beIn(sent, v1alpha1.ReasonDelivered), haveOutcomes(v1alpha1.OutcomeUndelivered, v1alpha1.OutcomeDelivered)))
		Expect(receiver.Count()).To(Equal(2))
	})

	It("is not needed for a fallback when no provider carries the first channel", func() {
		accepted(`channel: push, to: token, content: {body: Hi}, fallback: [{channel: sms, to: "+821012345678", after: 500ms}]`)
		Expect(receiver.Arrivals()).To(HaveExactElements(HaveField("Channel", v1alpha1.ChannelSMS)))
	})

	It("finds its own entry of a batch among many at once", func() {
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 200))
		Eventually(team.BatchStatus("b")).Should(beIn(sending, v1alpha1.ReasonAwaitingReport))
		Eventually(receiver.Count).Should(Equal(200))
		var reports sync.WaitGroup
		for _, arrival := range receiver.Arrivals() {
			reports.Go(func() {
				defer GinkgoRecover()
				report(arrival.ReportURL, map[bool]string{true: "failed", false: "delivered"}[arrival.ID == "b:7"])
			})
		}
		reports.Wait()
		Expect(team.BatchStatus("b")()).To(SatisfyAll(HaveField("Phase", sent), haveCounts(v1alpha1.Counts{Sent: 199, Failed: 1})))
		Expect(team.Deliveries("b")()).To(ContainElement(SatisfyAll(HaveField("ID", "b:7"), beIn(failed, v1alpha1.ReasonUndelivered), say("handset off"))))
	})

	It("on a message that is gone is taken and dropped", func(ctx context.Context) {
		url := accepted(email)
		Expect(team.DeleteAllOf(ctx, &v1alpha1.Message{}, client.InNamespace(team.Namespace))).To(Succeed())
		report(url, "delivered")
	})

	It("is honoured after the signing key has been rotated", func(ctx context.Context) {
		url := accepted(email)
		before, err := team.ProviderStatus("agency")()
		Expect(err).NotTo(HaveOccurred())
		key := &corev1.Secret{}
		key.Namespace, key.Name = harness.OperatorNamespace, signing.SecretName
		Expect(team.Patch(ctx, key, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"pabal.dev/rotate": "true"}}}`)))).To(Succeed())
		Eventually(team.ProviderStatus("agency")).ShouldNot(HaveField("ReportURL", before.ReportURL))
		report(url, "delivered")
		Expect(status()).To(beIn(sent, v1alpha1.ReasonDelivered))
	})
}, "--leader-elect", "--lease-duration=5m")
