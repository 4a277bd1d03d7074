package smtp_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/smtp"
)

// script holds the replies of a bare server, by the first four letters of the
// command: "" is the greeting, and "." the end of the data.
type script map[string]string

const hangUp = "hang up"

var obliging = script{
	"": "220 ready", "EHLO": "250-hello\r\n250 PIPELINING", "MAIL": "250 ok", "RCPT": "250 ok",
	"DATA": "354 go on", ".": "250 2.0.0 Ok: queued as 4Y1x", "RSET": "250 ok", "QUIT": hangUp,
	"BDAT": "250 2.0.0 Ok: 512 bytes queued as 4Y1x",
}

// scriptedServer counts round trips: it answers only when it has read all that was sent.
type scriptedServer struct {
	script script
	// later takes the place of script once a connection has carried a mail.
	later script
	// mailsPerConnection, if set, is how many mails it takes before it answers 421.
	mailsPerConnection             int
	connections, roundTrips, mails atomic.Int64
}

func (s *scriptedServer) listen(cleanUp func(func())) providers.Config {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	cleanUp(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	config := conformance.NewConfig()
	config.Spec.SMTP = &v1alpha1.SMTPSettings{
		Host: "127.0.0.1", Port: int32(listener.Addr().(*net.TCPAddr).Port), From: emailtest.From, TLS: v1alpha1.SMTPNoTLS,
	}
	return config
}

func (s *scriptedServer) serve(conn net.Conn) {
	defer conn.Close()
	s.connections.Add(1)
	in, out := bufio.NewReader(conn), bufio.NewWriter(conn)
	defer out.Flush()
	for command, mails := "", 0; ; {
		reply := cmp.Or(s.script[command], obliging[command])
		if mails > 0 {
			reply = cmp.Or(s.later[command], reply)
		}
		if command == "MAIL" && mails > 0 && mails == s.mailsPerConnection {
			reply = "421 4.7.0 Too many mails on one connection"
		}
		if reply == hangUp {
			return
		}
		_, _ = out.WriteString(reply + "\r\n")
		if in.Buffered() == 0 {
			s.roundTrips.Add(1)
			_ = out.Flush()
		}
		inData := strings.HasPrefix(reply, "354")
		line, err := in.ReadSlice('\n')
		for inData && err == nil && string(line) != ".\r\n" {
			line, err = in.ReadSlice('\n')
		}
		command = string(bytes.TrimSpace(line[:min(4, len(line))]))
		if command == "BDAT" {
			size, _ := strconv.Atoi(strings.Fields(string(line))[1])
			_, err = in.Discard(size)
		}
		if err != nil {
			return
		}
		if command == "." || command == "BDAT" {
			mails++
			s.mails.Add(1)
		}
	}
}

func (s *scriptedServer) open() *providers.Account {
	return conformance.Open(smtp.Vendor, s.listen(func(stop func()) { DeferCleanup(stop) }))
}

var _ = Describe("the server's replies", func() {
	const withoutPipelining = "250 hello"

	DescribeTable("are classed by stage", func(ctx context.Context, command, reply string, outcome v1alpha1.Outcome) {
		for _, hello := range []string{obliging["EHLO"], withoutPipelining} {
			server := &scriptedServer{script: script{"EHLO": hello, command: reply}}
			result := server.open().Send(ctx, emailtest.NewRequest(1))
			Expect(result.Outcome).To(Equal(outcome), result.Detail)
			Expect(result.RecipientOnly).To(Equal(strings.Contains(reply, "Greylisted")))
		}
	},
		Entry(nil, "", hangUp, v1alpha1.OutcomeNotReached),
		Entry(nil, "", "421 Too many connections", v1alpha1.OutcomeThrottled),
		Entry(nil, "", "554 No service", v1alpha1.OutcomeAccountFault),
		Entry(nil, "MAIL", hangUp, v1alpha1.OutcomeNotReached),
		Entry(nil, "MAIL", "451 4.3.0 Try again", v1alpha1.OutcomeNotReached),
		Entry(nil, "MAIL", "550 5.1.1 Unknown sender", v1alpha1.OutcomeAccountFault),
		Entry(nil, "MAIL", "552 5.3.4 Too large", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "450 4.2.0 Greylisted", v1alpha1.OutcomeVendorError),
		Entry(nil, "RCPT", "550-5.1.1 No such\r\n550 5.1.1 user", v1alpha1.OutcomeBadAddress),
		Entry(nil, "RCPT", "550 5.1.1 Your server is blacklisted", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "501 5.1.3 Bad recipient address syntax", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "550 5.1.1 <a@relay.example>: User unknown in relay recipient table", v1alpha1.OutcomeBadAddress),
		Entry(nil, "RCPT", "550 No such user", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "552 5.2.2 Mailbox full", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "550 5.7.1 Refused by policy", v1alpha1.OutcomeRejected),
		Entry(nil, "RCPT", "554 5.7.1 <kim@example.com>: Relay access denied", v1alpha1.OutcomeAccountFault),
		Entry(nil, "RCPT", "550 5.1.1 <noreply@shop.example>: Sender address rejected: User unknown", v1alpha1.OutcomeAccountFault),
		Entry(nil, "RCPT", "454 4.7.1 <kim@example.com>: Relay access denied", v1alpha1.OutcomeAccountFault),
		Entry(nil, "RCPT", "530 5.7.0 Log in first", v1alpha1.OutcomeAccountFault),
		Entry(nil, "DATA", hangUp, v1alpha1.OutcomeNotReached),
		Entry(nil, ".", "454 Throttling failure: Maximum sending rate exceeded.", v1alpha1.OutcomeThrottled),
		Entry(nil, ".", "554 Message rejected: Email address is not verified.", v1alpha1.OutcomeAccountFault),
		Entry(nil, ".", "550 5.1.1 One of the recipients is unknown", v1alpha1.OutcomeRejected),
		Entry(nil, ".", "what?", v1alpha1.OutcomeUnknown),
		Entry(nil, ".", hangUp, v1alpha1.OutcomeUnknown),
	)

	DescribeTable("give the queue id", func(ctx context.Context, receipt, id string) {
		server := &scriptedServer{script: script{".": receipt}}
		Expect(server.open().Send(ctx, emailtest.NewRequest(1))).To(Equal(providers.Accepted(id, false)))
	},
		Entry("Postfix", "250 2.0.0 Ok: queued as 4Y1x", "4Y1x"),
		Entry("Exim", "250 OK id=1tQx-0004", "1tQx-0004"),
		Entry("SES", "250 Ok 0100019a-000000", "0100019a-000000"),
		Entry("none", "250 Thanks", ""),
	)

	It("are not read without end", func(ctx context.Context) {
		server := &scriptedServer{script: script{"": "220 " + strings.Repeat("x", 1<<20)}}
		Expect(server.open().Send(ctx, emailtest.NewRequest(1)).Detail).To(ContainSubstring("longer than"))
	})

	DescribeTable("are awaited as seldom as the server allows", func(ctx context.Context, hello string, roundTrips int) {
		server := &scriptedServer{script: script{"EHLO": hello}}
		account := server.open()
		Expect(account.Send(ctx, emailtest.NewRequest(1))).To(beAccepted())
		server.roundTrips.Store(0)
		Expect(account.Send(ctx, emailtest.NewRequest(2))).To(beAccepted())
		Expect(server.roundTrips.Load()).To(BeEquivalentTo(roundTrips))
	},
		Entry("with PIPELINING", obliging["EHLO"], 2),
		Entry("without", withoutPipelining, 4),
	)

	It("cost no attempt when a connection has carried enough", func(ctx context.Context) {
		server := &scriptedServer{mailsPerConnection: 2}
		account := server.open()
		for n := range 5 {
			Expect(account.Send(ctx, emailtest.NewRequest(n))).To(beAccepted())
		}
		Expect(server.mails.Load()).To(BeEquivalentTo(5))
	})
})
