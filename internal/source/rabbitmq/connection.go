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
	closeWithin = 2 * time.Second
	// changeWithin bounds a move to the stamped queue, and a change of the prefetch.
	changeWithin = 10 * time.Second
)

// connection has one subscription for reading, which is replaced when its prefetch does not suit the messages.
type connection struct {
	socket   net.Conn
	broker   *amqp.Connection
	settings *v1alpha1.RabbitMQSettings
	// origin tells the ids of this queue from those of another.
	origin string
	window *window

	reading atomic.Pointer[subscription]
	// hasStamped is false until there is a queue for messages that were given an id.
	hasStamped atomic.Bool
	received   []*amqp.Delivery
}

func (c *connection) subscribe() error {
	next, err := subscribe(c.broker, c.window.size)
	if err != nil {
		return err
	}
	c.reading.Store(next)
	if err := next.consume(c.settings.Queue); err != nil {
		return err
	}
	if c.hasStamped.Load() || c.stampedQueueExists() {
		return c.consumeStamped()
	}
	return nil
}

// resubscribe gives back what was sent ahead. It closes the last channel only after
// the next one reads, since a queue may be set to go with its last consumer.
func (c *connection) resubscribe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, changeWithin)
	defer cancel()
	last := c.reading.Load()
	last.retire()
	return c.within(ctx, func() error { return errors.Join(c.subscribe(), last.Close()) })
}

// gather changes the prefetch between two reads, when all that was read is acknowledged.
func (c *connection) gather(ctx context.Context) ([]*amqp.Delivery, error) {
	for resized := c.window.widen(); ; resized = true {
		if resized {
			if err := c.resubscribe(ctx); err != nil {
				return nil, err
			}
		}
		if deliveries, err := c.reading.Load().gather(ctx); !errors.Is(err, errOverflowed) {
			return deliveries, err
		}
		c.narrowIfOverflowed()
	}
}

// narrowIfOverflowed is also for a connection's end, since an answer that waits behind
// a flood may come too late, and the next connection must not meet the same.
func (c *connection) narrowIfOverflowed() {
	if reading := c.reading.Load(); reading != nil {
		if largest, overflowed := reading.overflow(); overflowed {
			c.window.narrow(largest)
		}
	}
}

// Receive implements source.Connection.
func (c *connection) Receive(ctx context.Context) ([]source.Record, error) {
	for c.received = nil; ; {
		deliveries, err := c.gather(ctx)
		if err != nil {
			return nil, err
		}
		var records []source.Record
		var nameless []*amqp.Delivery
		for _, delivery := range deliveries {
			c.window.note(sizeOf(delivery))
			record := c.recordOf(delivery)
			if record.ID == "" && source.NeedsID(&record) {
				nameless = append(nameless, delivery)
				continue
			}
			if record.ID == "" {
				record.ID = c.idOf("") // It has a key of its own, or is rejected by its text.
			}
			records, c.received = append(records, record), append(c.received, delivery)
		}
		if err := c.stamp(ctx, nameless); err != nil || len(records) > 0 {
			return records, err
		}
	}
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
	reading := c.reading.Load()
	return c.within(ctx, func() error {
		for _, i := range indexes {
			if err := reading.acknowledge(c.received[i]); err != nil {
				return err
			}
		}
		return reading.TxCommit()
	})
}

// DeadLetter implements source.Connection.
func (c *connection) DeadLetter(ctx context.Context, index int, reason string) error {
	letter := copyOf(c.received[index])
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

// Lag implements source.Connection.
func (c *connection) Lag(ctx context.Context) (lag int64, err error) {
	names := []string{c.settings.Queue}
	if c.hasStamped.Load() {
		names = append(names, c.stampedQueue())
	}
	err = c.within(ctx, func() error {
		return c.aside(func(channel *amqp.Channel) error {
			for _, name := range names {
				queue, err := inspect(channel, name)
				if err != nil {
					return err
				}
				lag += int64(queue.Messages)
			}
			return nil
		})
	})
	return lag + int64(c.reading.Load().unacknowledged()), err
}

// Close implements source.Connection.
func (c *connection) Close() {
	c.narrowIfOverflowed()
	// However the connection ends, the broker takes back what was not acknowledged.
	_, _ = c.broker.CloseDeadline(time.Now().Add(closeWithin)), c.socket.Close()
}
