package cli_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const greet = "send --channel email --template greeting "

var _ = Describe("A file", Ordered, ContinueOnFailure, func() {
	withOperator()
	BeforeEach(func() {
		addProvider()
		addGreeting()
	})

	It("fails a bad row alone, and names its row then and later", func() {
		path := write("Customers\n\nE-mail;Name\nkim@example.com;Kim\nnobody;X\n\nlee@example.com;\npark@example.com;a;b\nana@example.com;Ana\n")
		sent := fail(greet+"--wait --file", path)
		for _, out := range []string{sent.Out, succeed("status", sent.ID()).Out} {
			Expect(out).To(And(
				ContainSubstring("5 recipients: 2 sent, 3 failed."),
				ContainSubstring("row 5 (Invalid): to: not an email address"),
				MatchRegexp(`row 7 \(Invalid\): .*name`),
				ContainSubstring("row 8 (Invalid): the row has more cells than the header"),
			))
		}
		Expect(succeed("status --failures -o csv", sent.ID()).Out).To(ContainSubstring("\n7,%s.0:2,email,lee@example.com,FAILED,", sent.ID()))
		Expect(receiver.Arrivals()).To(ConsistOf(HaveField("Content.Body", "Hello Kim"), HaveField("Content.Body", "Hello Ana")))
	})

	It("leaves national numbers to the operator unless it is given a region", func() {
		path := write("phone\n010-1234-5678\n1.01235E+09\n")
		Expect(fail("send --channel sms --body Hi --wait --file", path).Out).To(ContainSubstring("--default-region"))
		Expect(fail("send --channel sms --body Hi --wait --name again --region kr --file", path).Out).To(MatchRegexp(`row 3 .*scientific notation`))
		Expect(timesByAddress()).To(Equal(map[string]int{"+821012345678": 1}))
	})

	It("is the same send however it is saved, and no second send once it is edited", func() {
		name := succeed(greet+"--wait --file", write(people(100))).ID()
		saved := "\ufeff" + strings.NewReplacer("\n", "\r\n", ",", ";").Replace(people(100))
		Expect(exit(startWith(saved, greet+"--wait --file -"), 0).ID()).To(Equal(name))

		edited := write(strings.Replace(people(100), "user7@", "user.7@", 1))
		Expect(fail(greet+"--file", edited).Err).To(ContainSubstring("send %s has the same text and some of the same recipients", name))
		Expect(fail(greet+"--name", name, "--file", edited).Err).To(ContainSubstring("was started with another file or other flags"))
		Expect(fail(greet+"--priority high --file", write(people(100))).Err).To(ContainSubstring("same recipients"))

		succeed(greet+"--wait --file", write("email,name\nuser.7@example.com,Seven\n"))
		expectEachOnce(101)
	})

	It("retries what failed, once, whether by entry or as a whole", func() {
		refuse("user3@example.com", "user9@example.com", "user1100@example.com")
		fail(greet+"--name promo --wait --file", write(people(1100)+"nobody,X\n"))
		refuse("user1100@example.com")

		succeed("retry promo.0:1 --wait")
		again := fail("retry promo --wait")
		Expect(again.Err).To(And(ContainSubstring("2 stored"), ContainSubstring("1 retried before"), ContainSubstring("1 left out: not valid as written")))
		Expect(again.Out).To(And(HavePrefix("promo.retry\n3 recipients: 2 sent, 1 failed."), ContainSubstring("row 1100 (Rejected)")))
		Expect(succeed("retry promo").Err).To(ContainSubstring("0 stored"))

		refuse()
		succeed("retry promo.retry --wait")
		Expect(receiver.Count()).To(Equal(1100 + 4))
		Expect(timesByAddress()).To(And(
			HaveKeyWithValue("user3@example.com", 2), HaveKeyWithValue("user9@example.com", 2), HaveKeyWithValue("user1100@example.com", 3)))
	})

	It("says how many outcomes went with a deleted batch, and does not call that success", func(ctx SpecContext) {
		refuse("user3@example.com", "user1002@example.com")
		fail(greet+"--name promo --wait --file", write(people(1001)))
		refuse()
		Expect(cluster.Delete(ctx, &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: "promo.0"}})).To(Succeed())
		sayDeleted := HaveField("Err", And(
			ContainSubstring("1000 recipients were in batches that have been deleted"), ContainSubstring("pabal history --phase FAILED")))

		Expect(fail("status promo --failures")).To(And(sayDeleted, HaveField("Out", ContainSubstring("user1002@"))))
		Expect(fail("status promo --wait")).To(sayDeleted)
		Expect(fail("retry promo --wait")).To(And(sayDeleted, HaveField("Out", ContainSubstring("1 recipients: 1 sent"))))
		Expect(fail("retry promo -o json").Out).To(ContainSubstring(`"deleted":1000`))
		Expect(timesByAddress()).To(And(HaveKeyWithValue("user3@example.com", 1), HaveKeyWithValue("user1002@example.com", 2)))
	})

	It("does not take a deleted retry for a sent one", func(ctx SpecContext) {
		refuse("user2@example.com")
		fail(greet+"--name promo --wait --file", write(people(1)))
		fail("retry promo --wait")
		Expect(cluster.DeleteAllOf(ctx, &v1alpha1.MessageBatch{}, client.InNamespace(team.Namespace), client.HasLabels{"pabal.dev/retry"})).To(Succeed())
		Expect(fail("retry promo --wait").Err).To(ContainSubstring("1 recipients were in batches that have been deleted"))
	})

	It("refuses one fallback address for every row", func() {
		Expect(fail(greet+"--fallback sms=+821012345678 --file", write(people(2))).Err).To(ContainSubstring("an address in --fallback is for one message"))
		Expect(batches()).To(BeEmpty())
	})

	It("takes over a retry that was interrupted before or after its copy was stored", func() {
		refuse("user2@example.com")
		fail(greet+"--name promo --wait --file", write(people(2)))
		refuse()
		for range 2 {
			team.Edit("MessageBatch", "promo.0", `metadata: {annotations: {pabal.dev/retrying: "0", pabal.dev/retried: null}}`)
			succeed("retry promo --wait")
			Expect(timesByAddress()).To(HaveKeyWithValue("user2@example.com", 2))
		}
	})
})

