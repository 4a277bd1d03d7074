package smtp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail/smtp"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/socket"
)

// server is how to reach a mail server and log in.
type server struct {
	dial     providers.DialFunc
	address  string
	security v1alpha1.SMTPSecurity
	tls      *tls.Config
	// helloName is the sender's domain: servers refuse "localhost", and a pod's name is no domain.
	helloName          string
	username, password string
}

// setupError is a mismatch between the settings and what the server offers.
type setupError string

func (e setupError) Error() string { return string(e) }

// maxReplies bounds what is read in one exchange, since textproto reads lines of any length.
const maxReplies = 256 << 10

// connection is greeted, encrypted and logged in. If it is dropped, the server discards any unfinished mail.
type connection struct {
	*socket.Socket
	text *textproto.Conn
	// pipelining is true if the server takes several commands before it answers.
	pipelining bool
	// chunking is true if it takes a mail's data without being asked first.
	chunking bool
	// maxSize is the server's limit on a mail in bytes, or zero if it names none.
	maxSize int
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	conn, err := s.dial(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &connection{Socket: socket.New(conn)}
	defer c.Watch(ctx, maxReplies)()
	client, err := s.handshake(c.Socket)
	if err != nil {
		c.Drop()
		return nil, err
	}
	c.text = client.Text
	c.pipelining, _ = client.Extension("PIPELINING")
	c.chunking, _ = client.Extension("CHUNKING")
	_, size := client.Extension("SIZE")
	c.maxSize, _ = strconv.Atoi(size)
	return c, nil
}

func (s *server) handshake(conn net.Conn) (*gomail.Client, error) {
	if s.security == v1alpha1.SMTPTLS {
		conn = tls.Client(conn, s.tls)
	}
	client, err := gomail.NewClient(conn, s.tls.ServerName)
	if errors.As(err, &tls.RecordHeaderError{}) {
		return nil, setupError("The server does not begin with TLS on this port: set tls to starttls, or use its TLS port, usually 465.")
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for the greeting: %w", err)
	}
	if err := client.Hello(s.helloName); err != nil {
		return nil, err
	}
	if s.security == v1alpha1.SMTPStartTLS {
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return nil, setupError("The server does not offer STARTTLS: use a port that does, or set tls to none to send unencrypted.")
		}
		if err := client.StartTLS(s.tls); err != nil {
			return nil, err
		}
	}
	if s.username == "" {
		return client, nil
	}
	_, offered := client.Extension("AUTH")
	login, err := s.chooseLogin(strings.Fields(strings.ToUpper(offered)))
	if err != nil {
		return nil, err
	}
	return client, client.Auth(login)
}

// chooseLogin prefers the logins that carry the password, which work however the
// server stores it. They refuse to start on an unencrypted connection to another host.
func (s *server) chooseLogin(offered []string) (gomail.Auth, error) {
	host := s.tls.ServerName
	info := &gomail.ServerInfo{Name: host, TLS: s.security != v1alpha1.SMTPNoTLS, Auth: offered}
	for _, login := range []gomail.Auth{
		gomail.PlainAuth("", s.username, s.password, host, false),
		gomail.LoginAuth(s.username, s.password, host, false),
		gomail.ScramSHA256Auth(s.username, s.password),
		gomail.ScramSHA1Auth(s.username, s.password),
		gomail.CRAMMD5Auth(s.username, s.password),
	} {
		if mechanism, _, err := login.Start(info); err == nil && slices.Contains(offered, mechanism) {
			return login, nil
		}
	}
	if !info.TLS {
		return nil, setupError("The server offers no login that is safe without encryption: set tls to starttls or tls, or remove secretRef if it needs no login.")
	}
	return nil, setupError(fmt.Sprintf("The server offers the logins %v: enable PLAIN, LOGIN, SCRAM or CRAM-MD5, or remove secretRef if it needs no login.", offered))
}

// Quit closes an idle connection politely, without waiting for the answer.
func (c *connection) Quit() {
	c.BeginFarewell()
	_ = c.text.PrintfLine("QUIT")
	_ = c.text.Close()
}
