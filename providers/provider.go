// Package providers is the contract between the sender and the vendors. A vendor
// holds only its request, its error table and its reports: see docs/vendors/adding.md.
package providers

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Result is what a vendor said of one attempt.
type Result = delivery.Result

// Provider sends through one account with one vendor. It is used by many goroutines.
type Provider interface {
	// Send calls the vendor at most once, and returns by the time ctx ends. Whatever
	// may have reached the vendor without an answer is OutcomeUnknown.
	Send(ctx context.Context, request *Request) Result
}

// Request is one attempt at one delivery.
type Request struct {
	// ID is the delivery's id: a Message's name, or <batch>:<index>.
	ID string
	// DedupeKey is the same on every attempt on a channel, and on nothing else in
	// the world. It holds at most 48 characters of [a-z0-9-].
	DedupeKey string
	// Reference names this attempt in 32 characters of [A-Za-z0-9_-]. Reports must bring it back.
	Reference string
	// ReportURL takes reports on this attempt only. It is empty if the operator has no public URL.
	ReportURL string
	// Attempt counts from 1.
	Attempt int
	// Traceparent is empty unless the delivery is traced. It is for the company's own receivers, never for a vendor.
	Traceparent string
	// BegunAt is when the provider's timeout began to run. Zero means with the call.
	BegunAt time.Time

	// Namespace is the delivery's, which for a shared provider is not its own.
	Namespace string
	Category  string

	Channel v1alpha1.Channel
	// To is normalised: a bare email address, or a phone number in E.164 form.
	To        string
	Device    *v1alpha1.Device
	Priority  v1alpha1.Priority
	ExpiresAt time.Time
	// Sensitive is true for text that must not be written down anywhere.
	Sensitive bool

	// Content is final text. It and Email are shared with other requests, so must not be changed.
	Content v1alpha1.Content
	// Email is nil, or has its addresses normalised and every attachment's content type set.
	Email *v1alpha1.EmailOptions
	// UnsubscribeURL is set on marketing email. A POST to it unsubscribes, as RFC 8058 describes.
	UnsubscribeURL string
	// Advertising is true for a text or push that is marked as Korean law demands.
	Advertising bool

	receipt receipt
}

// Report is a vendor's later word on an attempt. Its outcome is Accepted, Delivered,
// Undelivered, BadAddress, Bounced or OptedOut, or AwaitingReport for mere progress.
// One that brings only an objection has none.
type Report struct {
	// Reference is the request's. It may be empty in a callback to the request's ReportURL.
	Reference string
	// To is the normalised phone number of an objection that names no message. It is empty otherwise.
	To string
	Result
}

// Callback is a request that a vendor made to a report URL.
type Callback struct {
	// URL is the public address that was called, with its query as it was sent.
	URL    string
	Header http.Header
	Body   []byte
}

// ErrForged means that a callback's signature or secret is missing or wrong.
var ErrForged = errors.New("the report's signature is missing or wrong")

// ReportParser is a Provider whose vendor calls back.
type ReportParser interface {
	// ParseReports verifies a callback and returns its reports, leaving out events
	// that are neither a delivery's fate nor an objection. It returns ErrForged for a bad
	// signature, ErrTryLater if it cannot tell now, and any other error for a malformed body.
	ParseReports(ctx context.Context, callback Callback) ([]Report, error)
}

// ErrTryLater means that a callback cannot be verified now, and should be sent again.
var ErrTryLater = errors.New("the report cannot be verified now")

// Query names an attempt to a vendor that can be asked about it.
type Query struct {
	Reference string
	// VendorID is empty if the reply to the send was lost.
	VendorID  string
	Channel   v1alpha1.Channel
	To        string
	ClaimedAt time.Time
}

// Poller is a Provider whose vendor can be asked about one attempt.
type Poller interface {
	// Poll returns a report's outcome, or OutcomeUnknown if the vendor cannot say.
	Poll(ctx context.Context, query Query) (Result, error)
}

// Feed is a Provider whose vendor queues its reports until they are collected.
type Feed interface {
	// Collect hands a page of waiting reports to store, and confirms them to the
	// vendor only if store succeeds. It returns whether more may be waiting.
	Collect(ctx context.Context, store func([]Report) error) (more bool, err error)
}

// Traits are what routing needs to know of a provider.
type Traits struct {
	// Region is where national phone numbers belong. It takes the place of --default-region.
	Region string
	// Device, if set, is the only platform and app whose tokens the provider takes.
	Device *v1alpha1.Device
	// ReportTimeout is the default wait for a report. Zero means an hour.
	ReportTimeout time.Duration
	// ReportsByAttempt is true if reports go to each request's own ReportURL, so
	// that there is no address to register with the vendor.
	ReportsByAttempt bool
	// Polling is true if no callback is expected, so that a Poller is asked early and often.
	Polling bool
}

// Distinctive is a Provider with traits other than the zero ones.
type Distinctive interface {
	Traits() Traits
}

// Vendor is one kind of provider, as the registry lists it.
type Vendor struct {
	// Name is the name of the vendor's block in a ChannelProvider.
	Name string
	// Channels are those that the vendor can carry.
	Channels []v1alpha1.Channel
	// Concurrency, if set, takes the place of the usual default.
	Concurrency int
	// Selected reports whether the settings hold this vendor's block.
	Selected func(*v1alpha1.VendorSettings) bool
	// New checks the settings and credentials, without calling the vendor. Its
	// error becomes the Ready condition. A Provider that holds connections is an io.Closer.
	New func(Config) (Provider, error)
}
