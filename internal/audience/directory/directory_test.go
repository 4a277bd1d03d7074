package directory_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestDirectory(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Directory")
}

var (
	server   *harness.Postgres
	database harness.Database
	db       *postgres.DB
	uid      = harness.NamespaceUID("team")
)

var _ = BeforeSuite(func() { server = harness.StartPostgres() })

var _ = BeforeEach(func() {
	database = server.NewDatabase()
	db = database.Open()
})

func put(ctx context.Context, format string, args ...any) {
	GinkgoHelper()
	var changes []directory.Change
	Expect(json.Unmarshal(fmt.Appendf(nil, "["+format+"]", args...), &changes)).To(Succeed())
	Expect(db.WriteIn(ctx, "team", func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		outcome, err := directory.Prepare(changes, directory.Merge, "").Put(ctx, tx, uid)
		Expect(outcome.Failures).To(HaveEach(Succeed()))
		return err
	})).To(Succeed())
}

func connect(ctx context.Context) *pgx.Conn {
	GinkgoHelper()
	conn, err := pgx.Connect(ctx, database.URL)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(conn.Close)
	return conn
}

var _ = It("finds the holders of an address in any spelling", func(ctx context.Context) {
	put(ctx, `{"id": "a", "email": "Kim@example.com", "phone": "+821012345678", "addresses": {"chat": "C1"}, "devices": [{"platform": "apns", "token": "AB"}]},
		{"id": "b", "email": "kim@example.com"}`)
	conn := connect(ctx)
	Expect(directory.Holders(ctx, conn, uid, v1alpha1.ChannelEmail, []string{"KIM@example.com", "kim@example.com", "KIM@example.com", "lee@example.com"})).To(
		SatisfyAll(HaveLen(2), HaveEach(HaveExactElements(HaveField("ID", "a"), HaveField("ID", "b")))))
	for channel, address := range map[v1alpha1.Channel]string{"alimtalk": "+821012345678", "chat": "C1", "push": "ab", "inapp": "a"} {
		Expect(directory.Holders(ctx, conn, uid, channel, []string{address, "\x00"})).To(HaveKeyWithValue(address, HaveExactElements(HaveField("ID", "a"))))
		Expect(directory.Holders(ctx, conn, harness.NamespaceUID("other"), channel, []string{address})).To(BeEmpty())
	}
})

var _ = It("lets no word from before a person's own withdrawal undo it, in any order", func(ctx context.Context) {
	random, conn := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), connect(ctx)
	for n := range 20 {
		id := fmt.Sprint("u", n)
		var said []string
		for range 4 {
			at := fmt.Sprintf(`, "at": %q`, time.Now().Add(-time.Duration(random.IntN(3))*time.Hour).Format(time.RFC3339Nano))
			said = append(said, fmt.Sprintf(`{"id": %q, "consent": {"sms": {"marketing": %t%s}}}`, id, random.IntN(3) > 0, []string{at, ""}[random.IntN(2)]))
			put(ctx, "%s", said[len(said)-1])
		}
		put(ctx, `{"id": %q, "consent": {"sms": {"marketing": true, "at": %q}}}`, id, time.Now().Format(time.RFC3339Nano))
		Expect(db.WriteIn(ctx, "team", func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
			return directory.Update(ctx, tx, uid, id, func(subscriber *v1alpha1.Subscriber) error {
				Expect(subscriber.Consent[v1alpha1.ChannelSMS].Marketing).To(BeTrue())
				subscriber.Consent[v1alpha1.ChannelSMS] = v1alpha1.Consent{}
				return nil
			})
		})).To(Succeed())
		for _, i := range random.Perm(len(said)) {
			put(ctx, "%s", said[i])
			Expect(directory.Load(ctx, conn, uid, []string{id}, 0)).To(HaveKeyWithValue(id, HaveField("Consent", HaveEach(HaveField("Marketing", false)))))
		}
	}
})

var _ = DescribeTable("reads only what it is asked for after the tables have outgrown its plans", func(ctx context.Context, maintenance string) {
	conn := connect(ctx)
	fill := func(from, to int) {
		GinkgoHelper()
		Expect(conn.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY TABLE new AS SELECT '%s'::uuid AS uid, 'u' || n AS id FROM generate_series(%d, %d) AS n;
			INSERT INTO subscribers (namespace, created, id, email) SELECT uid, now(), id, id || '@example.com' FROM new;
			INSERT INTO members SELECT uid, 'all', id FROM new;
			INSERT INTO devices SELECT uid, gen_random_uuid(), now(), id, id, 'fcm', '', '', '', '' FROM new;
			INSERT INTO suppressions SELECT uid, gen_random_uuid(), now(), 3, 'Manual' FROM new;
			INSERT INTO erasures (namespace, at, subscriber, namespace_name) SELECT uid, now(), id, 'team' FROM new;
			DROP TABLE new`, uid, from, to))).Error().To(Succeed())
	}
	// A transaction's counters are its connection's, since they were last reported.
	blocksRead := func() int {
		GinkgoHelper()
		tx, err := conn.Begin(ctx)
		Expect(err).NotTo(HaveOccurred())
		count := func() (blocks int) {
			Expect(tx.QueryRow(ctx, `SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace`).Scan(&blocks)).To(Succeed())
			return blocks
		}
		before := count()
		Expect(directory.Load(ctx, tx, uid, []string{"u7", "x"}, directory.WithDevices)).To(HaveKeyWithValue("u7", HaveField("Devices", HaveLen(1))))
		page, _, err := directory.TopicPage(ctx, tx, uid, "all", "u5", 2, directory.WithDevices)
		Expect(page, err).To(HaveLen(2))
		page, _, err = directory.TopicPage(ctx, tx, uid, "empty", "", 2, 0)
		Expect(page, err).To(BeEmpty())
		topics, _, err := directory.TopicsOf(ctx, tx, uid, "u7", "", 2)
		Expect(topics, err).To(HaveLen(1))
		Expect(directory.Holders(ctx, tx, uid, v1alpha1.ChannelEmail, []string{"u7@example.com"})).To(HaveLen(1))
		Expect(directory.Holders(ctx, tx, uid, v1alpha1.ChannelPush, []string{"x"})).To(BeEmpty())
		Expect(suppression.Find(ctx, tx, uid, []suppression.Address{{Channel: v1alpha1.ChannelPush, To: "x"}})).To(BeEmpty())
		Expect(erasure.Pending(ctx, tx, uid, []string{"u7", "x"})).To(HaveLen(1))
		blocks := count() - before
		Expect(tx.Rollback(ctx)).To(Succeed())
		return blocks
	}
	fill(1, 60)
	Expect(conn.Exec(ctx, maintenance)).Error().To(Succeed())
	for range 7 {
		blocksRead()
	}
	fill(61, 30_000)
	Expect(blocksRead()).To(BeNumerically("~", 70, 60))
},
	Entry("with no statistics", "SELECT"),
	Entry("with those of small tables", "VACUUM ANALYZE"),
)
