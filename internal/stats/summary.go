package stats

import (
	"cmp"
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Summarize reports on one category, or on all if that is empty. The hours are that
// category's. The groups are every category's, since all tell what can be known.
func Summarize(period Period, category string, groups []Group, hours []Hour) Report {
	var total funnelSum
	channels, types := map[Class]*funnelSum{}, map[Class]*funnelSum{}
	failures, leftOut := map[Outcome]int64{}, map[Outcome]int64{}
	providers := map[route]*Standing{}
	seen := gather(groups)
	for i := range groups {
		g := &groups[i]
		if g.Deliveries == 0 || (category != "" && g.Category != category) {
			continue
		}
		knows := seen.about(g.Class)
		total.add(g, knows)
		entry(channels, Class{Channel: g.Channel}).add(g, knows)
		entry(types, Class{Channel: g.Channel, Category: g.Category}).add(g, knows)
		if g.Outcome.failed() {
			failures[g.Outcome] += g.Deliveries
		} else if g.Outcome.leftOut() {
			leftOut[g.Outcome] += g.Deliveries
		}
		if g.Provider != "" && g.Outcome.queued() {
			entry(providers, route{g.Channel, g.Provider}).add(g.Outcome, g.Deliveries)
		}
	}
	return Report{
		Since: period.Since(), Until: period.Until, Total: total.funnel(), Channels: funnels(channels), Types: funnels(types),
		Step: period.Step, Series: period.series(hours),
		Failures: commonestFirst(failures), LeftOut: commonestFirst(leftOut), Providers: busiestFirst(providers),
	}
}

func entry[K comparable, V any](entries map[K]*V, key K) *V {
	if entries[key] == nil {
		entries[key] = new(V)
	}
	return entries[key]
}

func funnels(sums map[Class]*funnelSum) []Funnel {
	all := make([]Funnel, 0, len(sums))
	for class, sum := range sums {
		sum.Channel, sum.Category = class.Channel, class.Category
		all = append(all, sum.funnel())
	}
	slices.SortFunc(all, func(a, b Funnel) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Category, b.Category))
	})
	return all
}

func commonestFirst(counts map[Outcome]int64) []ReasonCount {
	all := make([]ReasonCount, 0, len(counts))
	for outcome, count := range counts {
		reason := v1alpha1.Reason(outcome)
		all = append(all, ReasonCount{Reason: reason, Message: delivery.Sentence(v1alpha1.PhaseFailed, reason), Count: count})
	}
	slices.SortFunc(all, func(a, b ReasonCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return all
}

func busiestFirst(standings map[route]*Standing) []ProviderCount {
	all := make([]ProviderCount, 0, len(standings))
	for by, standing := range standings {
		all = append(all, ProviderCount{Provider: by.provider, Channel: by.channel, Standing: *standing})
	}
	slices.SortFunc(all, func(a, b ProviderCount) int {
		return cmp.Or(cmp.Compare(b.Sent+b.Failed+b.Pending, a.Sent+a.Failed+a.Pending), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Channel, b.Channel))
	})
	return all
}
