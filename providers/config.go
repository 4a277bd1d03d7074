package providers

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	defaultTimeout     = 15 * time.Second
	defaultConcurrency = 32

	// CAKey is the optional key of a provider's Secret that holds further CA certificates.
	CAKey = "ca.crt"
)

// DialFunc opens a connection, if the destination is permitted.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Config is all that a provider is built from.
type Config struct {
	// Name is the ChannelProvider's.
	Name   string
	Spec   *v1alpha1.ChannelProviderSpec
	Secret Secret
	// InOperatorNamespace is true if an administrator wrote the provider. Only
	// then may it use the operator's own identity.
	InOperatorNamespace bool
	// ReportURL is the stable address for reports. It is empty if the operator has no public URL.
	ReportURL string

	// Dial reaches addresses that the provider names.
	Dial DialFunc
	// DialUntrusted reaches addresses that come from end users or from callbacks.
	DialUntrusted DialFunc
	// Output is where the sandbox prints.
	Output io.Writer
	// Inbox is nil if the operator has no database.
	Inbox Inbox

	vendorConcurrency int
}

// Timeout bounds one call to the vendor.
func (c *Config) Timeout() time.Duration { return c.Spec.Timeout.Or(defaultTimeout) }

// Concurrency is how many sends may be under way at once.
func (c *Config) Concurrency() int {
	if c.Spec.Concurrency <= 0 {
		return cmp.Or(c.vendorConcurrency, defaultConcurrency)
	}
	return int(c.Spec.Concurrency)
}

// ErrNoPublicURL is for a provider that is set to wait for callbacks which cannot come.
var ErrNoPublicURL = errors.New("reports need an address to arrive at: set the operator's --public-url, or switch reports off")

// Secret is the data of a provider's Secret. It is nil if there is no secretRef.
type Secret map[string][]byte

// Optional returns a key's value, without the line break that editors and `echo` add.
func (s Secret) Optional(key string) string { return strings.TrimSpace(string(s[key])) }

// Required returns a key's value, or an error that names the key.
func (s Secret) Required(key string) (string, error) {
	if s == nil {
		return "", fmt.Errorf("set secretRef to a Secret with the key %q", key)
	}
	value := s.Optional(key)
	if value == "" {
		return "", fmt.Errorf("the Secret has no value for the key %q", key)
	}
	return value, nil
}

// HasCredentials reports whether there is a Secret that is meant for more than its CA
// certificates. Where credentials are optional, a misspelt key is then an error.
func (s Secret) HasCredentials() bool { return s != nil && (len(s) != 1 || s.Optional(CAKey) == "") }

// RootCAs returns the system's roots and those under CAKey, or nil for the system's alone.
func (s Secret) RootCAs() (*x509.CertPool, error) {
	if len(s[CAKey]) == 0 {
		return nil, nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("reading the system's CA certificates: %w", err)
	}
	if !pool.AppendCertsFromPEM(s[CAKey]) {
		return nil, fmt.Errorf("the Secret's key %q holds no PEM certificate", CAKey)
	}
	return pool, nil
}
