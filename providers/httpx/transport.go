package httpx

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/pabal-dev/pabal/providers/socket"
)

// roundTrip makes a call through http.Transport, which has HTTP/2.
func (c *Client) roundTrip(ctx context.Context, call *Request, address *url.URL) (*Reply, error) {
	deadline, _ := ctx.Deadline()
	// The transport starts over, with GetConn, only if nothing was written.
	var connection atomic.Pointer[net.Conn]
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connection.Store(nil) },
		GotConn: func(info httptrace.GotConnInfo) { connection.Store(&info.Conn) },
		// This is the last word before the body leaves.
		WroteHeaders: func() {
			if conn := connection.Load(); conn != nil && socket.Overdue(deadline) {
				_ = (*conn).Close()
			}
		},
		WroteRequest: func(httptrace.WroteRequestInfo) {
			if conn := connection.Load(); conn != nil {
				withholdAfter(*conn, deadline)
			}
		},
	})
	// The transport may still be reading the request when the reply has come.
	request, err := http.NewRequestWithContext(traced, call.Method, call.URL, bytes.NewReader(bytes.Clone(call.Body)))
	if err != nil {
		return nil, errInvalidURL
	}
	request.Header = call.Header.Clone()
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, &Error{Left: connection.Load() != nil, cause: err}
	}
	defer response.Body.Close()
	if response.ProtoMajor == 1 {
		c.origin(address, true)
	}
	reply, err := newReply(response)
	if err != nil {
		return nil, &Error{Left: true, cause: err}
	}
	return reply, nil
}
