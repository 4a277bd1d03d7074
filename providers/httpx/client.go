// Package httpx is what the HTTP vendors share: a guarded client that calls once,
// bounded reads, the usual meaning of a status, and cached tokens.
package httpx

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pabal-dev/pabal/providers"
)

const (
	// maxReply bounds what is read of a reply's body. A page of 1,000 reports fits.
	maxReply       = 1 << 20
	maxReplyHeader = 64 << 10

	handshakeTimeout = 10 * time.Second
	// A request on a connection that the server is closing has an unknown
	// outcome, so ours closes first: common servers wait 5 s or more.
	idleTimeout = 4 * time.Second
)

// Client calls a vendor. It follows no redirect, uses no proxy, and never
// repeats a request that may have left.
type Client struct {
	transport *http.Transport
	dial      providers.DialFunc
	tls       *tls.Config
	lastURL   atomic.Pointer[parsedURL]

	mu sync.Mutex
	// origins are the servers that are known to speak HTTP/1.1. It is nil if all calls go through transport.
	origins map[originKey]*origin
}

type parsedURL struct {
	text string
	*url.URL
}

type originKey struct{ scheme, host string }

// New returns a client for a provider's own endpoints.
func New(config providers.Config) (*Client, error) {
	roots, err := config.Secret.RootCAs()
	if err != nil {
		return nil, err
	}
	security := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &Client{dial: config.Dial, tls: security, origins: map[originKey]*origin{}, transport: &http.Transport{
		DialContext:            config.Dial,
		TLSClientConfig:        security.Clone(),
		TLSHandshakeTimeout:    handshakeTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           2 * config.Concurrency(),
		MaxIdleConnsPerHost:    config.Concurrency(),
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxReplyHeader,
	}}, nil
}

// NewUntrusted returns a client for addresses that come from end users or callbacks.
func NewUntrusted(config providers.Config) (*Client, error) {
	config.Dial = config.DialUntrusted
	client, err := New(config)
	if err == nil {
		client.origins = nil // There is no end to such addresses, so none is remembered.
	}
	return client, err
}

// Close drops the idle connections.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, origin := range c.origins {
		_ = origin.Close()
	}
	c.origins = nil
	return nil
}

// Request is one call.
type Request struct {
	// Method is POST unless set.
	Method string
	URL    string
	// Header and Body are the caller's again once Do has returned.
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

var errInvalidURL = &Error{cause: errors.New("the vendor's address is not a valid URL")}

// Do makes one call and reads its reply. Any error is an *Error.
func (c *Client) Do(ctx context.Context, call Request) (*Reply, error) {
	parsed := c.lastURL.Load()
	if parsed == nil || parsed.text != call.URL {
		address, err := url.Parse(call.URL)
		if err != nil {
			return nil, errInvalidURL
		}
		parsed = &parsedURL{call.URL, address}
		c.lastURL.Store(parsed)
	}
	address := parsed.URL
	call.complete(address)
	if isOrdinary(&call, address) {
		// Only a first call can tell whether a server with TLS offers HTTP/2.
		if origin := c.origin(address, address.Scheme == "http"); origin != nil {
			return origin.post(ctx, &call, address)
		}
	}
	return c.roundTrip(ctx, &call, address)
}

// origin returns nil unless the server is known, now or from before, to speak HTTP/1.1.
func (c *Client) origin(address *url.URL, speaksHTTP1 bool) *origin {
	key := originKey{address.Scheme, address.Host}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.origins[key]
	if known == nil && speaksHTTP1 && c.origins != nil {
		known = newOrigin(address, c.dial, c.tls)
		c.origins[key] = known
	}
	return known
}

var userAgent = []string{"pabal"}

// complete does what http.Client would, which is bypassed for its redirects.
func (r *Request) complete(address *url.URL) {
	if r.Method == "" {
		r.Method = http.MethodPost
	}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header["User-Agent"] = userAgent
	if address.User != nil && r.Header.Get("Authorization") == "" {
		password, _ := address.User.Password()
		r.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}
}

// Standard returns an http.Client over the same transport, for libraries that need one.
func (c *Client) Standard() *http.Client {
	return &http.Client{
		Transport:     c.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// JSONHeader returns a new header for a JSON body.
func JSONHeader() http.Header {
	return http.Header{"Content-Type": {"application/json; charset=utf-8"}}
}
