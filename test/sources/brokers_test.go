package sources_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/test/sources/sqsfake"
)

const inbound = "notifications"

type kafkaTopic struct {
	*kfake.Cluster
	// access is what the specs' own clients need.
	access []kgo.Opt
	// holding puts all records into one partition: a reader whose commits are held gets no second poll.
	holding atomic.Bool
}

func newKafka(options ...kfake.Opt) *kafkaTopic {
	k := &kafkaTopic{Cluster: must(kfake.NewCluster(append(options, kfake.NumBrokers(2), kfake.SeedTopics(3, inbound, deadLetters))...))}
	DeferCleanup(k.Close)
	return k
}

func (k *kafkaTopic) client(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(append(options, k.access...), kgo.SeedBrokers(k.ListenAddrs()...))...))
}

func (k *kafkaTopic) specWith(more string) string {
	return fmt.Sprintf("kafka: {brokers: [%q], topic: %s, group: pabal, %s}", k.ListenAddrs()[0], inbound, more)
}

func (k *kafkaTopic) spec(deadLetters string) string {
	if deadLetters == "" {
		return k.specWith("")
	}
	return k.specWith("deadLetterTopic: " + deadLetters)
}

func (*kafkaTopic) secret() map[string][]byte { return nil }

// publish gives every record one time, which leaves only its place to tell it from another.
func (k *kafkaTopic) publish(headers map[string]string, bodies ...string) {
	partitioner := kgo.RoundRobinPartitioner()
	if k.holding.Load() {
		partitioner = kgo.ManualPartitioner()
	}
	producer := k.client(kgo.RecordPartitioner(partitioner))
	defer producer.Close()
	var records []*kgo.Record
	for _, body := range bodies {
		record := &kgo.Record{Topic: inbound, Value: []byte(body), Timestamp: producedAt}
		for key, value := range headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: key, Value: []byte(value)})
		}
		records = append(records, record)
	}
	Expect(producer.ProduceSync(context.Background(), records...).FirstErr()).To(Succeed())
}

var producedAt = time.Now()

func (k *kafkaTopic) holdAcknowledgements() (held func() bool, release func()) {
	var came atomic.Bool
	k.holding.Store(true)
	k.ControlKey(kmsg.OffsetCommit.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if k.KeepControl(); !k.holding.Load() {
			return nil, nil, false
		}
		came.Store(true)
		return nil, errors.New("the commit is lost"), true
	})
	return came.Load, func() { k.holding.Store(false) }
}

func (k *kafkaTopic) deadLetters() (letters []deadLetter) {
	consumer := k.client(kgo.ConsumeTopics(deadLetters))
	defer consumer.Close()
	var stored int64
	for _, partition := range k.PartitionInfos(deadLetters) {
		stored += partition.HighWatermark
	}
	for int64(len(letters)) < stored {
		consumer.PollFetches(context.Background()).EachRecord(func(r *kgo.Record) {
			letter := deadLetter{Body: string(r.Value)}
			for _, header := range r.Headers {
				if header.Key == source.ReasonHeader {
					letter.Reason = string(header.Value)
				}
			}
			letters = append(letters, letter)
		})
	}
	return letters
}

type sqsQueue struct {
	*sqsfake.Fake
	url string
}

// newSQS asks for a client certificate, as a proxy in front of SQS might.
func newSQS() *sqsQueue {
	fake := sqsfake.New(inbound, deadLetters)
	server := httptest.NewUnstartedServer(fake)
	server.TLS, server.Config.ErrorLog = pki.mutual(), log.New(GinkgoWriter, "", 0)
	server.StartTLS()
	DeferCleanup(func() {
		server.Listener.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return &sqsQueue{fake, server.URL + sqsfake.Account}
}

func (q *sqsQueue) spec(deadLetters string) string {
	if deadLetters != "" {
		deadLetters = fmt.Sprintf("deadLetterQueueURL: %q", q.url+deadLetters)
	}
	return fmt.Sprintf("sqs: {queueURL: %q, region: %s, %s}", q.url+inbound, sqsfake.Region, deadLetters)
}

func (*sqsQueue) secret() map[string][]byte {
	return pki.secret(map[string][]byte{"accessKeyID": []byte(sqsfake.AccessKeyID), "secretAccessKey": []byte(sqsfake.SecretAccessKey)})
}

func (q *sqsQueue) publish(headers map[string]string, bodies ...string) {
	q.Put(inbound, headers, bodies...)
}

func (q *sqsQueue) holdAcknowledgements() (held func() bool, release func()) {
	q.HoldDeletes.Store(true)
	return func() bool { return q.HeldDeletes.Load() > 0 }, func() { q.HoldDeletes.Store(false) }
}

func (q *sqsQueue) deadLetters() (letters []deadLetter) {
	for _, message := range q.Messages(deadLetters) {
		letters = append(letters, deadLetter{message.Body, message.MessageAttributes[source.ReasonHeader].StringValue})
	}
	return letters
}
