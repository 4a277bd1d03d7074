// Package gate is the check at each claim: erasure, suppression, preferences,
// consent and hours, by what is stored at that moment.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/audience/rules"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/internal/store"
)

// Gate implements sender.Gate.
type Gate struct {
	// DB is nil for an operator that has none.
	DB    *postgres.DB
	Types *audience.Types
	Links signing.Links
	Clock clock.PassiveClock
	Log   logr.Logger

	shared sharedLookups
	// Each kind of lookup has its own breaker, so that slow subscribers do not keep suppressions from being read.
	suppressions, people breaker
}

// candidate is a delivery at the gate, with what its type adds to it.
type candidate struct {
	*sender.Passage
	entry *content.Entry
	// spec is its NotificationType's, or nil.
	spec       *v1alpha1.NotificationTypeSpec
	purpose    v1alpha1.Purpose
	subscriber string
}

func newCandidate(passage *sender.Passage, entry *content.Entry, types map[string]*v1alpha1.NotificationTypeSpec) candidate {
	c := candidate{Passage: passage, entry: entry, spec: types[entry.NotificationType], purpose: entry.Purpose}
	if c.spec != nil && c.purpose == v1alpha1.PurposeService { // That is also what an entry has that names none.
		c.purpose = cmp.Or(c.spec.Purpose, c.purpose)
	}
	c.subscriber = erasure.Recipient(entry.Subscriber, c.Channel, c.To)
	return c
}

func (c *candidate) isMarketing() bool { return c.purpose == v1alpha1.PurposeMarketing }

// needsPerson reports whether the delivery may not go without its recipient's preferences or consent.
func (c *candidate) needsPerson() bool {
	unstoppable := c.purpose == v1alpha1.PurposeMandatory && c.entry.Priority == v1alpha1.PriorityCritical
	return c.isMarketing() || (c.subscriber != "" && c.entry.NotificationType != "" && !unstoppable)
}

// Admit implements sender.Gate.
func (g *Gate) Admit(ctx context.Context, view *store.View, passages []*sender.Passage) {
	if len(passages) == 0 {
		return
	}
	types := g.Types.In(view.Namespace)
	candidates := make([]candidate, len(passages))
	for i, passage := range passages {
		candidates[i] = newCandidate(passage, &view.Entries[passage.Index], types)
	}
	known := g.lookUp(ctx, view.Namespace, candidates)
	if known.err != nil && g.DB != nil {
		g.Log.V(1).Info("Could not look up recipients", "namespace", view.Namespace, "name", view.Name, "cause", known.err.Error())
	}
	for i := range candidates {
		candidates[i].Verdict = g.judge(view, &candidates[i], known)
	}
}

func (g *Gate) judge(view *store.View, c *candidate, known *facts) sender.Verdict {
	if deletion, deleted := known.deleted[c.subscriber]; deleted && deletion.Covers(view.Created, view.Object().GetLabels()) {
		return sender.Verdict{Action: sender.End, Reason: v1alpha1.ReasonCancelled, Detail: "Its subscriber was deleted."}
	}
	if entry := known.suppressed[suppression.Address{Channel: c.Channel, To: c.To}]; entry.Blocks(c.purpose) {
		return sender.Verdict{Action: sender.PassOver, Reason: v1alpha1.ReasonSuppressed, Detail: entry.Sentence()}
	}
	if verdict := g.obstacle(c, known); verdict.Action != sender.Send {
		return verdict
	}
	dropSuppressedCC(c, known)
	if c.spec == nil && !c.isMarketing() {
		return sender.Verdict{}
	}

	person, verdict := g.consult(c, known.recipients(c))
	switch {
	case !verdict.Until.IsZero():
		return sender.Verdict{Action: sender.Defer, Reason: verdict.Reason, Detail: verdict.Detail, Until: verdict.Until}
	case verdict.Reason == v1alpha1.ReasonNoConsent && person == nil:
		return sender.Verdict{Action: sender.PassOver, Reason: verdict.Reason, Detail: howToConsent(c)}
	case verdict.Reason != "":
		return sender.Verdict{Action: sender.PassOver, Reason: verdict.Reason, Detail: verdict.Detail}
	case c.isMarketing():
		return g.prepareMarking(view, c, person, known)
	default:
		return sender.Verdict{}
	}
}

