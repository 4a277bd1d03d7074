package sqs

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
)

const (
	// perCall is SQS's limit on the messages of one request, and maxAttributes on a message's attributes.
	perCall       = 10
	maxAttributes = 10
	callsInFlight = 16
	releaseWithin = 2 * time.Second
)

type connection struct {
	settings   *v1alpha1.SQSSettings
	web        *http.Client
	client     *sqs.Client
	visibility time.Duration

	renewer      sync.WaitGroup
	stopRenewing context.CancelFunc

	mu       sync.Mutex
	received []types.Message
	// open holds the receipts of those that are not deleted yet, by index.
	open map[int]*string
}

// Receive implements source.Connection.
func (c *connection) Receive(ctx context.Context) ([]source.Record, error) {
	c.mu.Lock()
	c.received, c.open = nil, map[int]*string{}
	c.mu.Unlock()
	for len(c.received) == 0 {
		if err := c.receive(ctx, longPoll); err != nil {
			return nil, err
		}
	}
	// A full reply hints at a backlog, of which more calls fill a write.
	if len(c.received) == perCall {
		var calls errgroup.Group
		for range callsInFlight {
			calls.Go(func() error { return c.receive(ctx, 1) })
		}
		if err := calls.Wait(); err != nil {
			return nil, err
		}
	}
	records := make([]source.Record, len(c.received))
	for i, message := range c.received {
		records[i] = source.Record{ID: idOf(&message), Body: []byte(aws.ToString(message.Body))}
		for name, attribute := range message.MessageAttributes {
			records[i].Event.ReadHeader(name, aws.ToString(attribute.StringValue))
		}
	}
	return records, nil
}

func idOf(message *types.Message) string { return "sqs:" + aws.ToString(message.MessageId) }

func (c *connection) receive(ctx context.Context, waitSeconds int32) error {
	reply, err := c.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: c.queueURL(), MaxNumberOfMessages: perCall, WaitTimeSeconds: waitSeconds,
		VisibilityTimeout: int32(c.visibility.Seconds()), MessageAttributeNames: []string{"All"},
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, message := range reply.Messages {
		c.open[len(c.received)], c.received = message.ReceiptHandle, append(c.received, message)
	}
	return nil
}

// Acknowledge implements source.Connection.
func (c *connection) Acknowledge(ctx context.Context, indexes []int) error {
	return inBatches(c.takeReceipts(indexes), func(receipts []*string) error {
		entries := make([]types.DeleteMessageBatchRequestEntry, len(receipts))
		for i, receipt := range receipts {
			entries[i] = types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: receipt}
		}
		reply, err := c.client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: c.queueURL(), Entries: entries})
		if err == nil && len(reply.Failed) > 0 {
			err = fmt.Errorf("%d messages were not deleted: %s", len(reply.Failed), aws.ToString(reply.Failed[0].Code))
		}
		return err
	})
}

// takeReceipts returns those of some open messages, which are then no longer kept hidden.
func (c *connection) takeReceipts(indexes []int) (receipts []*string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, i := range indexes {
		receipts = append(receipts, c.open[i])
		delete(c.open, i)
	}
	return receipts
}

func inBatches(receipts []*string, call func([]*string) error) error {
	var calls errgroup.Group
	for batch := range slices.Chunk(receipts, perCall) {
		calls.Go(func() error { return call(batch) })
	}
	return calls.Wait()
}

// keepHidden keeps a pause from counting as failed deliveries, for which a redrive policy would take the messages away.
func (c *connection) keepHidden(ctx context.Context) {
	ticker := time.NewTicker(c.visibility / 3)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.hideOpen(ctx, c.visibility)
		case <-ctx.Done():
			return
		}
	}
}

// hideOpen may fail: a message then comes again, and its key is known.
func (c *connection) hideOpen(ctx context.Context, duration time.Duration) {
	c.mu.Lock()
	open := slices.Collect(maps.Values(c.open))
	c.mu.Unlock()
	_ = inBatches(open, func(receipts []*string) error {
		entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(receipts))
		for i, receipt := range receipts {
			entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{
				Id: aws.String(strconv.Itoa(i)), ReceiptHandle: receipt, VisibilityTimeout: int32(duration.Seconds()),
			}
		}
		_, err := c.client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: c.queueURL(), Entries: entries})
		return err
	})
}

// DeadLetter implements source.Connection.
func (c *connection) DeadLetter(ctx context.Context, index int, reason string) error {
	message := &c.received[index]
	letter := &sqs.SendMessageInput{
		QueueUrl: aws.String(string(c.settings.DeadLetterQueueURL)), MessageBody: message.Body,
		MessageAttributes: map[string]types.MessageAttributeValue{},
	}
	maps.Copy(letter.MessageAttributes, message.MessageAttributes)
	for _, added := range [][2]string{{source.ReasonHeader, reason}, {source.RecordHeader, idOf(message)}} {
		if len(letter.MessageAttributes) < maxAttributes {
			letter.MessageAttributes[added[0]] = types.MessageAttributeValue{DataType: aws.String("String"), StringValue: &added[1]}
		}
	}
	if strings.HasSuffix(*letter.QueueUrl, ".fifo") {
		letter.MessageGroupId, letter.MessageDeduplicationId = message.MessageId, message.MessageId
	}
	_, err := c.client.SendMessage(ctx, letter)
	return err
}

// Close implements source.Connection.
func (c *connection) Close() {
	c.stopRenewing()
	c.renewer.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), releaseWithin)
	defer cancel()
	c.hideOpen(ctx, 0)
	c.web.CloseIdleConnections()
}
