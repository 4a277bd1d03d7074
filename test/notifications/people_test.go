package notifications_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// Neither replica takes a lease, so both do all of the work at once: every spec is a race.
var _ = Describe("With two replicas, a Notification", Ordered, ContinueOnFailure, func() {
	var (
		operator *harness.Operator
		t        *team
	)
	BeforeAll(func() {
		operator = cluster.StartOperator(database.Flag())
		cluster.StartOperator(database.Flag())
	})
	BeforeEach(func() { t = newTeam(operator) })

	It("reaches each person by their channels and in their language, and history says who was left out", func() {
		t.Add("MessageTemplate", "comment", `defaultLocale: en, variants: [
			{channel: email, subject: New, body: "{{ actor.name }} commented on {{ post }} for {{ subscriber.attributes.name }}"},
			{channel: email, locale: ko, subject: 새 댓글, body: "{{ actor.name }}님이 {{ post }}에 댓글을 남겼습니다"},
			{channel: push, body: "push {{ post }}"}, {channel: sms, body: "text {{ post }}"}]`)
		t.Add("NotificationType", "comment", "template: comment, channels: [email, push]")
		t.addSubscriber("ann", "attributes: {name: Ann}", "devices: [{token: phone, platform: fcm}, {token: tablet, platform: apns}]")
		t.addSubscriber("bora", "locale: ko-KR", `phone: "+821012345678"`, "preferences: {comment: {sms: {provider: gateway}}}")
		t.addSubscriber("cy", "preferences: {comment: {email: false}}", device)
		t.addSubscriber("kim")

		t.Add("Notification", "event", `type: comment, actor: {id: kim, name: Kim}, variables: {post: 9007199254740993},
			to: {subscribers: [ann, bora, ann, cy, kim, nobody], except: [kim]}`)
		Eventually(t.status("event")).Should(SatisfyAll(beSent(), count("Handled", 4), count("Sent", 6), count("LeftOut", 4), count("Failed", 0)))
		var got []string
		for _, arrival := range t.Arrivals() {
			got = append(got, arrival.To+": "+arrival.Content.Body)
		}
		Expect(got).To(ConsistOf(
			"ann@example.com: Kim commented on 9007199254740993 for Ann", "phone: push 9007199254740993", "tablet: push 9007199254740993",
			"bora@example.com: Kim님이 9007199254740993에 댓글을 남겼습니다", "+821012345678: text 9007199254740993", "token-1: push 9007199254740993",
		))
		on := func(channel v1alpha1.Channel, matcher OmegaMatcher) OmegaMatcher {
			return SatisfyAll(HaveField("Channel", channel), HaveField("Category", "comment"), matcher)
		}
		Eventually(t.history("cy")).Should(ConsistOf(on("email", beFailed(v1alpha1.ReasonOptedOut)), on("push", harness.BeAccepted())))
		Expect(t.history("bora")()).To(ContainElement(on("push", beFailed(v1alpha1.ReasonNoAddress))))
		Expect(t.history("nobody")()).To(HaveEach(beFailed(v1alpha1.ReasonUnknownSubscriber)))
	})

	It("ignores preferences if it is mandatory, and needs consent if it is marketing", func() {
		t.addType("terms", "terms", "channels: [email], purpose: mandatory")
		t.addType("sale", "sale", "channels: [email], purpose: marketing")
		t.addSubscriber("ann", `preferences: {"*": {email: false}}`)
		t.addSubscriber("bo", "consent: {email: {marketing: true}}")
		t.addSubscriber("cy")
		Eventually(t.status(t.notify("type: terms, to: {subscribers: [ann]}"))).Should(beSent())
		Eventually(t.status(t.notify("type: sale, to: {subscribers: [cy]}"))).Should(beFailed(v1alpha1.ReasonNoConsent))
		Eventually(t.status(t.notify("type: sale, to: {subscribers: [bo, cy]}"))).Should(SatisfyAll(beSent(), count("LeftOut", 1)))
		Expect(t.deliveriesTo()).To(Equal(map[string]int{"ann@example.com": 1, "bo@example.com": 1}))
	})

	It("waits for its type, its template and its time, and says so", func() {
		t.addSubscriber("ann")
		name := t.notify("type: late, to: {subscribers: [ann]}")
		Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonNoType))
		t.Add("NotificationType", "late", "template: late, channels: [email]")
		Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonNoTemplate))
		t.Add("MessageTemplate", "late", "variants: [{channel: email, body: Hello}]")
		Eventually(t.status(name)).Should(beSent())

		due := time.Now().Add(2 * time.Second)
		name = t.notify(fmt.Sprintf("type: late, to: {subscribers: [ann]}, sendAt: %q", due.Format(time.RFC3339Nano)))
		Eventually(t.status(name)).Should(beSent())
		Expect(t.Arrivals()).To(HaveExactElements(Not(BeZero()), HaveField("At", BeTemporally(">=", due))))
	})

	It("is held through quiet hours, but for the inbox and what is critical", func() {
		t.addType("order", "order {{ number }}", "channels: [email, inapp]")
		t.addType("alarm", "alarm", "channels: [email], priority: critical")
		t.addSubscriber("ann", quietNow())
		names := []string{t.notify("type: order, to: {subscribers: [ann]}, variables: {number: 1}"), t.notify("type: order, to: {subscribers: [ann]}, variables: {number: 2}")}
		for _, name := range names {
			Eventually(t.status(name)).Should(SatisfyAll(beIn(v1alpha1.PhaseSending, v1alpha1.ReasonQuietHours), count("Held", 1), count("Sent", 1)))
		}
		Expect(t.history("ann")()).To(ContainElement(SatisfyAll(
			HaveField("ID", names[0]), beWaiting(v1alpha1.ReasonQuietHours),
			HaveField("NextAttemptAt.Time", BeTemporally("~", time.Now().Add(2*time.Hour), 3*time.Minute)),
		)))
		Eventually(t.status(t.notify("type: alarm, to: {subscribers: [ann]}"))).Should(beSent())
		Expect(t.bodies()).To(ConsistOf("alarm"))

		t.must(http.MethodPatch, "subscribers/ann", "quietHours: null")
		for _, name := range names {
			Eventually(t.status(name)).Should(SatisfyAll(beSent(), count("Held", 0), count("Sent", 2)))
		}
		Expect(t.bodies()).To(ConsistOf("alarm", "order 1", "order 2"))
	})

	It("gathers fifty comments by thirteen people into one digest for each post", func() {
		t.addType("comment", "{{ digest.actors.first.name }} and {{ digest.others }} others commented {{ digest.count }} times on {{ post }}",
			"channels: [email], digest: {window: 1h, groupBy: [post]}")
		t.addSubscriber("ann")
		var last string
		for n := range 50 {
			last = t.notify(fmt.Sprintf("type: comment, to: {subscribers: [ann]}, actor: {id: u%d, name: Kim}, variables: {post: 9}", n%13))
		}
		other := t.notify("type: comment, to: {subscribers: [ann]}, actor: {name: Lee}, variables: {post: 10}")
		Eventually(t.history("ann")).Should(SatisfyAll(HaveLen(51), HaveEach(beWaiting(v1alpha1.ReasonDigesting))))

		// The hour is up for the first event of each digest.
		Expect(harness.Column[int](database, `UPDATE held SET due_at = now() WHERE notification IN (SELECT DISTINCT ON (grouping) notification
			FROM held JOIN notifications ON uid = notification WHERE namespace_name = $1 ORDER BY grouping, version) RETURNING 1`, t.Namespace)()).To(HaveLen(2))
		Eventually(t.status(last)).Should(SatisfyAll(beSent(), count("Sent", 1)))
		Eventually(t.status(other)).Should(beSent())
		Expect(t.bodies()).To(ConsistOf("Kim and 12 others commented 50 times on 9", "Lee and 0 others commented 1 times on 10"))
	})

	It("drops what it holds when it is cancelled, deleted or expires, or the person is deleted", func(ctx SpecContext) {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann", quietNow())
		t.addSubscriber("bo", quietNow())
		cancelled, deleted, orphaned := t.notify("type: order, to: {subscribers: [ann]}"), t.notify("type: order, to: {subscribers: [ann]}"), t.notify("type: order, to: {subscribers: [bo]}")
		for _, name := range []string{cancelled, deleted, orphaned} {
			Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonQuietHours))
		}
		expiring := t.notify(fmt.Sprintf("type: order, to: {subscribers: [ann]}, expiresAt: %q", time.Now().Add(3*time.Second).Format(time.RFC3339)))
		t.must(http.MethodPost, "notifications/"+cancelled+"/cancel", "")
		object, err := harness.Read[v1alpha1.Notification](t.Tenant, deleted)()
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Delete(ctx, object)).To(Succeed())
		t.must(http.MethodDelete, "subscribers/bo", "")

		Eventually(t.status(cancelled)).Should(beFailed(v1alpha1.ReasonCancelled))
		Eventually(t.status(orphaned)).Should(beFailed(v1alpha1.ReasonCancelled))
		Eventually(t.status(expiring)).Should(beFailed(v1alpha1.ReasonExpired))
		Eventually(func() string { return t.must(http.MethodGet, "notifications/"+deleted, "").Body }).Should(ContainSubstring(`"reason":"Cancelled"`))
		Expect(t.history("ann")()).To(HaveEach(HaveField("Phase", v1alpha1.PhaseFailed)))
		Expect(t.history("bo")()).To(BeEmpty())
		Expect(t.Count()).To(BeZero())
	})

	It("keeps what it holds while it is suspended", func() {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann", quietNow())
		name := t.notify("type: order, to: {subscribers: [ann]}")
		Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonQuietHours))
		t.Edit("Notification", name, "spec: {suspend: true}")
		Eventually(t.status(name)).Should(beWaiting(v1alpha1.ReasonSuspended))
		t.must(http.MethodPatch, "subscribers/ann", "quietHours: null")
		Eventually(t.history("ann")).Should(ConsistOf(beWaiting(v1alpha1.ReasonSuspended)))
		Expect(t.Count()).To(BeZero())
		t.Edit("Notification", name, "spec: {suspend: false}")
		Eventually(t.status(name)).Should(beSent())
	})

	It("suspends and cancels only its own entries in a batch that it shares", func() {
		t.addType("order", "order {{ number }}", "channels: [email]")
		t.addSubscriber("ann", quietNow())
		t.suspendProvider(true)
		var names []string
		for n := range 3 {
			names = append(names, t.notify(fmt.Sprintf("type: order, to: {subscribers: [ann]}, variables: {number: %d}", n)))
			Eventually(t.status(names[n])).Should(beWaiting(v1alpha1.ReasonQuietHours))
		}
		t.must(http.MethodPatch, "subscribers/ann", "quietHours: null")
		Eventually(t.history("ann")).Should(SatisfyAll(HaveLen(3), HaveEach(HaveField("ID", HavePrefix("notifications-")))))

		t.Edit("Notification", names[0], "spec: {cancel: true}")
		t.Edit("Notification", names[1], "spec: {suspend: true}")
		Eventually(t.status(names[0])).Should(beFailed(v1alpha1.ReasonCancelled))
		Eventually(t.history("ann")).Should(ContainElement(beWaiting(v1alpha1.ReasonSuspended)))
		t.suspendProvider(false)
		Eventually(t.status(names[2])).Should(beSent())
		Expect(t.bodies()).To(ConsistOf("order 2"))
		t.Edit("Notification", names[1], "spec: {suspend: false}")
		Eventually(t.status(names[1])).Should(beSent())
		Expect(t.bodies()).To(ConsistOf("order 1", "order 2"))
	})

	It("is sent once for one idempotency key, by whichever way, even after its object has gone", func() {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann")
		const spec = "type: order, to: {subscribers: [ann]}, idempotencyKey: order-1, ttlAfterFinished: 0s"
		name := t.notify(spec)
		Expect(t.notify(spec)).To(Equal(name))
		Eventually(func() error { _, err := t.status(name)(); return err }).Should(MatchError(ContainSubstring("not found")))
		Expect(t.notify(spec)).To(Equal(name))
		Expect(t.call(http.MethodPost, "notifications", spec+", variables: {number: 1}").Status).To(Equal(http.StatusConflict))
		Expect(t.must(http.MethodGet, "notifications/"+name, "").Body).To(ContainSubstring(`"phase":"SENT"`))

		t.Add("Notification", "again", "type: order, to: {subscribers: [ann]}, idempotencyKey: order-1")
		Eventually(t.status("again")).Should(SatisfyAll(beFailed(v1alpha1.ReasonDuplicate), HaveField("Message", ContainSubstring(name))))
		Expect(t.Count()).To(Equal(1))
	})

	It("is refused with the cause if it cannot be sent as it is written", func() {
		for body, cause := range map[string]string{
			"type: x, to: {}": "set subscribers or topic",
			"type: x, to: {topic: a, subscribers: [b]}": "set subscribers or topic",
			"to: {topic: a}": "type",
			"type: x, to: {topic: a}, channels: [email]":                                      "channels",
			"type: x, to: {topic: a}, variables: {text: " + strings.Repeat("a", 70_000) + "}": "64 KiB",
		} {
			Expect(t.call(http.MethodPost, "notifications", body)).To(SatisfyAll(HaveField("Status", 422), HaveField("Body", ContainSubstring(cause))))
		}
		t.Add("Notification", "large", "type: x, to: {topic: a}, variables: {text: "+strings.Repeat("a", 70_000)+"}")
		Eventually(t.status("large")).Should(beFailed(v1alpha1.ReasonInvalid))
		Expect(t.TryEdit("Notification", "large", "spec: {type: z}")).To(MatchError(ContainSubstring("frozen")))
	})

	It("can be explained without being sent", func() {
		t.addType("comment", "{{ actor.name }} on {{ post }}", "channels: [email, push, sms, inapp]")
		t.addSubscriber("ann", quietNow(), device, "preferences: {comment: {push: false}}")
		explain := func(flags ...string) (string, error) {
			output, err := cluster.Command(append([]string{"explain", "-n", t.Namespace, "--api-url", operator.APIURL, "--type", "comment"}, flags...)...).CombinedOutput()
			return string(output), err
		}
		Eventually(explain).WithArguments("--subscriber", "ann", "--actor", "Kim", "--var", "post=9").Should(SatisfyAll(
			MatchRegexp(`email\nTo: +ann@example.com\nWould be: held until .* \(QuietHours\)`), MatchRegexp(`Provider: gateway\nSubject: +News\nBody: +Kim on 9`),
			MatchRegexp(`push\nTo: +token-1\nWould be: left out \(OptedOut\)`), MatchRegexp(`sms\nWould be: left out \(NoAddress\)`),
			MatchRegexp(`inapp\nTo: +ann\nWould be: sent\n`),
		))
		later := time.Now().Add(5 * time.Hour).Format(time.RFC3339)
		Expect(explain("--subscriber", "ann", "--at", later)).To(MatchRegexp(`ann@example.com\nWould be: sent\n`))
		t.must(http.MethodPut, "suppressions/email/ann@example.com", "")
		Expect(explain("--subscriber", "ann")).To(MatchRegexp(`ann@example.com\nWould be: left out \(Suppressed\)`))
		output, err := explain("--subscriber", "nobody")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("no subscriber"))
		Expect(t.history("ann")()).To(BeEmpty())
	})

	It("waits while the database is down, and loses nothing", func() {
		t.addType("order", "order", "channels: [email]")
		t.addSubscriber("ann")
		end := postgres.Outage()
		t.Add("Notification", "event", "type: order, to: {subscribers: [ann]}")
		Eventually(t.status("event")).Should(beWaiting(v1alpha1.ReasonDatabaseUnavailable))
		end()
		Eventually(t.status("event")).Should(beSent())
		Expect(t.Count()).To(Equal(1))
	})
})

var _ = It("says that a Notification needs a database, if there is none", func() {
	t := newTeam(cluster.StartOperator())
	name := t.notify("type: order, to: {subscribers: [ann]}")
	Eventually(t.status(name)).Should(SatisfyAll(beWaiting(v1alpha1.ReasonDatabaseUnavailable), HaveField("Message", ContainSubstring("--database-url"))))
	t.must(http.MethodPost, "notifications/"+name+"/cancel", "")
	Eventually(t.status(name)).Should(beFailed(v1alpha1.ReasonCancelled))
})
