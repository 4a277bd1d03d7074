// Package conformance is the suite that every provider passes. A vendor supplies
// a strict fake of its service, and the suite drives the real provider against it.
package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/providers"
)

// Fake is a vendor's service on loopback. It refuses what the real one would:
// wrong credentials, and requests of the wrong shape.
type Fake interface {
	// Configure sets the vendor's block and credentials so that they reach this fake.
	Configure(config *providers.Config)
	// Address sets the request's channel, recipient and whatever else the vendor requires.
	Address(request *providers.Request)
	// Received lists the messages that the fake has accepted.
	Received() []Received
	// Answer makes the fake answer sends as the vendor does for an outcome, and
	// reports false if the vendor has no such answer.
	Answer(outcome v1alpha1.Outcome) bool
}

// Received is a message as the vendor understood it.
type Received struct {
	// Text is the body as the recipient would see it.
	Text string
	// Reference is ours, for a vendor that carries it.
	Reference string
}

// Remote is a Fake that is reached over the network: any but the sandbox's.
type Remote interface {
	// Sends counts the requests to send that have come in, accepted or not.
	Sends() int
	// Hang makes the fake read a send and never answer.
	Hang()
	// Hangs reports whether it has read such a send.
	Hangs() bool
	// Drop makes the fake read a send and close the connection.
	Drop()
}

// Authenticating is a Fake that checks credentials.
type Authenticating interface {
	// RequiredKeys lists the Secret's keys without which the provider cannot work.
	RequiredKeys() []string
	// Revoke makes the fake refuse the credentials that Configure gave.
	Revoke()
}

// Reporting is a Fake that calls back.
type Reporting interface {
	// Callback is what the vendor would post about an accepted request, signed as
	// it would be. The outcome is Delivered or Undelivered.
	Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback
}

// Signing is a Reporting fake whose callbacks prove their origin.
type Signing interface {
	// Forge returns the callback as somebody without the secret could make it.
	Forge(callback providers.Callback) providers.Callback
}

// Settling is a Fake that can be polled, or that queues its reports.
type Settling interface {
	// Settle decides the fate, Delivered or Undelivered, of an accepted request.
	Settle(request *providers.Request, outcome v1alpha1.Outcome)
}

// Text is the body of every request: Korean, with what breaks careless encoders.
const Text = "주문 1234가 발송되었습니다.\n.\"A&B\" <b> \\ 100%"

// ReportURL is the stable report address in a Config.
const ReportURL = "https://pabal.example/reports/team/vendor/token"

// NewConfig returns a configuration that may dial loopback and nothing else.
func NewConfig() providers.Config {
	return providers.Config{
		Name:          "vendor",
		Spec:          &v1alpha1.ChannelProviderSpec{Concurrency: 8, Timeout: v1alpha1.NewDuration(10 * time.Second)},
		ReportURL:     ReportURL,
		Dial:          dialLoopback,
		DialUntrusted: dialLoopback,
		Output:        &bytes.Buffer{},
	}
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); host != "127.0.0.1" && host != "localhost" && host != "::1" {
		return nil, fmt.Errorf("a test tried to reach %s", address)
	}
	return (&net.Dialer{}).DialContext(ctx, network, address)
}

// NewRequest returns the nth request, without a channel or recipient.
func NewRequest(n int) *providers.Request {
	reference := fmt.Sprintf("Reference_of-attempt%012d", n)
	return &providers.Request{
		ID:        fmt.Sprintf("orders:%d", n),
		DedupeKey: fmt.Sprintf("0b7c1f0e-58f3-4a5c-9d3e-6f1a2b3c4d5e-%d-0", n),
		Reference: reference,
		ReportURL: ReportURL + "/" + reference,
		Attempt:   1,
		Priority:  v1alpha1.PriorityNormal,
		ExpiresAt: time.Now().Add(time.Hour),
		Content:   v1alpha1.Content{Body: Text},
	}
}

