package rest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = DescribeTableSubtree("Idempotency keys", Ordered, ContinueOnFailure, func(withDatabase bool) {
	var leader, follower *harness.Operator
	var tenant *harness.Tenant
	var receiver *harness.Receiver
	var api caller

	BeforeAll(func() { leader, follower = startPair(databaseFlags(withDatabase)...) })
	BeforeEach(func() { tenant, receiver, api = newTeam(leader) })

	awaitEnd := func() {
		GinkgoHelper()
		// A search alone would miss what the replica has yet to see.
		Eventually(func(g Gomega) {
			messages, batches := stored(tenant)
			g.Expect(messages).NotTo(ContainElement(HaveField("Status", Not(haveEnded()))))
			g.Expect(batches).NotTo(ContainElement(HaveField("Status", Not(haveEnded()))))
		}).Should(Succeed())
		Eventually(api.search).WithArguments("limit=1000").Should(HaveEach(haveEnded()))
	}

	It("gives the first id for the same request however it is spelled, and 409 for another", func() {
		first := api.postKeyed("messages", email(user(0), `"variables": {"a": 1.0, "b": 123456789012345678901234567890}`), "order").id()
		awaitEnd()

		again := email(user(0), `"variables": {"b": 123456789012345678901234567890, "a": 1}, "idempotencyKey": "order"`)
		Expect(api.at(follower).send(again)).To(Equal(first))
		Expect(api.postKeyed("messages", email(user(1)), "order")).To(beProblem(http.StatusConflict, first))
		Expect(api.postKeyed("batches", batch(0, 1), "order")).To(beProblem(http.StatusConflict, first))
		Expect(idsOf(api.search("key=order"))).To(ConsistOf(first))

		_, _, stranger := newTeam(leader)
		Expect(stranger.lookup(stranger.postKeyed("messages", email(user(1)), "order").id()).To).To(Equal(user(1)))
	})

	It("sends once for each key when replicas race, and tells every caller which", func() {
		const keys, tries = 12, 8
		replies := together(keys*tries, func(n int) reply {
			key, replica, variant := n/tries, []*harness.Operator{leader, follower}[n%2], n/2%2
			return api.at(replica).postKeyed("messages", email(user(2*key+variant)), fmt.Sprint("key-", key))
		})
		awaitEnd()

		Expect(receiver.Arrivals()).To(HaveLen(keys))
		for _, arrival := range receiver.Arrivals() {
			var sent int
			Expect(fmt.Sscanf(arrival.To, "user%d@", &sent)).To(Equal(1))
			for n, r := range replies[sent/2*tries:][:tries] {
				if n/2%2 == sent%2 {
					Expect(r.id()).To(Equal(arrival.ID))
				} else {
					Expect(r).To(beProblem(http.StatusConflict, arrival.ID))
				}
			}
		}
	})

	It("holds a batch's key to all of its entries", func() {
		names := together(6, func(n int) string {
			return api.at([]*harness.Operator{leader, follower}[n%2]).postKeyed("batches", batch(0, 5), "news").id()
		})
		awaitEnd()

		Expect(slices.Compact(names)).To(HaveLen(1))
		Expect(receiver.IDs()).To(SatisfyAll(HaveLen(5), HaveEach(HavePrefix(names[0]))))
		Expect(api.postKeyed("batches", strings.Replace(batch(0, 5), "user4", "user9", 1), "news")).To(beProblem(http.StatusConflict, names[0]))
	})

	It("knows a sensitive message again once its text is erased", func() {
		code := email(user(0), `"sensitive": true`)
		first := api.postKeyed("messages", code, "code").id()
		Eventually(harness.Read[v1alpha1.Message](tenant, first)).Should(HaveField("Spec.Content", BeNil()))
		Expect(api.postKeyed("messages", code, "code").id()).To(Equal(first))
	})

	if !withDatabase {
		return
	}

	It("outlives the object", func() {
		spec := email(user(0), `"ttlAfterFinished": "0s"`)
		first := api.postKeyed("messages", spec, "order").id()
		awaitDeletion(tenant, 0)
		Expect(api.postKeyed("messages", spec, "order").id()).To(Equal(first))
	})

	It("asks keyed requests and searches to wait while Postgres is down, and serves the rest", func() {
		first := api.postKeyed("messages", email(user(0)), "before").id()
		awaitEnd()
		endOutage := postgres.Outage()

		Expect(api.postKeyed("messages", email(user(1)), "during")).To(SatisfyAll(beProblem(http.StatusServiceUnavailable, "same key"), askToWait()))
		plain := api.send(email(user(2)))
		Eventually(api.lookup).WithArguments(plain).Should(harness.BeAccepted())
		Expect(idsOf(api.search("id=" + plain))).To(ConsistOf(plain))
		Expect(api.get("messages")).To(beProblem(http.StatusServiceUnavailable, "no answer would be whole"))
		Expect(api.get("messages/absent")).To(beProblem(http.StatusServiceUnavailable, "no answer would be whole"))
		Expect(ask(tenant, v1alpha1.HistoryFilter{})).Error().To(MatchError(ContainSubstring("no answer would be whole")))

		endOutage()
		Eventually(api.postKeyed).WithArguments("messages", email(user(1)), "during").Should(HaveField("Status", http.StatusAccepted))
		Expect(api.postKeyed("messages", email(user(0)), "before").id()).To(Equal(first))
		awaitEnd()
		Expect(receiver.Count()).To(Equal(3))
	})
},
	Entry("without a database", false),
	Entry("with a database", true),
)

func databaseFlags(withDatabase bool) []string {
	if withDatabase {
		return []string{postgres.NewDatabase().Flag()}
	}
	return nil
}
