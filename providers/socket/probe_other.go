//go:build !unix

package socket

import "net"

// probe cannot tell here, so no connection is trusted to be still open.
func probe(net.Conn) (quiet func() bool) { return func() bool { return false } }
