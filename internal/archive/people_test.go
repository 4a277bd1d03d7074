package archive_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/test/harness"
)

func (r *replica) bySubscriber(id string) func() ([]archive.Row, error) {
	return r.search(archive.Query{Filter: v1alpha1.HistoryFilter{Subscriber: id}})
}

func (r *replica) transact(do func(context.Context, pgx.Tx) error) error {
	return r.db.Transact(context.Background(), postgres.WriteTimeout, do)
}

func (r *replica) erase(subscriber string) {
	GinkgoHelper()
	Expect(r.transact(func(ctx context.Context, tx pgx.Tx) error {
		return r.Erase(ctx, tx, team, harness.NamespaceUID(team), subscriber)
	})).To(Succeed())
}

func (r *replica) engage(events ...archive.Engagement) {
	GinkgoHelper()
	Expect(r.transact(func(ctx context.Context, tx pgx.Tx) error { return archive.Engage(ctx, tx, events) })).To(Succeed())
}

func positionOf(object client.Object, index int) archive.Position {
	view := open(object)
	return archive.Position{Created: view.Created, UID: view.UID, Index: index}
}

func ended(reason v1alpha1.Reason, detail string) delivery.Record {
	record := delivery.New()
	record.Fail(reason, detail, now())
	return record
}

func leftOut(name string, subscribers ...string) *archive.Unsent {
	unsent := &archive.Unsent{Name: name, Defaults: v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelEmail, Category: "comment", Template: "comment"}}
	for _, id := range subscribers {
		unsent.Entries = append(unsent.Entries, v1alpha1.MessageSpec{DeliverySpec: v1alpha1.DeliverySpec{Subscriber: id}})
		unsent.Records = append(unsent.Records, ended(v1alpha1.ReasonNoAddress, ""))
	}
	return unsent
}

func (r *replica) recordUnsent(unsent *archive.Unsent) error {
	return r.transact(func(ctx context.Context, tx pgx.Tx) error {
		return r.RecordUnsent(ctx, tx, team, harness.NamespaceUID(team), unsent)
	})
}

// everything is the text of all that history holds, with entries unpacked.
func everything() string {
	GinkgoHelper()
	texts, err := column[string](`SELECT d::text || encode(record, 'escape') FROM deliveries d UNION ALL SELECT encode(spec, 'escape') FROM objects`)()
	Expect(err).NotTo(HaveOccurred())
	packed, err := column[[]byte](`SELECT entries FROM objects WHERE entries IS NOT NULL`)()
	Expect(err).NotTo(HaveOccurred())
	for _, entries := range packed {
		lines, err := content.Lines(&v1alpha1.MessageBatchSpec{EntriesGzip: entries})
		Expect(err).NotTo(HaveOccurred())
		texts = append(texts, fmt.Sprintf("%s", lines))
	}
	return strings.Join(texts, "\n")
}

