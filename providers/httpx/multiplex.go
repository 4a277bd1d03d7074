package httpx

import (
	"strings"
	"time"

	"github.com/pabal-dev/pabal/providers"
)

// maxHandshakes bounds how many connections a burst opens at once. Unbounded,
// each send that finds no free stream starts a TLS handshake of its own.
const maxHandshakes = 8

// NewMultiplexed returns a client for a vendor that takes thousands of calls at
// once over a few long-lived HTTP/2 connections. An endpoint without TLS cannot
// offer HTTP/2, and gets an ordinary client.
func NewMultiplexed(config providers.Config, endpoint string) (*Client, error) {
	client, err := New(config)
	if err != nil || !strings.HasPrefix(endpoint, "https://") {
		return client, err
	}
	client.transport.DialContext = gathering(config.Dial)
	client.origins = nil // One answer in HTTP/1.1 must not end the use of HTTP/2.
	// An HTTP/2 connection stops counting towards this limit once its streams are all taken.
	client.transport.MaxConnsPerHost = maxHandshakes
	// An HTTP/2 server says which requests it left unread when it closes, so idling is safe.
	client.transport.IdleConnTimeout = time.Hour
	return client, nil
}
