package inbox_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("the inapp channel", func() {
	var shop *app
	var kim user
	BeforeEach(func() {
		shop = newApp()
		kim = shop.signUp("kim")
	})

	It("needs no ChannelProvider, and keeps the content as it was sent", func() {
		name := shop.register("kim", `category: order, content: {subject: 배송 시작, body: "<b>Soon</b>", url: /orders/1, data: {order: 1234}}`)
		Eventually(shop.MessageStatus(name)).Should(SatisfyAll(beDelivered(), HaveField("Provider", ContainSubstring("builtin:inapp"))))
		Expect(kim.items()).To(ConsistOf(SatisfyAll(
			HaveField("Category", "order"), HaveField("Subject", "배송 시작"), HaveField("Body", "<b>Soon</b>"), HaveField("URL", "/orders/1"),
			HaveField("Data", ContainSubstring(`"order":1234`)), HaveField("ReadAt", BeNil()),
		)))
	})

	It("takes a Notification whose type lists it", func() {
		shop.Add("MessageTemplate", "comment", `variants: [{channel: inapp, body: "{{name}} commented"}]`)
		shop.Add("NotificationType", "comment", "template: comment, channels: [inapp]")
		shop.Add("Notification", "first", "type: comment, to: {subscribers: [kim]}, variables: {name: Lee}")
		Eventually(kim.items).Should(ConsistOf(SatisfyAll(HaveField("Category", "comment"), HaveField("Body", "Lee commented"))))
	})

	It("goes by a namespace's own provider, even one that is suspended", func() {
		shop.AddProvider("own", "channels: [inapp], inapp: {}, suspend: true")
		name := shop.register("kim", "content: {body: Hello}")
		Eventually(shop.MessageStatus(name)).Should(harness.BeIn(v1alpha1.PhasePending, v1alpha1.ReasonProviderUnavailable))
		shop.Edit("ChannelProvider", "own", "spec: {suspend: false}")
		Eventually(shop.MessageStatus(name)).Should(SatisfyAll(beDelivered(), HaveField("Provider", "own")))
	})

	It("keeps apart the namespaces that share a provider", func() {
		cluster.Tenant(harness.OperatorNamespace).AddProvider("shared", "channels: [inapp], inapp: {}, sharedWith: {}")
		bank := newApp()
		otherKim := bank.signUp("kim")
		Expect(shop.MessageStatus(shop.send("kim", "body: From the shop"))()).To(HaveField("Provider", ContainSubstring("shared")))
		bank.send("kim", "body: From the bank")
		Expect(kim.items()).To(ConsistOf(HaveField("Body", "From the shop")))
		Expect(otherKim.items()).To(ConsistOf(HaveField("Body", "From the bank")))
	})

	It("refuses what it must not or cannot keep, and says why", func() {
		for why, name := range map[string]string{
			"sensitive":     shop.register("kim", "sensitive: true, content: {body: Your code is 481516}"),
			"no subscriber": shop.register("nobody", "content: {body: Hello}"),
			"16384":         shop.register("kim", fmt.Sprintf("content: {body: %s}", strings.Repeat("a", 16385))),
			"empty":         shop.register("kim", "content: {html: <p>Hello</p>}"),
		} {
			Eventually(shop.MessageStatus(name)).Should(SatisfyAll(
				harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonRejected), HaveField("Message", ContainSubstring(why))))
		}
		Expect(kim.items()).To(BeEmpty())
	})

	It("erases a deleted subscriber's inbox, and their tokens stay dead when the id is used again", func() {
		shop.send("kim", "body: Private")
		events := kim.stream(follower)
		Expect(shop.rest(http.MethodDelete, "subscribers/kim", "")).To(succeed())
		Eventually(events).Should(BeClosed())
		Expect(harness.Column[string](database, `SELECT body FROM inbox_items WHERE body = 'Private'`)()).To(BeEmpty())
		Expect(kim.get("/inbox")).To(beProblem(http.StatusUnauthorized, "deleted"))

		Expect(shop.signUp("kim").items()).To(BeEmpty())
		Expect(kim.get("/inbox")).To(beProblem(http.StatusUnauthorized, "deleted"))
	})

	It("says what is missing where there is no database", func() {
		bare := startReplica()
		Expect(call(http.MethodGet, bare.PublicURL+"/inbox", kim.Token, "")).To(beProblem(http.StatusNotImplemented, "--database-url"))
		Expect(call(http.MethodPost, bare.APIURL+"/v1/namespaces/"+shop.Namespace+"/subscribers/kim/token", shop.token, "")).
			To(beProblem(http.StatusNotImplemented, "--database-url"))
	})
})
