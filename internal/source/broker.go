// Package source reads brokers' records into the collector. It acknowledges a record
// only once it is stored, and gives each a key, so that reading it again sends nothing twice.
package source

import (
	"context"
	"crypto/tls"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
)

// The keys of a source's Secret, besides ca.crt and those of AWS.
const (
	UsernameKey    = "username"
	PasswordKey    = "password"
	CertificateKey = "tls.crt"
	PrivateKeyKey  = "tls.key"
)

// The headers that a dead letter gains.
const (
	ReasonHeader = "pabal-reason"
	RecordHeader = "pabal-record"
)

// Record is one message of a broker.
type Record struct {
	// ID is the same each time the record is delivered, and differs for every other.
	ID   string
	Body []byte
	// Event is set by headers that make the record a CloudEvent in binary mode.
	Event Event
}

// Connection is one session with a broker. Only Lag is called beside the other methods.
// After an error of Receive or Acknowledge it is closed.
type Connection interface {
	// Receive waits for the next records. They are kept from other readers until
	// each is acknowledged, however long that takes, and only then is it called again.
	Receive(ctx context.Context) ([]Record, error)
	// Acknowledge lets the broker forget some of the last records, given by index.
	Acknowledge(ctx context.Context, indexes []int) error
	// DeadLetter returns once a copy of one of the last records is safe in the dead-letter destination.
	DeadLetter(ctx context.Context, index int, reason string) error
	// Lag is about how many records have not been acknowledged.
	Lag(ctx context.Context) (int64, error)
	// Close gives back the records that were not acknowledged.
	Close()
}

// Broker is a source's settings, checked and ready to connect with.
type Broker struct {
	Connect func(context.Context) (Connection, error)
	// DeadLetters names the dead-letter destination, if there is one.
	DeadLetters string
}

// Kind is one kind of broker.
type Kind struct {
	Name string
	// Selected reports whether a spec has this kind's block.
	Selected func(*v1alpha1.MessageSourceSpec) bool
	// Open does no I/O. Its error says what to change in the spec or the Secret.
	Open func(Config) (Broker, error)
}

// Config is all that a broker is opened with.
type Config struct {
	types.NamespacedName
	UID    types.UID
	Spec   *v1alpha1.MessageSourceSpec
	Secret providers.Secret
	// InOperatorNamespace is true if an administrator wrote the source. Only
	// then may it use the operator's own identity.
	InOperatorNamespace bool
	// Dial is the only way to the network.
	Dial providers.DialFunc
}

// TLS trusts the Secret's CA besides the system's, and shows its client certificate.
func (c *Config) TLS() (*tls.Config, error) {
	roots, err := c.Secret.RootCAs()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	if len(c.Secret[CertificateKey])+len(c.Secret[PrivateKeyKey]) > 0 {
		certificate, err := tls.X509KeyPair(c.Secret[CertificateKey], c.Secret[PrivateKeyKey])
		if err != nil {
			return nil, fmt.Errorf("the Secret's keys %q and %q must be a certificate and its private key in PEM: %w", CertificateKey, PrivateKeyKey, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// Login returns the Secret's username and password.
func (c *Config) Login() (username, password string, err error) {
	if username, err = c.Secret.Required(UsernameKey); err == nil {
		password, err = c.Secret.Required(PasswordKey)
	}
	return username, password, err
}
