package archive_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	messagesInWave, batchesInWave, entriesInBatch = 40, 3, 500
	waveSize                                      = messagesInWave + batchesInWave*entriesInBatch
)

// addWave creates Messages and batches side by side, each to be deleted as soon as it may.
func addWave(wave int) {
	var senders sync.WaitGroup
	senders.Go(func() {
		defer GinkgoRecover()
		for n := range messagesInWave {
			team.Add("Message", fmt.Sprintf("m-%d-%d", wave, n), fleeting+email)
		}
	})
	for n := range batchesInWave {
		team.Add("MessageBatch", fmt.Sprintf("b-%d-%d", wave, n), fleeting+bulk+harness.Entries(0, entriesInBatch))
	}
	senders.Wait()
}

func liveObjects(ctx context.Context) (int, error) {
	var messages v1alpha1.MessageList
	var batches v1alpha1.MessageBatchList
	if err := team.List(ctx, &messages, client.InNamespace(team.Namespace)); err != nil {
		return 0, err
	}
	err := team.List(ctx, &batches, client.InNamespace(team.Namespace))
	return len(messages.Items) + len(batches.Items), err
}

var _ = Describe("Faults", func() {
	It("leave the archive equal to the receiver's count, when Postgres crashes and the operator is killed under load", func(ctx context.Context) {
		operator := cluster.StartOperator(database.Flag())
		team.AddProvider("agency", receiver.Provider()+", timeout: 5s")
		receiver.Delay(10 * time.Millisecond)
		halfwayThrough := func(wave int) {
			addWave(wave)
			Eventually(receiver.Count).Should(BeNumerically(">", wave*waveSize+waveSize/2))
		}

		halfwayThrough(0)
		end := postgres.Outage()
		halfwayThrough(1) // Sending goes on,
		operator.Kill().Wait(time.Minute)
		operator = cluster.StartOperator(database.Flag()) // and so does starting.
		halfwayThrough(2)
		end()
		Eventually(operator.Err).Should(gbytes.Say("The database is ready"))
		halfwayThrough(3)
		operator.Kill().Wait(time.Minute)
		operator = cluster.StartOperator(database.Flag())

		Eventually(liveObjects).WithContext(ctx).WithTimeout(2 * time.Minute).WithPolling(250 * time.Millisecond).Should(BeZero())
		Eventually(archived("m-0-0")).Should(HaveLen(1))
		rows, err := archived("")()
		Expect(err).NotTo(HaveOccurred())
		times := receiver.Times()
		Expect([]int{len(rows), len(times)}).To(HaveEach(4*waveSize), "rows, and recipients reached")
		for _, row := range rows {
			arrivals := times[row.ID]
			if delete(times, row.ID); row.Phase != sent || arrivals == 0 || arrivals > len(row.Attempts) || (arrivals > 1 && !row.PossibleDuplicate) {
				Fail(fmt.Sprintf("%s arrived %d times, and its row is %+v", row.ID, arrivals, row.DeliveryStatus))
			}
		}
		Eventually(operator.Metrics).Should(And(ContainSubstring("pabal_archive_backlog_objects 0\n"), ContainSubstring("pabal_database_up 1\n")))
	})

	It("do not come of two replicas that migrate together", func() {
		empty := postgres.NewDatabase()
		// Both wait for the server, and find it at the same moment.
		end := postgres.Outage()
		replicas := []*harness.Operator{cluster.StartOperator(empty.Flag()), cluster.StartOperator(empty.Flag())}
		end()
		for _, replica := range replicas {
			Eventually(replica.Err).Should(gbytes.Say("The database is ready"))
			Expect(string(replica.Err.Contents())).NotTo(Or(ContainSubstring("migrating:"), ContainSubstring(password(empty))))
		}
		Expect(harness.Column[int](empty, `SELECT count(*) FROM pabal_migrations GROUP BY version_id`)()).To(HaveEach(1))
	})

	It("do not lose a report for which no row can be written: the vendor is asked to repeat it", func() {
		cluster.StartOperator(database.Flag())
		team.AddProvider("agency", receiver.ReportingProvider())
		team.Add("Message", "order", email)
		Eventually(team.MessageStatus("order")).Should(HaveField("Reason", v1alpha1.ReasonAwaitingReport))
		report := func() int { return harness.Post(receiver.Arrivals()[0].ReportURL, `{"status": "delivered"}`) }

		end := postgres.Outage()
		deleteMessage("order")
		Expect(report()).To(Equal(http.StatusServiceUnavailable))
		end()
		Eventually(report).Should(BeNumerically("<", 300))
		Eventually(archived("order")).Should(HaveExactElements(beIn(sent, v1alpha1.ReasonDelivered)))
	})
})
