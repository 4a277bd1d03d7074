package sender

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/providers"
)

const (
	// startWithin is how long after asking for a claim its send may still begin.
	startWithin = 5 * time.Second
	// retryClaimsAfter keeps an object that the API server will not write from taking up its lane.
	retryClaimsAfter = 10 * time.Second
)

// run is the deliveries of one job that a lane claims in one write.
type run struct {
	job      *job
	place    shard.Place
	key      routeKey
	lane     *lane
	provider *accounts.Provider
	probe    bool
	// rivals is how many other providers could have taken it.
	rivals int32
	// reservedAt is when its lane gave it room.
	reservedAt time.Time

	// view keeps the object unpacked while the run lasts.
	view    *store.View
	tickets []*ticket
	// startBy is on the monotonic clock, and counts from before the claim was first written.
	startBy time.Time
}

// ticket is one delivery in a run.
type ticket struct {
	run     *run
	index   int
	step    int32
	request providers.Request
	passage Passage
	// refusal is why the delivery ends instead of being claimed.
	refusal refusal
	// skipped is true if the delivery can be neither claimed nor ended now.
	skipped bool
	// claim is 0 unless the delivery is claimed.
	claim int32
	// failedBefore is when the delivery last failed at this provider, or zero.
	failedBefore time.Time
}

type refusal struct {
	reason v1alpha1.Reason
	detail string
}

func (r *run) urgency() store.Urgency {
	if r.key.critical() {
		return store.Critical
	}
	return store.Normal
}

// claim prepares up to granted of a job's due deliveries, and stores their claims.
func (s *Sender) claim(r *run, granted int) {
	s.pick(r, granted)
	if len(r.tickets) == 0 {
		s.claimed(r, granted, nil)
		return
	}
	s.prepare(r)
	s.bindKeys(r)
	r.job.object.Submit(store.Change{
		Apply:   func(draft *store.Draft) { s.applyClaims(r, draft) },
		Done:    func(err error) { s.claimed(r, granted, err) },
		Urgency: r.urgency(), Refusable: true,
	})
}

// pick takes the job's next due deliveries on the run's route.
func (s *Sender) pick(r *run, granted int) {
	j := r.job
	j.mu.Lock()
	defer j.mu.Unlock()
	if s.roleOf(j) != roleSend {
		return
	}
	view, err := j.object.View()
	if err != nil || len(view.Records) != len(j.taken) {
		return
	}
	r.view = view
	survey := s.newSurvey(j, view, time.Now())
	start, tickets := j.cursor, make([]ticket, granted)
	for n := 0; n < len(view.Records) && len(r.tickets) < granted; n++ {
		i := (start + n) % len(view.Records)
		record := &view.Records[i]
		if j.taken[i] || record.Phase != v1alpha1.PhasePending {
			continue
		}
		if policy := view.Policy(i); survey.claimable(i, record, &policy) && survey.routeOf(i, record) == r.key {
			j.taken[i], j.cursor = true, i+1
			t := &tickets[len(r.tickets)]
			t.run, t.index, t.step, t.failedBefore = r, i, record.Step, record.LastFailedAt(r.provider.ID(view.Namespace))
			r.tickets = append(r.tickets, t)
		}
	}
}

// compose renders the text of a ticket that has passed the gate.
func (s *Sender) compose(t *ticket) {
	view := t.run.view
	entry, out := &view.Entries[t.index], &t.passage
	var variables *v1alpha1.Values
	if out.Marking != nil {
		variables = out.Marking.Variables()
	}
	text, err := entry.Text(t.step, view.Namespace, s.Templates, variables)
	if err != nil {
		// The template may have been removed or broken since the survey.
		t.skipped = entry.Step(t.step).Content == nil && s.Templates.Check(view.Namespace, entry.Template) != nil
		t.refuseAsInvalid(err)
		return
	}
	request, policy := &t.request, view.Policy(t.index)
	request.Namespace, request.Category = view.Namespace, entry.Category
	request.Channel, request.To, request.Device, request.Content, request.Email = out.Channel, out.To, out.Device, text, out.Email
	request.Priority, request.Sensitive, request.ExpiresAt = entry.Priority, entry.Sensitive, view.Records[t.index].ExpiresAt(&policy)
	if out.Marking != nil {
		out.Verdict = out.Marking.Mark(request, t.run.provider.Spec.Advertising)
	}
}

func (t *ticket) refuseAsInvalid(err error) {
	if t.step > 0 {
		err = fmt.Errorf("fallback[%d]: %w", t.step-1, err)
	}
	t.refusal = refusal{v1alpha1.ReasonInvalid, err.Error()}
}

// regionOf is where the national phone numbers that a provider is given belong.
func (s *Sender) regionOf(provider *accounts.Provider) string {
	return cmp.Or(provider.Account.Traits.Region, s.DefaultRegion)
}

func (s *Sender) claimOf(r *run) delivery.Claim {
	return delivery.Claim{
		Claimant: s.process, Provider: r.provider.ID(r.key.Namespace), Channel: r.key.Channel,
		Lease: startWithin + r.provider.Account.Config.Timeout(),
	}
}

func (s *Sender) applyClaims(r *run, draft *store.Draft) {
	claim, keptAny := s.claimOf(r), false
	for _, t := range r.tickets {
		record, policy := &draft.Records[t.index], draft.Policy(t.index)
		switch {
		case t.skipped:
		case t.refusal.reason != "":
			if record.Step == t.step && record.Due(&policy, draft.Now) {
				record.Fail(t.refusal.reason, t.refusal.detail, draft.Now)
			}
		case !t.admitted():
			if record.Step == t.step && record.Due(&policy, draft.Now) {
				t.passage.Verdict.apply(record, &policy, draft.Now)
			}
		case t.claim != 0 && record.Claims == t.claim && record.Claimant == s.process:
			keptAny = true // An earlier write was stored, though its reply was lost.
		default:
			claim.Step = t.step
			t.claim = record.Claim(&policy, claim, draft.Now)
		}
	}
	if !keptAny {
		r.startBy = time.Now().Add(startWithin)
	}
}

// claimed hands a run's stored claims to its lane, and returns the room that it did not use.
func (s *Sender) claimed(r *run, granted int, err error) {
	var claims []*ticket
	r.job.mu.Lock()
	if err != nil {
		r.job.claimsRetryAt = time.Now().Add(retryClaimsAfter)
	}
	for _, t := range r.tickets {
		if err == nil && t.claim != 0 {
			claims = append(claims, t)
		} else {
			r.job.giveBack(t.index)
		}
	}
	r.pauseWaiting()
	r.tickets = nil
	unused := granted - len(claims)
	if unused > 0 {
		s.planLocked(r.job)
	}
	r.job.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	l, c := r.lane, classOf(&r.key)
	r.job.unsettled += len(claims)
	if r.probe && len(claims) == 0 {
		l.circuit.probing = false
	}
	if c.ahead() && len(claims) > 0 {
		l.window.claimTook = time.Since(r.reservedAt)
	}
	l.ready[c] = append(l.ready[c], claims...)
	s.returnRoom(r, unused)
}
