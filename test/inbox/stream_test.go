package inbox_test

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var _ = Describe("a stream", func() {
	var shop *app
	var kim user
	BeforeEach(func() {
		shop = newApp()
		kim = shop.signUp("kim")
	})

	It("tells of what another replica wrote or marked as read", func() {
		shop.signUp("lee")
		shop.send("kim", "body: Before")
		events := kim.stream(follower)
		Expect(next(events)).To(beUnread(1))

		shop.send("lee", "body: For Lee")
		shop.send("kim", `body: "Two\n\nlines"`)
		arrived := next(events)
		Expect(arrived).To(beItem(`"Two\n\nlines"`))
		Expect(next(events)).To(beUnread(2))

		Expect(kim.post("/inbox/" + kim.items()[1].ID + "/read")).To(succeed())
		Expect(next(events).Data).To(MatchJSON(`{"unread": 1, "ids": ["` + arrived.ID + `"]}`))
	})

	It("goes on after the last event that a client had, with each item once", func() {
		last := next(kim.stream(leader)).ID
		shop.fill("kim", 250)
		events, ids := kim.stream(follower, "Last-Event-ID", last), map[string]bool{}
		for range 250 {
			arrived := next(events)
			Expect(arrived).To(beItem("Filler"))
			ids[arrived.ID] = true
		}
		Expect(ids).To(HaveLen(250))
		Expect(next(events)).To(beUnread(250))
	})

	It("outlasts an outage of Postgres, which only delays a message", func() {
		events := kim.stream(follower)
		Expect(next(events)).To(beUnread(0))
		end := postgres.Outage()
		name := shop.register("kim", "priority: critical, retry: {maxAttempts: 1}, content: {body: Delayed}")
		Eventually(shop.MessageStatus(name)).Should(SatisfyAll(HaveField("Phase", v1alpha1.PhasePending), HaveField("Message", Not(BeEmpty()))))
		Expect(kim.get("/inbox")).To(beProblem(http.StatusServiceUnavailable, "try again"))

		end()
		Expect(next(events)).To(beItem("Delayed"))
		Eventually(shop.MessageStatus(name)).Should(SatisfyAll(beDelivered(), HaveField("PossibleDuplicate", false)))
	})

	It("ends when its token expires", func() {
		var brief user
		var events <-chan event
		// A token may expire before its stream is open, so each lasts longer than the last.
		ttl := 500 * time.Millisecond
		Eventually(func() error {
			ttl *= 2
			brief = shop.signIn("kim", fmt.Sprintf(`{"ttl": %q}`, ttl))
			return InterceptGomegaFailure(func() { events = brief.stream(follower) })
		}).Should(Succeed())
		Eventually(events).Should(BeClosed())
		Expect(brief.get("/inbox")).To(beProblem(http.StatusUnauthorized, "expired"))
	})

	It("does not hold up a replica that stops", func() {
		third := startReplica(database.Flag())
		Eventually(func() reply { return call(http.MethodGet, third.PublicURL+"/inbox", kim.Token, "") }).Should(succeed())
		events := kim.stream(third)
		Eventually(third.Terminate()).Should(gexec.Exit(0))
		Eventually(events).Should(BeClosed())
		Expect(string(third.Err.Contents())).NotTo(ContainSubstring("error shutting down server"))
	})

	It("is refused to a subscriber who has sixteen", func() {
		for range 16 {
			kim.stream(follower)
		}
		Expect(kim.get("/inbox/stream")).To(beProblem(http.StatusTooManyRequests, "16 streams"))
		Expect(next(shop.signUp("lee").stream(follower))).To(beUnread(0))
	})
})
