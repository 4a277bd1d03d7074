package httpx

import (
	"context"
	"io"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("gathered writes", func() {
	var conn, peer net.Conn
	// A pipe holds a write until it is read, so what follows the first byte stays pending.
	BeforeEach(func(ctx context.Context) {
		var ours net.Conn
		ours, peer = net.Pipe()
		DeferCleanup(peer.Close)
		conn, _ = gathering(func(context.Context, string, string) (net.Conn, error) { return ours, nil })(ctx, "", "")
		withholdAfter(conn, time.Time{})
		Expect(conn.Write([]byte("ab"))).To(Equal(2))
		Expect(peer.Read(make([]byte, 1))).To(Equal(1))
		Expect(conn.Write([]byte("c"))).To(Equal(1))
		Expect(conn.Write([]byte("d"))).To(Equal(1))
	})
	next := func() (string, error) {
		buffer := make([]byte, 10)
		n, err := peer.Read(buffer)
		return string(buffer[:n]), err
	}

	It("leave together and in order", func() {
		withholdAfter(conn, time.Now().Add(time.Hour))
		Expect(next()).To(Equal("b"))
		Expect(next()).To(Equal("cd"))
	})

	It("do not leave once the deadline of one has passed", func() {
		withholdAfter(conn, time.Now().Add(-time.Second))
		withholdAfter(conn, time.Now().Add(time.Hour))
		Expect(next()).To(Equal("b"))
		Expect(next()).Error().To(MatchError(io.EOF))
	})

	It("hold a writer back while the peer does not read, until the connection ends", func() {
		Expect(conn.Write(make([]byte, maxGathered))).To(Equal(maxGathered))
		ended := make(chan error, 1)
		go func() {
			_, err := conn.Write([]byte("e"))
			ended <- err
		}()
		Consistently(ended, 50*time.Millisecond).ShouldNot(Receive())
		Expect(conn.Close()).To(Succeed())
		Eventually(ended, time.Minute).Should(Receive(MatchError(io.ErrClosedPipe)))
	})
})
