package rabbitmq

import (
	"context"
	"errors"
	"maps"
	"net"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
)

const (
	// prefetch is how many messages the broker sends ahead. The client holds them all in memory.
	prefetch = 500
	// gatherFor lets the messages that come together share a write.
	gatherFor   = 5 * time.Millisecond
	closeWithin = 2 * time.Second
	stampWithin = 10 * time.Second
)

// connection has one channel for reading. It is transactional, so an acknowledgement is known to have arrived.
type connection struct {
	socket   net.Conn
	broker   *amqp.Connection
	settings *v1alpha1.RabbitMQSettings
	// origin tells the ids of this queue from those of another.
	origin string

	channel *amqp.Channel
	closed  chan *amqp.Error
	// stamped is nil until there is a queue for messages that were given an id.
	arrivals, stamped <-chan amqp.Delivery
	hasStamped        atomic.Bool

	received []amqp.Delivery
	// open counts those that are not acknowledged, which the broker leaves out of a queue's length.
	open atomic.Int64
}

func (c *connection) subscribe() (err error) {
	if c.channel, err = c.broker.Channel(); err != nil {
		return err
	}
	c.closed = c.channel.NotifyClose(make(chan *amqp.Error, 1))
	if err := errors.Join(c.channel.Qos(prefetch, 0, false), c.channel.Tx()); err != nil {
		return err
	}
	if c.arrivals, err = c.consume(c.settings.Queue); err != nil {
		return err
	}
	if c.stampedQueueExists() {
		return c.consumeStamped()
	}
	return nil
}

func (c *connection) consume(queue string) (<-chan amqp.Delivery, error) {
	return c.channel.Consume(queue, "", false, false, false, false, nil)
}

// Receive implements source.Connection.
func (c *connection) Receive(ctx context.Context) ([]source.Record, error) {
	for {
		deliveries, err := c.gather(ctx)
		if err != nil {
			return nil, err
		}
		var records []source.Record
		var nameless []amqp.Delivery
		c.received = nil
		for _, delivery := range deliveries {
			record := c.recordOf(&delivery)
			if record.ID == "" && source.NeedsID(&record) {
				nameless = append(nameless, delivery)
				continue
			}
			if record.ID == "" {
				record.ID = c.idOf("") // It has a key of its own, or is rejected by its text.
			}
			records, c.received = append(records, record), append(c.received, delivery)
		}
		c.open.Store(int64(len(records)))
		if err := c.stamp(ctx, nameless); err != nil || len(records) > 0 {
			return records, err
		}
	}
}

func (c *connection) gather(ctx context.Context) (deliveries []amqp.Delivery, err error) {
	var enough <-chan time.Time
	for len(deliveries) < prefetch {
		var delivery amqp.Delivery
		var alive bool
		select {
		case delivery, alive = <-c.arrivals:
		case delivery, alive = <-c.stamped:
		case <-enough:
			return deliveries, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if !alive {
			return nil, c.whyEnded()
		}
		if deliveries = append(deliveries, delivery); enough == nil {
			enough = time.After(gatherFor)
		}
	}
	return deliveries, nil
}

func (c *connection) whyEnded() error {
	select {
	case cause := <-c.closed:
		if cause != nil {
			return cause
		}
	default:
	}
	return errors.New("the broker ended the subscription, as it does when a queue is deleted")
}

func (c *connection) idOf(messageID string) string { return "amqp:" + c.origin + ":" + messageID }

func (c *connection) recordOf(delivery *amqp.Delivery) source.Record {
	record := source.Record{Body: delivery.Body}
	if delivery.MessageId != "" {
		record.ID = c.idOf(delivery.MessageId)
	}
	for name, value := range delivery.Headers {
		switch value := value.(type) {
		case string:
			record.Event.ReadHeader(name, value)
		case []byte:
			record.Event.ReadHeader(name, string(value))
		}
	}
	return record
}

// Acknowledge implements source.Connection.
func (c *connection) Acknowledge(ctx context.Context, indexes []int) error {
	defer c.open.Add(-int64(len(indexes)))
	return c.within(ctx, func() error {
		for _, i := range indexes {
			if err := c.received[i].Ack(false); err != nil {
				return err
			}
		}
		return c.channel.TxCommit()
	})
}

// DeadLetter implements source.Connection.
func (c *connection) DeadLetter(ctx context.Context, index int, reason string) error {
	letter := copyOf(&c.received[index])
	letter.Headers[source.ReasonHeader], letter.Headers[source.RecordHeader] = reason, c.idOf(letter.MessageId)
	return c.within(ctx, func() error {
		return c.aside(func(channel *amqp.Channel) error {
			returned := channel.NotifyReturn(make(chan amqp.Return, 1))
			if err := channel.Confirm(false); err != nil {
				return err
			}
			confirmation, err := channel.PublishWithDeferredConfirm("", c.settings.DeadLetterQueue, true, false, letter)
			switch {
			case err != nil:
				return err
			case !confirmation.Wait():
				return errors.New("the broker refused it")
			case len(returned) > 0:
				return errors.New("there is no such queue")
			default:
				return nil
			}
		})
	})
}

// copyOf leaves out the expiry, and the user that only the first publisher may name.
func copyOf(d *amqp.Delivery) amqp.Publishing {
	headers := amqp.Table{}
	maps.Copy(headers, d.Headers)
	delete(headers, "CC") // The broker would route the copy to those queues too.
	return amqp.Publishing{
		Headers: headers, ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, DeliveryMode: amqp.Persistent, Priority: d.Priority,
		CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo, MessageId: d.MessageId, Timestamp: d.Timestamp, Type: d.Type, AppId: d.AppId, Body: d.Body,
	}
}

// Lag implements source.Connection. It cannot count what the broker has sent ahead.
func (c *connection) Lag(ctx context.Context) (lag int64, err error) {
	queues := []string{c.settings.Queue}
	if c.hasStamped.Load() {
		queues = append(queues, c.stampedQueue())
	}
	err = c.within(ctx, func() error {
		return c.aside(func(channel *amqp.Channel) error {
			for _, name := range queues {
				queue, err := inspect(channel, name)
				if err != nil {
					return err
				}
				lag += int64(queue.Messages)
			}
			return nil
		})
	})
	return lag + c.open.Load(), err
}

// Close implements source.Connection.
func (c *connection) Close() {
	// However the connection ends, the broker takes back what was not acknowledged.
	_, _ = c.broker.CloseDeadline(time.Now().Add(closeWithin)), c.socket.Close()
}