var _ = Describe("History by subscriber", func() {
	It("pages through one person's deliveries in one namespace, with the other filters", func() {
		var objects []client.Object
		for age := range 5 {
			batch := newBatch(fmt.Sprint("b", age), []delivery.Record{accepted(), accepted(), attempted(v1alpha1.OutcomeRejected, "")},
				`{"to": "a@example.com", "subscriber": "u1"}`, `{"to": "b@example.com", "subscriber": "u10"}`, `{"to": "c@example.com", "subscriber": "u1"}`)
			batch.CreationTimestamp = metav1.NewTime(batch.CreationTimestamp.Add(-time.Duration(age) * 4 * day))
			objects = append(objects, batch)
		}
		stranger := newMessage("m", email+`, "subscriber": "u1"`, accepted())
		stranger.Namespace = "other"
		leader.archives(append(objects, stranger, newMessage("long", email+`, "subscriber": "`+strings.Repeat("x", 9000)+`"`, accepted()))...)

		var ids []string
		for q := (archive.Query{Filter: v1alpha1.HistoryFilter{Subscriber: "u1"}, Limit: 3}); ; {
			rows, err := leader.search(q)()
			Expect(err).NotTo(HaveOccurred())
			if len(rows) == 0 {
				break
			}
			for _, row := range rows {
				ids, q.After = append(ids, row.ID+" "+row.Subscriber), &row.Position
			}
		}
		Expect(strings.Join(ids, ",")).To(Equal("b0:2 u1,b0:0 u1,b1:2 u1,b1:0 u1,b2:2 u1,b2:0 u1,b3:2 u1,b3:0 u1,b4:2 u1,b4:0 u1"))
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Subscriber: "u1", Phase: v1alpha1.PhaseFailed}})()).To(HaveLen(5))
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Subscriber: "u1"}, Addresses: []string{"b@example.com"}})()).To(BeEmpty())
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Subscriber: "u10", ID: "b3"}})()).To(ConsistOf(HaveField("ID", "b3:1")))
	})

	It("says why somebody was left out, if the fan-out's transaction commits", func(ctx context.Context) {
		Expect(leader.transact(func(ctx context.Context, tx pgx.Tx) error {
			Expect(leader.RecordUnsent(ctx, tx, team, harness.NamespaceUID(team), leftOut("lost", "u1"))).To(Succeed())
			By("letting another transaction record the same meanwhile")
			Expect(leader.recordUnsent(leftOut("out", "u1", "u2"))).To(Succeed())
			return context.Canceled
		})).NotTo(Succeed())

		Expect(leader.bySubscriber("u1")()).To(ConsistOf(And(HaveField("ID", "out:0"), HaveField("Category", "comment"),
			beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonNoAddress), HaveField("Message", ContainSubstring("no address")))))
		Expect(leader.search(archive.Query{Filter: v1alpha1.HistoryFilter{Category: "comment", Phase: v1alpha1.PhaseFailed}})()).To(HaveLen(2))
		Expect(leader.Phases(ctx, team, "lost")).To(BeNil())
		Expect(leader.report("").Total).To(And(HaveField("LeftOut", int64(2)), HaveField("Queued", int64(0))))

		unended := leftOut("open", "u3")
		unended.Records[0] = delivery.New()
		Expect(leader.recordUnsent(unended)).To(MatchError(ContainSubstring("has not ended")))
	})

	It("gives a batch's phases, and a delivery's entry", func(ctx context.Context) {
		batch := newBatch("news", []delivery.Record{attempted(v1alpha1.OutcomeRejected, ""), accepted()}, `{"to": "a@example.com"}`, `{"to": "b@example.com", "subscriber": "u2"}`)
		Expect(leader.Entry(ctx, positionOf(batch, 1))).Error().To(MatchError(archive.ErrNotArchived))
		leader.archives(batch)
		Expect(leader.Phases(ctx, team, "news")).To(HaveExactElements(v1alpha1.PhaseFailed, v1alpha1.PhaseSent))
		namespace, entry, record, err := leader.Entry(ctx, positionOf(batch, 1))
		Expect(err).NotTo(HaveOccurred())
		Expect([]any{namespace, entry.To, entry.Subscriber, entry.Channel, record.Phase}).To(HaveExactElements(team, "b@example.com", "u2", v1alpha1.ChannelEmail, v1alpha1.PhaseSent))

		By("refusing it to a later namespace of the name")
		execute(`UPDATE objects SET namespace = gen_random_uuid()`)
		Expect(leader.Entry(ctx, positionOf(batch, 1))).Error().To(MatchError(archive.ErrNotArchived))
	})
})

