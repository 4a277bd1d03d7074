package sender

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/providers"
)

const (
	concurrentPolls = 4
	// questionsPerRound is how many of a batch's answers share a write.
	questionsPerRound = 100
	// A vendor is asked again after half the time that has passed, within these bounds.
	soonestPoll             = time.Second
	soonestPollWithCallback = time.Minute
	latestPoll              = 5 * time.Minute

	// A feed is read often while something waits for it, and seldom otherwise.
	feedEvery     = 5 * time.Second
	idleFeedEvery = 12 * feedEvery
)

// nextPoll is when to ask a record's vendor, or zero if there is nothing more to ask.
func (v *survey) nextPoll(i int, record *delivery.Record) time.Time {
	if !record.AwaitsVendor() {
		return time.Time{}
	}
	provider := v.providerOf(record)
	attempt, _ := record.Latest()
	last := latest(v.job.polledAt[i], attempt.Time)
	if provider == nil || !provider.Account.CanPoll() || !last.Before(record.Deadline) {
		return time.Time{}
	}
	soonest := soonestPollWithCallback
	if provider.Account.Traits.Polling || record.Reason == v1alpha1.ReasonAskingVendor {
		soonest = soonestPoll
	}
	next := last.Add(min(max(last.Sub(attempt.Time)/2, soonest), latestPoll))
	if next.After(record.Deadline) {
		return record.Deadline
	}
	return next
}

// question is all that a poll needs, so that a batch need not stay unpacked while it waits for its vendor.
type question struct {
	index    int
	claim    int32
	provider *accounts.Provider
	// query has the address as it was written.
	query providers.Query
}

func (v *survey) questionOn(i int, record *delivery.Record) question {
	attempt, _ := record.Latest()
	return question{index: i, claim: attempt.Claim, provider: v.providerOf(record), query: providers.Query{
		Reference: v.view.Reference(i, attempt.Claim).String(), VendorID: attempt.VendorID,
		Channel: attempt.Channel, To: v.view.Entries[i].Step(attempt.Step).To, ClaimedAt: attempt.Time,
	}}
}

// poll asks the vendors about some of a job's deliveries, and stores the answers.
func (s *Sender) poll(j *job, questions []question) {
	askedAt := time.Now()
	answers := make([]delivery.Result, len(questions))
	var asking sync.WaitGroup
	for n, q := range questions {
		if turns := s.pollTurnsOf(q.provider); turns != nil {
			turns <- struct{}{}
			asking.Go(func() {
				defer func() { <-turns }()
				answers[n] = s.ask(q)
			})
		}
	}
	asking.Wait()

	j.object.Submit(store.Change{
		Urgency: store.Normal,
		Apply: func(draft *store.Draft) {
			for n, q := range questions {
				if policy := draft.Policy(q.index); answers[n].Outcome != "" {
					draft.Records[q.index].Learn(&policy, q.claim, answers[n], q.provider.Account.Vendor(), draft.Now)
				}
			}
		},
		Done: func(error) {
			j.mu.Lock()
			defer j.mu.Unlock()
			if j.polledAt == nil {
				j.polledAt = map[int]time.Time{}
			}
			for _, q := range questions {
				j.polledAt[q.index] = askedAt
			}
			j.polling = false
			s.planLocked(j)
		},
	})
}

// pollTurnsOf is nil for a provider that has just gone.
func (s *Sender) pollTurnsOf(provider *accounts.Provider) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if provider == nil || s.lanes[provider.Key] == nil {
		return nil
	}
	return s.lanes[provider.Key].polls
}

// ask returns the zero result if the vendor gives no answer.
func (s *Sender) ask(q question) delivery.Result {
	// It was normalised the same way before it was sent.
	q.query.To, _ = content.NormalizeAddress(q.query.Channel, q.query.To, s.regionOf(q.provider))
	result, err := q.provider.Account.Poll(s.lifetime, q.query)
	if err == nil && result.Objected() != "" {
		// Once the answer is stored, the vendor is not asked again.
		objection := providers.Report{Reference: q.query.Reference, Result: providers.Result{Objection: result.Objected()}}
		err = s.Reports.TakeReports(s.lifetime, q.provider.Origin(), providers.Ours([]providers.Report{objection}))
	}
	if err != nil {
		s.Log.V(1).Info("Could not poll", "provider", q.provider.Key, "cause", err.Error())
		return delivery.Result{}
	}
	return result
}

// collectFeeds reads the reports that vendors have queued, each vendor at its own pace.
func (s *Sender) collectFeeds(ctx context.Context) {
	var collectors sync.WaitGroup
	defer collectors.Wait()
	var busy sync.Map
	var round time.Duration
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		round += feedEvery
		for _, provider := range s.Accounts.All() {
			if provider.Account == nil || !provider.Account.HasFeed() {
				continue
			}
			if health, _ := s.Health(provider.Key); health.Sending == 0 && round%idleFeedEvery != 0 {
				continue
			}
			if _, running := busy.LoadOrStore(provider.Key, true); !running {
				collectors.Go(func() {
					defer busy.Delete(provider.Key)
					s.collect(ctx, provider)
				})
			}
		}
	}, feedEvery)
}

func (s *Sender) collect(ctx context.Context, provider *accounts.Provider) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		more, err = provider.Account.Collect(ctx, func(reports []providers.Report) error {
			return s.Reports.TakeReports(ctx, provider.Origin(), providers.Ours(reports))
		})
		if err != nil {
			s.Log.Error(err, "Could not collect reports", "provider", provider.Key)
			return
		}
	}
}
