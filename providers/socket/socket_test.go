package socket_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/providers/socket"
)

func TestSocket(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "socket")
}

// justWoken is past its deadline, and its timer has yet to run.
type justWoken struct{ context.Context }

func (justWoken) Deadline() (time.Time, bool) { return time.Now().Add(-time.Minute), true }

var _ = Describe("a socket", func() {
	var (
		ours *socket.Socket
		peer net.Conn
	)
	BeforeEach(func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		conn, err := net.Dial("tcp", listener.Addr().String())
		Expect(err).NotTo(HaveOccurred())
		peer, err = listener.Accept()
		Expect(err).NotTo(HaveOccurred())
		ours = socket.New(conn)
		DeferCleanup(func() {
			ours.Drop()
			_ = peer.Close()
		})
	})

	It("writes nothing once a deadline has passed while the process was paused", func(ctx context.Context) {
		unwatch := ours.Watch(justWoken{ctx}, 0)
		Expect(ours.Write([]byte("late"))).Error().To(MatchError(context.DeadlineExceeded))
		unwatch()
		defer ours.Watch(ctx, 0)()
		Expect(ours.Write([]byte("in time"))).To(Equal(7))
		ours.Drop()
		Expect(io.ReadAll(peer)).To(BeEquivalentTo("in time"))
	})

	It("is quiet until the peer speaks or closes, and looking takes nothing away", func() {
		Expect(ours.Quiet()).To(BeTrue())
		Expect(peer.Write([]byte("!"))).To(Equal(1))
		Eventually(ours.Quiet, time.Minute).Should(BeFalse())
		Expect(ours.Read(make([]byte, 2))).To(Equal(1))
		Expect(ours.Quiet()).To(BeTrue())
		Expect(peer.Close()).To(Succeed())
		Eventually(ours.Quiet, time.Minute).Should(BeFalse())
	})
})
