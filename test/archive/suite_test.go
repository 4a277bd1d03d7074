// Package archive_test drives the real program on a real control plane and a real PostgreSQL.
package archive_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestArchive(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "archive")
}

const (
	pending = v1alpha1.PhasePending
	sent    = v1alpha1.PhaseSent
	failed  = v1alpha1.PhaseFailed

	// email is the spec of a plain Message, and bulk that of a batch without its entries.
	email = "channel: email, to: kim@example.com, content: {subject: Hello, body: World}"
	bulk  = "channel: email, content: {subject: Hello, body: World}, "
	// fleeting asks for an object's deletion as soon as it has finished.
	fleeting = "ttlAfterFinished: 0s, "
)

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
	database harness.Database
	reader   *archive.Archive
	team     *harness.Tenant
	receiver *harness.Receiver

	beIn       = harness.BeIn
	beAccepted = harness.BeAccepted
)

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
	database = postgres.NewDatabase()
	reader = archive.New(database.OpenFor(cluster), archive.Options{Retention: archive.DefaultRetention})
})

var _ = BeforeEach(func() { team, receiver = cluster.NewTenant(), harness.NewReceiver() })

// archived reads the team's rows that have an id, or all of them, as the API does.
func archived(id string) func() ([]archive.Row, error) {
	return func() ([]archive.Row, error) {
		return reader.Search(context.Background(), archive.Query{Namespace: team.Namespace, Filter: v1alpha1.HistoryFilter{ID: id}, Limit: 100_000})
	}
}

// isGone is for Eventually and Consistently.
func isGone(kind store.Kind, name string) func() (bool, error) {
	return func() (bool, error) {
		err := team.Get(context.Background(), client.ObjectKey{Namespace: team.Namespace, Name: name}, kind.New())
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
}

func deleteMessage(name string) {
	GinkgoHelper()
	message := &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: name}}
	Expect(team.Delete(context.Background(), message)).To(Succeed())
}
