package archive_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestArchive(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "archive")
}

const team = "team"

var (
	server   *harness.Postgres
	database harness.Database
	leader   *replica
)

var _ = BeforeSuite(func() {
	SetDefaultEventuallyTimeout(30 * time.Second)
	server = harness.StartPostgres()
})

var _ = BeforeEach(func() {
	database = server.NewDatabase()
	leader = startReplica(archive.DefaultRetention)
})

// replica is an archive that follows a store, to which specs show versions as a watch would.
type replica struct {
	*archive.Archive
	db    *postgres.DB
	store *store.Store
	stop  func()
}

func startReplica(retention time.Duration, existing ...client.Object) *replica {
	GinkgoHelper()
	db := database.Open()
	history := archive.New(db, archive.Options{Retention: retention, Log: GinkgoLogr})
	// The store never runs, so it calls no API server.
	objects, err := store.New(&rest.Config{}, store.NewBudget(store.DefaultBudget, clock.RealClock{}), GinkgoLogr)
	Expect(err).NotTo(HaveOccurred())
	for _, object := range existing {
		objects.Observe(object)
	}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { history.Follow(ctx, objects) })
	r := &replica{Archive: history, db: db, store: objects, stop: func() {
		cancel()
		running.Wait()
	}}
	DeferCleanup(r.stop)
	Eventually(r.search(archive.Query{Namespace: "nobody"})).Should(BeEmpty())
	return r
}

// archives shows versions to the replica, and waits until it holds them.
func (r *replica) archives(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		r.store.Observe(object)
	}
	for _, object := range objects {
		Eventually(r.Holds).WithArguments(object).Should(BeTrue(), object.GetName())
	}
}

// forget waits for a replica that has only just begun to follow its store, and would never hear of the object.
func (r *replica) forget(object client.Object) {
	GinkgoHelper()
	Eventually(r.Follows).WithArguments(open(object).UID).Should(BeTrue())
	r.store.Forget(store.KeyOf(object))
}

func (r *replica) search(q archive.Query) func() ([]archive.Row, error) {
	if q.Namespace == "" {
		q.Namespace = team
	}
	return func() ([]archive.Row, error) { return r.Search(context.Background(), q) }
}

func (r *replica) byID(id string) func() ([]archive.Row, error) {
	return r.search(archive.Query{Filter: v1alpha1.HistoryFilter{ID: id}})
}

func now() time.Time { return time.Now().Truncate(time.Millisecond) }

func newMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: team, Name: name, UID: types.UID(uuid.NewString()), ResourceVersion: "1", Generation: 1,
		CreationTimestamp: metav1.NewTime(time.Now().Truncate(time.Second)),
	}
}

// newMessage takes a spec in JSON, without the outer braces.
func newMessage(name, spec string, record delivery.Record) *v1alpha1.Message {
	GinkgoHelper()
	message := &v1alpha1.Message{ObjectMeta: newMeta(name)}
	Expect(json.Unmarshal([]byte("{"+spec+"}"), &message.Spec)).To(Succeed())
	message.Status.DeliveryStatus = record.Status()
	return message
}

const email = `"channel": "email", "to": "kim@example.com", "content": {"body": "Hello"}`

// newBatch has one entry for each record. The first ones are given, and the rest are plain emails.
func newBatch(name string, records []delivery.Record, lines ...string) *v1alpha1.MessageBatch {
	batch := &v1alpha1.MessageBatch{ObjectMeta: newMeta(name)}
	batch.Spec.Channel, batch.Spec.Content = v1alpha1.ChannelEmail, &v1alpha1.Content{Body: "Hello"}
	for i := range records {
		line := fmt.Sprintf(`{"to": "user%d@example.com"}`, i)
		if i < len(lines) {
			line = lines[i]
		}
		batch.Spec.Entries += line + "\n"
	}
	return advanced(batch, records...)
}

// advanced returns the next version of a batch.
func advanced(batch *v1alpha1.MessageBatch, records ...delivery.Record) *v1alpha1.MessageBatch {
	next := batch.DeepCopy()
	version, _ := strconv.Atoi(batch.ResourceVersion)
	next.ResourceVersion, next.Status = strconv.Itoa(version+1), store.Summary(records)
	next.Status.Records = store.PackRecords(records)
	return next
}

// attempted is a record after one attempt. Without an outcome the call is under way.
func attempted(outcome v1alpha1.Outcome, vendorID string) delivery.Record {
	record, policy := delivery.New(), delivery.NewPolicy(&v1alpha1.DeliverySpec{}, now())
	claim := record.Claim(&policy, delivery.Claim{Claimant: "p", Provider: delivery.ProviderID{Name: "agency"}, Channel: v1alpha1.ChannelEmail}, now())
	if outcome != "" {
		record.Learn(&policy, claim, delivery.Result{Outcome: outcome, VendorID: vendorID}, delivery.Vendor{ReportTimeout: time.Hour}, now())
	}
	return record
}

func accepted() delivery.Record { return attempted(v1alpha1.OutcomeAccepted, "") }

func open(object client.Object) *store.View {
	GinkgoHelper()
	view, err := store.Open(object)
	Expect(err).NotTo(HaveOccurred())
	return view
}

func column[T any](sql string, args ...any) func() ([]T, error) {
	return harness.Column[T](database, sql, args...)
}

func execute(sql string) {
	GinkgoHelper()
	Expect(column[string](sql)()).Error().NotTo(HaveOccurred())
}

func beIn(phase v1alpha1.Phase, reason v1alpha1.Reason) OmegaMatcher {
	return harness.BeIn(phase, reason)
}
