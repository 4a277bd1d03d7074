package notifications_test

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func fromBackup(object client.Object) {
	object.SetLabels(map[string]string{"velero.io/restore-name": "monday"})
}

func (t *team) remove(name string) {
	GinkgoHelper()
	Expect(t.Delete(context.Background(), &v1alpha1.Notification{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: name}})).To(Succeed())
}

// restore gives Notifications, by name and spec, new UIDs and no status while no operator runs.
func (t *team) restore(specs map[string]string) {
	GinkgoHelper()
	t.operator.Kill().Wait(time.Minute)
	for name, spec := range specs {
		t.remove(name)
		t.Add("Notification", name, spec, fromBackup)
	}
	t.operator = cluster.StartOperator(database.Flag())
}

func (t *team) release(name string) {
	GinkgoHelper()
	t.Edit("Notification", name, "metadata: {annotations: {pabal.dev/restored: send}}")
}

// disown gives the team's Notifications in Postgres to an earlier namespace, until adopt is called.
func (t *team) disown() (adopt func()) {
	GinkgoHelper()
	earlier := uuid.NewString()
	heirs, err := harness.Column[string](database, `WITH before AS (SELECT DISTINCT namespace FROM notifications WHERE namespace_name = $1),
		moved AS (UPDATE notifications SET namespace = $2 WHERE namespace_name = $1) SELECT namespace::text FROM before`, t.Namespace, earlier)()
	Expect(heirs, err).To(HaveLen(1))
	return func() {
		GinkgoHelper()
		Expect(harness.Column[int](database, `SELECT adopt_namespace($1, $2, ARRAY[$3::uuid])`, t.Namespace, heirs[0], earlier)()).To(HaveLen(1))
	}
}

var _ = Describe("A Notification from a backup", func() {
	const (
		toAnn  = "type: post, to: {subscribers: [ann]}"
		toBoth = "type: post, to: {subscribers: [ann, bo]}"
	)
	beRestored := func(words string) OmegaMatcher {
		return SatisfyAll(HaveField("Reason", v1alpha1.ReasonRestored), HaveField("Message", ContainSubstring(words)))
	}
	var t *team
	BeforeEach(func() {
		t = newTeam(cluster.StartOperator(database.Flag()))
		t.addType("post", "New post", "channels: [email]")
		t.addSubscriber("ann")
		t.addSubscriber("bo", quietNow())
	})
	addHalfSent := func() {
		GinkgoHelper()
		t.Add("Notification", "half", toBoth)
		Eventually(t.status("half")).Should(SatisfyAll(HaveField("Reason", v1alpha1.ReasonQuietHours), count("Sent", 1), count("Held", 1)))
	}

	It("takes the outcome of its earlier self, but not that of another with its name", func() {
		for _, name := range []string{"done", "other"} {
			t.Add("Notification", name, toAnn)
			Eventually(t.status(name)).Should(beSent())
		}
		t.restore(map[string]string{"done": toAnn, "other": toAnn + ", variables: {n: 2}"})
		Eventually(t.status("done")).Should(SatisfyAll(beSent(), count("Sent", 1)))
		Eventually(t.status("other")).Should(SatisfyAll(beRestored("may have been sent"), count("Handled", 0)))
		Expect(t.Count()).To(Equal(2))
		t.release("done")
		t.release("other")
		Eventually(t.status("other")).Should(beSent())
		Expect(t.Count()).To(Equal(3))
	})

	It("keeps what it held until it is released, and waits for its namespace to be adopted", func() {
		addHalfSent()
		adopt := t.disown()
		t.restore(map[string]string{"half": toBoth})
		Eventually(t.status("half")).Should(beRestored("Adopt"))
		adopt()
		t.Edit("Notification", "half", "metadata: {annotations: {poked: once}}") // Any change has it looked at.
		Eventually(t.status("half")).Should(SatisfyAll(beRestored("go on from where it was"), count("Sent", 1), count("Held", 1)))

		t.must(http.MethodPatch, "subscribers/bo", "quietHours: null")
		Eventually(t.history("bo")).Should(ConsistOf(beWaiting(v1alpha1.ReasonSuspended)))
		t.release("half")
		Eventually(t.status("half")).Should(SatisfyAll(beSent(), count("Sent", 2)))
		Expect(t.deliveriesTo()).To(Equal(map[string]int{"ann@example.com": 1, "bo@example.com": 1}))
	})

	It("goes on through a topic from where it was", func() {
		const followers, toFans = 7000, "type: post, to: {topic: fans}"
		t.addFollowers(followers)
		t.suspendProvider(true)
		t.Add("Notification", "post", toFans)
		Eventually(t.status("post")).Should(HaveField("Handled", BeNumerically(">", 0)))
		t.restore(map[string]string{"post": toFans})
		Eventually(t.status("post")).Should(SatisfyAll(beRestored("go on"), HaveField("Handled", SatisfyAll(BeNumerically(">", 0), BeNumerically("<", followers)))))
		t.release("post")
		t.suspendProvider(false)
		Eventually(t.status("post"), 2*time.Minute).Should(SatisfyAll(beSent(), count("Sent", followers)))
		Expect(t.deliveriesTo()).To(SatisfyAll(HaveLen(followers), HaveEach(1)))
	})

	It("stays cancelled if it was deleted on its way, and begins if it was deleted before", func() {
		const early = "type: late, to: {subscribers: [ann]}, idempotencyKey: once"
		addHalfSent()
		t.Add("Notification", "early", early)
		Eventually(t.status("early")).Should(beWaiting(v1alpha1.ReasonNoType))
		adopt := t.disown() // They go with their namespace.
		t.remove("half")
		t.remove("early")
		Eventually(harness.Column[int](database, `SELECT count(finished_at) FROM notifications WHERE namespace_name = $1`, t.Namespace)).Should(ConsistOf(2))

		adopt()
		t.Add("NotificationType", "late", "template: post, channels: [email]")
		for name, spec := range map[string]string{"half": toBoth, "early": early} {
			t.Add("Notification", name, spec, fromBackup)
			t.release(name)
		}
		Eventually(t.status("half")).Should(SatisfyAll(beIn(v1alpha1.PhaseSent, v1alpha1.ReasonCancelled), count("Sent", 1), count("Failed", 1)))
		Eventually(t.status("early")).Should(beSent())
		Expect(t.deliveriesTo()).To(Equal(map[string]int{"ann@example.com": 2}))
	})
})
