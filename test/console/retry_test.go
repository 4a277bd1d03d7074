package console_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/manage"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("An entry is retried once", Ordered, ContinueOnFailure, func() {
	const entries = 6
	var operator *harness.Operator
	var tenant *harness.Tenant
	var receiver *harness.Receiver
	var admin visitor
	news := func() (*v1alpha1.MessageBatch, error) { return harness.Read[v1alpha1.MessageBatch](tenant, "news")() }
	BeforeAll(func() { operator = cluster.StartOperator(postgres.NewDatabase().Flag()) })
	BeforeEach(func() {
		tenant, receiver = newTeam()
		admin = signedIn(operator, tenant.Token("pabal-admin"))
		tenant.Add("MessageBatch", "news", "channel: email, content: {body: Hello}, "+harness.Entries(0, entries))
		Eventually(tenant.BatchStatus("news")).Should(HaveField("Phase", v1alpha1.PhaseFailed))
		Eventually(admin.get).WithArguments(in(tenant, "messages")).Should(haveStatus(http.StatusOK))
		receiver.AnswerAll(http.StatusOK)
	})

	click := func(index int) reply {
		return admin.post(in(tenant, fmt.Sprintf("messages/news:%d/retry", index)), "{}")
	}
	command := func() {
		GinkgoHelper()
		output, err := cluster.Command("retry", "news", "-n", tenant.Namespace).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
	}
	// interrupt leaves the marks of those who died after they had decided.
	interrupt := func(decided string) {
		tenant.Edit("MessageBatch", "news", fmt.Sprintf(`metadata: {annotations: {pabal.dev/retrying: %q, pabal.dev/retried: null}}`, decided))
	}
	// copies lists the retries' deliveries, live and archived. It counts those that a key kept back too.
	copies := func() (found []v1alpha1.Delivery) {
		for _, d := range decode[v1alpha1.DeliveryPage](admin.get(in(tenant, "messages"))).Items {
			if d.IdempotencyKey != "" {
				found = append(found, d)
			}
		}
		return found
	}
	expectEachOnce := func() {
		GinkgoHelper()
		Eventually(copies).Should(SatisfyAll(HaveLen(entries), HaveEach(harness.BeAccepted())))
		times := map[string]int{}
		for _, arrival := range receiver.Arrivals() {
			times[arrival.To]++
		}
		Expect(times).To(SatisfyAll(HaveLen(entries), HaveEach(2)))
	}
	expire := func(batch string) {
		GinkgoHelper()
		tenant.Edit("MessageBatch", batch, "spec: {ttlAfterFinished: 0s}")
		Eventually(func() error { _, err := tenant.BatchStatus(batch)(); return err }).Should(Satisfy(apierrors.IsNotFound))
	}
	deny := func(ctx context.Context, operation string, probe func() error) {
		GinkgoHelper()
		cluster.Deny(ctx, tenant.Namespace, operation, "true")
		Eventually(probe).Should(MatchError(ContainSubstring(harness.Denial)))
	}

	It("though clicks race with pabal retry", func() {
		var racers sync.WaitGroup
		for n := range 2*entries + 1 {
			racers.Go(func() {
				defer GinkgoRecover()
				if n == 2*entries {
					command()
				} else {
					// The last entries are left to the command, so that it copies several.
					Expect(click(n % (entries - 2)).Status).To(BeElementOf(http.StatusAccepted, http.StatusConflict))
				}
			})
		}
		racers.Wait()
		expectEachOnce()
	})

	It("since nothing is copied before it is marked", func(ctx context.Context) {
		deny(ctx, "UPDATE", func() error {
			batch, err := news()
			Expect(err).NotTo(HaveOccurred())
			return tenant.Update(ctx, batch, client.DryRunAll)
		})
		Expect(click(0)).To(haveStatus(http.StatusServiceUnavailable))
		Expect(admin.get(in(tenant, "messages/news:0/retry"))).NotTo(say("Retried"))
		var messages v1alpha1.MessageList
		var batches v1alpha1.MessageBatchList
		Expect(tenant.List(ctx, &messages, client.InNamespace(tenant.Namespace))).To(Succeed())
		Expect(tenant.List(ctx, &batches, client.InNamespace(tenant.Namespace))).To(Succeed())
		Expect(len(messages.Items) + len(batches.Items)).To(Equal(1))
	})

	It("and is not marked if the cluster refuses its copy", func(ctx context.Context) {
		deny(ctx, "CREATE", func() error {
			return tenant.Create(ctx, tenant.Object(`{apiVersion: pabal.dev/v1alpha1, kind: Message, metadata: {name: probe}, spec: {`+text+`}}`), client.DryRunAll)
		})
		Expect(click(0)).To(SatisfyAll(haveStatus(http.StatusForbidden), say("not here")))
		Expect(news()).To(HaveField("Annotations", Not(HaveKey(HavePrefix("pabal.dev/retr")))))
	})

	It("whoever takes over from one who died before or after storing the copy", func() {
		stored := decode[accepted](click(0)).ID
		decode[accepted](click(1))
		interrupt("0 1 2 3 4-5")
		Expect(decode[accepted](click(0)).ID).To(Equal(stored))
		Expect(click(2)).To(haveStatus(http.StatusAccepted))
		Expect(click(4)).To(SatisfyAll(haveStatus(http.StatusConflict), say("run it again")))
		Expect(news()).To(HaveField("Annotations", SatisfyAll(HaveKeyWithValue("pabal.dev/retried", "0,2"), HaveKeyWithValue("pabal.dev/retrying", "1 3 4-5"))))
		command()
		expectEachOnce()
		Expect(news()).To(HaveField("Annotations", SatisfyAll(HaveKeyWithValue("pabal.dev/retried", "0-5"), Not(HaveKey("pabal.dev/retrying")))))
	})

	It("though its copy was sent and deleted before anybody took over", func() {
		stored := decode[accepted](click(0)).ID
		_, id, err := manage.ParseID(stored)
		Expect(err).NotTo(HaveOccurred())
		expire(id.Name)
		interrupt("0")
		command()
		Eventually(copies).Should(SatisfyAll(HaveLen(entries+1), HaveEach(Or(harness.BeAccepted(), HaveField("Reason", v1alpha1.ReasonDuplicate)))))
		Expect(receiver.Count()).To(Equal(2 * entries))
	})

	It("though pabal retry copied it with others, and its batch is only in the archive", func() {
		command()
		expectEachOnce()
		live := decode[accepted](click(3)).ID
		expire("news")
		Expect(decode[accepted](click(3)).ID).To(SatisfyAll(Equal(live), MatchRegexp(`^news\.retry-\w+:3$`)))
		expectEachOnce()
	})
})
