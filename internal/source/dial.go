package source

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/pabal-dev/pabal/providers"
)

const handshakeWithin = 10 * time.Second

// DialTLS is Dial followed by a TLS handshake.
func (c *Config) DialTLS() (providers.DialFunc, error) {
	shared, err := c.TLS()
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := c.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := shared.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address) // It has just been dialled.
		secure := tls.Client(plain, config)
		ctx, cancel := context.WithTimeout(ctx, handshakeWithin)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			_ = plain.Close()
			return nil, fmt.Errorf("TLS with %s: %w", address, err)
		}
		return secure, nil
	}, nil
}
