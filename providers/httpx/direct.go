package httpx

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/socket"
)

// maxDirectBody fits in the kernels' buffers, so that the write ends even if the
// server refuses the request without reading it.
const maxDirectBody = 64 << 10

// origin is a server that speaks HTTP/1.1. A call to it writes and reads in the
// caller's goroutine, where http.Transport would pass it between three.
type origin struct {
	socket.Pool[*connection]
	dial    providers.DialFunc
	address string
	// tls is nil for plain HTTP.
	tls *tls.Config
}

func newOrigin(address *url.URL, dial providers.DialFunc, security *tls.Config) *origin {
	o, port := &origin{dial: dial}, "80"
	if address.Scheme == "https" {
		o.tls, port = security.Clone(), "443"
		o.tls.ServerName = address.Hostname()
	}
	o.IdleTimeout, o.address = idleTimeout, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port))
	return o
}

// isOrdinary reports whether a call is a small POST that can be written as it stands.
// Any other is left to http.Transport, to encode or to refuse.
func isOrdinary(call *Request, address *url.URL) bool {
	for name, values := range call.Header {
		switch name {
		case "Host", "Content-Length", "Transfer-Encoding", "Connection":
			return false
		}
		if len(values) != 1 || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
			return false
		}
	}
	return call.Method == http.MethodPost && len(call.Body) <= maxDirectBody && address.Host != "" && httpguts.ValidHostHeader(address.Host)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func appendPost(out []byte, call *Request, address *url.URL) []byte {
	field := func(name, value string) {
		out = append(append(append(append(out, "\r\n"...), name...), ": "...), value...)
	}
	out = append(append(append(out, "POST "...), address.RequestURI()...), " HTTP/1.1"...)
	field("Host", address.Host)
	for name, values := range call.Header {
		field(name, values[0])
	}
	field("Content-Length", strconv.Itoa(len(call.Body)))
	return append(append(out, "\r\n\r\n"...), call.Body...)
}

func (o *origin) post(ctx context.Context, call *Request, address *url.URL) (*Reply, error) {
	c, err := o.connection(ctx)
	if err != nil {
		return nil, &Error{cause: err}
	}
	unwatch := c.Watch(ctx, maxReplyHeader)
	buffer := buffers.Get().(*[]byte)
	*buffer = appendPost((*buffer)[:0], call, address)
	written, writeErr := c.stream.Write(*buffer)
	buffers.Put(buffer)

	var reply *Reply
	reusable, err := false, writeErr
	// A server that hangs up on half a request may have said why.
	if written > 0 {
		reply, reusable, err = c.readReply()
	}
	if open := unwatch(); open && reusable && writeErr == nil {
		o.Keep(c)
	} else {
		c.Drop()
	}
	if err != nil {
		return nil, &Error{Left: written > 0, cause: cmp.Or(ctx.Err(), c.Overrun(), err)}
	}
	return reply, nil
}

// connection returns one that is open as far as anybody can know.
func (o *origin) connection(ctx context.Context) (*connection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for idle, waited, found := o.Take(); found; idle, waited, found = o.Take() {
		if waited < idleTimeout && idle.Quiet() {
			return idle, nil
		}
		idle.Drop()
	}
	conn, err := o.dial(ctx, "tcp", o.address)
	if err != nil {
		return nil, err
	}
	c := &connection{Socket: socket.New(conn)}
	if c.stream = c.Socket; o.tls != nil {
		ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
		defer cancel()
		secured := tls.Client(c.Socket, o.tls)
		c.LimitReads(maxReply)
		if err := secured.HandshakeContext(ctx); err != nil {
			c.Drop()
			return nil, err
		}
		c.stream = secured
	}
	c.in = bufio.NewReader(c.stream)
	return c, nil
}

type connection struct {
	*socket.Socket
	// stream is the socket, or TLS on top of it.
	stream net.Conn
	in     *bufio.Reader
}

func (c *connection) Quit() {
	c.BeginFarewell()
	_ = c.stream.Close()
}

// readReply also reports whether the connection can carry another call.
func (c *connection) readReply() (reply *Reply, reusable bool, err error) {
	for {
		response, err := http.ReadResponse(c.in, nil) //nolint:bodyclose // Close would read an endless body to its end.
		if err != nil {
			return nil, false, err
		}
		switched := response.StatusCode == http.StatusSwitchingProtocols
		if response.StatusCode/100 == 1 && !switched {
			continue
		}
		const framing = 16 // Chunks and TLS records come on top of the body.
		c.LimitReads(framing * maxReply)
		reply, err := newReply(response)
		return reply, err == nil && !switched && !response.Close && len(reply.Body) < maxReply && c.in.Buffered() == 0, err
	}
}
