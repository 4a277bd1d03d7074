package cli_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	toKim = "send --channel email --to kim@example.com --body Hello "
	later = " --send-at 2099-01-01T00:00:00Z "
)

var _ = Describe("One message", Ordered, ContinueOnFailure, func() {
	withOperator()

	It("says why it waits, arrives, and has a timeline", func() {
		addGreeting()
		send := start("send --channel email --to kim@example.com --template greeting --var name=Kim,Lee --category order --wait")
		Eventually(send.Err).Should(gbytes.Say("Waiting. NoProvider"))
		addProvider()
		id := exit(send, 0).ID()

		Expect(receiver.Arrivals()).To(ConsistOf(And(HaveField("ID", id), HaveField("Content.Body", "Hello Kim,Lee"))))
		Expect(succeed("status", id).Out).To(And(ContainSubstring("SENT (Accepted)"), ContainSubstring("email through relay: Accepted, vendor's id vendor-1")))
		Expect(decodeLines[v1alpha1.Delivery](succeed("status -o json", id).Out)).To(ConsistOf(And(harness.BeAccepted(), HaveField("Category", "order"))))
	})

	It("is sent once under one name, and never silently swapped for another", func() {
		addProvider()
		command := toKim + `--name once --wait --data {"b":1.50,"a":12345678901234567890}`
		succeed(command)
		Expect(succeed(command).Err).To(ContainSubstring("not sent again"))
		Expect(fail(command, "--subject", "Other").Err).To(ContainSubstring("exists, with another"))
		Expect(receiver.Arrivals()).To(ConsistOf(HaveField("Content.Data.Raw", ContainSubstring("12345678901234567890"))))
	})

	It("exits with 1 when it fails, and is retried once under a key of its own", func() {
		addProvider()
		refuse("kim@example.com")
		Expect(fail(toKim + "--name first --key order-1 --wait").Err).To(ContainSubstring("first is FAILED (Rejected)"))
		refuse()
		again := succeed("retry first --wait").ID()
		Expect(succeed("retry first --wait").ID()).To(Equal(again))
		Expect(receiver.IDs()).To(Equal([]string{"first", again}))
	})

	It("is not retried unasked if it may have arrived", func() {
		team.AddProvider("relay", receiver.Provider()+", timeout: 1s")
		receiver.Answer(func(arrival harness.Arrival) int {
			<-arrival.Abandoned
			return http.StatusOK
		})
		fail(toKim + "--name doubt --on-unknown-outcome Fail --wait")
		Expect(fail("retry doubt").Err).To(ContainSubstring("may have arrived"))
		Eventually(receiver.Count).Should(Equal(1))
		refuse()
		succeed("retry doubt --include OutcomeUnknown")
		Eventually(receiver.Count).Should(Equal(2))
	})

	It("is cancelled while it waits, and not once it is sent", func() {
		addProvider()
		// The timeout covers storing too, which its name makes safe to repeat.
		Eventually(fail).WithArguments(toKim + later + "--name waiting --wait --timeout 1s").Should(HaveField("Err", ContainSubstring("did not cancel")))
		Expect(succeed("cancel waiting").Out).To(Equal("waiting is cancelled.\n"))
		succeed(toKim + "--name gone --wait")
		Expect(fail("cancel gone").Err).To(ContainSubstring("could not be cancelled, since it is SENT"))
		Expect(receiver.IDs()).To(Equal([]string{"gone"}))
	})

	It("loses no cancel when entries of one batch are cancelled at once", func() {
		team.Add("MessageBatch", "list", `channel: email, content: {body: Hi}, sendAt: "2099-01-01T00:00:00Z", `+harness.Entries(0, 6))
		var cancels []*gexec.Session
		for index := range 5 {
			cancels = append(cancels, start(fmt.Sprint("cancel list:", index)))
		}
		for _, cancel := range cancels {
			exit(cancel, 0)
		}
		Expect(succeed("status list").Out).To(HavePrefix("6 recipients: 0 sent, 5 failed, 1 pending."))
		Expect(fail("cancel list:6").Err).To(ContainSubstring("has 6 entries"))
	})

	It("asks which is meant when a name is a message's and a batch's", func() {
		succeed(toKim + later + "--name twin")
		team.Add("MessageBatch", "twin", `channel: email, content: {body: Hi}, `+harness.Entries(0, 2))
		Expect(fail("cancel twin").Err).To(ContainSubstring("write message/twin or batch/twin"))
		Expect(succeed("cancel batch/twin").Out).To(HavePrefix("twin: 2 of 2 are cancelled."))
		Expect(succeed("status message/twin").Out).To(ContainSubstring("PENDING"))
	})

	It("is found in the history, where its text steers no terminal or spreadsheet", func(ctx SpecContext) {
		addProvider()
		succeed(toKim+"--name odd --wait --key", "=1+1\x1b[2J")
		succeed("send --channel email --body Hi --wait --file", write(people(1100)))

		Expect(succeed("status odd").Out).To(And(ContainSubstring(`=1+1\x1b[2J`), Not(ContainSubstring("\x1b"))))
		rows, err := csv.NewReader(strings.NewReader(succeed("history --to kim@EXAMPLE.com --since 1h -o csv").Out)).ReadAll()
		Expect(err).NotTo(HaveOccurred())
		Expect(rows).To(HaveExactElements(ContainElement("idempotencyKey"), ContainElements("odd", "SENT", `'=1+1\x1b[2J`)))

		ids := map[string]bool{}
		for _, d := range decodeLines[v1alpha1.Delivery](succeed("history --limit 0 --phase sent -o json").Out) {
			ids[d.ID] = true
		}
		Expect(ids).To(HaveLen(1101))
		Expect(fail("history --to=").Err).To(ContainSubstring("--to is empty"))
		short := succeed("history --limit 2")
		Expect(strings.Count(short.Out, "\n")).To(Equal(3))
		Expect(short.Err).To(ContainSubstring("There are more"))
		Expect(fail("status nothing").Err).To(HaveSuffix("no message, batch or send has this id in namespace %s\n", team.Namespace))

		var queries v1alpha1.HistoryQueryList
		Expect(cluster.List(ctx, &queries, client.InNamespace(team.Namespace))).To(Succeed())
		Expect(queries.Items).To(BeEmpty())
	})
})

