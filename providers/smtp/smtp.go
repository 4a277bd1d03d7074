// Package smtp submits email to a mail server, over connections that it reuses.
package smtp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
	"github.com/pabal-dev/pabal/providers/socket"
)

// The Secret's keys for logging in.
const (
	UsernameKey = "username"
	PasswordKey = "password"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "smtp",
	Channels: []v1alpha1.Channel{v1alpha1.ChannelEmail},
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.SMTP != nil },
	New:      newProvider,
}

var defaultPorts = map[v1alpha1.SMTPSecurity]int32{v1alpha1.SMTPStartTLS: 587, v1alpha1.SMTPTLS: 465, v1alpha1.SMTPNoTLS: 25}

// idleTimeout is well under the time after which firewalls forget a connection without a word.
const idleTimeout = 15 * time.Second

type provider struct {
	socket.Pool[*connection]
	server    server
	sender    email.Sender
	chunkWait time.Duration
	// chunksRefused is set once the server has not understood a BDAT that it offered.
	chunksRefused atomic.Bool
}

func newProvider(config providers.Config) (providers.Provider, error) {
	settings := config.Spec.SMTP
	sender, err := email.ParseSender(settings.From)
	if err != nil {
		return nil, err
	}
	roots, err := config.Secret.RootCAs()
	if err != nil {
		return nil, err
	}
	security := cmp.Or(settings.TLS, v1alpha1.SMTPStartTLS)
	server := server{
		dial:      config.Dial,
		address:   net.JoinHostPort(settings.Host, strconv.Itoa(int(cmp.Or(settings.Port, defaultPorts[security])))),
		security:  security,
		tls:       &tls.Config{ServerName: settings.Host, RootCAs: roots, MinVersion: tls.VersionTLS12},
		helloName: sender.Domain,
	}
	if config.Secret.HasCredentials() {
		if server.username, err = config.Secret.Required(UsernameKey); err != nil {
			return nil, err
		}
		if server.password, err = config.Secret.Required(PasswordKey); err != nil {
			return nil, err
		}
	}
	return &provider{Pool: socket.Pool[*connection]{IdleTimeout: idleTimeout}, server: server, sender: sender, chunkWait: chunkWait}, nil
}

var buffers = sync.Pool{New: func() any { return &bytes.Buffer{} }}

func (p *provider) Send(ctx context.Context, request *providers.Request) providers.Result {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	p.sender.Compose(buffer, request, time.Now())
	mail := &envelope{from: p.sender.Address, to: request.To, cc: email.Options(request).CC, data: buffer.Bytes()}

	if idle, waited, found := p.Take(); found {
		// The server may have closed it, or have had enough mail on it. Either
		// shows before the server can have the mail, so a new connection can take over.
		t := &transaction{connection: idle, envelope: mail}
		t.chunked = !p.chunksRefused.Load() && t.canChunk(waited < p.chunkWait)
		if result, begun := p.submit(ctx, t); begun || ctx.Err() != nil {
			return result
		}
	}
	fresh, err := p.server.connect(ctx)
	if err != nil {
		return failure(ctx, stageConnect, err)
	}
	result, _ := p.submit(ctx, &transaction{connection: fresh, envelope: mail})
	return result
}

// submit runs one transaction, and then keeps or drops the connection. begun is
// false if the connection was at fault, and the server cannot have the mail.
func (p *provider) submit(ctx context.Context, t *transaction) (result providers.Result, begun bool) {
	if t.maxSize > 0 && len(t.data) > t.maxSize {
		defer p.Keep(t.connection)
		return providers.OverLimit("encoded mail", len(t.data), t.maxSize, "bytes"), true
	}
	unwatch := t.Watch(ctx, maxReplies)
	receipt, err := t.run()
	if open := unwatch(); open && t.reusable {
		p.Keep(t.connection)
	} else {
		t.Drop()
	}
	if t.chunkNotUnderstood(err) {
		p.chunksRefused.Store(true)
		return providers.NotConnected(errors.New("the server offers CHUNKING and does not take BDAT")), false
	}
	if err != nil {
		return failure(ctx, t.stage, err), t.stage > stageSender
	}
	result = providers.Accepted(queueID(receipt), false)
	if t.ccRefused {
		result.Code = CodeCCRefused
	}
	return result, true
}
