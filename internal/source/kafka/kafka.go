// Package kafka reads a Kafka topic as a member of a consumer group.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"k8s.io/utils/ptr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
)

// These bound the memory that a topic can take, whatever its broker sends.
const (
	fetchBytes   = 256 << 10
	largestBatch = 32 << 20
	fetchesAhead = 2
)

// Kind is Kafka.
var Kind = source.Kind{
	Name:     "kafka",
	Selected: func(spec *v1alpha1.MessageSourceSpec) bool { return spec.Kafka != nil },
	Open:     open,
}

func open(config source.Config) (source.Broker, error) {
	settings := config.Spec.Kafka
	options, err := accessOptions(&config)
	if err != nil {
		return source.Broker{}, err
	}
	group := cmp.Or(settings.Group, "pabal."+config.Namespace+"."+config.Name)
	options = append(options,
		kgo.SeedBrokers(settings.Brokers...), kgo.ClientID("pabal"), kgo.DisableClientMetrics(), kgo.RetryTimeout(5*time.Second),
		kgo.ConsumerGroup(group), kgo.ConsumeTopics(string(settings.Topic)), kgo.DisableAutoCommit(),
		// A static member takes the place of one that crashed at once, instead of after its session has timed out.
		kgo.InstanceID("pabal-"+string(config.UID)),
		// The markers that end transactions are committed too, or the lag would never reach 0.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(fetchBytes), kgo.MaxConcurrentFetches(fetchesAhead), kgo.FetchMaxWait(500*time.Millisecond),
		kgo.BrokerMaxReadBytes(largestBatch), kgo.BrokerMaxWriteBytes(largestBatch), kgo.MaxDecompressBatchBytes(largestBatch),
		kgo.ProducerLinger(0), kgo.AllowIdempotentProduceCancellation(), kgo.UnknownTopicRetries(0),
	)
	if err := kgo.ValidateOpts(options...); err != nil {
		return source.Broker{}, err
	}
	return source.Broker{
		DeadLetters: string(settings.DeadLetterTopic),
		Connect:     func(ctx context.Context) (source.Connection, error) { return connect(ctx, settings, group, options) },
	}, nil
}

// accessOptions hold for every broker, also for those that the cluster's metadata names.
func accessOptions(config *source.Config) (options []kgo.Opt, err error) {
	settings, dial := config.Spec.Kafka, config.Dial
	if ptr.Deref(settings.TLS, config.Secret != nil) {
		if dial, err = config.DialTLS(); err != nil {
			return nil, err
		}
	}
	options = []kgo.Opt{kgo.Dialer(dial)}
	if settings.SASL == "" {
		if config.Secret.Optional(source.PasswordKey) != "" {
			return nil, errors.New("the Secret has a password: set kafka.sasl to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		}
		return options, nil
	}
	username, password, err := config.Login()
	if err != nil {
		return nil, err
	}
	var mechanism sasl.Mechanism
	switch settings.SASL {
	case v1alpha1.SASLPlain:
		mechanism = plain.Auth{User: username, Pass: password}.AsMechanism()
	case v1alpha1.SASLScramSHA256:
		mechanism = scram.Auth{User: username, Pass: password}.AsSha256Mechanism()
	case v1alpha1.SASLScramSHA512:
		mechanism = scram.Auth{User: username, Pass: password}.AsSha512Mechanism()
	default:
		return nil, fmt.Errorf("this release of the operator does not know the mechanism %s", settings.SASL)
	}
	return append(options, kgo.SASL(mechanism)), nil
}
