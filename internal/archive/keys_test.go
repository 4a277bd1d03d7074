package archive_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

func keyed(name, key string) *store.View {
	return open(newMessage(name, fmt.Sprintf(`%s, "idempotencyKey": %q`, email, key), delivery.New()))
}

var _ = Describe("Keys", func() {
	It("get one owner each when batches race for them in any order", func(ctx context.Context) {
		const keys = 200
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		answers := make([]map[string]store.KeyOwner, 8)
		var racers sync.WaitGroup
		for n := range answers {
			var lines []string
			for _, key := range random.Perm(keys) {
				lines = append(lines, fmt.Sprintf(`{"to": "kim@example.com", "idempotencyKey": "k%d"}`, key))
			}
			view, indexes := open(newBatch(fmt.Sprint("b", n), make([]delivery.Record, keys), lines...)), random.Perm(keys)
			racers.Go(func() {
				defer GinkgoRecover()
				owners, err := leader.Bind(ctx, view, indexes)
				Expect(err).NotTo(HaveOccurred())
				Expect(leader.Bind(ctx, view, indexes)).To(Equal(owners))
				answers[n] = map[string]store.KeyOwner{}
				for at, i := range indexes {
					answers[n][view.Entries[i].IdempotencyKey] = owners[at]
				}
			})
		}
		racers.Wait()
		Expect(answers).To(HaveEach(answers[0]))
		Expect(answers[0]).To(And(HaveLen(keys), HaveEach(HaveField("ID", HavePrefix("b")))))
	})

	It("go to the first entry that has them, and a batch's own to the batch", func(ctx context.Context) {
		const own = `{"to": "kim@example.com", "idempotencyKey": "own"}`
		batch := newBatch("news", make([]delivery.Record, 4), own, own)
		batch.Spec.IdempotencyKey = "shared"
		view := open(batch)
		Expect(leader.Bind(ctx, view, []int{3, 1, 0})).To(Equal([]store.KeyOwner{view.KeyOwner(3), view.KeyOwner(0), view.KeyOwner(0)}))
		Expect(leader.LookupKeys(ctx, team, []string{"own", "shared", "free"})).To(Equal(map[string]archive.Binding{
			"own":    {Owner: view.KeyOwner(0), Fingerprint: view.Fingerprint(0)},
			"shared": {Owner: view.KeyOwner(2), Fingerprint: view.Fingerprint(2)},
		}))
		Expect(leader.LookupKeys(ctx, "other", []string{"own"})).To(BeEmpty())
	})

	It("are held until 24 hours after the last delivery that they stand for is due", func(ctx context.Context) {
		batch := newBatch("news", make([]delivery.Record, 4), `{"to": "a@example.com"}`, `{"to": "b@example.com", "sendAt": "2098-01-01T00:00:00Z"}`,
			`{"to": "c@example.com", "sendAt": "2099-01-01T00:00:00Z", "idempotencyKey": "later"}`,
			`{"to": "d@example.com", "sendAt": "2001-01-01T00:00:00Z", "idempotencyKey": "past"}`)
		batch.Spec.IdempotencyKey = "shared"
		Expect(leader.Bind(ctx, open(batch), []int{0, 2, 3})).To(HaveLen(3))
		Expect(column[time.Time](`SELECT expires_at FROM idempotency_keys ORDER BY key`)()).To(HaveExactElements(
			BeTemporally("==", time.Date(2099, 1, 2, 0, 0, 0, 0, time.UTC)),
			BeTemporally("~", time.Now().Add(day), time.Minute),
			BeTemporally("==", time.Date(2098, 1, 2, 0, 0, 0, 0, time.UTC)),
		))
	})

	It("are free again after 24 hours, and then removed", func(ctx context.Context) {
		for _, key := range []string{"old", "young"} {
			Expect(leader.Bind(ctx, keyed("first", key), []int{0})).To(HaveLen(1))
		}
		leader.stop()
		execute(`UPDATE idempotency_keys SET expires_at = expires_at - CASE key WHEN 'young' THEN interval '23h' ELSE interval '25h' END`)

		next := startReplica(archive.DefaultRetention)
		Eventually(column[string](`SELECT encode(key, 'escape') FROM idempotency_keys`)).Should(ConsistOf("young"))
		Expect(next.Bind(ctx, keyed("second", "young"), []int{0})).To(ConsistOf(HaveField("ID", "first")))
		execute(`UPDATE idempotency_keys SET expires_at = expires_at - interval '2h'`)
		Expect(next.LookupKeys(ctx, team, []string{"young"})).To(BeEmpty())
		Expect(next.Bind(ctx, keyed("second", "young"), []int{0})).To(ConsistOf(HaveField("ID", "second")))
	})
})

