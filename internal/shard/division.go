package shard

import "slices"

// agreedCount is the number of shards of a fleet, given oldest first. The oldest
// replica that stays decides, so a rolling change takes effect once, at its end.
func agreedCount(fleet []*report) int {
	return fleet[max(0, slices.IndexFunc(fleet, func(r *report) bool { return !r.Leaving }))].Asks
}

// divide returns the shards that each replica of a fleet, given oldest first, should
// hold. No replica gets two more than another, and as few shards move as can be.
func divide(count int, fleet []*report) [][]int {
	division, taken := make([][]int, len(fleet)), make([]bool, count)
	held := holdings(count, fleet)
	quotas := quotasOf(count, fleet, held)
	for i, shards := range held {
		// What it keeps is spaced out, so that neighbouring shards end up apart.
		keep := min(quotas[i], len(shards))
		for n := range keep {
			shard := shards[n*len(shards)/keep]
			division[i], taken[shard] = append(division[i], shard), true
		}
	}
	for shard := range count {
		neediest, need := 0, 0
		for i, quota := range quotas {
			if lacks := quota - len(division[i]); lacks > need {
				neediest, need = i, lacks
			}
		}
		if !taken[shard] && need > 0 {
			division[neediest] = append(division[neediest], shard)
		}
	}
	return division
}

// holdings gives a shard that two replicas report to the older.
func holdings(count int, fleet []*report) [][]int {
	held, seen := make([][]int, len(fleet)), make([]bool, count)
	for i, r := range fleet {
		for _, shard := range r.Shards {
			if !r.Leaving && r.Count == count && shard >= 0 && shard < count && !seen[shard] {
				held[i], seen[shard] = append(held[i], shard), true
			}
		}
	}
	return held
}

// quotasOf leaves the shards that do not divide evenly with those who hold them.
func quotasOf(count int, fleet []*report, held [][]int) []int {
	quotas := make([]int, len(fleet))
	var staying []int
	for i, r := range fleet {
		if !r.Leaving {
			staying = append(staying, i)
		}
	}
	if len(staying) == 0 {
		return quotas
	}
	even := count / len(staying)
	slices.SortStableFunc(staying, func(a, b int) int {
		return min(max(len(held[b])-even, 0), 1) - min(max(len(held[a])-even, 0), 1)
	})
	for rank, i := range staying {
		if quotas[i] = even; rank < count%len(staying) {
			quotas[i]++
		}
	}
	return quotas
}

// isFree reports whether none of the others can be sending what falls in a shard.
func isFree(shard, count int, others []*report) bool {
	return !slices.ContainsFunc(others, func(r *report) bool {
		return slices.Contains(r.Shards, shard) || (r.Count != count && len(r.Shards) > 0)
	})
}
