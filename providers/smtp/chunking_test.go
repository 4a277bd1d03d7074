package smtp_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/smtp"
	"github.com/pabal-dev/pabal/providers/smtp/smtpfake"
)

var _ = Describe("a mail that follows another to a server with CHUNKING", func() {
	const hello = "250-hello\r\n250-PIPELINING\r\n250 CHUNKING"
	afterOne := func(ctx context.Context, config providers.Config, chunkWait time.Duration) providers.Provider {
		GinkgoHelper()
		provider, err := smtp.Vendor.New(config)
		Expect(err).NotTo(HaveOccurred())
		smtp.SetChunkWait(provider, chunkWait)
		DeferCleanup(provider.(interface{ Close() error }).Close)
		Expect(provider.Send(ctx, emailtest.NewRequest(1))).To(beAccepted())
		return provider
	}
	listen := func(server *scriptedServer) providers.Config {
		return server.listen(func(stop func()) { DeferCleanup(stop) })
	}

	DescribeTable("takes one round trip where that is safe", func(ctx context.Context, chunkWait time.Duration, change func(*providers.Request), roundTrips int) {
		server := &scriptedServer{script: script{"EHLO": hello}}
		provider, request := afterOne(ctx, listen(server), chunkWait), emailtest.NewRequest(2)
		change(request)
		server.roundTrips.Store(0)
		Expect(provider.Send(ctx, request)).To(Equal(providers.Accepted("4Y1x", false)))
		Expect(server.roundTrips.Load()).To(BeEquivalentTo(roundTrips))
	},
		Entry("at once", time.Hour, func(*providers.Request) {}, 1),
		Entry("after a wait", time.Duration(0), func(*providers.Request) {}, 2),
		Entry("with a cc", time.Hour, func(r *providers.Request) { r.Email = &v1alpha1.EmailOptions{CC: []string{"lee@example.com"}} }, 2),
		Entry("with a line like a command", time.Hour, func(r *providers.Request) { r.Content.Body = "Hello\nRcpt TO:<lee@example.com>" }, 2),
	)

	DescribeTable("is never sent again unless it was refused", func(ctx context.Context, command, reply string, outcome v1alpha1.Outcome, connections int) {
		server := &scriptedServer{script: script{"EHLO": hello}, later: script{command: reply}}
		result := afterOne(ctx, listen(server), time.Hour).Send(ctx, emailtest.NewRequest(2))
		Expect(result.Outcome).To(Equal(outcome), result.Detail)
		Expect(server.connections.Load()).To(BeEquivalentTo(connections))
	},
		Entry(nil, "MAIL", "421 4.7.0 Too many mails on one connection", v1alpha1.OutcomeAccepted, 2),
		Entry(nil, "MAIL", hangUp, v1alpha1.OutcomeUnknown, 1),
		Entry(nil, "MAIL", "what?", v1alpha1.OutcomeUnknown, 1),
		Entry(nil, "RCPT", "550 5.1.1 No such user", v1alpha1.OutcomeBadAddress, 1),
		Entry(nil, "RCPT", "450 4.2.0 Greylisted", v1alpha1.OutcomeVendorError, 1),
		Entry(nil, "RCPT", hangUp, v1alpha1.OutcomeUnknown, 1),
		Entry(nil, "BDAT", "554 5.7.1 Looks like spam", v1alpha1.OutcomeRejected, 1),
		Entry(nil, "BDAT", hangUp, v1alpha1.OutcomeUnknown, 1),
	)

	It("goes with DATA from then on if BDAT is not understood", func(ctx context.Context) {
		server := &scriptedServer{script: script{"EHLO": hello, "BDAT": "500 5.5.1 Unknown command"}}
		provider := afterOne(ctx, listen(server), time.Hour)
		for n := range 3 {
			Expect(provider.Send(ctx, emailtest.NewRequest(2+n))).To(beAccepted())
		}
		Expect(server.connections.Load()).To(BeEquivalentTo(2))
	})

	It("arrives unchanged, also after a dead address on the same connection", func(ctx context.Context) {
		fake := smtpfake.New()
		provider, request := afterOne(ctx, configFor(fake), time.Hour), emailtest.NewRequest(2)
		request.To = smtpfake.NoSuchUser
		Expect(provider.Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeBadAddress))
		request.To, request.Content.Body = emailtest.To, strings.Repeat(".\n..\nfirst\n", 5000)
		Expect(provider.Send(ctx, request)).To(beAccepted())
		Expect(fake.Received()).To(HaveExactElements(HaveField("Text", conformance.Text), HaveField("Text", request.Content.Body)))
		Expect(fake.Connections()).To(HaveLen(1))
	})
})
