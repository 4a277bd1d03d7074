package people_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	hello = `channel: email, content: {body: Hello}`
	later = `sendAt: "2099-01-01T00:00:00Z"`
)

func notes() ([]string, error) {
	return harness.Column[string](database, `SELECT subscriber FROM erasures WHERE namespace_name = $1`, team.Namespace)()
}

// awaitErasure outlasts the 20 seconds for which a fan-out's batch is kept.
func awaitErasure() {
	GinkgoHelper()
	Eventually(notes, 2*time.Minute).Should(BeEmpty())
}

func addMessage(name, id, more string, edits ...func(client.Object)) {
	GinkgoHelper()
	team.Add("Message", name, fmt.Sprintf(`%s, to: %s@example.com, subscriber: %s, %s`, hello, id, id, more), edits...)
}

func addUnnamed(name, to, more string) {
	GinkgoHelper()
	team.Add("Message", name, fmt.Sprintf(`%s, to: %q, %s`, hello, to, more))
}

// addBatch adds a batch for later, with an entry for each id.
func addBatch(name string, ids []string, edits ...func(client.Object)) {
	GinkgoHelper()
	var lines strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&lines, `{"to": "%s@example.com", "subscriber": %q, "variables": {"subscriber": "kim"}}`+"\n", id, id)
	}
	team.Add("MessageBatch", name, fmt.Sprintf(`%s, %s, entries: %q`, hello, later, lines.String()), edits...)
}

func labelled(name, value string) func(client.Object) {
	return func(object client.Object) { object.SetLabels(map[string]string{name: value}) }
}

func isGone(name string) bool {
	_, err := team.MessageStatus(name)()
	return apierrors.IsNotFound(err)
}

func beCancelled() OmegaMatcher { return harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonCancelled) }
func beWaiting() OmegaMatcher   { return HaveField("Phase", v1alpha1.PhasePending) }

func beErased(outcome string) OmegaMatcher {
	return SatisfyAll(answer(http.StatusOK, outcome), HaveField("Body", Not(MatchRegexp("(?i)kim|of-lee"))))
}