var _ = Describe("With an archive", func() {
	It("shows a message, an entry and a batch that are no longer in the cluster", func() {
		cluster.StartOperator(harness.StartPostgres().NewDatabase().Flag())
		addProvider()
		succeed(toKim + "--name old --ttl 0s")
		succeed("send --channel email --body Hi --name promo --ttl 0s --file", write(people(2)))
		Eventually(batches).Should(BeEmpty())
		Eventually(func() error {
			_, err := team.MessageStatus("old")()
			return err
		}).Should(MatchError(apierrors.IsNotFound, "is not found"))

		old := succeed("status old")
		Expect(old.Err).To(ContainSubstring("from the archive"))
		Expect(old.Out).To(ContainSubstring("email through relay: Accepted"))
		Expect(succeed("status promo.0:1").Out).To(ContainSubstring("user3@example.com by email"))
		Expect(decodeLines[v1alpha1.Delivery](succeed("status promo.0 -o json").Out)).To(HaveExactElements(harness.BeAccepted(), harness.BeAccepted()))
	})
})

var _ = Describe("Without an operator", func() {
	sample := func(name string) string { return filepath.Join(harness.Root(), "config", "samples", name) }

	It("says that nobody answers", func() {
		Expect(fail("history --timeout 300ms").Err).To(ContainSubstring("no operator answered"))
		succeed(toKim + "--name alone")
		Expect(fail("cancel alone --timeout 300ms").Err).To(ContainSubstring("the cancel is stored, but the operator has not confirmed it"))
	})

	It("renders the sample template", func() {
		command := `render --channel sms --locale ko --var name=김 --var item=귤 --variables {"order":1,"total":32000}`
		Expect(succeed(command, sample("template.yaml")).Out).To(And(
			ContainSubstring("김님, 귤을 32,000원에 주문하셨습니다."), ContainSubstring("37 bytes, an SMS"), ContainSubstring("1 in UCS-2")))
		Expect(fail("render --var name=김", sample("template.yaml")).Err).To(ContainSubstring("order"))
	})

	It("checks a file against a template in a file or in the cluster, and stores nothing", func() {
		Expect(succeed("send --dry-run --channel email --file", sample("recipients.csv"), "--template-file", sample("template.yaml")).Out).
			To(And(ContainSubstring("Order 20270301000123 is confirmed"), ContainSubstring("3 would be sent, 0 would fail")))
		addGreeting()
		Expect(fail("send --dry-run --channel email --template greeting --file", write(people(1)+"lee@example.com,\n")).Out).
			To(MatchRegexp(`row 3 \(Invalid\): .*name`))
		Expect(batches()).To(BeEmpty())
	})

	DescribeTable("refuses a mistake before it stores anything",
		func(words, file, cause string) {
			Expect(exit(startWith(file, words), 1).Err).To(ContainSubstring(cause))
			Expect(batches()).To(BeEmpty())
		},
		Entry("a bad address", "send --channel email --to kim --body Hi", "", "--to: not an email address"),
		Entry("text and a template", toKim+"--template greeting", "", "either --template"),
		Entry("a placeholder in literal text", "send --channel email --body {{name}} --file -", people(1), "use --template"),
		Entry("a bad byte in the last row", "send --channel email --body Hi --file -", people(3000)+"lee@example.com,\xb1\xe8\n", "row 3002: it is not valid utf-8"),
	)
})
