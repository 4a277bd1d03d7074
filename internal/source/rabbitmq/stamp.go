package rabbitmq

import (
	"context"
	"crypto/rand"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Nothing tells a redelivered message without an id from another with the same body, so
// no key made from it could both send twins and spare repeats. Such a message is
// therefore moved to a second queue under a new id, in one transaction, and read from there.

func (c *connection) stampedQueue() string { return c.settings.Queue + ".pabal" }

func (c *connection) stampedQueueExists() bool {
	return c.aside(func(channel *amqp.Channel) error {
		_, err := inspect(channel, c.stampedQueue())
		return err
	}) == nil
}

func (c *connection) consumeStamped() error {
	err := c.reading.Load().consume(c.stampedQueue())
	c.hasStamped.Store(err == nil)
	return err
}

func (c *connection) stamp(ctx context.Context, nameless []*amqp.Delivery) error {
	if len(nameless) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, changeWithin)
	defer cancel()
	if err := c.within(ctx, func() error { return c.move(nameless) }); err != nil {
		return fmt.Errorf("moving messages that have no message_id to the queue %s: %w", c.stampedQueue(), err)
	}
	return nil
}

func (c *connection) move(nameless []*amqp.Delivery) error {
	reading := c.reading.Load()
	if !c.hasStamped.Load() {
		if !c.stampedQueueExists() {
			if _, err := reading.QueueDeclare(c.stampedQueue(), true, false, false, false, nil); err != nil {
				return err
			}
		}
		if err := c.consumeStamped(); err != nil {
			return err
		}
	}
	for _, delivery := range nameless {
		named := copyOf(delivery)
		named.MessageId = rand.Text()
		if err := reading.Publish("", c.stampedQueue(), false, false, named); err != nil {
			return err
		}
		if err := reading.acknowledge(delivery); err != nil {
			return err
		}
	}
	// The broker drops what it cannot route. If the queue has gone, this undoes the transaction instead.
	if _, err := inspect(reading.Channel, c.stampedQueue()); err != nil {
		return err
	}
	return reading.TxCommit()
}
