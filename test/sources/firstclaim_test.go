package sources_test

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = It("A keyed group that is claimed as it is created sends only what owns its key", func(ctx context.Context) {
	database, queue := postgres.NewDatabase(), newSQS()
	cluster.StartOperator(database.Flag())
	team := teamReading(queue)
	queue.publish(nil, keyed("first", email(0)))
	Eventually(team.receiver.Count).Should(Equal(1))
	team.awaitFinished(ctx)

	// Another replica is about to win a key: no lookup sees that yet, and binding waits for it.
	rival := must(pgx.Connect(ctx, database.URL))
	defer rival.Close(ctx)
	must(rival.Exec(ctx, `BEGIN; INSERT INTO idempotency_keys (expires_at, namespace, owner_uid, key, owner_id, fingerprint)
		SELECT expires_at, namespace, gen_random_uuid(), 'k2', 'rival', '' FROM idempotency_keys`))
	queue.publish(nil, series(func(n int) string { return keyed(fmt.Sprint("k", n), email(n)) }, 1, 3)...)
	var groups v1alpha1.MessageBatchList
	Eventually(func() ([]v1alpha1.MessageBatch, error) {
		err := cluster.List(ctx, &groups, client.InNamespace(team.Namespace))
		return groups.Items, err
	}).ShouldNot(BeEmpty())
	Expect(store.ClaimedOnCreation(&groups.Items[0])).To(BeTrue())
	Expect(team.receiver.Count()).To(Equal(1))

	must(rival.Exec(ctx, `COMMIT`))
	Eventually(team.Deliveries(groups.Items[0].Name)).Should(HaveExactElements(
		harness.BeAccepted(), HaveField("Phase", v1alpha1.PhaseFailed), harness.BeAccepted()))
	Expect(team.reached()).To(ConsistOf(user(0), user(1), user(3)))
})
