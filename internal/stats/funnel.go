package stats

import "github.com/pabal-dev/pabal/api/v1alpha1"

// route is a provider on one channel.
type route struct {
	channel  v1alpha1.Channel
	provider string
}

// evidence is what vendors and apps have been seen to tell. Nothing promises
// that they will, and their silence must not read as a rate of zero.
type evidence struct {
	// confirms holds the routes that have reported an arrival, and mute those that have taken a message without.
	confirms, mute map[route]bool
	// posted sums the deliveries of each channel that carry a receipt URL.
	posted map[v1alpha1.Channel]Counts
}

func gather(groups []Group) evidence {
	e := evidence{confirms: map[route]bool{}, mute: map[route]bool{}, posted: map[v1alpha1.Channel]Counts{}}
	for _, g := range groups {
		if g.Confirmed > 0 {
			e.confirms[route{g.Channel, g.Provider}] = true
		}
		if g.Outcome == OutcomeSent && g.Deliveries > g.Confirmed {
			e.mute[route{g.Channel, g.Provider}] = true
		}
		if g.Signals&SignalReceipts != 0 {
			posted := e.posted[g.Channel]
			posted.Add(g.Counts, 1)
			e.posted[g.Channel] = posted
		}
	}
	return e
}

// knowable says which stages some deliveries can be seen to pass.
type knowable struct{ reach, opens, clicks, optOuts bool }

func (e evidence) about(class Class) knowable {
	var posted Counts
	if class.Signals&SignalReceipts != 0 {
		posted = e.posted[class.Channel]
	}
	by := route{class.Channel, class.Provider}
	return knowable{
		reach:   e.confirms[by] || !e.mute[by] || posted.Received > 0,
		opens:   class.Signals&SignalOpens != 0 || posted.Opened > 0,
		clicks:  class.Signals&SignalClicks != 0 || posted.Clicked > 0,
		optOuts: class.Signals&SignalOptOuts != 0,
	}
}

type fraction struct{ part, whole int64 }

func (f *fraction) add(part, whole int64) { f.part, f.whole = f.part+part, f.whole+whole }

func (f *fraction) rate() *float64 {
	if f.whole == 0 {
		return nil
	}
	return new(float64(f.part) / float64(f.whole))
}

// funnelSum is a funnel in the making.
type funnelSum struct {
	Funnel
	reach, open, click, optOut fraction
}

func (f *funnelSum) add(g *Group, knows knowable) {
	switch {
	case g.Outcome.leftOut():
		f.LeftOut += g.Deliveries
		return
	case g.Outcome.duplicate():
		f.Duplicates += g.Deliveries
		return
	case g.Outcome.failed():
		f.Failed += g.Deliveries
	case g.Outcome == OutcomeOpen:
		f.Pending += g.Deliveries
	}
	f.Queued, f.Sent, f.Delivered = f.Queued+g.Deliveries, f.Sent+g.Sent, f.Delivered+g.Delivered
	f.Opened, f.Clicked, f.OptedOut = f.Opened+g.Opened, f.Clicked+g.Clicked, f.OptedOut+g.OptedOut

	// A stage that cannot be seen has only those who went further, and would make the
	// next rate 100%. The stage before it stands in.
	reached := g.Delivered
	if knows.reach {
		f.reach.add(g.Delivered, g.Sent)
	} else if !g.Outcome.failed() {
		reached = g.Sent
	}
	opened := reached
	if knows.opens {
		f.open.add(g.Opened, reached)
		opened = g.Opened
	}
	if knows.clicks {
		f.click.add(g.Clicked, opened)
	}
	if knows.optOuts {
		f.optOut.add(g.OptedOut, reached)
	}
}

func (f *funnelSum) funnel() Funnel {
	delivery := fraction{f.Sent, f.Queued}
	f.Rates = Rates{Delivery: delivery.rate(), Reach: f.reach.rate(), Open: f.open.rate(), Click: f.click.rate(), OptOut: f.optOut.rate()}
	return f.Funnel
}
