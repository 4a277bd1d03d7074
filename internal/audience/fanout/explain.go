package fanout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/rules"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// ErrUnusableType means that a NotificationType or its template is missing or broken.
var ErrUnusableType = errors.New("the type cannot be sent")

// Question is a Notification that is only imagined.
type Question struct {
	Namespace, Subscriber, Type string
	Actor                       *v1alpha1.Actor
	Variables                   *v1alpha1.Values
	At                          time.Time
}

// Explain makes the decisions that a Notification would meet, and changes nothing.
func (e *Engine) Explain(ctx context.Context, q Question) (explanation v1alpha1.Explanation, err error) {
	k := e.kindOf(q.Namespace, q.Type)
	if k.lacks != "" {
		return explanation, fmt.Errorf("%w: %s", ErrUnusableType, k.detail)
	}
	imagined := &event{actor: q.Actor}
	if q.Variables != nil {
		imagined.variables = q.Variables.Raw
	}
	o := offer{subscriber: postgres.Text(q.Subscriber), kind: k, events: []*event{imagined}}
	err = e.read(ctx, q.Namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		people, err := directory.Load(ctx, tx, uid, []string{o.subscriber}, k.needs())
		if o.person = people[o.subscriber]; o.person == nil {
			return cmp.Or(err, directory.ErrNotFound)
		}
		spent, err := loadDebits(ctx, tx, uid, e.Types.In(q.Namespace), []offer{o})
		if err != nil {
			return err
		}
		explanation = v1alpha1.Explanation{Subscriber: q.Subscriber, Type: q.Type, At: *v1alpha1.NewTime(q.At), Locale: o.person.Locale, Timezone: o.person.Timezone}
		for _, choice := range o.choices() {
			d := o.foresee(choice.Channel, spent.of(o.subscriber, choice.Channel), q.At)
			suppressed, err := suppression.Find(ctx, tx, uid, d.suppressionKeys(choice.Channel))
			if err != nil {
				return err
			}
			explanation.Deliveries = append(explanation.Deliveries, e.describe(q.Namespace, &o, choice, d, suppressed)...)
		}
		return nil
	})
	return explanation, err
}

// foresee follows a digest to its end, where quiet hours or a cap may hold it further.
func (o *offer) foresee(channel v1alpha1.Channel, spent *debit, at time.Time) decision {
	d := o.decide(channel, spent, at)
	if d.Reason == v1alpha1.ReasonDigesting {
		later := *o
		later.released = channel
		if then := later.decide(channel, spent, d.until); then.Reason != "" {
			return then
		}
	}
	return d
}

func (d *decision) suppressionKeys(channel v1alpha1.Channel) (keys []suppression.Address) {
	for _, address := range d.addresses {
		keys = append(keys, suppression.Address{Channel: channel, To: address.to})
	}
	return keys
}

// describe adds to a decision what the sender would find, for each address.
func (e *Engine) describe(namespace string, o *offer, choice rules.Choice, d decision, suppressed map[suppression.Address]suppression.Entry) (described []v1alpha1.Foreseen) {
	if len(d.addresses) == 0 {
		d.addresses = []address{{}}
	}
	for _, address := range d.addresses {
		why, foreseen := d.cause, v1alpha1.Foreseen{Channel: choice.Channel, To: address.to, Outcome: v1alpha1.WouldLeaveOut}
		entry, listed := suppressed[suppression.Address{Channel: choice.Channel, To: address.to}]
		switch {
		case d.Reason != "" && d.until.IsZero():
		case listed && entry.Blocks(cmp.Or(o.kind.Purpose, v1alpha1.PurposeService)):
			why = cause{v1alpha1.ReasonSuppressed, entry.Sentence()}
		default:
			why = cmp.Or(why, e.foreseeSending(namespace, &send{offer: o, Choice: choice, address: address}, &foreseen))
			if foreseen.Outcome = v1alpha1.WouldSend; why.Reason != "" {
				foreseen.Outcome = v1alpha1.WouldHold
			}
			if !d.until.IsZero() {
				foreseen.Until = v1alpha1.NewTime(d.until)
			}
		}
		foreseen.Reason, foreseen.Message = why.Reason, cmp.Or(why.Detail, delivery.Sentence(v1alpha1.PhasePending, why.Reason))
		if why.Reason == "" {
			foreseen.Message = "It is sent at once."
		}
		described = append(described, foreseen)
	}
	return described
}

// foreseeSending fills in the provider and the text, and returns why the delivery would wait for the former.
func (e *Engine) foreseeSending(namespace string, s *send, foreseen *v1alpha1.Foreseen) cause {
	entry := s.entry(false)
	if text, err := e.Templates.Render(namespace, entry.Template, s.Channel, entry.Locale, entry.Variables); err != nil {
		foreseen.ContentError = err.Error()
	} else {
		foreseen.Content = &text
	}
	need := accounts.Need{Namespace: namespace, Channel: s.Channel, Provider: s.Provider}
	if s.device != nil {
		need.Device = *s.device
	}
	candidates := e.Accounts.Candidates(need)
	for _, provider := range candidates {
		if provider.Account != nil && !provider.Spec.Suspend {
			foreseen.Provider = provider.Key.Name
			return cause{}
		}
	}
	if len(candidates) > 0 {
		return cause{Reason: v1alpha1.ReasonProviderUnavailable}
	}
	return cause{Reason: v1alpha1.ReasonNoProvider}
}
