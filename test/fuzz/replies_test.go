package fuzz_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/smtp"
)

var refusals = []v1alpha1.Outcome{
	v1alpha1.OutcomeThrottled, v1alpha1.OutcomeAccountFault, v1alpha1.OutcomeVendorError, v1alpha1.OutcomeRejected,
	v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeOptedOut,
}

// expectSound fails unless a send ended in an outcome of its own making: the account turns a panic into Unknown.
func expectSound(g Gomega, result providers.Result) {
	g.Expect(result.Outcome).To(Or(BeElementOf(refusals), BeElementOf(reportable), BeElementOf(
		v1alpha1.OutcomeNotReached, v1alpha1.OutcomeOutage, v1alpha1.OutcomeUnknown)))
	g.Expect(result.Detail).NotTo(HavePrefix("The provider's code failed"))
	g.Expect(result.RetryAfter).To(BeNumerically(">=", 0))
}

// FuzzReplies answers every call of a send, a poll and a feed with the same bytes. The seeds are the fakes' own answers.
func FuzzReplies(f *testing.F) {
	var scripted, heard atomic.Pointer[httpfake.Reply]
	vendors := openVendors(f, func(fake http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := scripted.Load()
			if reply == nil {
				recorder := httptest.NewRecorder()
				fake.ServeHTTP(recorder, r)
				reply = &httpfake.Reply{Status: recorder.Code, Body: recorder.Body.String(), Header: maps.Clone(recorder.Header())}
				heard.Store(reply)
			}
			_, _ = io.Copy(io.Discard, r.Body)
			reply.ServeHTTP(w, r)
		})
	})
	const firstStatus, statuses = 200, 400
	for i, v := range vendors {
		seed := func() {
			reply := heard.Load()
			f.Add(uint8(i), uint16(reply.Status-firstStatus), reply.Header.Get("Retry-After"), reply.Body)
		}
		if settling, ok := v.fake.(conformance.Settling); ok {
			settling.Settle(v.request, v1alpha1.OutcomeUndelivered)
			v.ask(f)
			seed()
		}
		v.Send(f.Context(), v.request)
		seed()
		for _, outcome := range refusals {
			if v.fake.Answer(outcome) {
				v.Send(f.Context(), v.request)
				seed()
			}
		}
		f.Add(uint8(i), uint16(229), "99999999999", `{"retry_after": 1e18, "parameters": {"retry_after": 99999999999}}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, status uint16, retryAfter, body string) {
		g, v := NewWithT(t), vendors[int(which)%len(vendors)]
		reply := &httpfake.Reply{Status: firstStatus + int(status)%statuses, Body: body, Header: http.Header{"Retry-After": {retryAfter}}}
		scripted.Store(reply)
		result := v.Send(t.Context(), v.request)
		expectSound(g, result)
		v.expectDiscreet(g, result)
		if reply.Status >= http.StatusInternalServerError {
			g.Expect(result.Outcome).NotTo(BeElementOf(reportable[:3]), "a server's error is no acceptance")
		}
		for _, result := range v.ask(t) {
			g.Expect(result.Outcome).To(Or(BeElementOf(reportable), Equal(v1alpha1.OutcomeUnknown)))
			v.expectDiscreet(g, result)
		}
	})
}

// recording is a connection to a server that says what it was given, whatever it hears.
type recording struct {
	net.Conn
	said io.Reader
}

func (r *recording) Read(buffer []byte) (int, error) { return r.said.Read(buffer) }
func (*recording) Write(text []byte) (int, error)    { return len(text), nil }
func (*recording) SetDeadline(time.Time) error       { return nil }

func FuzzSMTPReplies(f *testing.F) {
	const greeting = "220 mail\r\n250-mail\r\n250-PIPELINING\r\n250-SIZE 100000\r\n250 8BITMIME\r\n"
	f.Add([]byte(greeting + "250 ok\r\n250 ok\r\n354 go\r\n250 2.0.0 queued as 4X1\r\n"))
	f.Add([]byte(greeting + "250 ok\r\n550 5.1.1 <kim@example.com> unknown\r\n554 no\r\n"))
	f.Add([]byte("220 mail\r\n502 no\r\n250 mail\r\n451 4.7.0 later\r\n"))
	goAhead := regexp.MustCompile(`(?s)354.*\n2`)
	f.Fuzz(func(t *testing.T, said []byte) {
		g, config, request := NewWithT(t), conformance.NewConfig(), conformance.NewRequest(0)
		config.Spec.SMTP = &v1alpha1.SMTPSettings{Host: "127.0.0.1", Port: 25, From: "shop@example.com", TLS: "none"}
		config.Dial = func(context.Context, string, string) (net.Conn, error) {
			unused, _ := net.Pipe()
			return &recording{Conn: unused, said: bytes.NewReader(said)}, nil
		}
		request.Channel, request.To = v1alpha1.ChannelEmail, "kim@example.com"
		account, err := smtp.Vendor.Open(config)
		g.Expect(err).NotTo(HaveOccurred())
		defer account.Close()
		result := account.Send(t.Context(), request)
		expectSound(g, result)
		if result.Outcome == v1alpha1.OutcomeAccepted {
			g.Expect(goAhead.Match(said)).To(BeTrue(), "the server must have taken the mail's text")
		}
	})
}
