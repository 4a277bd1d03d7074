package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
)

// pollRecords fill the writes that the collector has in flight.
const pollRecords = 3 * v1alpha1.MaxBatchEntries

// connection stays in its group however long nothing is polled, since the client beats by itself.
type connection struct {
	client   *kgo.Client
	admin    *kadm.Client
	settings *v1alpha1.KafkaSettings
	group    string
	cluster  string

	// polled is the last poll, with the markers of transactions.
	polled []polledRecord
	// handed finds the records that Receive returned among those.
	handed []int
}

type polledRecord struct {
	*kgo.Record
	id      string
	settled bool
}

func connect(ctx context.Context, settings *v1alpha1.KafkaSettings, group string, options []kgo.Opt) (source.Connection, error) {
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	c := &connection{client: client, admin: kadm.NewClient(client), settings: settings, group: group}
	metadata, err := c.admin.Metadata(ctx, string(settings.Topic))
	if err == nil {
		c.cluster, err = metadata.Cluster, metadata.Topics.Error()
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return c, nil
}

// Receive implements source.Connection.
func (c *connection) Receive(ctx context.Context) ([]source.Record, error) {
	for {
		fetches := c.client.PollRecords(ctx, pollRecords)
		for _, failure := range fetches.Errors() {
			// The client has already moved on past records that the broker has lost.
			if _, lost := errors.AsType[*kgo.ErrDataLoss](failure.Err); !lost {
				return nil, failure.Err
			}
		}
		if records := c.keep(fetches); len(records) > 0 {
			return records, nil
		}
		if err := c.Acknowledge(ctx, nil); err != nil {
			return nil, err
		}
	}
}

// keep names each record by its offset. The cluster and the topic's id tell it from
// that of a topic made again, and its time does so where brokers are too old to have ids.
func (c *connection) keep(fetches kgo.Fetches) []source.Record {
	records := make([]source.Record, 0, fetches.NumRecords())
	c.polled, c.handed = make([]polledRecord, 0, cap(records)), c.handed[:0]
	fetches.EachTopic(func(topic kgo.FetchTopic) {
		prefix := "kafka:" + source.Digest(fmt.Appendf(nil, "%s/%s/%x", c.cluster, topic.Topic, topic.TopicID))[:8] + ":"
		topic.EachRecord(func(r *kgo.Record) {
			if r.Attrs.IsControl() {
				c.polled = append(c.polled, polledRecord{Record: r, settled: true})
				return
			}
			record := source.Record{
				ID:   prefix + strconv.Itoa(int(r.Partition)) + ":" + strconv.FormatInt(r.Offset, 10) + ":" + strconv.FormatInt(r.Timestamp.UnixMilli(), 36),
				Body: r.Value,
			}
			for _, header := range r.Headers {
				record.Event.ReadHeader(header.Key, string(header.Value))
			}
			records, c.handed = append(records, record), append(c.handed, len(c.polled))
			c.polled = append(c.polled, polledRecord{Record: r, id: record.ID})
		})
	})
	return records
}

// Acknowledge commits each partition up to its first record that is still open.
func (c *connection) Acknowledge(ctx context.Context, indexes []int) error {
	for _, i := range indexes {
		c.polled[c.handed[i]].settled = true
	}
	var done []*kgo.Record
	blocked := map[int32]bool{}
	for _, r := range c.polled {
		if !r.settled {
			blocked[r.Partition] = true
		} else if !blocked[r.Partition] {
			done = append(done, r.Record)
		}
	}
	if len(done) == 0 {
		return nil
	}
	return c.client.CommitRecords(ctx, done...)
}

// DeadLetter implements source.Connection.
func (c *connection) DeadLetter(ctx context.Context, index int, reason string) error {
	r := c.polled[c.handed[index]]
	return c.client.ProduceSync(ctx, &kgo.Record{
		Topic: string(c.settings.DeadLetterTopic), Key: r.Key, Value: r.Value,
		Headers: slices.Concat(r.Headers, []kgo.RecordHeader{
			{Key: source.ReasonHeader, Value: []byte(reason)}, {Key: source.RecordHeader, Value: []byte(r.id)},
		}),
	}).FirstErr()
}

// Lag implements source.Connection.
func (c *connection) Lag(ctx context.Context) (lag int64, err error) {
	topic := string(c.settings.Topic)
	committed, err := c.admin.FetchOffsets(ctx, c.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return 0, err
	}
	starts, err := listed(c.admin.ListStartOffsets(ctx, topic))
	if err != nil {
		return 0, err
	}
	ends, err := listed(c.admin.ListCommittedOffsets(ctx, topic))
	for partition, end := range ends[topic] {
		lag += max(end.Offset-max(starts[topic][partition].Offset, committed[topic][partition].At), 0)
	}
	return lag, err
}

func listed(offsets kadm.ListedOffsets, err error) (kadm.ListedOffsets, error) {
	if err != nil {
		return nil, err
	}
	return offsets, offsets.Error()
}

// Close implements source.Connection.
func (c *connection) Close() { c.client.Close() }
