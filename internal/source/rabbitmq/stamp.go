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

func (c *connection) consumeStamped() (err error) {
	c.stamped, err = c.consume(c.stampedQueue())
	c.hasStamped.Store(err == nil)
	return err
}

func (c *connection) stamp(ctx context.Context, nameless []amqp.Delivery) error {
	if len(nameless) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stampWithin)
	defer cancel()
	if err := c.within(ctx, func() error { return c.move(nameless) }); err != nil {
		return fmt.Errorf("moving messages that have no message_id to the queue %s: %w", c.stampedQueue(), err)
	}
	return nil
}

func (c *connection) move(nameless []amqp.Delivery) error {
	if c.stamped == nil {
		if !c.stampedQueueExists() {
			if _, err := c.channel.QueueDeclare(c.stampedQueue(), true, false, false, false, nil); err != nil {
				return err
			}
		}
		if err := c.consumeStamped(); err != nil {
			return err
		}
	}
	for i := range nameless {
		named := copyOf(&nameless[i])
		named.MessageId = rand.Text()
		if err := c.channel.Publish("", c.stampedQueue(), false, false, named); err != nil {
			return err
		}
		if err := nameless[i].Ack(false); err != nil {
			return err
		}
	}
	// The broker drops what it cannot route. If the queue has gone, this undoes the transaction instead.
	if _, err := inspect(c.channel, c.stampedQueue()); err != nil {
		return err
	}
	return c.channel.TxCommit()
}
