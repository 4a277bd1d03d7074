package shard

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
)

var _ = Describe("the shares of a rate limit", func() {
	const agency, relay Provider = "agency", "relay"
	about := func(share float64) OmegaMatcher { return BeNumerically("~", share, 1e-9) }

	It("follow the shards, and are lent to the replica that has the work", func() {
		fleet := []*report{
			{Shards: []int{0, 1}}, {Shards: []int{2}}, {Shards: []int{3}, Notes: Notes{Hungry: []Provider{agency}}}, {}, {Shards: []int{4}, Leaving: true},
		}
		shares := func(provider Provider) (all []float64) {
			for _, r := range fleet {
				all = append(all, fairShares(r, fleet).Of(provider))
			}
			return all
		}
		Expect(shares(relay)).To(HaveExactElements(about(0.5), about(0.25), about(0.25), about(0), about(0)))
		Expect(shares(agency)).To(HaveExactElements(about(0.05), about(0.025), about(0.925), about(0), about(0)))
	})

	It("never add up to more than the limit, however late each watch is, and come to use all of it", func() {
		const replicas = 4
		for range 50 {
			// history is every version of the reports. Each replica has seen it up to some point.
			history := [][replicas]report{{}}
			var own [replicas]report
			var used [replicas]Shares
			var seen, wrote [replicas]int
			round := func(i int) {
				view := history[seen[i]]
				var others []*report
				for n := range view {
					if n != i {
						others = append(others, &view[n])
					}
				}
				var announced Shares
				if seen[i] >= wrote[i] {
					announced = view[i].Takes
				}
				own[i].Takes = fairShares(&own[i], append(slices.Clone(others), &own[i]))
				used[i] = nextShares(used[i], own[i].Takes, announced, others)
				next := history[len(history)-1]
				next[i] = own[i]
				history, wrote[i] = append(history, next), len(history)
			}
			total := func(provider Provider) (sum float64) {
				for _, shares := range used {
					sum += shares.Of(provider)
				}
				return sum
			}

			for range 300 {
				i := random.IntN(replicas)
				if seen[i] += random.IntN(2 * (len(history) - seen[i])); seen[i] >= len(history) {
					seen[i] = len(history) - 1
				}
				if random.IntN(3) == 0 {
					own[i].Shards, own[i].Notes.Hungry = everyShard(random.IntN(4)), []Provider{agency, relay}[random.IntN(2):random.IntN(2)+1]
				}
				round(i)
				Expect(max(total(agency), total(relay), total(anyProvider))).To(BeNumerically("<=", 1+1e-9))
			}
			own[0].Shards = []int{0}
			for n := range 4 * replicas {
				seen[n%replicas] = len(history) - 1
				round(n % replicas)
			}
			Expect([]float64{total(agency), total(relay), total(anyProvider)}).To(HaveEach(about(1)))
		}
	})
})

var _ = Describe("a report", func() {
	It("fits in its Lease however many providers are in trouble", func() {
		notes := Notes{Outages: map[Provider]string{}}
		for n := range 10_000 {
			provider := ProviderOf(types.NamespacedName{Namespace: "team", Name: fmt.Sprint(strings.Repeat("p", 200), n)})
			notes.Hungry, notes.Quiet = append(notes.Hungry, provider), append(notes.Quiet, provider)
			notes.Outages[provider] = strings.Repeat("<", 1000)
		}
		self := &report{Shards: everyShard(MaxCount - 1), Notes: notes.bounded()}
		self.Takes = fairShares(self, []*report{self, {Shards: []int{MaxCount - 1}}})
		encoded, err := json.Marshal(self)
		Expect(err).NotTo(HaveOccurred())
		Expect(validation.ValidateAnnotationsSize(map[string]string{reportAnnotation: string(encoded)})).To(Succeed())
	})
})
