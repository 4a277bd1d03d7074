package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	kafkaCommand = "kafka"
	kafkaTopic   = "notifications"
)

// serveKafka fills a topic with the list that bulk-http sends, prints its address, and serves until its input is closed.
func serveKafka(records string) {
	const partitions = 4
	count, _ := strconv.Atoi(records)
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, kafkaTopic))
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic(kafkaTopic))
	if err != nil {
		log.Fatal(err)
	}
	list := make([]*kgo.Record, count)
	for n := range list {
		name, code := person(n)
		list[n] = kgo.SliceRecord(fmt.Appendf(nil,
			`{"channel": "email", "to": %q, "template": "letter", "variables": {"name": %q, "code": %q}}`, recipient(n), name, code))
	}
	if err := producer.ProduceSync(context.Background(), list...).FirstErr(); err != nil {
		log.Fatal(err)
	}
	producer.Close()
	fmt.Println(cluster.ListenAddrs()[0])
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// kafkaRate runs from the creation of a MessageSource until each record's result is stored.
func kafkaRate(ctx context.Context, r *rig) (m measurement, err error) {
	count, provider := scaled(100_000), r.webhookProvider(bulkConnections)
	bulk, err := withRig(ctx, func(ctx context.Context, r *rig) (m measurement, err error) {
		m.pabal, err = r.bulkRate(ctx, r.webhookProvider(bulkConnections), count)
		return m, err
	})
	if m.baseline = bulk.pabal; err != nil {
		return m, err
	}

	var address string
	if err := r.startServer([]string{kafkaCommand, strconv.Itoa(count)}, &address); err != nil {
		return m, err
	}
	// This is for the template and the operator: the list is in the topic.
	if _, err := r.prepareBulk(ctx, provider, 0); err != nil {
		return m, err
	}
	m.pabal, err = r.receiver.rate(ctx, count, r.costed(count, func() error {
		if err := r.kube.Create(ctx, &v1alpha1.MessageSource{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: kafkaTopic},
			Spec:       v1alpha1.MessageSourceSpec{Kafka: &v1alpha1.KafkaSettings{Brokers: []string{address}, Topic: kafkaTopic}},
		}); err != nil {
			return err
		}
		return r.awaitRecorded(ctx, count)
	}))
	if err != nil {
		return m, err
	}
	written, err := r.etcdWrites(ctx)
	if err != nil {
		return m, err
	}
	peak, err := r.operatorPeakBytes()
	m.notes = fmt.Sprintf("%s The operator peaked at %.0f MB.", written, peak/megabyte)
	return m, err
}
