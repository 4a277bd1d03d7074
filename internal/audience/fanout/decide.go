package fanout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/rules"
)

// offer is one message's worth of events for one subscriber.
type offer struct {
	subscriber string
	// person is nil for a subscriber who does not exist.
	person *directory.Person
	kind   *kind
	// events are in their order. There are several only if they were held.
	events   []*event
	grouping int64
	// released is the channel that the events were held for. Without it the offer is new, and is for every channel.
	released v1alpha1.Channel
}

// address is where one delivery goes.
type address struct {
	to     string
	device *v1alpha1.Device
}

// decision is what becomes of an offer on one channel. With no reason it is sent
// to the addresses, with until it is held, and otherwise it is not sent at all.
type decision struct {
	cause
	until     time.Time
	addresses []address
}

// choices are the channels to decide on.
func (o *offer) choices() []rules.Choice {
	var subscriber *v1alpha1.Subscriber
	if o.person != nil {
		subscriber = &o.person.Subscriber
	}
	choices := rules.Channels(o.kind.name, o.kind.NotificationTypeSpec, subscriber)
	if o.released == "" {
		return choices
	}
	if i := slices.IndexFunc(choices, func(c rules.Choice) bool { return c.Channel == o.released }); i >= 0 {
		return choices[i : i+1]
	}
	return []rules.Choice{{Channel: o.released}}
}

// decide is pure. spent is what the subscriber has had on the channel, and may be nil.
func (o *offer) decide(channel v1alpha1.Channel, spent *debit, now time.Time) decision {
	if o.person == nil {
		return decision{cause: cause{Reason: v1alpha1.ReasonUnknownSubscriber}}
	}
	k, d := o.kind, decision{addresses: addressesOf(&o.person.Subscriber, channel)}
	verdict := rules.Judge(rules.Case{
		Subscriber: &o.person.Subscriber, TypeName: k.name, Type: k.NotificationTypeSpec, Channel: channel, To: d.firstAddress(),
	}, now)
	switch {
	case verdict.Reason != "" && verdict.Until.IsZero():
		d.cause = cause{verdict.Reason, verdict.Detail}
	case !k.usage.Serves(channel):
		d.cause = cause{v1alpha1.ReasonInvalid, fmt.Sprintf("MessageTemplate %q has no variant for the channel %q.", k.Template, channel)}
	case len(d.addresses) == 0:
		d.Reason = v1alpha1.ReasonNoAddress
	case o.released == "" && k.digests():
		d.Reason, d.until = v1alpha1.ReasonDigesting, now.Add(o.digestWindow(now))
	case verdict.Reason != "":
		d.cause, d.until = cause{verdict.Reason, verdict.Detail}, verdict.Until
	case k.Priority != v1alpha1.PriorityCritical:
		if d.until = spent.roomAt(capsOf(k.NotificationTypeSpec, channel), o.released == "", now); !d.until.IsZero() {
			d.Reason = v1alpha1.ReasonCapped
		}
	}
	return d
}

func (d *decision) firstAddress() string {
	if len(d.addresses) == 0 {
		return ""
	}
	return d.addresses[0].to
}

func (k *kind) digests() bool {
	return k.Digest != nil && k.Priority != v1alpha1.PriorityCritical && k.Priority != v1alpha1.PriorityHigh
}

// digestWindow leaves an event that expires soon the time to be sent.
func (o *offer) digestWindow(now time.Time) time.Duration {
	window := o.kind.Digest.Window.Or(0)
	if len(o.events) == 1 && !o.events[0].expiresAt.IsZero() {
		window = min(window, o.events[0].expiresAt.Sub(now)/2)
	}
	return window
}

func addressesOf(s *v1alpha1.Subscriber, channel v1alpha1.Channel) (addresses []address) {
	to := s.Addresses[channel]
	switch channel {
	case v1alpha1.ChannelEmail:
		to = s.Email
	case v1alpha1.ChannelSMS, v1alpha1.ChannelAlimtalk:
		to = s.Phone
	case v1alpha1.ChannelInApp:
		to = s.ID
	default:
	}
	if to != "" {
		return []address{{to: to}}
	}
	for _, device := range s.Devices {
		if browser := device.Platform == v1alpha1.PlatformWebPush; browser && channel == v1alpha1.ChannelWebPush {
			addresses = append(addresses, address{to: device.Token})
		} else if !browser && channel == v1alpha1.ChannelPush {
			addresses = append(addresses, address{device.Token, &v1alpha1.Device{Platform: device.Platform, App: device.App}})
		}
	}
	return addresses
}

// decideAll takes the offers in order, since each may use up a cap for the next.
func (p *pass) decideAll(ctx context.Context) (err error) {
	if p.debits, err = loadDebits(ctx, p.tx, p.namespaceUID, p.Types.In(p.namespace), p.offers); err != nil {
		return err
	}
	for i := range p.offers {
		o := &p.offers[i]
		for _, choice := range o.choices() {
			p.carryOut(o, choice, o.decide(choice.Channel, p.debits.of(o.subscriber, choice.Channel), p.now))
		}
	}
	return nil
}

func (p *pass) carryOut(o *offer, choice rules.Choice, d decision) {
	switch {
	case d.Reason == "":
		p.debits.charge(o.subscriber, choice.Channel, o.kind.name, p.now)
		for _, address := range d.addresses {
			p.sends = append(p.sends, send{offer: o, Choice: choice, address: address})
		}
	case !d.until.IsZero():
		if d.Reason == v1alpha1.ReasonCapped {
			d.until = d.until.Add(p.debits.overflow(o, choice.Channel))
		}
		for _, e := range o.events {
			p.hold(hold{event: e.uid, subscriber: o.subscriber, channel: choice.Channel, grouping: o.grouping, dueAt: d.until}, d.cause)
		}
	default:
		for _, e := range o.events {
			e.fail(1, d.cause)
		}
		p.unsent = append(p.unsent, unsent{o.events[len(o.events)-1], o.subscriber, choice.Channel, d.firstAddress(), d.cause})
	}
}
