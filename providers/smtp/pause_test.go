package smtp

import (
	"context"
	"io"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// justWoken is past its deadline, and its timer has yet to run.
type justWoken struct{ context.Context }

func (justWoken) Deadline() (time.Time, bool) { return time.Now().Add(-time.Minute), true }

var _ = It("writes nothing once a deadline has passed while the process was paused", func(ctx context.Context) {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	c := &connection{socket: &boundedSocket{Conn: ours}}
	defer c.drop()

	unwatch := c.watch(justWoken{ctx})
	Expect(c.socket.Write([]byte(".\r\n"))).Error().To(MatchError(context.DeadlineExceeded))
	unwatch()
	defer c.watch(ctx)()
	Expect(c.socket.Write([]byte(".\r\n"))).To(Equal(3))
})
