package inbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/inbox/public"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/inapp"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestInbox(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "inbox")
}

var server *harness.Postgres

var _ = BeforeSuite(func() {
	SetDefaultEventuallyTimeout(45 * time.Second)
	server = harness.StartPostgres()
})

var inappSpec = &v1alpha1.ChannelProviderSpec{VendorSettings: v1alpha1.VendorSettings{InApp: &v1alpha1.InAppSettings{}}}

func requestFor(subscriber, body string) *providers.Request {
	object := uuid.New()
	return &providers.Request{
		Namespace: "shop", To: subscriber, Content: v1alpha1.Content{Body: body},
		DedupeKey: object.String() + "-0-0", Reference: delivery.Reference{UID: object, Created: time.Now()}.String(),
	}
}

func together(count int, do func(n int)) {
	var running sync.WaitGroup
	for n := range count {
		running.Go(func() {
			defer GinkgoRecover()
			do(n)
		})
	}
	running.Wait()
}

var _ = Describe("the store", func() {
	const subscribers = 2500
	ctx, uid := context.Background(), harness.NamespaceUID("shop")
	var database harness.Database
	var db *postgres.DB
	var store *inbox.Store
	var bodies func() ([]string, error)
	BeforeEach(func() {
		database = server.NewDatabase()
		db = database.Open()
		store, bodies = inbox.New(db, GinkgoLogr), harness.Column[string](database, `SELECT body FROM inbox_items`)
		Expect(db.Exec(ctx, `INSERT INTO subscribers (namespace, created, id) SELECT $1, now(), 'u' || n FROM generate_series(0, $2::int - 1) n`,
			uid, subscribers)).To(BeEquivalentTo(subscribers))
	})

	inBackground := func(run func(context.Context)) {
		running, stop := context.WithCancel(ctx)
		var done sync.WaitGroup
		done.Go(func() { run(running) })
		DeferCleanup(func() { stop(); done.Wait() })
	}

	// whileErasing calls during before the transaction that deletes u0 commits.
	whileErasing := func(during func()) {
		GinkgoHelper()
		Expect(db.Transact(ctx, time.Minute, func(ctx context.Context, tx pgx.Tx) error {
			Expect(tx.Exec(ctx, `DELETE FROM subscribers WHERE id = 'u0'`)).Error().NotTo(HaveOccurred())
			defer during()
			return store.Erase(ctx, tx, "shop", uid, "u0")
		})).To(Succeed())
	}
	awaitBlockedWrite := func() {
		GinkgoHelper()
		Eventually(harness.Column[int](database, `SELECT pid FROM pg_locks WHERE NOT granted`)).ShouldNot(BeEmpty())
	}

	It("keeps one item for a send that is repeated", func() {
		request := requestFor("u1", "Once")
		together(10, func(int) { Expect(store.Put(ctx, request)).To(Succeed()) })
		Expect(store.Put(ctx, request)).To(Succeed())
		Expect(bodies()).To(ConsistOf("Once"))
	})

	It("shares writes, tells each inbox's watch, and lets no item fail another", func() {
		watches := make([]*inbox.Watch, subscribers)
		for n := range watches {
			var err error
			watches[n], err = store.Watch(pass.Pass{NamespaceUID: uid, Subscriber: fmt.Sprint("u", n)})
			Expect(err).NotTo(HaveOccurred())
		}
		awaitChanges := func() {
			for _, watch := range watches {
				Eventually(watch.Changed).Should(Receive())
			}
		}
		inBackground(func(ctx context.Context) { _ = store.Start(ctx) })
		awaitChanges() // Beginning to listen wakes them all.

		together(subscribers+1, func(n int) {
			err := store.Put(ctx, requestFor(fmt.Sprint("u", n), "NUL \x00 and \xff"))
			if n == subscribers {
				Expect(err).To(MatchError(providers.ErrNoSubscriber))
			} else {
				Expect(err).NotTo(HaveOccurred())
			}
		})
		Expect(bodies()).To(HaveLen(subscribers))
		writes, err := harness.Column[time.Time](database, `SELECT DISTINCT created_at FROM inbox_items`)()
		Expect(len(writes), err).To(BeNumerically("<", subscribers/2))
		awaitChanges()
	})

	It("holds 10,000 streams, refuses the next, and takes one again when another ends", func() {
		issuer, mux := pass.Issuer{Keyring: &signing.Keyring{}}, http.NewServeMux()
		issuer.Keyring.Set([]byte("key"))
		(&public.Server{Store: store, Issuer: issuer, Log: GinkgoLogr}).Route(mux)
		replica := httptest.NewServer(mux)
		DeferCleanup(replica.Close)
		passOf := func(n int) pass.Pass {
			return pass.Pass{Namespace: "shop", NamespaceUID: uid, Subscriber: fmt.Sprint("u", n%subscribers), IssuedAt: time.Now(), ExpiresAt: time.Now().Add(time.Hour)}
		}
		openStream := func() int {
			response, err := http.Get(replica.URL + "/inbox/stream?token=" + issuer.Issue(passOf(0)))
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(response.Body.Close)
			return response.StatusCode
		}

		// Watches stand for all but the last, and need no connection.
		watches := make([]*inbox.Watch, 9999)
		for n := range watches {
			var err error
			watches[n], err = store.Watch(passOf(n))
			Expect(err).NotTo(HaveOccurred())
		}
		Expect(openStream()).To(Equal(http.StatusOK))
		Expect(openStream()).To(Equal(http.StatusServiceUnavailable))
		watches[1].Stop()
		Expect(openStream()).To(Equal(http.StatusOK))
	})

	It("leaves nothing of a send that races with an erasure", func() {
		Expect(store.Put(ctx, requestFor("u0", "Before"))).To(Succeed())
		Expect(store.Put(ctx, requestFor("u1", "Another's"))).To(Succeed())
		result := make(chan error, 1)
		whileErasing(func() {
			go func() { result <- store.Put(ctx, requestFor("u0", "During")) }()
			awaitBlockedWrite()
		})
		Eventually(result).Should(Receive(MatchError(providers.ErrNoSubscriber)))
		Expect(bodies()).To(ConsistOf("Another's"))
	})

	It("tells a send that timed out before its write from one that may be stored", func() {
		writing, giveUp := context.WithCancel(ctx)
		defer giveUp()
		result := make(chan error, 1)
		whileErasing(func() {
			go func() { result <- store.Put(writing, requestFor("u1", "In doubt")) }()
			awaitBlockedWrite()
			giveUp()
			Eventually(result).Should(Receive(MatchError(providers.ErrMayBeStored)))
			Expect(store.Put(writing, requestFor("u1", "Given up"))).To(MatchError(context.Canceled))
		})
		Expect(store.Put(ctx, requestFor("u1", "Later"))).To(Succeed())
		Expect(bodies()).To(ConsistOf("In doubt", "Later"))
	})

	It("is not reached during an outage", func() {
		account, err := inapp.Vendor.Open(providers.Config{Spec: inappSpec, Inbox: store})
		Expect(err).NotTo(HaveOccurred())
		server.Outage()
		Expect(account.Send(ctx, requestFor("u1", "Hello"))).To(HaveField("Outcome", v1alpha1.OutcomeNotReached))
	})

	It("removes what is older than the retention", func() {
		for _, body := range []string{"Old", "New"} {
			Expect(store.Put(ctx, requestFor("u1", body))).To(Succeed())
		}
		Expect(db.Exec(ctx, `UPDATE inbox_items SET created_at = now() - interval '25 hours' WHERE body = 'Old'`)).To(BeEquivalentTo(1))
		inBackground(func(ctx context.Context) { store.Expire(ctx, 24*time.Hour) })
		Eventually(bodies).Should(ConsistOf("New"))
	})
})

var _ = It("has a provider that says why it is not ready without a database", func() {
	Expect(inapp.Vendor.Open(providers.Config{Spec: inappSpec})).Error().To(MatchError(ContainSubstring("--database-url")))
})
