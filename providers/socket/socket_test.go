package socket_test

import (
	"context"
	"io"
	"net"
	"os"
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

	It("cuts an exchange off at its deadline, and gives the next its own", func(ctx context.Context) {
		timed, cancel := socket.WithDeadline(context.Background(), time.Now().Add(20*time.Millisecond))
		defer cancel()
		unwatch := ours.Watch(timed, 1)
		Expect(ours.Read(make([]byte, 1))).Error().To(MatchError(os.ErrDeadlineExceeded))
		Expect(timed.Err()).To(MatchError(context.DeadlineExceeded))
		Expect(timed.Done()).To(BeClosed())
		Expect(unwatch()).To(BeFalse(), "half a reply may be unread")

		defer ours.Watch(ctx, 1)()
		Expect(peer.Write([]byte("!"))).To(Equal(1))
		Expect(ours.Read(make([]byte, 1))).To(Equal(1))
	}, SpecTimeout(time.Minute))

	It("cuts an exchange off when its caller gives up before the deadline", func(ctx context.Context) {
		caller, giveUp := context.WithCancel(ctx)
		timed, cancel := socket.WithDeadline(caller, time.Now().Add(time.Hour))
		defer cancel()
		defer ours.Watch(timed, 1)()
		giveUp()
		Expect(ours.Read(make([]byte, 1))).Error().To(MatchError(net.ErrClosed))
	}, SpecTimeout(time.Minute))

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

var _ = DescribeTable("a context with only a deadline ends those that derive from it", func(within time.Duration, cancelled bool, want error) {
	timed, cancel := socket.WithDeadline(context.Background(), time.Now().Add(within))
	defer cancel()
	early, stopEarly := context.WithCancel(timed)
	defer stopEarly()
	if cancelled {
		Expect(timed.Err()).To(Succeed())
		cancel()
	}
	Eventually(early.Done(), time.Minute).Should(BeClosed())
	late, stopLate := context.WithCancel(timed)
	defer stopLate()
	Expect([]error{timed.Err(), early.Err(), late.Err()}).To(HaveEach(MatchError(want)))
},
	Entry("in time", 20*time.Millisecond, false, context.DeadlineExceeded),
	Entry("when it is cancelled", time.Hour, true, context.Canceled),
)
