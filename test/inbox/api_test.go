package inbox_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var _ = Describe("an inbox", func() {
	var shop *app
	var kim user
	BeforeEach(func() {
		shop = newApp()
		kim = shop.signUp("kim")
	})

	It("is opened by a token that lasts an hour, or as long as was asked", func() {
		Expect(kim.ExpiresAt).To(BeTemporally("~", time.Now().Add(time.Hour), 5*time.Minute))
		Expect(shop.signIn("kim", `{"ttl": "24h"}`).ExpiresAt).To(BeTemporally("~", time.Now().Add(24*time.Hour), 5*time.Minute))
		Expect(shop.rest(http.MethodPost, "subscribers/kim/token", `{"ttl": "25h"}`)).To(beProblem(http.StatusUnprocessableEntity, "body.ttl"))
		Expect(shop.rest(http.MethodPost, "subscribers/lee/token", "")).To(beProblem(http.StatusNotFound, "no such subscriber"))
		shop.token = shop.Token("pabal-support")
		Expect(shop.rest(http.MethodPost, "subscribers/kim/token", "")).To(beProblem(http.StatusForbidden, "subscribertokens"))
	})

	It("is read in pages, newest first, and shows the newest thousand", func() {
		shop.send("kim", "body: Oldest")
		shop.fill("kim", 999)
		shop.send("kim", "body: Newest")
		var bodies []string
		ids := map[string]bool{}
		for after := ""; after != "" || bodies == nil; {
			found := decode[page](kim.get("/inbox?limit=100&after=" + after))
			for _, item := range found.Items {
				bodies, ids[item.ID] = append(bodies, item.Body), true
			}
			after = found.Next
		}
		Expect(ids).To(HaveLen(1000))
		Expect(bodies).To(SatisfyAll(HaveLen(1000), Not(ContainElement("Oldest"))))
		Expect(bodies[0]).To(Equal("Newest"))
		Expect(kim.items()).To(HaveLen(20))
		Expect(kim.unread()).To(Equal(1000))
	})

	It("marks one item as read, which history counts as an open, or all", func() {
		Expect(kim.get("/inbox").Body).To(MatchJSON(`{"items": []}`))
		first := shop.send("kim", "body: One")
		for _, body := range []string{"Two", "Three", "Four"} {
			shop.send("kim", "body: "+body)
		}
		items := kim.items()
		for range 2 {
			Expect(kim.post("/inbox/" + items[3].ID + "/read").Body).To(MatchJSON(`{"unread": 3}`))
		}
		Expect(decode[page](kim.get("/inbox?unread")).Items).To(Equal(items[:3]))
		Expect(kim.items()[3].ReadAt).NotTo(BeNil())
		Eventually(func() v1alpha1.Delivery {
			return decode[v1alpha1.Delivery](shop.rest(http.MethodGet, "messages/"+first, ""))
		}).
			Should(HaveField("OpenedAt", Not(BeNil())))

		Expect(kim.post("/inbox/read?through=" + items[1].ID).Body).To(MatchJSON(`{"unread": 1}`))
		Expect(kim.post("/inbox/read").Body).To(MatchJSON(`{"unread": 0}`))
	})

	It("is closed to another subscriber", func() {
		shop.send("kim", "body: For Kim")
		lee := shop.signUp("lee")
		Expect(lee.items()).To(BeEmpty())
		Expect(lee.post("/inbox/" + kim.items()[0].ID + "/read")).To(beProblem(http.StatusNotFound, "no such item"))
		Expect(lee.post("/inbox/read")).To(succeed())
		Expect(kim.unread()).To(Equal(1))
	})

	It("refuses bad input in words that any origin may read", func() {
		for _, refusal := range []struct {
			reply
			status int
			text   string
		}{
			{user{}.get("/inbox"), http.StatusUnauthorized, "send a subscriber's token"},
			{user{Token: kim.Token[1:]}.get("/inbox/stream"), http.StatusUnauthorized, "not one that was handed out"},
			{kim.get("/inbox?limit=101"), http.StatusUnprocessableEntity, "query.limit"},
			{kim.get("/inbox?after=-1"), http.StatusUnprocessableEntity, "query.after"},
			{kim.get("/inbox?unread=maybe"), http.StatusUnprocessableEntity, "query.unread"},
			{kim.post("/inbox/99999999999999999999/read"), http.StatusNotFound, "no such item"},
			{kim.get("/inbox/read"), http.StatusNotFound, "no such method and path"},
		} {
			Expect(refusal.reply).To(beProblem(refusal.status, refusal.text))
			Expect(refusal.Header.Get("Access-Control-Allow-Origin")).To(Equal("*"))
		}
	})
})

var _ = Describe("the script", func() {
	It("is compressed and can be cached", func() {
		script := call(http.MethodGet, follower.PublicURL+"/inbox.js", "", "", "Accept-Encoding", "gzip")
		Expect(script.Header).To(SatisfyAll(
			HaveKeyWithValue("Content-Encoding", ConsistOf("gzip")), HaveKeyWithValue("Cache-Control", ConsistOf(ContainSubstring("max-age")))))
		Expect(len(script.Body)).To(BeNumerically("<", 10<<10))
		Expect(call(http.MethodGet, leader.PublicURL+"/inbox.js", "", "", "Accept-Encoding", "gzip", "If-None-Match", script.Header.Get("ETag"))).
			To(HaveField("Status", http.StatusNotModified))
	})
})
