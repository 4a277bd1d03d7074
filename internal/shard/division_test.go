package shard

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func everyShard(count int) (shards []int) {
	for shard := range count {
		shards = append(shards, shard)
	}
	return shards
}

func sorted(shards []int) []int { return slices.Sorted(slices.Values(shards)) }

// settle lets replicas take single steps in any order until none has one left, and counts the shards that were let go.
func settle(fleet []*report) (released int) {
	GinkgoHelper()
	for round, acted := 0, true; acted; round++ {
		Expect(round).To(BeNumerically("<", 1000), "it never settles")
		acted = false
		for _, i := range random.Perm(len(fleet)) {
			self, count := fleet[i], agreedCount(fleet)
			if len(self.Shards) == 0 {
				self.Count = count
			}
			due, others := divide(count, fleet)[i], slices.Delete(slices.Clone(fleet), i, i+1)
			if n := slices.IndexFunc(self.Shards, func(s int) bool { return self.Count != count || !slices.Contains(due, s) }); n >= 0 {
				self.Shards, released, acted = slices.Delete(self.Shards, n, n+1), released+1, true
			} else if n := slices.IndexFunc(due, func(s int) bool { return !slices.Contains(self.Shards, s) && isFree(s, count, others) }); n >= 0 {
				self.Shards, acted = sorted(append(self.Shards, due[n])), true
			}
			place := Place(random.Uint32())
			holders := slices.DeleteFunc(slices.Clone(fleet), func(r *report) bool { return !slices.Contains(r.Shards, place.Shard(r.Count)) })
			Expect(len(holders)).To(BeNumerically("<=", 1))
		}
	}
	return released
}

func expectEven(count int, fleet []*report) {
	GinkgoHelper()
	var all []int
	for _, r := range fleet {
		all = append(all, r.Shards...)
		Expect(len(r.Shards)).To(BeElementOf(count/len(fleet), (count+len(fleet)-1)/len(fleet)))
	}
	Expect(sorted(all)).To(Equal(everyShard(count)))
}

var _ = Describe("the division of the shards", func() {
	It("is even as replicas come and go, and moves only what it must", func() {
		for range 100 {
			count := 1 + random.IntN(40)
			var fleet []*report
			for range 12 {
				if len(fleet) < 2 || random.IntN(3) > 0 {
					fleet = append(fleet, &report{Asks: count, Count: count})
					if released := settle(fleet); len(fleet) > 1 {
						Expect(released).To(Equal(len(fleet[len(fleet)-1].Shards)), "only the newcomer's shards move")
					}
				} else {
					i := random.IntN(len(fleet))
					held := len(fleet[i].Shards)
					fleet[i].Leaving = true
					Expect(settle(fleet)).To(Equal(held), "only the leaver's shards move")
					fleet = slices.Delete(fleet, i, i+1)
				}
				expectEven(count, fleet)
			}
		}
	})

	It("follows a rolling change of the count once the last old replica leaves", func() {
		for range 100 {
			before, after := 1+random.IntN(20), 1+random.IntN(20)
			fleet := []*report{{Asks: before, Count: before}, {Asks: before, Count: before}, {Asks: before, Count: before}}
			for range 3 {
				fleet = append(fleet, &report{Asks: after, Count: after})
				settle(fleet)
				expectEven(before, fleet)
				fleet[0].Leaving = true
				settle(fleet)
				fleet = fleet[1:]
			}
			expectEven(after, fleet)
		}
	})

	It("gives each shard to one replica, whatever the reports say", func() {
		for range 1000 {
			count, fleet := 1+random.IntN(20), make([]*report, 1+random.IntN(6))
			for i := range fleet {
				fleet[i] = &report{Count: count + random.IntN(5)/4}
				for range random.IntN(2 * count) {
					fleet[i].Shards = append(fleet[i].Shards, random.IntN(count+2)-1)
				}
			}
			for i, shards := range divide(count, fleet) {
				fleet[i].Shards = shards
			}
			expectEven(count, fleet)
		}
	})
})

var _ = Describe("places", func() {
	sizes := func(count, names int, name func(int) string) []int {
		sizes := make([]int, count)
		for n := range names {
			sizes[PlaceOf("team", name(n)).Shard(count)]++
		}
		return sizes
	}

	It("deal the parts of one send out in turn", func() {
		Expect(sizes(12, 24, func(n int) string { return fmt.Sprintf("email-3fa9.%d", n) })).To(HaveEach(2))
	})

	DescribeTable("spread", func(name func(int) string) {
		Expect(sizes(10, 20_000, name)).To(HaveEach(BeNumerically("~", 2000, 300)))
	},
		Entry("names with a number inside", func(n int) string { return fmt.Sprintf("order-%d-confirmed", n) }),
		Entry("numbers that go up in steps", func(n int) string { return fmt.Sprint("order-", n*100) }),
		Entry("numbers of any length", func(n int) string { return fmt.Sprintf("at-17990000000000%d000", n) }),
	)
})
