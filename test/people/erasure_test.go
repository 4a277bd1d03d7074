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

func addMessage(name, id, more string, edits ...func(client.Object)) {
	GinkgoHelper()
	team.Add("Message", name, fmt.Sprintf(`%s, to: %s@example.com, subscriber: %s, %s`, hello, id, id, more), edits...)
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
		Eventually(notes).Should(BeEmpty())

		for id, outcome := range map[string]string{"sent": "SENT", "open": "Cancelled", "both:1": "Cancelled"} {
			Expect(get("messages/" + id)).To(SatisfyAll(answer(http.StatusOK, outcome), HaveField("Body", Not(ContainSubstring("kim")))))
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
		Eventually(notes).Should(BeEmpty())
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
		Eventually(notes).Should(BeEmpty())
		for id, outcome := range map[string]string{"plain": "SENT", "many:0": "SENT", "bell": "Cancelled"} {
			Expect(get("messages/"+id)).To(SatisfyAll(answer(http.StatusOK, outcome), HaveField("Body", Not(MatchRegexp("(?i)kim")))), id)
		}
		for id, address := range map[string]string{"home": "+821012345678", "lees": "kim@example.com", "many:1": "ann@example.com"} {
			Expect(get("messages/"+id)).To(answer(http.StatusOK, address), id)
		}
		Expect(harness.Column[string](database, `SELECT name FROM objects WHERE namespace_name = $1 AND encode(spec, 'escape') ~ 'Hello|For kim'`,
			team.Namespace)()).To(ConsistOf("home", "lees", "many"))
	})

	It("cancels, but does not delete, what a repository would create again", func() {
		addMessage("managed", "kim", later, labelled("app.kubernetes.io/managed-by", "Helm"))
		must("DELETE subscribers/kim", "")
		Eventually(notes).Should(BeEmpty())
		Expect(team.MessageStatus("managed")()).To(beCancelled())
	})
})

var _ = It("finishes a deletion after a crash", func(ctx context.Context) {
	startOperator()
	addMessage("open", "kim", later)
	must("DELETE subscribers/kim", "")
	operator.Kill().Wait(time.Minute)
	Expect(notes()).To(ConsistOf("kim"))
	addBatch("late", []string{"kim"}, labelled(v1alpha1.FanOutLabel, "true"))

	startOperator()
	Eventually(notes).Should(BeEmpty())
	Expect(isGone("open")).To(BeTrue())
	Expect(team.Get(ctx, client.ObjectKey{Namespace: team.Namespace, Name: "late"}, &v1alpha1.MessageBatch{})).To(Satisfy(apierrors.IsNotFound))
	Expect(get("messages/late:0")).To(SatisfyAll(answer(http.StatusOK, "Cancelled"), HaveField("Body", Not(ContainSubstring("kim")))))
})
