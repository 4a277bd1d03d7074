package sender

import (
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// batchReviewLinger lets a batch's bookkeeping share the write of a claim or of results.
	batchReviewLinger = 50 * time.Millisecond
	// admissionLinger does the same for its first status, while its lane takes batches about as fast as they come.
	admissionLinger = time.Second
	// briskPace is where that lane takes a batch within admissionLinger.
	briskPace = 500
	// recheckBudget is how often a batch that is marked StoreFull looks for room.
	recheckBudget = 5 * time.Second
)

// survey is one pass over a version of a job's records. It needs the job's lock.
type survey struct {
	sender *Sender
	job    *job
	view   *store.View
	now    time.Time

	// A batch's entries mostly ask the same questions, so the last answers are kept.
	template    string
	templateErr error
	route       routeKey
	routeHold   hold
}

// findings are what a survey found.
type findings struct {
	due    []counted[routeKey]
	groups []counted[group]
	// questions are for the vendors to be asked now.
	questions       []question
	needsReview     bool
	reviewWithin    time.Duration
	reviewUrgency   store.Urgency
	missingTemplate string
	// next is when to look again, or zero if only a new version can change anything.
	next time.Time
}

func (s *Sender) newSurvey(j *job, view *store.View, now time.Time) *survey {
	return &survey{sender: s, job: j, view: view, now: now}
}

func (v *survey) run() *findings {
	found := &findings{}
	batch, isBatch := v.view.Object().(*v1alpha1.MessageBatch)
	if isBatch {
		found.reviewWithin = batchReviewLinger
		if batch.Status.Reason == v1alpha1.ReasonStoreFull {
			v.lookAgainAt(found, v.now.Add(recheckBudget))
		}
	}
	var groups counter[group]
	var due counter[routeKey]
	for i := range v.view.Records {
		record := &v.view.Records[i]
		groups.add(v.groupOf(i, record), time.Time{})
		if record.Phase.Finished() || v.job.taken[i] {
			continue
		}
		policy := v.view.Policy(i)
		v.tryReview(found, i, record, &policy)
		if v.claimable(i, record, &policy) {
			due.add(v.routeOf(i, record), latest(v.view.Created, record.DueAt(&policy)))
		} else if record.Phase == v1alpha1.PhasePending && v.awaitsTemplate(i, record) != nil {
			found.missingTemplate = v.view.Entries[i].Template
		}
		v.noteTimes(found, i, record, &policy)
	}
	found.groups, found.due = groups.items, due.items
	if !found.needsReview && v.sender.Store.Outdated(v.view) {
		found.needsReview = true
		if isBatch && batch.Status.Total == 0 && len(found.due) > 0 && v.sender.paceFor(found.due[0].key.Need, v.now) >= briskPace {
			found.reviewWithin = admissionLinger
		}
	}
	return found
}

// tryReview notes whether a review would change a record, and whether a send waits for that.
func (v *survey) tryReview(found *findings, i int, record *delivery.Record, policy *delivery.Policy) {
	reviewed := *record
	if v.review(i, &reviewed, policy); reviewed.Equal(record) {
		return
	}
	found.needsReview = true
	if v.view.Entries[i].Priority == v1alpha1.PriorityCritical {
		found.reviewUrgency = store.Critical
	} else if reviewed.Step != record.Step || record.InFlight() {
		found.reviewUrgency = max(found.reviewUrgency, store.Normal)
	}
}

func (v *survey) noteTimes(found *findings, i int, record *delivery.Record, policy *delivery.Policy) {
	switch pollAt := v.nextPoll(i, record); {
	case record.InFlight():
		v.lookAgainAt(found, v.lapsesAt(i, record))
	case pollAt.After(v.now):
		v.lookAgainAt(found, pollAt)
	case !pollAt.IsZero():
		if len(found.questions) < questionsPerRound {
			found.questions = append(found.questions, v.questionOn(i, record))
		}
	default:
		v.lookAgainAt(found, record.NextReview(policy, v.now))
		v.lookAgainAt(found, v.pausedUntil(i, record))
	}
}

// lookAgainAt passes over what is overdue: that needs a review, which plans again when it is stored.
func (v *survey) lookAgainAt(found *findings, at time.Time) {
	if at.After(v.now) && (found.next.IsZero() || at.Before(found.next)) {
		found.next = at
	}
}