// Open builds the provider, and closes it when the spec ends.
func Open(vendor providers.Vendor, config providers.Config) *providers.Account {
	GinkgoHelper()
	account, err := vendor.Open(config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(account.Close)
	return account
}

// subject is one provider and its fake, new for each spec.
type subject struct {
	vendor providers.Vendor
	fake   Fake
	config providers.Config
}

func (s *subject) open() *providers.Account { return Open(s.vendor, s.config) }

func (s *subject) request(n int) *providers.Request {
	request := NewRequest(n)
	s.fake.Address(request)
	return request
}

// Suite declares the suite's specs. newFake is called for each spec, and cleans
// up with DeferCleanup. The type F decides which optional specs apply.
func Suite[F Fake](name string, vendor providers.Vendor, newFake func() F) bool {
	return Describe(name+" conforms", func() {
		s := &subject{vendor: vendor}
		BeforeEach(func() {
			s.fake, s.config = newFake(), NewConfig()
			s.fake.Configure(&s.config)
			s.config.Spec.Channels = []v1alpha1.Channel{s.request(0).Channel}
		})

		var zero F
		kind := Fake(zero)
		s.describeSending()
		if _, ok := kind.(Remote); ok {
			s.describeNetwork()
		}
		if _, ok := kind.(Authenticating); ok {
			s.describeCredentials()
		}
		if _, ok := kind.(Reporting); ok {
			_, signs := kind.(Signing)
			s.describeCallbacks(signs)
		}
		if _, ok := kind.(Objecting); ok {
			s.describeObjections()
		}
		if _, ok := kind.(Settling); ok {
			s.describePolling()
		}
	})
}

func beTaken() OmegaMatcher {
	return HaveField("Outcome", BeElementOf(v1alpha1.OutcomeAccepted, v1alpha1.OutcomeAwaitingReport))
}

func (s *subject) describeSending() {
	It("is selected by its own block only", func() {
		Expect(s.vendor.Selected(&s.config.Spec.VendorSettings)).To(BeTrue())
		Expect(s.vendor.Selected(&v1alpha1.VendorSettings{})).To(BeFalse())
	})

	It("sends the text once and unchanged", func(ctx context.Context) {
		Expect(s.open().Send(ctx, s.request(1))).To(beTaken())
		Expect(s.fake.Received()).To(HaveExactElements(HaveField("Text", Text)))
	})

	It("awaits a report only if one can come", func(ctx context.Context) {
		account := s.open()
		awaits := account.Send(ctx, s.request(1)).Outcome == v1alpha1.OutcomeAwaitingReport
		Expect(awaits).To(Equal(account.TakesReports() || account.CanPoll() || account.HasFeed()))
	})

	It("keeps concurrent sends apart", func(ctx context.Context) {
		const senders, each = 8, 4
		account := s.open()
		var group sync.WaitGroup
		for sender := range senders {
			group.Go(func() {
				defer GinkgoRecover()
				for n := range each {
					Expect(account.Send(ctx, s.request(sender*each+n))).To(beTaken())
				}
			})
		}
		group.Wait()
		Expect(s.fake.Received()).To(SatisfyAll(HaveLen(senders*each), HaveEach(HaveField("Text", Text))))
	})

	It("tells the vendor's refusals apart, with one call for each", func(ctx context.Context) {
		var tried []v1alpha1.Outcome
		for n, outcome := range []v1alpha1.Outcome{
			v1alpha1.OutcomeThrottled, v1alpha1.OutcomeVendorError, v1alpha1.OutcomeRejected,
			v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeOptedOut, v1alpha1.OutcomeAccountFault,
		} {
			if !s.fake.Answer(outcome) {
				continue
			}
			tried = append(tried, outcome)
			result := s.open().Send(ctx, s.request(n))
			Expect(result.Outcome).To(Equal(outcome), result.Detail)
			Expect(result.Code).NotTo(BeEmpty(), "the vendor's code for %s", outcome)
			Expect(result.Detail).NotTo(BeEmpty(), "the reason for %s", outcome)
			s.expectNoLeak(result.Detail)
		}
		Expect(tried).To(ContainElement(v1alpha1.OutcomeRejected))
		Expect(s.fake.Received()).To(BeEmpty())
		if remote, ok := s.fake.(Remote); ok {
			Expect(remote.Sends()).To(Equal(len(tried)))
		}
	})
}

func (s *subject) describeNetwork() {
	failDials := func(err error) {
		s.config.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, err }
		s.config.DialUntrusted = s.config.Dial
	}

	It("knows that nothing left when it cannot connect", func(ctx context.Context) {
		failDials(errors.New("connection refused"))
		result := s.open().Send(ctx, s.request(1))
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeNotReached), result.Detail)
		s.expectNoLeak(result.Detail)
	})

	It("connects only through the destination guard", func(ctx context.Context) {
		failDials(destination.Guard{}.Check(netip.IPv6Loopback(), destination.Tenant))
		result := s.open().Send(ctx, s.request(1))
		Expect(result.Outcome).To(BeElementOf(v1alpha1.OutcomeAccountFault, v1alpha1.OutcomeRejected))
		Expect(result.Detail).To(ContainSubstring("--allow-destinations"))
		Expect(s.fake.(Remote).Sends()).To(BeZero())
	})

	DescribeTable("calls a lost answer unknown, and does not send again",
		func(ctx context.Context, lose func(Remote)) {
			account, remote := s.open(), s.fake.(Remote)
			// The first send leaves a connection to reuse, on which clients like to retry.
			Expect(account.Send(ctx, s.request(1))).To(beTaken())
			lose(remote)
			// The time is up once the vendor has the send, however long that took.
			sending, timeUp := context.WithCancel(ctx)
			defer timeUp()
			go wait.Until(func() {
				if remote.Hangs() {
					timeUp()
				}
			}, time.Millisecond, sending.Done())
			result := account.Send(sending, s.request(2))
			Expect(result.Outcome).To(Equal(v1alpha1.OutcomeUnknown), result.Detail)
			Expect(remote.Sends()).To(Equal(2))
			s.expectNoLeak(result.Detail)
		},
		Entry("when the vendor hangs", Remote.Hang, SpecTimeout(30*time.Second)),
		Entry("when the connection drops", Remote.Drop, SpecTimeout(30*time.Second)),
	)
}

