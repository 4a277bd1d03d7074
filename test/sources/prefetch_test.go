package sources_test

import (
	"context"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/internal/source/rabbitmq"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The connection runs in this process, whose heap can be measured exactly.
var _ = DescribeTable("A RabbitMQ source holds few large messages, loses none, and takes many small ones again",
	func(ctx context.Context, count int, headers map[string]string, body string) {
		const small, mostHeld = 1500, 16 << 20
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		queue := rabbit.newQueue()
		// Such a queue goes, with its messages, if it is without a consumer for a moment.
		must(queue.QueueDelete(queue.name, false, false, false))
		must(queue.QueueDeclare(queue.name, true, true, false, false, nil))
		broker := must(rabbitmq.Kind.Open(source.Config{
			Spec:   &v1alpha1.MessageSourceSpec{RabbitMQ: &v1alpha1.RabbitMQSettings{URL: "amqp://" + rabbit.address, Queue: queue.name}},
			Secret: login(password), Dial: (&net.Dialer{}).DialContext,
		}))
		connection := must(broker.Connect(ctx))
		defer connection.Close()
		atBroker := func() int { return must(queue.QueueDeclarePassive(queue.name, true, true, false, false, nil)).Messages }
		seen := map[string]int{}
		take := func(total int) {
			for len(seen) < total {
				var all []int
				for i, record := range must(connection.Receive(ctx)) {
					seen[record.ID]++
					all = append(all, i)
				}
				Expect(connection.Acknowledge(ctx, all)).To(Succeed())
			}
		}

		By("while nothing is read, as in a pause")
		before := liveHeap()
		queue.publish(headers, slices.Repeat([]string{body}, count)...)
		Eventually(atBroker).Should(BeZero())
		Eventually(connection.Lag).WithArguments(ctx).Should(BeEquivalentTo(count))
		Expect(liveHeap() - before).To(BeNumerically("<", mostHeld))
		take(count)

		By("once the large ones are 500 behind")
		queue.publish(nil, series(email, 0, small)...)
		take(count + small)
		queue.publish(nil, series(email, 0, 501)...)
		Eventually(atBroker).Should(Equal(1))
		take(count + small + 501)
		Expect(seen).To(HaveEach(1))
		Eventually(connection.Lag).WithArguments(ctx).Should(BeZero())
	},
	Entry("by their bodies", 40, nil, strings.Repeat("x", 1<<20)),
	Entry("by their headers", 400, map[string]string{"padding": strings.Repeat("x", 100<<10)}, email(0)),
)
