package fanout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// pageSize is how many subscribers the walks of one pass handle together.
	pageSize = v1alpha1.MaxBatchEntries
	// firstPage is small, so that the first message leaves soon.
	firstPage = 100
	// window is how many deliveries may wait for the sender on a channel before no more are made.
	window = 5 * v1alpha1.MaxBatchEntries
)

var priorities = v1alpha1.Priorities()

// walk offers each Notification to the next of its subscribers, in the order of their ids.
// Whoever follows a topic throughout is passed exactly once, however it changes meanwhile.
func (p *pass) walk(ctx context.Context) error {
	// Those that have waited longest for a page, the new ones among them, go first.
	slices.SortStableFunc(p.advances, func(a, b *advance) int {
		return cmp.Or(cmp.Compare(p.rank(a.event), p.rank(b.event)), cmp.Compare(a.event.WalkedAt, b.event.WalkedAt), compareEvents(a.event, b.event))
	})
	room := pageSize
	for _, a := range p.advances {
		if err := p.applyControls(ctx, a); err != nil {
			return err
		}
		if a.waits = p.obstacle(a); a.event.Walked || a.waits.Reason != "" || p.hasEnoughWaiting(a) {
			continue
		}
		if room > 0 {
			handled, err := p.walkPage(ctx, a, room)
			if err != nil {
				return err
			}
			room -= handled
		}
		a.more = a.more || !a.event.Walked
	}
	return nil
}

func (p *pass) rank(e *event) int {
	return slices.Index(priorities, cmp.Or(p.kind(e.typeName).Priority, v1alpha1.PriorityNormal))
}

// obstacle is what keeps a Notification from its subscribers for now.
func (p *pass) obstacle(a *advance) cause {
	switch k := p.kind(a.event.typeName); {
	case a.event.Suspended && !a.event.Cancelled:
		return cause{v1alpha1.ReasonSuspended, "It is suspended."}
	case a.event.Walked && a.event.Held == 0:
		return cause{}
	case p.now.Before(a.object.Spec.SendAt.Or(time.Time{})):
		return cause{Reason: v1alpha1.ReasonScheduled}
	case k.lacks != "":
		return cause{k.lacks, k.detail}
	case !a.event.Walked && !hasRoom(p.Store.Budget(), p.namespace, k.Priority, a.event.Open == 0):
		return cause{v1alpha1.ReasonStoreFull, "The namespace is past its share of the store budget, so it waits for room."}
	default:
		return cause{}
	}
}

// hasRoom reports whether more batches may be made. Once intake has stopped, work goes on a page at a
// time, when its last has left: open Notifications may be what fills the store, and only their end makes room.
func hasRoom(budget *store.Budget, namespace string, priority v1alpha1.Priority, idle bool) bool {
	return budget.Admits(namespace, priority) || (idle && budget.LetsSend(namespace) && budget.Admits(namespace, v1alpha1.PriorityCritical))
}

// hasEnoughWaiting is false while any channel could run dry, so that a slow one does not hold up a fast one.
func (p *pass) hasEnoughWaiting(a *advance) bool {
	waiting := map[v1alpha1.Channel]int32{}
	for _, open := range a.open {
		waiting[open.channel] += open.counts.Pending
	}
	for _, channel := range allChannels {
		if a.event.Channels&channelBit(channel) != 0 && waiting[channel] < window {
			return false
		}
	}
	return a.event.Channels != 0
}

// walkPage returns how many subscribers it looked at.
func (p *pass) walkPage(ctx context.Context, a *advance, limit int) (int, error) {
	e, to := a.event, &a.object.Spec.To
	k := p.kind(e.typeName)
	if e.Cursor == "" && to.Topic != "" {
		limit = min(limit, firstPage)
	}
	var page []offer
	if to.Topic == "" {
		var ids []string
		ids, e.Cursor = pageOf(to.Subscribers, e.Cursor, limit)
		for _, id := range ids {
			page = append(page, offer{subscriber: id})
		}
	} else {
		people, next, err := directory.TopicPage(ctx, p.tx, p.namespaceUID, postgres.Text(to.Topic), e.Cursor, limit, k.needs())
		if err != nil {
			return 0, err
		}
		e.Cursor, page = next, make([]offer, len(people))
		for i, person := range people {
			page[i] = offer{subscriber: person.ID, person: person}
		}
	}

	except, alone := sets.New(to.Except...), []*event{e}
	grouping := groupingOf(e.withVariables(a.object), k.Digest)
	for _, o := range page {
		if !except.Has(o.subscriber) {
			o.kind, o.events, o.grouping = k, alone, grouping
			p.offers = append(p.offers, o)
			e.Handled++
		}
	}
	e.Walked, e.WalkedAt = e.Cursor == "", p.now.UnixMilli()
	return len(page), nil
}

// withVariables spares reading from Postgres what the object has.
func (e *event) withVariables(object *v1alpha1.Notification) []byte {
	if object.Spec.Variables != nil {
		e.variables = object.Spec.Variables.Raw
	}
	return e.variables
}

// pageOf pages through named subscribers as the directory does through a topic.
func pageOf(named []string, after string, limit int) (ids []string, next string) {
	for _, id := range named {
		if id = postgres.Text(id); id > after {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > limit {
		return ids[:limit], ids[limit-1]
	}
	return ids, ""
}

// needs is what must be known of a subscriber to send the type.
func (k *kind) needs() (parts directory.Parts) {
	if k.usage.Serves(v1alpha1.ChannelPush) || k.usage.Serves(v1alpha1.ChannelWebPush) {
		parts |= directory.WithDevices
	}
	if k.usage.ReadsSubscriber("attributes") {
		parts |= directory.WithAttributes
	}
	return parts
}

// loadPeople finds the subscribers of the offers that came without one.
func (p *pass) loadPeople(ctx context.Context) error {
	var parts directory.Parts
	ids := sets.New[string]()
	for i := range p.offers {
		if o := &p.offers[i]; o.person == nil {
			parts |= o.kind.needs()
			ids.Insert(o.subscriber)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	people, err := directory.Load(ctx, p.tx, p.namespaceUID, ids.UnsortedList(), parts)
	for i := range p.offers {
		if o := &p.offers[i]; o.person == nil {
			o.person = people[o.subscriber]
		}
	}
	return err
}
