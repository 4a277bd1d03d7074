package fanout

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/rules"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/tracing"
)

// ownBatchFrom is how many deliveries of one event on one channel get batches of their
// own, which say once what they have in common. Fewer share a batch with other events'.
const ownBatchFrom = 50

// send is one delivery that was decided on.
type send struct {
	*offer
	rules.Choice
	address
}

// lot is the sends that may be in one batch.
type lot struct {
	// event is nil, and channel empty, if they differ.
	event    *event
	channel  v1alpha1.Channel
	stream   string
	critical bool
}

// batch is a MessageBatch on its way into the outbox.
type batch struct {
	lot
	object *v1alpha1.MessageBatch
	sends  []*send
}

func (s *send) lot() lot {
	l := lot{channel: s.Channel, critical: s.kind.Priority == v1alpha1.PriorityCritical}
	if len(s.events) == 1 {
		l.event = s.events[0]
	}
	if s.released != "" {
		l.stream = streamOf(s.kind.name, s.released)
	}
	return l
}

func (p *pass) pack(ctx context.Context) error {
	sizes, needed := map[lot]int{}, map[*event]bool{}
	for i := range p.sends {
		s := &p.sends[i]
		sizes[s.lot()]++
		for _, e := range shown(s.events, s.kind.usage.Digest || s.listed()) {
			needed[e] = true
		}
	}
	if err := p.loadVariables(ctx, needed); err != nil {
		return err
	}

	var order []lot
	lots := map[lot][]*send{}
	for i := range p.sends {
		s := &p.sends[i]
		l := s.lot()
		if l.event == nil || sizes[l] < ownBatchFrom {
			l.event, l.channel = nil, ""
		} else if l.stream == "" {
			l.event.Channels |= channelBit(l.channel)
		}
		if lots[l] = append(lots[l], s); len(lots[l]) == 1 {
			order = append(order, l)
		}
		for _, e := range s.events {
			e.Open++
		}
	}
	for _, l := range order {
		if err := p.packLot(l, lots[l]); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) packLot(l lot, sends []*send) error {
	var defaults v1alpha1.DeliverySpec
	if l.event != nil {
		defaults = sends[0].common()
		defaults.Variables = variablesOf(sends[0].events, sends[0].kind.usage.Digest).values()
		// The archive answers for it, and a million people's batches need not stay in memory for a day.
		defaults.TTLAfterFinished = v1alpha1.NewDuration(0)
	} else if l.critical {
		defaults.Priority = v1alpha1.PriorityCritical
	}

	// A page that only just passes the usual size stays one batch, since each costs four writes.
	packer := content.NewPacker[*send](content.PackedTarget * 3 / 2)
	cut := func() {
		packed, sends := packer.Cut()
		p.batches = append(p.batches, &batch{lot: l, sends: sends, object: &v1alpha1.MessageBatch{
			ObjectMeta: p.batchMeta(l.event), Spec: v1alpha1.MessageBatchSpec{DeliverySpec: defaults, EntriesGzip: packed},
		}})
	}
	var line content.Line
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for _, s := range sends {
		entry := s.entry(l.event != nil)
		if s.listed() {
			p.list(s, entry)
		}
		line = content.Line{MessageSpec: *entry, Traceparent: s.takeTraceparent()}
		text.Reset()
		if err := encoder.Encode(&line); err != nil {
			return err
		}
		for packer.Added(append(packer.Lines, text.Bytes()...), s); packer.Full(); {
			cut()
		}
	}
	for packer.Len() > 0 {
		cut()
	}
	return nil
}

// common is what the deliveries of one message on one channel have in common, but for the variables.
func (s *send) common() v1alpha1.DeliverySpec {
	spec := s.kind.deliverySpec(s.Channel)
	// A digest is of use for as long as any of its events is.
	if !slices.ContainsFunc(s.events, func(e *event) bool { return e.expiresAt.IsZero() }) {
		last := slices.MaxFunc(s.events, func(a, b *event) int { return a.expiresAt.Compare(b.expiresAt) })
		spec.ExpiresAt = v1alpha1.NewTime(last.expiresAt)
	}
	return spec
}

func (k *kind) deliverySpec(channel v1alpha1.Channel) v1alpha1.DeliverySpec {
	return v1alpha1.DeliverySpec{
		Channel: channel, Template: k.Template, Priority: k.Priority, Purpose: k.Purpose, Category: k.name, NotificationType: k.name,
	}
}

func (s *send) entry(batchHasCommon bool) *v1alpha1.MessageSpec {
	entry := &v1alpha1.MessageSpec{To: s.to}
	var variables fields
	if !batchHasCommon {
		entry.DeliverySpec, variables = s.common(), variablesOf(s.events, s.kind.usage.Digest)
	}
	entry.Variables = variables.withSubscriber(&s.person.Subscriber, &s.kind.usage)
	entry.Subscriber, entry.Locale, entry.Provider, entry.Device = s.subscriber, s.person.Locale, s.Provider, s.device
	return entry
}

// takeTraceparent puts a digest into the trace of its newest event.
func (s *send) takeTraceparent() string {
	e := s.events[len(s.events)-1]
	if e.Traceparent == "" {
		return ""
	}
	e.Traced++
	return tracing.Share(e.Traceparent, e.Traced-1)
}

func (p *pass) batchMeta(own *event) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: p.namespace, Name: nameAfter(own, ""), Labels: map[string]string{v1alpha1.FanOutLabel: "true"}}
	if own != nil && len(validation.IsValidLabelValue(own.name)) == 0 {
		meta.Labels[v1alpha1.NotificationLabel] = own.name
	}
	return meta
}

// nameAfter gives a name that was never used. The outbox remembers it, so it need not be derived.
func nameAfter(e *event, infix string) string {
	const longestPrefix, randomLength = 40, 14
	prefix := "notifications"
	if e != nil {
		prefix = strings.TrimRight(e.name[:min(len(e.name), longestPrefix)], ".-")
	}
	return prefix + infix + "-" + strings.ToLower(rand.Text()[:randomLength])
}

// unsent is a subscriber who does not get a message on a channel.
type unsent struct {
	event      *event
	subscriber string
	channel    v1alpha1.Channel
	to         string
	cause
}

// recordUnsent lets history say why, at no cost to etcd.
func (p *pass) recordUnsent(ctx context.Context) error {
	for page := range slices.Chunk(p.unsent, v1alpha1.MaxBatchEntries) {
		own, batch := page[0].event, &archive.Unsent{}
		for _, u := range page {
			if u.event != own {
				own = nil
			}
			entry := v1alpha1.MessageSpec{To: u.to, DeliverySpec: p.kind(u.event.typeName).deliverySpec(u.channel)}
			entry.Subscriber = u.subscriber
			record := delivery.New()
			record.Fail(u.Reason, u.Detail, p.now)
			batch.Entries, batch.Records = append(batch.Entries, entry), append(batch.Records, record)
		}
		batch.Name = nameAfter(own, "-unsent")
		if err := p.Archive.RecordUnsent(ctx, p.tx, p.namespace, p.namespaceUID, batch); err != nil {
			return err
		}
	}
	return nil
}