// review applies to an open record all that happens without a call to its vendor.
func (v *survey) review(i int, record *delivery.Record, policy *delivery.Policy) {
	switch {
	case record.InFlight():
		if !v.job.taken[i] && !v.now.Before(v.lapsesAt(i, record)) {
			record.Learn(policy, record.Claims, delivery.Result{
				Outcome: v1alpha1.OutcomeUnknown, Detail: "The process that was sending it stopped before it recorded an answer.",
			}, v.vendorOf(record), v.now)
		}
		return
	case !v.nextPoll(i, record).IsZero():
		return // The vendor gets a last question before its silence counts.
	case v.view.Entries[i].Err != nil && !policy.Cancelled:
		record.Fail(v1alpha1.ReasonInvalid, v.view.Entries[i].Err.Error(), v.now)
	}

	record.Review(policy, v.now)
	if !record.Due(policy, v.now) {
		return
	}
	if err := v.awaitsTemplate(i, record); err != nil {
		record.Hold(policy, v1alpha1.ReasonNoTemplate, err.Error(), v.now)
	} else if v.awaitsKeys(i, record) {
		record.Hold(policy, v1alpha1.ReasonDatabaseUnavailable, "", v.now)
	} else if hold := v.holdOf(v.routeOf(i, record)); hold.reason != "" {
		record.Unblock(hold.servedAt)
		record.Hold(policy, hold.reason, hold.detail, v.now)
	}
}

// claimable reports whether a delivery needs nothing but a lane.
func (v *survey) claimable(i int, record *delivery.Record, policy *delivery.Policy) bool {
	return record.Due(policy, v.now) && v.view.Entries[i].Err == nil && v.awaitsTemplate(i, record) == nil && !v.now.Before(v.pausedUntil(i, record))
}

// pausedUntil is when to try again after something other than a provider stood in a claim's way.
func (v *survey) pausedUntil(i int, record *delivery.Record) time.Time {
	until := latest(v.job.claimsRetryAt, v.job.gateRetryAt[i])
	switch {
	case !needsBinding(v.view, i, record):
		return until
	case v.sender.liveKeys != nil && !v.sender.liveKeys.complete.Load():
		return v.now.Add(tick)
	default:
		return latest(until, v.job.keysRetryAt)
	}
}

func (v *survey) awaitsTemplate(i int, record *delivery.Record) error {
	entry := &v.view.Entries[i]
	if entry.Template == "" || entry.Step(record.Step).Content != nil {
		return nil
	}
	if entry.Template != v.template {
		v.template, v.templateErr = entry.Template, v.sender.Templates.Check(v.view.Namespace, entry.Template)
	}
	return v.templateErr
}

func (v *survey) awaitsKeys(i int, record *delivery.Record) bool {
	return needsBinding(v.view, i, record) && v.now.Before(v.job.keysRetryAt)
}

func (v *survey) holdOf(key routeKey) hold {
	if key != v.route {
		v.route, v.routeHold = key, v.sender.holdOf(key)
	}
	return v.routeHold
}

func (v *survey) needOf(i int, record *delivery.Record) accounts.Need {
	step := v.view.Entries[i].Step(record.Step)
	need := accounts.Need{Namespace: v.view.Namespace, Channel: step.Channel, Provider: step.Provider}
	if step.Device != nil {
		need.Device = *step.Device
	}
	return need
}

func (v *survey) routeOf(i int, record *delivery.Record) routeKey {
	entry := &v.view.Entries[i]
	key := routeKey{Need: v.needOf(i, record), priority: entry.Priority, inBatch: v.view.Kind == store.KindBatch}
	key.ahead = key.inBatch && entry.OnUnknownOutcome != v1alpha1.UnknownOutcomeFail
	key.passOver, _ = record.Stumbled()
	return key
}

func (v *survey) groupOf(i int, record *delivery.Record) group {
	g := group{phase: record.Phase, reason: record.Reason}
	if attempt, ok := record.Decisive(); ok && record.Phase != v1alpha1.PhasePending {
		g.provider = v.sender.Accounts.KeyOf(v.view.Namespace, attempt.Provider)
	} else if record.Phase == v1alpha1.PhasePending {
		g.need = v.needOf(i, record)
	}
	return g
}

// providerOf returns the provider of the latest attempt, or nil if it cannot be called.
func (v *survey) providerOf(record *delivery.Record) *accounts.Provider {
	attempt, _ := record.Latest()
	provider := v.sender.Accounts.Lookup(v.sender.Accounts.KeyOf(v.view.Namespace, attempt.Provider))
	if provider == nil || provider.Account == nil {
		return nil
	}
	return provider
}

func (v *survey) vendorOf(record *delivery.Record) delivery.Vendor {
	if provider := v.providerOf(record); provider != nil {
		return provider.Account.Vendor()
	}
	return delivery.Vendor{}
}

// lapsesAt is when the holder of a claim can no longer be sending. The lease is
// counted from when this process saw the claim, so no two clocks need agree.
func (v *survey) lapsesAt(i int, record *delivery.Record) time.Time {
	known, ok := v.job.orphans[i]
	if !ok || known.claim != record.Claims {
		attempt, _ := record.Latest()
		known = orphan{claim: record.Claims, lapsesAt: v.view.ObservedAt.Add(record.Deadline.Sub(attempt.Time))}
		if v.job.orphans == nil {
			v.job.orphans = map[int]orphan{}
		}
		v.job.orphans[i] = known
	}
	return known.lapsesAt
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
