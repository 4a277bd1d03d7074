//go:build unix

package socket

import (
	"errors"
	"net"
	"syscall"
)

// probe asks the kernel whether there is anything to read, which spares each
// connection a goroutine that waits for its end. Go's sockets never block.
func probe(conn net.Conn) (quiet func() bool) {
	var raw syscall.RawConn
	if system, ok := conn.(syscall.Conn); ok {
		raw, _ = system.SyscallConn()
	}
	var (
		next [1]byte
		err  error
	)
	peek := func(fd uintptr) { _, _, err = syscall.Recvfrom(int(fd), next[:], syscall.MSG_PEEK) }
	return func() bool { return raw != nil && raw.Control(peek) == nil && errors.Is(err, syscall.EAGAIN) }
}
