package sender

import (
	"context"
	"runtime"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/providers"
)

// A delivery that the gate has wait is tried again after a tenth of its age, within these bounds.
const (
	shortestPause = time.Second
	longestPause  = time.Minute
)

// composeTogether is how many deliveries are worth handing to another core.
const composeTogether = 64

// Gate decides at every claim whether a delivery's recipient is to get it now.
type Gate interface {
	// Admit gives each passage its verdict.
	Admit(ctx context.Context, view *store.View, passages []*Passage)
}

// Passage is one delivery at the gate.
type Passage struct {
	Index int
	// The gate may shorten the cc of Outgoing.
	content.Outgoing

	Verdict Verdict
	// Marking is nil unless the law wants something in the text.
	Marking Marking
}

// Marking adds to a delivery what marketing must carry.
type Marking interface {
	// Variables are offered to the template. They may be nil.
	Variables() *v1alpha1.Values
	// Mark changes a request that has its text. advertising is the provider's, and may be nil.
	Mark(request *providers.Request, advertising *v1alpha1.Advertising) Verdict
}

// Verdict is the gate's word on a delivery. The zero one lets it go.
type Verdict struct {
	Action Action
	Reason v1alpha1.Reason
	Detail string
	// Until goes with Defer.
	Until time.Time
}

// Action is what becomes of a delivery at the gate.
type Action uint8

// The actions.
const (
	Send Action = iota
	// Wait asks the gate again soon.
	Wait
	// Defer asks it again at a given time.
	Defer
	// PassOver goes on to the next fallback, if there is one.
	PassOver
	// End tries no fallback.
	End
)

func (v *Verdict) apply(record *delivery.Record, policy *delivery.Policy, now time.Time) {
	switch v.Action {
	case Send:
	case Wait:
		record.Hold(policy, v.Reason, v.Detail, now)
	case Defer:
		record.Defer(policy, v.Until, v.Reason, v.Detail, now)
	case PassOver:
		record.PassOver(policy, v.Reason, v.Detail, now)
	case End:
		record.Fail(v.Reason, v.Detail, now)
	}
}

// prepare makes the requests of a run, so that one that is bad or unwanted costs no attempt.
// Only what passes the gate is rendered.
func (s *Sender) prepare(r *run) {
	passages := make([]*Passage, 0, len(r.tickets))
	for _, t := range r.tickets {
		var err error
		t.passage.Index = t.index
		if t.passage.Outgoing, err = r.view.Entries[t.index].Address(t.step, s.regionOf(r.provider)); err != nil {
			t.refuseAsInvalid(err)
		} else {
			passages = append(passages, &t.passage)
		}
	}
	s.Gate.Admit(s.lifetime, r.view, passages)
	// A heavy template would otherwise hold a lane to the pace of one core.
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(r.tickets), func(n int) {
		if t := r.tickets[n]; t.admitted() {
			s.compose(t)
		}
	}, workqueue.WithChunkSize(composeTogether))
}

func (t *ticket) admitted() bool { return t.refusal.reason == "" && t.passage.Verdict.Action == Send }

// pauseWaiting keeps the deliveries that the gate has wait from being claimed again at once. It needs the job's lock.
func (r *run) pauseWaiting() {
	for _, t := range r.tickets {
		if t.passage.Verdict.Action != Wait {
			continue
		}
		if r.job.gateRetryAt == nil {
			r.job.gateRetryAt = map[int]time.Time{}
		}
		policy := r.view.Policy(t.index)
		age := time.Since(latest(r.view.Created, r.view.Records[t.index].DueAt(&policy)))
		// Whole seconds let the runs of a batch wake together.
		r.job.gateRetryAt[t.index] = time.Now().Add(min(max(age/10, shortestPause), longestPause)).Round(time.Second)
	}
}