var _ = Describe("Deleting a subscriber", Ordered, ContinueOnFailure, func() {
	var receiver *harness.Receiver
	BeforeAll(startOperator)
	BeforeEach(func() {
		receiver = harness.NewReceiver()
		team.AddProvider("relay", receiver.Provider())
		for _, id := range []string{"kim", "lee"} {
			must("PUT subscribers/"+id, `{"email": "%s@example.com", "topics": ["news"], "devices": [{"platform": "fcm", "token": "of-%s"}]}`, id, id)
		}
	})

	It("cancels what is open, erases the person everywhere, and leaves the others", func() {
		must("PUT suppressions/push/old-token", "")
		addMessage("sent", "kim", "")
		addMessage("open", "kim", later)
		addMessage("other", "lee", later)
		addBatch("both", []string{"lee", "kim", "lee"})
		addBatch("others", []string{"lee"})
		Eventually(team.MessageStatus("sent")).Should(harness.BeAccepted())

		must("DELETE subscribers/kim", "")
		Expect(get("subscribers/kim")).To(beMissing())
		Expect(all[string]("topics/news/subscribers?limit=9")).To(Equal([]string{"lee"}))
		Expect(harness.Column[int](database, `SELECT count(*) FROM devices WHERE token = 'of-kim'`)()).To(HaveExactElements(0))
		Expect(get("suppressions/push/old-token")).To(beSuppressedAs("Manual"))

		Eventually(team.Deliveries("both")).Should(HaveExactElements(beWaiting(), beCancelled(), beWaiting()))
		Eventually(func() bool { return isGone("sent") && isGone("open") }).Should(BeTrue())
		Consistently(notes, 3*time.Second).Should(ConsistOf("kim"), "a batch still has her address")
		must("POST batches/both/cancel", "")
		awaitErasure()

		for id, outcome := range map[string]string{"sent": "SENT", "open": "Cancelled", "both:1": "Cancelled"} {
			Expect(get("messages/"+id)).To(beErased(outcome), id)
		}
		Expect(get("messages/both:0")).To(answer(http.StatusOK, "lee@example.com"))
		Expect(team.MessageStatus("other")()).To(beWaiting())
		Expect(harness.Read[v1alpha1.MessageBatch](team, "others")()).To(HaveField("Generation", BeEquivalentTo(1)))
		Expect(receiver.IDs()).To(ConsistOf("sent"))
	})

	It("cancels a fan-out's late batch, and spares what is sent afterwards", func() {
		addBatch("holding", []string{"kim", "lee", "park"})
		Expect(bulk("POST subscribers/delete", `"kim"`, `""`, `"park"`).Failed).To(HaveExactElements(failAt(1, "empty")))
		addMessage("farewell", "kim", later)
		addBatch("late", []string{"kim", "lee"}, labelled(v1alpha1.FanOutLabel, "true"))
		Eventually(team.Deliveries("late")).Should(HaveExactElements(beCancelled(), beWaiting()))
		Eventually(team.Deliveries("holding")).Should(HaveExactElements(beCancelled(), beWaiting(), beCancelled()))

		must("PUT subscribers/park", `{}`)
		addBatch("anew", []string{"park"}, labelled(v1alpha1.FanOutLabel, "true"))
		must("POST batches/holding/cancel", "")
		must("POST batches/late/cancel", "")
		awaitErasure()
		Expect(team.MessageStatus("farewell")()).To(beWaiting())
		Expect(team.Deliveries("anew")()).To(HaveExactElements(beWaiting()))
		Expect(person("park").ID).To(Equal("park"))
	})

	It("erases what went to the person's addresses without naming them, unless another subscriber has the address", func() {
		must("PATCH subscribers/kim", `{"phone": "+821012345678"}`)
		must("PATCH subscribers/lee", `{"phone": "+821012345678"}`)
		team.Add("Message", "plain", `channel: email, to: KIM@example.com, content: {body: For kim}, ttlAfterFinished: 0s`)
		team.Add("Message", "home", `channel: sms, to: "+821012345678", content: {body: Hello}, ttlAfterFinished: 0s`)
		team.Add("Message", "lees", hello+`, to: kim@example.com, subscriber: lee, ttlAfterFinished: 0s`)
		team.Add("Message", "bell", `channel: inapp, to: kim, content: {body: For kim}, `+later)
		team.Add("MessageBatch", "many", hello+`, ttlAfterFinished: 0s, entries: "{\"to\": \"kim@example.com\"}\n{\"to\": \"ann@example.com\"}"`)
		Eventually(func() bool { return isGone("plain") && isGone("home") && isGone("lees") }).Should(BeTrue())
		Eventually(func() error { _, err := team.Deliveries("many")(); return err }).Should(Satisfy(apierrors.IsNotFound))

		must("DELETE subscribers/kim", "")
		awaitErasure()
		for id, outcome := range map[string]string{"plain": "SENT", "many:0": "SENT", "bell": "Cancelled"} {
			Expect(get("messages/"+id)).To(beErased(outcome), id)
		}
		for id, address := range map[string]string{"home": "+821012345678", "lees": "kim@example.com", "many:1": "ann@example.com"} {
			Expect(get("messages/"+id)).To(answer(http.StatusOK, address), id)
		}
		Expect(harness.Column[string](database, `SELECT name FROM objects WHERE namespace_name = $1 AND encode(spec, 'escape') ~ 'Hello|For kim'`,
			team.Namespace)()).To(ConsistOf("home", "lees", "many"))
	})

	It("cancels and erases what is live and has only the person's address", func() {
		must("PATCH subscribers/kim", `{"phone": "+821012345678", "devices": [{"platform": "fcm", "token": "ann@example.com"}]}`)
		must("PATCH subscribers/lee", `{"phone": "+821012345678"}`)
		addUnnamed("sent", "Kim <KIM@example.com>", "")
		addUnnamed("open", "kim@example.com", later)
		addUnnamed("anns", "ann@example.com", later)
		addUnnamed("archived", "ann@example.com", "ttlAfterFinished: 0s")
		Eventually(func() bool { return isGone("archived") }).Should(BeTrue())
		team.Add("Message", "push", `channel: push, to: of-kim, content: {body: Hello}, `+later)
		team.Add("Message", "home", `channel: sms, to: 010-1234-5678, content: {body: Hello}, `+later)
		team.Add("Message", "lees", hello+`, to: kim@example.com, subscriber: lee, `+later)
		team.Add("MessageBatch", "many", hello+`, entries: "{\"to\": \"ann@example.com\"}\n{\"to\": \"kim@example.com\"}", `+later)
		team.Add("MessageBatch", "rejected", `entries: "{\"to\": \"Kim@Example.com\", \"invalid\": \"no channel\"}"`)
		Eventually(team.MessageStatus("sent")).Should(harness.BeAccepted())

		must("DELETE subscribers/kim", "")
		addUnnamed("farewell", "kim@example.com", later)
		Eventually(team.Deliveries("many")).Should(HaveExactElements(beWaiting(), beCancelled()))
		must("POST batches/many/cancel", "")
		awaitErasure()
		for id, outcome := range map[string]string{"sent": "SENT", "open": "Cancelled", "push": "Cancelled", "many:1": "Cancelled", "rejected:0": "Invalid"} {
			Expect(get("messages/"+id)).To(beErased(outcome), id)
		}
		Expect([]bool{isGone("sent"), isGone("open"), isGone("push")}).To(HaveEach(true))
		for _, name := range []string{"anns", "home", "lees", "farewell"} {
			Expect(team.MessageStatus(name)()).To(beWaiting(), name)
		}
		Expect(get("messages/archived")).To(answer(http.StatusOK, "ann@example.com"), "a token is not an email address, however it is spelled")

		By("leaving a shared address to the last who has it")
		must("DELETE subscribers/lee", "")
		awaitErasure()
		Expect(get("messages/home")).To(SatisfyAll(answer(http.StatusOK, "Cancelled"), HaveField("Body", Not(ContainSubstring("5678")))))
	})

	It("covers the person's earlier addresses, for as long as they were theirs alone", func() {
		nextSecond := func() { time.Sleep(time.Second) } // An object's time of creation has whole seconds.
		addToDevice := func(name, token string) {
			team.Add("Message", name, `channel: push, content: {body: Hello}, to: `+token+`, `+later)
		}
		addUnnamed("sent", "kim@example.com", "ttlAfterFinished: 0s")
		addUnnamed("open", "kim@example.com", later)
		addToDevice("removed", "of-kim")
		addToDevice("lees", "of-lee")
		Eventually(func() bool { return isGone("sent") }).Should(BeTrue())
		must("PATCH subscribers/kim", `{"email": "new@example.com", "devices": [{"platform": "fcm", "token": "of-lee"}]}`)
		must("DELETE subscribers/kim/devices/of-kim", "")
		nextSecond()
		addUnnamed("strangers", "kim@example.com", later)
		addToDevice("inherited", "of-lee")

		must("DELETE subscribers/kim", "")
		awaitErasure()
		for id, outcome := range map[string]string{"sent": "SENT", "open": "Cancelled", "removed": "Cancelled", "inherited": "Cancelled"} {
			Expect(get("messages/"+id)).To(beErased(outcome), id)
		}
		for _, name := range []string{"strangers", "lees"} {
			Expect(team.MessageStatus(name)()).To(beWaiting(), name)
		}
		Expect(harness.Column[string](database, `SELECT subscriber || ' ' || address FROM past_addresses
			WHERE namespace = (SELECT namespace FROM objects WHERE namespace_name = $1 LIMIT 1)`, team.Namespace)()).To(ConsistOf("lee of-lee"))
	})

	It("takes the person out of the cc of other people's email, which goes on", func() {
		const copied = `email: {cc: [Kim@example.com, bo@example.com]}`
		addUnnamed("sent", "ann@example.com", copied)
		addMessage("open", "lee", copied+", "+later)
		Eventually(team.MessageStatus("sent")).Should(harness.BeAccepted())

		must("DELETE subscribers/kim", "")
		Eventually(func() bool { return isGone("sent") }).Should(BeTrue())
		Expect(team.MessageStatus("open")()).To(beWaiting())
		must("POST messages/open/cancel", "")
		awaitErasure()
		Expect(get("messages/sent")).To(answer(http.StatusOK, "ann@example.com"))
		Expect(harness.Column[string](database, `SELECT encode(spec, 'escape') FROM objects WHERE namespace_name = $1`, team.Namespace)()).
			To(SatisfyAll(HaveLen(2), HaveEach(ContainSubstring(`"cc":["bo@example.com"]`))))
	})

	It("keeps the part that stops a file from being sent twice", func() {
		addBatch("promo.0", []string{"kim"}, labelled(v1alpha1.SendLabel, "promo"), func(object client.Object) {
			object.SetAnnotations(map[string]string{v1alpha1.SendPartAnnotation: "0", v1alpha1.SendLastAnnotation: "true"})
		})
		must("DELETE subscribers/kim", "")
		Eventually(team.Deliveries("promo.0")).Should(HaveExactElements(beCancelled()))
		Expect(harness.Read[v1alpha1.MessageBatch](team, "promo.0")()).To(HaveField("Spec.TTLAfterFinished", BeNil()))
	})

	It("cancels, but does not delete, what a repository would create again", func() {
		addMessage("managed", "kim", later, labelled("app.kubernetes.io/managed-by", "Helm"))
		must("DELETE subscribers/kim", "")
		awaitErasure()
		Expect(team.MessageStatus("managed")()).To(beCancelled())
	})
})

var _ = It("finishes a deletion after a crash", func(ctx context.Context) {
	startOperator()
	addMessage("open", "kim", later)
	addBatch("holding", []string{"kim", "lee"}) // The deletion cannot finish before this does.
	must("DELETE subscribers/kim", "")
	operator.Kill().Wait(time.Minute)
	Expect(notes()).To(ConsistOf("kim"))
	addBatch("late", []string{"kim"}, labelled(v1alpha1.FanOutLabel, "true"))

	startOperator()
	must("POST batches/holding/cancel", "")
	awaitErasure()
	Expect(isGone("open")).To(BeTrue())
	Expect(team.Get(ctx, client.ObjectKey{Namespace: team.Namespace, Name: "late"}, &v1alpha1.MessageBatch{})).To(Satisfy(apierrors.IsNotFound))
	Expect(get("messages/late:0")).To(beErased("Cancelled"))
})
