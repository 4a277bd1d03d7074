package notifications_test

import (
	"context"
	"net/http"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/client"
	"github.com/pabal-dev/pabal/test/harness"
)

// refuseBatches returns the quota that does so.
func (t *team) refuseBatches(ctx context.Context) *corev1.ResourceQuota {
	GinkgoHelper()
	none := corev1.ResourceList{"count/messagebatches.pabal.dev": resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: "none"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	Expect(t.Create(ctx, quota)).To(Succeed())
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none} // No controller runs that would count.
	Expect(t.Status().Update(ctx, quota)).To(Succeed())
	Eventually(func() error {
		return t.TryAdd("MessageBatch", "probe-"+strconv.FormatInt(time.Now().UnixNano(), 10), "suspend: true, "+harness.Entries(0, 1))
	}).Should(MatchError(ContainSubstring("quota")))
	return quota
}

var _ = Describe("With one replica, a Notification", Ordered, ContinueOnFailure, func() {
	var (
		operator *harness.Operator
		t        *team
	)
	BeforeAll(func() { operator = cluster.StartOperator(database.Flag()) })
	BeforeEach(func() { t = newTeam(operator) })

	It("is released in pages that split no digest, but for one of more than 10,000 events", func() {
		t.addType("comment", "{{ subscriber.id }} {{ digest.count }}", "channels: [email], digest: {window: 1h}")
		for _, id := range []string{"ann", "bo", "cy"} {
			t.addSubscriber(id)
		}
		name := t.notify("type: comment, to: {subscribers: [ann, bo, cy]}")
		Eventually(t.status(name)).Should(count("Held", 3))

		// Copies that are due stand for the events that came before it.
		Expect(harness.Column[int](database, `WITH copies AS (
				INSERT INTO held SELECT h.namespace, notification, now(), grouping, subscriber, h.type, channel, reason
				FROM held h JOIN notifications ON uid = notification, generate_series(2, CASE subscriber WHEN 'ann' THEN 10500 ELSE 6000 END)
				WHERE namespace_name = $1)
			UPDATE notifications SET progress = progress || '{"held": 22500}' WHERE namespace_name = $1 RETURNING 1`, t.Namespace)()).To(HaveLen(1))
		Eventually(t.status(name)).Should(SatisfyAll(beSent(), count("Sent", 22_500)))
		Expect(t.bodies()).To(ConsistOf("ann 10000", "ann 500", "bo 6000", "cy 6000"))
	})

	It("can be cancelled while the cluster refuses its batch, and spares whoever is deleted meanwhile", func(ctx context.Context) {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann")
		t.addSubscriber("bo")
		quota := t.refuseBatches(ctx)
		refused := func() string {
			name := t.notify("type: order, to: {subscribers: [ann, bo]}")
			Eventually(t.status(name)).Should(HaveField("Message", ContainSubstring("exceeded quota")))
			return name
		}
		cancelled, kept := refused(), refused()
		t.must(http.MethodPost, "notifications/"+cancelled+"/cancel", "")
		Eventually(t.status(cancelled)).Should(SatisfyAll(beFailed(v1alpha1.ReasonCancelled), count("Failed", 2)))

		t.must(http.MethodDelete, "subscribers/bo", "")
		Expect(t.Delete(ctx, quota)).To(Succeed())
		Eventually(t.status(kept)).Should(SatisfyAll(beSent(), count("Sent", 1), count("Failed", 1)))
		Expect(t.deliveriesTo()).To(Equal(map[string]int{"ann@example.com": 1}))
	})

	It("says so if what it holds waits for a type that was deleted", func(ctx context.Context) {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann", quietNow())
		name := t.notify("type: order, to: {subscribers: [ann]}")
		Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonQuietHours))
		Expect(t.Delete(ctx, &v1alpha1.NotificationType{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: "order"}})).To(Succeed())
		Eventually(func() (v1alpha1.NotificationStatus, error) {
			// Any change has it looked at before its hour is up.
			t.Edit("Notification", name, "metadata: {annotations: {poked: '"+strconv.FormatInt(time.Now().UnixNano(), 10)+"'}}")
			return t.status(name)()
		}).Should(beWaiting(v1alpha1.ReasonNoType))

		t.must(http.MethodPatch, "subscribers/ann", "quietHours: null")
		t.Add("NotificationType", "order", "template: order, channels: [email]")
		Eventually(t.status(name)).Should(beSent())
	})

	It("is stored by the Go client, and followed and cancelled by the commands", func(ctx context.Context) {
		t.addType("order", "order {{ number }}", "channels: [email]")
		t.addSubscriber("ann")
		t.addSubscriber("bo", quietNow())
		pabal, err := client.New(cluster.Config, t.Namespace)
		Expect(err).NotTo(HaveOccurred())
		run := func(args ...string) (string, error) {
			output, err := cluster.Command(append(args, "-n", t.Namespace)...).CombinedOutput()
			return string(output), err
		}

		sent, err := pabal.Notify(ctx, client.Event("order", "ann"), map[string]int{"number": 7})
		Expect(err).NotTo(HaveOccurred())
		Expect(run("status", sent.Name, "--wait")).To(ContainSubstring("SENT: 1 sent, 0 failed"))
		Expect(t.bodies()).To(ConsistOf("order 7"))
		output, err := run("cancel", sent.Name)
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("could not be cancelled, since it is SENT"))

		held, err := pabal.Notify(ctx, client.Event("order", "bo"), nil)
		Expect(err).NotTo(HaveOccurred())
		Eventually(t.status(held.Name)).Should(beWaiting(v1alpha1.ReasonQuietHours))
		Expect(run("status", held.Name)).To(ContainSubstring("1 held"))
		Expect(run("cancel", held.Name)).To(ContainSubstring("FAILED (Cancelled)"))
		_, err = run("status", held.Name, "--wait")
		Expect(err).To(HaveOccurred())
	})
})
