package sender

import (
	"context"
	"strconv"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// outcomeLinger is the longest that the outcome of a send claimed ahead waits for
// a write. Mostly the batch's next claim carries it sooner.
const outcomeLinger = 250 * time.Millisecond

// work sends a ticket that has a slot, and goes on with the lane's next while there is one.
func (s *Sender) work(t *ticket) {
	for t != nil {
		// The timeout counts from before the check, so no pause after it can carry the send past its claim.
		if t.request.BegunAt = time.Now(); t.stillWanted(t.request.BegunAt) {
			t = s.finish(t, s.send(t))
		} else {
			t = s.finish(t, nil)
		}
	}
}

// stillWanted checks what may have changed while a claim waited for its slot.
func (t *ticket) stillWanted(now time.Time) bool {
	// Only a claim that was made on creation comes before the gate. If it is given back, the next one records why.
	if !t.admitted() || !now.Before(t.run.startBy) || !now.Before(t.request.ExpiresAt) {
		return false
	}
	latest := t.run.job.object.Latest()
	if latest == nil {
		return false
	}
	if latest.GetGeneration() == t.run.view.Object().GetGeneration() {
		return true
	}
	view, err := t.run.job.object.View()
	if err != nil {
		return false
	}
	policy := view.Policy(t.index)
	return !policy.Cancelled && !policy.Suspended
}

func (s *Sender) send(t *ticket) *delivery.Result {
	r, request := t.run, &t.request
	request.ID, request.Attempt = r.view.ID(t.index).String(), int(t.claim)
	request.DedupeKey = string(r.view.Object().GetUID()) + "-" + strconv.Itoa(t.index) + "-" + strconv.Itoa(int(t.step))
	request.Reference = r.view.Reference(t.index, t.claim).String()
	if r.provider.Account.TakesReports() {
		request.ReportURL = s.Links.Report(r.provider.Key, request.Reference)
	}
	s.track(t)

	// A send that has begun is finished and recorded even while the operator stops.
	span := t.startSpan()
	result := r.provider.Account.Send(context.Background(), request)
	span.End(result.Outcome)
	r.lane.metrics.observe(result.Outcome, time.Since(request.BegunAt))
	if log := s.Log.V(1); log.Enabled() {
		log.Info("Called the vendor", "namespace", r.key.Namespace, "id", request.ID, "to", content.Mask(request.To),
			"provider", r.provider.Key.Name, "outcome", result.Outcome, "code", result.Code)
	}
	s.noteRefusal(t, result)
	t.request.Content = v1alpha1.Content{} // The text need not wait for the write.
	return &result
}

// finish frees a ticket's slot and submits its result, which is nil if the vendor
// was not called. It returns the next ticket for the same worker.
func (s *Sender) finish(t *ticket, result *delivery.Result) *ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, now := t.run.lane, time.Now()
	l.window.inFlight--
	if result == nil {
		s.release(t)
	} else {
		s.record(t, *result, now)
	}
	next := s.nextTicket(l, now)
	s.pump(l, now)
	return next
}

func (s *Sender) record(t *ticket, result delivery.Result, now time.Time) {
	r, l := t.run, t.run.lane
	pace, wasClosed := l.pace.count(now), l.circuit.closed()
	if r.key.ahead && !delivery.ProviderFault(result.Outcome) {
		l.pace.add(now)
	}
	if served(result) {
		l.servedAt = now
	} else if wasClosed && isOwnFault(result.Outcome, t.failedBefore, l.servedAt) {
		result.RecipientOnly = true
	}
	var refunds []witness
	// An old account's failure says nothing of the new one, nor does a pause of this process of the vendor.
	if l.provider == r.provider && (r.probe || now.Before(r.startBy.Add(r.provider.Account.Config.Timeout()))) {
		refunds = l.circuit.observe(observation{
			witness: witness{job: r.job, index: t.index, claim: t.claim},
			result:  result, probe: r.probe,
		}, pace, now)
	}
	if !l.circuit.closed() && result.Outcome == v1alpha1.OutcomeVendorError {
		result.Outcome = v1alpha1.OutcomeOutage
	}

	vendor := r.provider.Account.Vendor()
	vendor.Rivals = r.rivals
	servedAt := l.servedAt
	s.settle(t, func(record *delivery.Record, policy delivery.Policy, now time.Time) {
		if !result.RecipientOnly && record.InFlight() {
			record.Unblock(servedAt)
		}
		record.Learn(&policy, t.claim, result, vendor, now)
	})
	for _, w := range refunds {
		w.job.object.Submit(store.Change{Urgency: store.Normal, Apply: func(draft *store.Draft) {
			policy := draft.Policy(w.index)
			draft.Records[w.index].Refund(&policy, w.claim, draft.Now)
		}})
	}
	if l.circuit.closed() != wasClosed {
		s.noteCircuit(l)
	}
}

func (s *Sender) noteCircuit(l *lane) {
	s.census.changed = true
	if l.circuit.closed() {
		s.Log.Info("Circuit closed", "provider", l.provider.Key)
	} else {
		s.Log.Info("Circuit opened", "provider", l.provider.Key, "cause", l.circuit.lastFailure)
	}
	s.maintainSoon()
}

// release gives back a claim that was not used. It needs the sender's lock.
func (s *Sender) release(t *ticket) {
	if t.run.probe {
		t.run.lane.circuit.probing = false
	}
	s.settle(t, func(record *delivery.Record, policy delivery.Policy, now time.Time) {
		record.Release(t.claim)
		record.Review(&policy, now)
	})
}

// settle stores the end of a claim, and only then frees its room in the window.
// It needs the sender's lock.
func (s *Sender) settle(t *ticket, apply func(*delivery.Record, delivery.Policy, time.Time)) {
	r, l := t.run, t.run.lane
	change := store.Change{Urgency: r.urgency()}
	if r.key.ahead {
		l.lingering[r.job]++
	}
	r.job.unsettled--
	if r.key.ahead && s.running.Load() && s.standing.Load().Holds(r.place) && (r.job.unsettled > 0 || len(r.job.backlogs) > 0) {
		change.Within = outcomeLinger
	}

	stillOpen := false
	change.Apply = func(draft *store.Draft) {
		record := &draft.Records[t.index]
		apply(record, draft.Policy(t.index), draft.Now)
		stillOpen = !record.Phase.Finished()
	}
	change.Done = func(error) {
		r.job.mu.Lock()
		r.job.giveBack(t.index)
		if stillOpen {
			s.planSoonLocked(r.job)
		}
		r.job.mu.Unlock()

		s.mu.Lock()
		defer s.mu.Unlock()
		l.window.hold(classOf(&r.key), -1)
		if r.key.ahead {
			if l.lingering[r.job]--; l.lingering[r.job] == 0 {
				delete(l.lingering, r.job)
			}
		}
		s.pump(l, time.Now())
		s.countUnrecorded(r, -1)
	}
	r.job.object.Submit(change)
}