var _ = Describe("The database", func() {
	It("is unavailable to every call during an outage, and back after it", func(ctx context.Context) {
		message := newMessage("m", email, accepted())
		end := server.Outage()
		Expect(leader.Bind(ctx, keyed("m", "k"), []int{0})).Error().To(MatchError(postgres.ErrUnavailable))
		Expect(leader.LookupKeys(ctx, team, []string{"k"})).Error().To(MatchError(postgres.ErrUnavailable))
		Expect(leader.byID("m")()).Error().To(MatchError(postgres.ErrUnavailable))
		Expect(leader.TakeReports(ctx, agency, report(message, 0, "Delivered", ""))).To(MatchError(postgres.ErrUnavailable))

		leader.store.Observe(message)
		leader.forget(message)
		end()
		Eventually(leader.byID("m")).Should(HaveLen(1))
	})

	It("is down for as long as it is read-only", func(ctx context.Context) {
		metrics := prometheus.NewRegistry()
		metrics.MustRegister(leader.Collectors()[0])
		up := func() float64 {
			families, err := metrics.Gather()
			Expect(err).NotTo(HaveOccurred())
			return families[0].GetMetric()[0].GetGauge().GetValue()
		}
		setReadOnly := func(value string) {
			execute(`DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE;
				EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = ` + value + `', current_database()); END $$`)
		}
		// The replica's connections that are open already would not take up the setting.
		setReadOnly("on")
		execute(`SELECT pg_terminate_backend(pid)::text FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		Eventually(func() error {
			_, err := leader.Bind(ctx, keyed("m", "k"), []int{0})
			return err
		}).Should(MatchError(ContainSubstring("read-only")))
		Consistently(up, time.Second).Should(BeZero())
		Expect(leader.LookupKeys(ctx, team, []string{"k"})).Error().To(MatchError(postgres.ErrUnavailable))

		setReadOnly("off")
		Eventually(up).Should(BeEquivalentTo(1))
		Expect(leader.Bind(ctx, keyed("m", "k"), []int{0})).To(HaveLen(1))
	})

	DescribeTable("is down for as long as it has no room", func(ctx context.Context, code string) {
		execute(`CREATE FUNCTION refuse_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE '` + code + `'; END $$`)
		execute(`CREATE FUNCTION refuse_table() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE '` + code + `'; END $$`)
		execute(`CREATE TRIGGER no_room BEFORE INSERT ON idempotency_keys EXECUTE FUNCTION refuse_row()`)
		execute(`CREATE EVENT TRIGGER no_room ON ddl_command_start EXECUTE FUNCTION refuse_table()`)
		lookUp := func() error {
			_, err := leader.LookupKeys(ctx, team, []string{"k"})
			return err
		}
		Expect(leader.Bind(ctx, keyed("m", "k"), []int{0})).Error().To(MatchError(postgres.ErrUnavailable))
		Consistently(lookUp, 600*time.Millisecond).Should(MatchError(ContainSubstring(code)))
		execute(`DROP EVENT TRIGGER no_room`)
		Eventually(lookUp).Should(Succeed())
	},
		Entry("on disk", "53100"),
		Entry("in memory", "53200"),
	)

	It("has a URL that no error repeats", func() {
		Expect(postgres.Open("postgres://kim:hunter2%zz@127.0.0.1/pabal", nil, GinkgoLogr)).Error().
			To(MatchError(And(ContainSubstring("not a URL"), Not(ContainSubstring("hunter2")))))
	})
})
