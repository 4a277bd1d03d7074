// Package rabbitmq reads a RabbitMQ queue over AMQP 0-9-1.
package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
)

const heartbeat = 10 * time.Second

// Kind is RabbitMQ.
var Kind = source.Kind{
	Name:     "rabbitmq",
	Selected: func(spec *v1alpha1.MessageSourceSpec) bool { return spec.RabbitMQ != nil },
	Open:     open,
}

// open takes only the host and the vhost from the URL: the library would also read files that its query names.
func open(config source.Config) (source.Broker, error) {
	settings := config.Spec.RabbitMQ
	uri, err := amqp.ParseURI(settings.URL)
	if err != nil {
		return source.Broker{}, fmt.Errorf("rabbitmq.url: %w", err)
	}
	dial, secure := config.Dial, uri.Scheme == "amqps"
	if secure {
		if dial, err = config.DialTLS(); err != nil {
			return source.Broker{}, err
		}
	}
	byCertificate := secure && config.Secret.Optional(source.CertificateKey) != "" && config.Secret.Optional(source.UsernameKey) == ""
	username, password, err := config.Login()
	if err != nil && !byCertificate {
		return source.Broker{}, err
	}

	prefetch := &window{size: widest}
	return source.Broker{DeadLetters: settings.DeadLetterQueue, Connect: func(ctx context.Context) (source.Connection, error) {
		socket, err := dial(ctx, "tcp", net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)))
		if err != nil {
			return nil, err
		}
		// The library wipes a password once it is used, so each connection gets a login of its own.
		var login amqp.Authentication = &amqp.PlainAuth{Username: username, Password: password}
		if byCertificate {
			login = &amqp.ExternalAuth{}
		}
		c := &connection{socket: socket, settings: settings, window: prefetch, origin: source.Digest([]byte(uri.Vhost + "/" + settings.Queue))[:8]}
		err = c.within(ctx, func() (err error) {
			c.broker, err = amqp.Open(socket, amqp.Config{SASL: []amqp.Authentication{login}, Vhost: uri.Vhost, Heartbeat: heartbeat, Locale: "en_US"})
			if err != nil {
				return err
			}
			return c.subscribe()
		})
		if err != nil {
			c.narrowIfOverflowed()
			_ = socket.Close()
			return nil, err
		}
		return c, nil
	}}, nil
}

// within gives up the connection if a call outlasts ctx's deadline, which the library cannot do by itself.
func (c *connection) within(ctx context.Context, call func() error) error {
	deadline, _ := ctx.Deadline()
	timer := time.AfterFunc(time.Until(deadline), func() { _ = c.socket.Close() })
	err := call()
	if !timer.Stop() {
		return errors.New("the broker did not answer in time")
	}
	return err
}

// aside runs a call on a channel of its own, since the broker answers a no by closing the channel.
func (c *connection) aside(call func(*amqp.Channel) error) error {
	channel, err := c.broker.Channel()
	if err != nil {
		return err
	}
	defer channel.Close()
	return call(channel)
}

// inspect fails unless the queue exists.
func inspect(channel *amqp.Channel, queue string) (amqp.Queue, error) {
	return channel.QueueDeclarePassive(queue, true, false, false, false, nil)
}
