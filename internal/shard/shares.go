package shard

import (
	"maps"
	"slices"
)

// Shares are one replica's parts of the providers' rate limits, each from 0 to 1.
type Shares struct {
	Default float64              `json:"default"`
	Except  map[Provider]float64 `json:"except,omitempty"`
}

// anyProvider stands for all that no exception names.
const anyProvider Provider = ""

// Of returns the share of one provider's limit.
func (s Shares) Of(provider Provider) float64 {
	if share, ok := s.Except[provider]; ok {
		return share
	}
	return s.Default
}

// Equal reports whether two give the same share of every limit.
func (s Shares) Equal(other Shares) bool {
	return s.Default == other.Default && maps.Equal(s.Except, other.Except)
}

func sharesOf(providers []Provider, share func(Provider) float64) Shares {
	shares := Shares{Default: share(anyProvider), Except: map[Provider]float64{}}
	for _, provider := range providers {
		if part := share(provider); part != shares.Default {
			shares.Except[provider] = part
		}
	}
	return shares
}

// kept is how much of its share a replica keeps while it lends the rest, so that
// a lone message need not wait for the loan to come back.
const kept = 0.1

// fairShares are what a replica of a fleet is due: its shards' part of each limit,
// with most of what replicas do not need lent to those that are hungry.
func fairShares(self *report, fleet []*report) Shares {
	weight := func(r *report) float64 {
		if r.Leaving {
			return 0
		}
		return float64(len(r.Shards))
	}
	if weight(self) == 0 {
		return Shares{}
	}
	var all float64
	hungry := map[Provider]float64{}
	for _, r := range fleet {
		all += weight(r)
		for _, provider := range r.Notes.Hungry {
			hungry[provider] += weight(r)
		}
	}
	return sharesOf(firstOf(slices.Collect(maps.Keys(hungry)), maxLent), func(provider Provider) float64 {
		switch {
		case hungry[provider] == 0:
			return weight(self) / all
		case slices.Contains(self.Notes.Hungry, provider):
			return (1 - kept*(all-hungry[provider])/all) * weight(self) / hungry[provider]
		default:
			return kept * weight(self) / all
		}
	})
}

// nextShares moves what a replica uses towards what it is due, and never lets the
// fleet use more than a whole limit. A share falls at once, before the replica reports
// that. It rises only to what the replica has announced, and only into the room that
// the others' reports leave. Those must be no older than the announcement: then of
// two replicas that reach for the same room, at least one sees the other.
func nextShares(used, due, announced Shares, others []*report) Shares {
	var named []Provider
	for _, shares := range []Shares{used, due, announced} {
		named = slices.AppendSeq(named, maps.Keys(shares.Except))
	}
	for _, r := range others {
		named = slices.AppendSeq(named, maps.Keys(r.Takes.Except))
	}
	return sharesOf(named, func(provider Provider) float64 {
		room := 1.0
		for _, r := range others {
			room -= r.Takes.Of(provider)
		}
		return min(due.Of(provider), max(used.Of(provider), min(announced.Of(provider), room)))
	})
}
