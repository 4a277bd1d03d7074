// Package httpx is what the HTTP vendors share: a guarded client that calls once,
// bounded reads, the usual meaning of a status, and cached tokens.
package httpx

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/pabal-dev/pabal/providers"
)

// maxReply bounds what is read of a reply. A page of 1,000 reports fits.
const maxReply = 1 << 20

// Client calls a vendor. It follows no redirect, uses no proxy, and never
// repeats a request that may have left.
type Client struct {
	// Transport may be adjusted before the first call.
	Transport *http.Transport
}

// New returns a client for a provider's own endpoints.
func New(config providers.Config) (*Client, error) {
	roots, err := config.Secret.RootCAs()
	if err != nil {
		return nil, err
	}
	return &Client{Transport: &http.Transport{
		DialContext:         config.Dial,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		DisableCompression:  true,
		MaxIdleConns:        2 * config.Concurrency(),
		MaxIdleConnsPerHost: config.Concurrency(),
		// A request on a connection that the server is closing has an unknown
		// outcome, so ours closes first: common servers wait 5 s or more.
		IdleConnTimeout:        4 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}}, nil
}

// NewUntrusted returns a client for addresses that come from end users or callbacks.
func NewUntrusted(config providers.Config) (*Client, error) {
	config.Dial = config.DialUntrusted
	return New(config)
}

// Close drops the idle connections.
func (c *Client) Close() error {
	c.Transport.CloseIdleConnections()
	return nil
}

// Request is one call.
type Request struct {
	// Method is POST unless set.
	Method string
	URL    string
	Header http.Header
	Body   []byte
}

// Error is a call that got no whole reply. Its text holds no URL.
type Error struct {
	// Left is true if the request may have reached the vendor.
	Left  bool
	cause error
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Failed is the result of a send for which Do returned an error.
func Failed(err error) providers.Result {
	var call *Error
	if errors.As(err, &call) && !call.Left {
		return providers.NotConnected(err)
	}
	return providers.NoAnswer(err)
}

// Do makes one call and reads its reply. Any error is an *Error.
func (c *Client) Do(ctx context.Context, call Request) (*Reply, error) {
	// The transport starts over, with GetConn, only if nothing was written.
	var connection atomic.Pointer[net.Conn]
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connection.Store(nil) },
		GotConn: func(info httptrace.GotConnInfo) { connection.Store(&info.Conn) },
		// This is the last word before the body leaves. By now another replica may have sent it.
		WroteHeaders: func() {
			if conn := connection.Load(); conn != nil && overdue(ctx) {
				_ = (*conn).Close()
			}
		},
	})
	if call.Method == "" {
		call.Method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(traced, call.Method, call.URL, bytes.NewReader(call.Body))
	if err != nil {
		return nil, &Error{cause: errors.New("the vendor's address is not a valid URL")}
	}
	if call.Header != nil {
		request.Header = call.Header
	}
	request.Header["User-Agent"] = userAgent
	basicAuthFromURL(request, request.URL)

	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return nil, &Error{Left: connection.Load() != nil, cause: err}
	}
	defer response.Body.Close()
	reply := &Reply{Status: response.StatusCode, Header: response.Header}
	if response.Body != http.NoBody {
		if reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err != nil {
			return nil, &Error{Left: true, cause: err}
		}
	}
	return reply, nil
}

// overdue reads the clock: in a process that wakes from a pause, a call can get ahead of the timer that ends its context.
func overdue(ctx context.Context) bool {
	deadline, bounded := ctx.Deadline()
	return bounded && time.Until(deadline) <= 0
}

var userAgent = []string{"pabal"}

// basicAuthFromURL does what http.Client would, which is bypassed for its redirects.
func basicAuthFromURL(request *http.Request, address *url.URL) {
	if address.User != nil && request.Header.Get("Authorization") == "" {
		password, _ := address.User.Password()
		request.SetBasicAuth(address.User.Username(), password)
	}
}

// Standard returns an http.Client over the same transport, for libraries that need one.
func (c *Client) Standard() *http.Client {
	return &http.Client{
		Transport:     c.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// JSONHeader returns a new header for a JSON body.
func JSONHeader() http.Header {
	return http.Header{"Content-Type": {"application/json; charset=utf-8"}}
}
