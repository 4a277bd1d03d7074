package rabbitmq

import (
	"context"
	"errors"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// gatherFor lets the messages that come together share a write.
const gatherFor = 5 * time.Millisecond

// errOverflowed means that messages were dropped. The broker has them still, and sends them again once the channel is closed.
var errOverflowed = errors.New("the broker sent more ahead than is held")

// subscription is a channel with one prefetch. It is transactional, so an acknowledgement is known to have arrived.
type subscription struct {
	*amqp.Channel
	prefetch int
	closed   chan *amqp.Error
	// waiting has those that are held and not yet gathered.
	waiting chan *amqp.Delivery
	// ended gets a value for each queue that is no longer read.
	ended      chan struct{}
	overflowed chan struct{}

	mutex sync.Mutex
	// open counts all that have come and are not acknowledged, which the broker leaves out of a queue's length.
	open int
	// bytes is the size of those that are held, and largest that of any that came.
	bytes, largest int
	dropping       bool
}

func subscribe(broker *amqp.Connection, prefetch int) (*subscription, error) {
	channel, err := broker.Channel()
	if err != nil {
		return nil, err
	}
	return &subscription{
		Channel: channel, prefetch: prefetch, closed: channel.NotifyClose(make(chan *amqp.Error, 1)),
		waiting: make(chan *amqp.Delivery, queues*prefetch), ended: make(chan struct{}, queues), overflowed: make(chan struct{}),
	}, errors.Join(channel.Qos(prefetch, 0, false), channel.Tx())
}

// consume takes each message as it comes, since the library would keep all that are not taken.
func (s *subscription) consume(queue string) error {
	arrivals, err := s.Consume(queue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	go func() {
		for delivery := range arrivals {
			s.hold(&delivery)
		}
		s.ended <- struct{}{}
	}()
	return nil
}

// hold always has room for one message of each queue, however large, so the narrowest window never overflows.
func (s *subscription) hold(delivery *amqp.Delivery) {
	size := sizeOf(delivery)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open >= cap(s.waiting) || (s.open >= queues && s.bytes >= heldBytes) {
		s.drop()
	}
	if s.open, s.largest = s.open+1, max(s.largest, size); !s.dropping {
		s.bytes += size
		s.waiting <- delivery
	}
}

func (s *subscription) drop() {
	if !s.dropping {
		s.dropping = true
		close(s.overflowed)
	}
}

// acknowledge makes room first, since the broker may send more before it has confirmed the commit.
func (s *subscription) acknowledge(delivery *amqp.Delivery) error {
	s.mutex.Lock()
	s.open, s.bytes = s.open-1, s.bytes-sizeOf(delivery)
	s.mutex.Unlock()
	return delivery.Ack(false)
}

func (s *subscription) unacknowledged() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.open
}

// overflow reports whether messages were dropped, and the size of the largest that came.
func (s *subscription) overflow() (largest int, overflowed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.largest, s.dropping
}

// retire lets go of the messages that are held, and of any that come until the channel is closed.
func (s *subscription) retire() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.drop(); len(s.waiting) > 0; {
		<-s.waiting
	}
}

// gather returns errOverflowed only once all that is held has been gathered.
func (s *subscription) gather(ctx context.Context) (deliveries []*amqp.Delivery, err error) {
	var enough <-chan time.Time
	for len(deliveries) < s.prefetch {
		select {
		case delivery := <-s.waiting:
			if deliveries = append(deliveries, delivery); enough == nil {
				enough = time.After(gatherFor)
			}
		case <-s.overflowed:
			for len(s.waiting) > 0 {
				deliveries = append(deliveries, <-s.waiting)
			}
			if len(deliveries) == 0 {
				return nil, errOverflowed
			}
			return deliveries, nil
		case <-enough:
			return deliveries, nil
		case <-s.ended:
			return nil, s.whyEnded()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return deliveries, nil
}

func (s *subscription) whyEnded() error {
	select {
	case cause := <-s.closed:
		if cause != nil {
			return cause
		}
	default:
	}
	return errors.New("the broker ended the subscription, as it does when a queue is deleted")
}