var _ = Describe("Erasure", func() {
	const kim = `"to": "gone@example.com", "subscriber": "gone-id", "idempotencyKey": "gone-key", "variables": {"name": "gone-name"}`

	It("takes all of a person out of history for good, and leaves the others and the counts", func(ctx context.Context) {
		refused := attempted(v1alpha1.OutcomeRejected, "gone-vendor-id")
		refused.Detail = "No such user as gone@example.com"
		shared := newBatch("shared", []delivery.Record{attempted(v1alpha1.OutcomeAwaitingReport, "gone-vendor-id"), accepted()}, "{"+kim+"}", `{"to": "lee@example.com", "subscriber": "lee"}`)
		alone := newBatch("alone", []delivery.Record{refused}, "{"+kim+"}")
		alone.Spec.Content.Body = "gone-text"
		message := newMessage("m", kim+`, "channel": "email", "content": {"body": "gone-text"}, "fallback": [{"channel": "email", "to": "gone-too@example.com"}]`, accepted())
		leader.archives(shared, alone, message)
		Expect(leader.recordUnsent(leftOut("out", "gone-id", "lee"))).To(Succeed())
		leader.engage(archive.Engagement{Delivery: positionOf(message, 0), Event: archive.Opened, DeviceType: "gone-phone"})
		Eventually(everything).Should(ContainSubstring("gone-phone"))
		before := leader.report("").Types

		leader.erase("gone-id")
		Expect(everything()).NotTo(ContainSubstring("gone"))
		Expect(leader.report("").Types).To(Equal(before))
		Expect(leader.search(archive.Query{})()).To(HaveLen(6))
		Expect(leader.bySubscriber("lee")()).To(HaveLen(2))
		Expect(leader.Entry(ctx, positionOf(shared, 0))).Error().To(MatchError(archive.ErrNotArchived))
		_, entry, _, err := leader.Entry(ctx, positionOf(shared, 1))
		Expect(err).NotTo(HaveOccurred())
		Expect(entry).To(And(HaveField("To", "lee@example.com"), HaveField("Content.Body", "Hello")))

		By("taking a later version, a late report and a receipt without them")
		leader.archives(advanced(shared, refused, accepted()))
		leader.forget(message)
		Eventually(leader.TakeReports).WithArguments(ctx, agency, report(message, 0, v1alpha1.OutcomeBounced, "gone-late")).Should(Succeed())
		leader.engage(archive.Engagement{Delivery: positionOf(message, 0), Event: archive.Clicked, Action: "gone-action"})
		Eventually(leader.byID("m")).Should(ConsistOf(And(beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonBounced), HaveField("ClickedAt", Not(BeNil())))))
		Expect(leader.byID("shared:0")()).To(ConsistOf(beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonRejected)))
		Expect(everything()).NotTo(ContainSubstring("gone"))
		Expect(column[int64](`SELECT term FROM terms`)()).To(ConsistOf(archive.Term(team, archive.FieldAddress, "lee@example.com")))
	})

	It("takes an address out of the cc of a batch and of its entries, and leaves the rest", func(ctx context.Context) {
		batch := newBatch("copies", []delivery.Record{accepted(), accepted()}, `{"to": "a@example.com"}`,
			`{"to": "b@example.com", "email": {"cc": ["Gone@example.com", "c@example.com"]}, "variables": {"n": 9007199254740993}}`)
		batch.Spec.Email = &v1alpha1.EmailOptions{CC: []string{"gone@example.com"}}
		leader.archives(batch)
		Expect(leader.search(archive.Query{Addresses: []string{"gone@example.com"}})()).To(BeEmpty())

		own := archive.OwnAddress{Channel: v1alpha1.ChannelEmail, Term: leader.AddressTerm(team, v1alpha1.ChannelEmail, "gone@example.com"), Until: batch.CreationTimestamp.Time}
		Expect(leader.transact(func(ctx context.Context, tx pgx.Tx) error {
			return leader.EraseAddresses(ctx, tx, team, harness.NamespaceUID(team), []archive.OwnAddress{own})
		})).To(Succeed())
		Expect(everything()).NotTo(MatchRegexp("(?i)gone"))
		Expect(column[int64](`SELECT term FROM terms WHERE term = ` + fmt.Sprint(^own.Term))()).To(BeEmpty())
		_, entry, _, err := leader.Entry(ctx, positionOf(batch, 1))
		Expect(entry, err).To(And(HaveField("To", "b@example.com"), HaveField("Email.CC", ConsistOf("c@example.com")),
			HaveField("Variables.Raw", ContainSubstring("9007199254740993"))))
	})
})

var _ = Describe("adopt_namespace", func() {
	It("moves every table's rows, keeps the heir's where both have one, and adds up the counts", func() {
		leader.archives(newMessage("old", email+`, "subscriber": "u1"`, accepted()))
		Eventually(column[int](`SELECT count(*) FROM counts`)).Should(ConsistOf(1))
		const earlier, other = `'11111111-1111-1111-1111-111111111111'`, `'22222222-2222-2222-2222-222222222222'`
		for _, table := range []string{"objects", "tallies", "counts"} {
			execute(`UPDATE ` + table + ` SET namespace = ` + earlier)
		}
		leader.archives(newMessage("new", email, accepted()))
		Eventually(column[int](`SELECT count(*) FROM counts`)).Should(ConsistOf(2))
		heir := "'" + harness.NamespaceUID(team).String() + "'"
		execute(`CREATE TABLE pets (namespace uuid, name text, kind text, PRIMARY KEY (namespace, name))`)
		execute(`INSERT INTO pets VALUES (` + earlier + `, 'a', 'old'), (` + earlier + `, 'b', 'old'), (` + heir + `, 'b', 'new'), (` + other + `, 'c', 'other')`)
		pets := column[string](`SELECT name || ' ' || kind FROM pets WHERE namespace = ` + heir)
		Expect(leader.bySubscriber("u1")()).To(BeEmpty())

		Expect(column[int](`SELECT adopt_namespace('team', ` + heir + `)`)()).To(ConsistOf(1))
		Expect(pets()).To(ConsistOf("a old", "b new"))
		Expect(column[int](`SELECT count(*) FROM pets`)()).To(ConsistOf(3))
		Expect(leader.bySubscriber("u1")()).To(HaveLen(1))
		Expect(leader.search(archive.Query{})()).To(HaveLen(2))
		Expect(leader.report("").Total.Sent).To(BeEquivalentTo(2))

		Expect(column[int](`SELECT adopt_namespace('team', ` + heir + `, ARRAY[` + other + `::uuid])`)()).To(ConsistOf(0))
		Expect(pets()).To(ConsistOf("a old", "b new", "c other"))
	})
})
