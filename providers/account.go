package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers/socket"
)

// Account is a provider as the operator uses it: every call is bounded by the
// provider's timeout, and everything that comes back is redacted.
type Account struct {
	Config   Config
	Traits   Traits
	provider Provider
	redactor redactor
}

// Open builds the account that a configuration describes.
func (v Vendor) Open(config Config) (*Account, error) {
	for _, channel := range config.Spec.Channels {
		if !slices.Contains(v.Channels, channel) {
			return nil, fmt.Errorf("%s cannot carry the channel %s: it carries %v", v.Name, channel, v.Channels)
		}
	}
	config.vendorConcurrency = v.Concurrency
	account := &Account{Config: config, redactor: newRedactor(config)}
	provider, err := v.New(config)
	if err != nil {
		return nil, account.redactor.error(err)
	}
	account.provider = provider
	if distinctive, ok := provider.(Distinctive); ok {
		account.Traits = distinctive.Traits()
	}
	return account, nil
}

// Send makes one attempt.
func (a *Account) Send(ctx context.Context, request *Request) (result Result) {
	begunAt := request.BegunAt
	if begunAt.IsZero() {
		begunAt = time.Now()
	}
	ctx, cancel := socket.WithDeadline(ctx, begunAt.Add(a.Config.Timeout()))
	defer cancel()
	defer func() {
		// One poison message must not take down the sends that are in flight beside it.
		if fault := recover(); fault != nil {
			result = Result{Outcome: v1alpha1.OutcomeUnknown, Detail: fmt.Sprintf("The provider's code failed: %v", fault)}
		}
		result = a.redactor.result(result, request)
	}()
	if result = a.provider.Send(ctx, request); result.TooLarge && request.HasReceipt() {
		return a.provider.Send(ctx, request.WithoutReceipt())
	}
	return result
}

// ErrNoReports means that the vendor does not call back.
var ErrNoReports = errors.New("this provider takes no reports")

// TakesReports reports whether the vendor can call back.
func (a *Account) TakesReports() bool {
	_, ok := a.provider.(ReportParser)
	return ok
}

// ParseReports verifies and reads a callback.
func (a *Account) ParseReports(ctx context.Context, callback Callback) ([]Report, error) {
	parser, ok := a.provider.(ReportParser)
	if !ok {
		return nil, ErrNoReports
	}
	ctx, cancel := context.WithTimeout(ctx, a.Config.Timeout())
	defer cancel()
	reports, err := parser.ParseReports(ctx, callback)
	return a.redactor.reports(reports), a.redactor.error(err)
}

// CanPoll reports whether the vendor can be asked about one attempt.
func (a *Account) CanPoll() bool {
	_, ok := a.provider.(Poller)
	return ok
}

// Poll asks the vendor about one attempt.
func (a *Account) Poll(ctx context.Context, query Query) (Result, error) {
	poller, ok := a.provider.(Poller)
	if !ok {
		return Result{Outcome: v1alpha1.OutcomeUnknown}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, a.Config.Timeout())
	defer cancel()
	result, err := poller.Poll(ctx, query)
	return a.redactor.result(result, &Request{To: query.To}), a.redactor.error(err)
}

// HasFeed reports whether the vendor queues reports for collection.
func (a *Account) HasFeed() bool {
	_, ok := a.provider.(Feed)
	return ok
}

// Collect hands a page of queued reports to store.
func (a *Account) Collect(ctx context.Context, store func([]Report) error) (more bool, err error) {
	feed, ok := a.provider.(Feed)
	if !ok {
		return false, nil
	}
	const callsPerPage = 3 // Fetch, store and confirm.
	ctx, cancel := context.WithTimeout(ctx, callsPerPage*a.Config.Timeout())
	defer cancel()
	more, err = feed.Collect(ctx, func(reports []Report) error { return store(a.redactor.reports(reports)) })
	return more, a.redactor.error(err)
}

// Vendor describes the account to the state machine.
func (a *Account) Vendor() delivery.Vendor {
	return delivery.Vendor{
		ReportTimeout: a.Config.Spec.ReportTimeout.Or(cmp.Or(a.Traits.ReportTimeout, time.Hour)),
		CanBeAsked:    a.CanPoll() || a.HasFeed(),
	}
}

// Close releases the provider's connections.
func (a *Account) Close() error {
	if closer, ok := a.provider.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