var _ = Describe("A send that is ahead of the operator", func() {
	const rows = 5500
	var command string
	stall := func() {
		GinkgoHelper()
		Eventually(batches).Should(HaveLen(4))
		Consistently(batches, 500*time.Millisecond, 100*time.Millisecond).Should(HaveLen(4))
	}
	BeforeEach(func() {
		team.Add("ChannelProvider", "relay", receiver.Provider())
		addGreeting()
		command = fmt.Sprint(greet, "--name promo --file ", write(people(rows)))
	})

	It("waits, and after a kill goes on where it was, though its first parts are deleted", func() {
		first := start(command + " --ttl 0s")
		stall()
		Eventually(first.Err).Should(gbytes.Say("The operator has not seen the batches yet"))
		first.Kill().Wait()
		Expect(succeed("status promo").Out).To(HavePrefix("5500 recipients: 0 sent, 0 failed, 4000 pending, 1500 not stored."))

		cluster.StartOperator()
		Eventually(receiver.Count).Should(Equal(4000))
		Eventually(batches).Should(ConsistOf(And(HaveField("Name", "promo.3"), HaveField("Status.Sent", int32(1000)))))
		second := fail(command + " --ttl 0s --wait")
		Expect(second.Err).To(And(
			ContainSubstring("An earlier run stored 4000 of the 5500"), ContainSubstring("3000 recipients were in batches that have been deleted")))
		Expect(second.Out).To(ContainSubstring("5500 recipients: 2500 sent, 0 failed, 3000 no longer in the cluster."))
		expectEachOnce(rows)
	})

	It("does not take deleted batches for sent ones", func(ctx SpecContext) {
		send := start(greet+"--wait --file", write(people(3)))
		Eventually(send.Err).Should(gbytes.Say("The operator has not seen the batches yet"))
		Expect(cluster.DeleteAllOf(ctx, &v1alpha1.MessageBatch{}, client.InNamespace(team.Namespace))).To(Succeed())
		Expect(exit(send, 1).Err).To(ContainSubstring("3 of 3 were deleted before their end"))
	})

	It("stops storing when it is cancelled, and stays cancelled", func() {
		send := start(command)
		stall()
		cancel := start("cancel promo --timeout 1m")
		Expect(exit(send, 1).Err).To(ContainSubstring("the send was cancelled"))
		cluster.StartOperator()
		Expect(exit(cancel, 0).Out).To(Equal("promo: 5500 of 5500 are cancelled.\n"))
		Expect(fail(command).Err).To(ContainSubstring("the send was cancelled"))
		Expect(receiver.Count()).To(BeZero())
	})
})