// obstacle is what keeps a delivery from being judged by the rules at all.
func (g *Gate) obstacle(c *candidate, known *facts) sender.Verdict {
	switch {
	case c.isMarketing() && c.Channel == v1alpha1.ChannelAlimtalk:
		return sender.Verdict{Action: sender.PassOver, Reason: v1alpha1.ReasonInvalid, Detail: "Alimtalk may not carry marketing: send it by sms."}
	case c.isMarketing() && c.Email != nil && len(c.Email.CC) > 0:
		return sender.Verdict{Action: sender.End, Reason: v1alpha1.ReasonInvalid,
			Detail: "Marketing email cannot have a cc: each recipient needs consent, and a link of their own to unsubscribe."}
	case c.needsPerson() && g.DB == nil:
		return sender.Verdict{Action: sender.Wait, Reason: v1alpha1.ReasonDatabaseUnavailable,
			Detail: "It needs its recipient's preferences or consent, which Postgres keeps: set the operator's --database-url."}
	case known.err != nil && (c.needsPerson() || (g.onlyFalters(known.err) && c.entry.Priority != v1alpha1.PriorityCritical)):
		return sender.Verdict{Action: sender.Wait, Reason: v1alpha1.ReasonDatabaseUnavailable}
	case c.spec == nil && c.entry.NotificationType != "":
		return sender.Verdict{Action: sender.Wait, Reason: v1alpha1.ReasonNoType,
			Detail: fmt.Sprintf("NotificationType %q does not exist.", c.entry.NotificationType)}
	default:
		return sender.Verdict{}
	}
}

// onlyFalters tells a slow answer or a lost connection from an outage, which alone lets plain messages go unchecked.
func (g *Gate) onlyFalters(err error) bool {
	return errors.Is(err, postgres.ErrUnavailable) && g.DB.Up()
}

// consult applies the rules. Of several who share an address, it answers for the one who takes the delivery soonest.
func (g *Gate) consult(c *candidate, people []*directory.Person) (*directory.Person, rules.Verdict) {
	now := g.Clock.Now()
	if len(people) == 0 {
		return nil, rules.Judge(c.caseOf(nil), now)
	}
	chosen, best := people[0], rules.Judge(c.caseOf(people[0]), now)
	for _, person := range people[1:] {
		if verdict := rules.Judge(c.caseOf(person), now); !leavesOut(verdict) && (leavesOut(best) || verdict.Until.Before(best.Until)) {
			chosen, best = person, verdict
		}
	}
	return chosen, best
}

func leavesOut(verdict rules.Verdict) bool { return verdict.Reason != "" && verdict.Until.IsZero() }

func (c *candidate) caseOf(person *directory.Person) rules.Case {
	asked := rules.Case{TypeName: c.entry.NotificationType, Type: c.spec, Channel: c.Channel, To: c.To, Purpose: c.purpose, Priority: c.entry.Priority}
	if person != nil {
		asked.Subscriber = &person.Subscriber
	}
	return asked
}

func howToConsent(c *candidate) string {
	missing := "no subscriber has this address"
	if c.subscriber != "" {
		missing = "its subscriber does not exist"
	}
	return fmt.Sprintf(`Marketing needs consent, and %s. Record it with PUT subscribers/{id}: the address, and "consent": {%q: {"marketing": true}}.`,
		missing, c.Channel)
}

// dropSuppressedCC changes the options in place, since each passage has its own.
func dropSuppressedCC(c *candidate, known *facts) {
	if c.Email != nil {
		c.Email.CC = slices.DeleteFunc(c.Email.CC, func(cc string) bool {
			return known.suppressed[suppression.Address{Channel: c.Channel, To: cc}].Blocks(c.purpose)
		})
	}
}