func (s *subject) describeCredentials() {
	It("names a missing key before any message is spent", func() {
		keys := s.fake.(Authenticating).RequiredKeys()
		Expect(keys).NotTo(BeEmpty())
		for _, key := range keys {
			value := s.config.Secret[key]
			delete(s.config.Secret, key)
			_, err := s.vendor.Open(s.config)
			Expect(err).To(MatchError(ContainSubstring(key)))
			s.config.Secret[key] = value
		}
	})

	It("takes credentials that end in a line break", func(ctx context.Context) {
		for key, value := range s.config.Secret {
			s.config.Secret[key] = append(bytes.Clone(value), '\n')
		}
		Expect(s.open().Send(ctx, s.request(1))).To(beTaken())
	})

	It("blames the account, never the address, for refused credentials", func(ctx context.Context) {
		s.fake.(Authenticating).Revoke()
		result := s.open().Send(ctx, s.request(1))
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeAccountFault), result.Detail)
		Expect(s.fake.Received()).To(BeEmpty())
		s.expectNoLeak(result.Detail)
	})
}

func (s *subject) expectNoLeak(text string) {
	GinkgoHelper()
	Expect(text).NotTo(ContainSubstring("발송되었습니다"))
	for key := range s.config.Secret {
		Expect(text).NotTo(ContainSubstring(s.config.Secret.Optional(key)), "the Secret's %s", key)
	}
}
