package harness

import (
	"context"
	"crypto/rand"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/localpostgres"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Postgres is a real PostgreSQL server.
type Postgres struct {
	*localpostgres.Server
}

// StartPostgres is for a suite's BeforeSuite.
func StartPostgres() *Postgres {
	GinkgoHelper()
	binaries, err := localpostgres.Find(filepath.Join(Root(), "bin"))
	Expect(err).NotTo(HaveOccurred())
	server, err := localpostgres.Start(context.Background(), localpostgres.Options{Binaries: binaries, Data: GinkgoT().TempDir()})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Crash) // Nothing needs a checkpoint of data that is about to be removed.
	return &Postgres{Server: server}
}

// Outage crashes the server. It is back when the function returned is called, or else when the spec ends.
func (p *Postgres) Outage() (end func()) {
	GinkgoHelper()
	Expect(p.Crash()).To(Succeed())
	down := true
	end = func() {
		if down {
			down = false
			Expect(p.Resume(context.Background())).To(Succeed())
		}
	}
	DeferCleanup(end)
	return end
}

// Database is one database of a Postgres.
type Database struct {
	URL string
}

// NewDatabase creates an empty database.
func (p *Postgres) NewDatabase() Database {
	GinkgoHelper()
	name := "test_" + strings.ToLower(rand.Text())
	Expect(Column[string](Database{URL: p.URL}, "CREATE DATABASE "+name)()).Error().NotTo(HaveOccurred())
	address, err := url.Parse(p.URL)
	Expect(err).NotTo(HaveOccurred())
	address.Path = name
	return Database{URL: address.String()}
}

const databaseFlag = "--database-url="

// Flag gives the database to StartOperator.
func (d Database) Flag() string { return databaseFlag + d.URL }

// Column runs a statement and reads its one column. It returns a function, for Eventually and Consistently.
func Column[T any](database Database, sql string, args ...any) func() ([]T, error) {
	return func() ([]T, error) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, database.URL)
		if err != nil {
			return nil, err
		}
		defer conn.Close(ctx)
		rows, _ := conn.Query(ctx, sql, args...) // The rows carry the error.
		return pgx.CollectRows(rows, pgx.RowTo[T])
	}
}

// NamespaceUID is the UID that a namespace has in a database from Open.
func NamespaceUID(name string) uuid.UUID { return uuid.NewSHA1(uuid.Nil, []byte(name)) }

// Open returns the database migrated, for specs that need no cluster.
func (d Database) Open() *postgres.DB {
	GinkgoHelper()
	return d.open(func(_ context.Context, name string) (uuid.UUID, error) { return NamespaceUID(name), nil })
}

// OpenFor returns the database as a cluster's operator sees it.
func (d Database) OpenFor(cluster *Cluster) *postgres.DB {
	GinkgoHelper()
	return d.open(func(ctx context.Context, name string) (uuid.UUID, error) {
		var namespace corev1.Namespace
		if err := cluster.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return uuid.Nil, err
		}
		return uuid.Parse(string(namespace.UID))
	})
}

func (d Database) open(namespaces postgres.NamespaceUIDs) *postgres.DB {
	GinkgoHelper()
	db, err := postgres.Open(d.URL, namespaces, GinkgoLogr)
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = db.Start(ctx) })
	DeferCleanup(func() {
		cancel()
		running.Wait()
		db.Close()
	})
	Eventually(db.Up, time.Minute).Should(BeTrue())
	return db
}
