package sources_test

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pabal-dev/pabal/internal/source"
)

// rabbitQueue is read through a proxy, which can keep a transaction from being committed.
type rabbitQueue struct {
	*amqp.Channel
	name, proxy string
	// id names each message that is published.
	id func() string
	// hold is given whether a transaction has published, and says whether to keep its commit back.
	hold atomic.Pointer[func(published bool) bool]
}

func (r *rabbitServer) newQueue() *rabbitQueue {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	q := &rabbitQueue{Channel: r.channel(), name: rand.Text(), proxy: listener.Addr().String(), id: rand.Text}
	for _, name := range []string{q.name, q.name + deadLetters} {
		must(q.QueueDeclare(name, true, false, false, false, nil))
	}
	Expect(q.Tx()).To(Succeed())
	go func() {
		for {
			reader, err := listener.Accept()
			if err != nil {
				return
			}
			go q.relay(reader, r.address)
		}
	}()
	return q
}

func (q *rabbitQueue) relay(reader net.Conn, address string) {
	const methodFrame, basicPublish, txCommit = 1, 60<<16 | 40, 90<<16 | 20
	defer reader.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(reader, server)
		reader.Close()
	}()
	_, err = io.CopyN(server, reader, int64(len("AMQP0091")))
	for published := false; err == nil; {
		head := make([]byte, 7)
		if _, err := io.ReadFull(reader, head); err != nil {
			return
		}
		rest := make([]byte, binary.BigEndian.Uint32(head[3:])+1)
		if _, err := io.ReadFull(reader, rest); err != nil {
			return
		}
		if head[0] == methodFrame {
			switch binary.BigEndian.Uint32(rest) {
			case basicPublish:
				published = true
			case txCommit:
				if hold := q.hold.Load(); hold != nil && (*hold)(published) {
					continue
				}
				published = false
			}
		}
		_, err = server.Write(append(head, rest...))
	}
}

func (q *rabbitQueue) holdCommits(thatPublish bool) (held func() bool, release func()) {
	var came atomic.Bool
	q.hold.Store(new(func(published bool) bool {
		came.CompareAndSwap(false, published == thatPublish)
		return published == thatPublish
	}))
	return came.Load, func() { q.hold.Store(nil) }
}

func (q *rabbitQueue) holdAcknowledgements() (held func() bool, release func()) {
	return q.holdCommits(false)
}

func (q *rabbitQueue) spec(deadLetters string) string {
	if deadLetters != "" {
		deadLetters = "deadLetterQueue: " + q.name + deadLetters
	}
	return fmt.Sprintf(`rabbitmq: {url: "amqp://%s", queue: %q, %s}`, q.proxy, q.name, deadLetters)
}

func (*rabbitQueue) secret() map[string][]byte { return login(password) }

func (q *rabbitQueue) publish(headers map[string]string, bodies ...string) {
	table := amqp.Table{}
	for key, value := range headers {
		table[key] = value
	}
	for _, body := range bodies {
		Expect(q.Publish("", q.name, false, false, amqp.Publishing{MessageId: q.id(), Headers: table, Body: []byte(body)})).To(Succeed())
	}
	Expect(q.TxCommit()).To(Succeed())
}

func (q *rabbitQueue) deadLetters() (letters []deadLetter) {
	for {
		letter, there, err := q.Get(q.name+deadLetters, true)
		if Expect(err).NotTo(HaveOccurred()); !there {
			return letters
		}
		letters = append(letters, deadLetter{string(letter.Body), fmt.Sprint(letter.Headers[source.ReasonHeader])})
	}
}
