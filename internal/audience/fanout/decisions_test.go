package fanout

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

func TestFanout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "fanout")
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)) }

var _ = Describe("Caps", func() {
	It("let through exactly what a count of everything sent would, and say when there is room", func() {
		random := seeded()
		for range 200 {
			spec := &v1alpha1.NotificationTypeSpec{}
			for range 1 + random.IntN(3) {
				spec.Caps = append(spec.Caps, v1alpha1.Cap{
					Channel: v1alpha1.ChannelSMS, Limit: 1 + random.Int32N(5), Per: *v1alpha1.NewDuration(time.Duration(1+random.IntN(30)) * time.Second),
				})
			}
			var sent []time.Time
			hasRoom := func(at time.Time) bool {
				return !slices.ContainsFunc(spec.Caps, func(limit v1alpha1.Cap) bool {
					recent := slices.DeleteFunc(slices.Clone(sent), func(t time.Time) bool { return at.Sub(t) >= limit.Per.Or(0) })
					return len(recent) >= int(limit.Limit)
				})
			}
			all := debits{widest: widestCaps(map[string]*v1alpha1.NotificationTypeSpec{"t": spec}), byKey: map[debitKey]*debit{}}
			for now, n := time.Unix(1e9, 0), 0; n < 60; now, n = now.Add(time.Duration(random.IntN(4))*time.Second), n+1 {
				at := all.of("u", v1alpha1.ChannelSMS).roomAt(spec.Caps, true, now)
				Expect(at.IsZero()).To(Equal(hasRoom(now)))
				if at.IsZero() {
					sent = append(sent, now)
					all.charge("u", v1alpha1.ChannelSMS, "code", now)
				} else {
					Expect([]bool{hasRoom(at.Add(-time.Millisecond)), hasRoom(at)}).To(Equal([]bool{false, true}))
				}
			}
		}
	})

	It("keep what is new behind the overflow", func() {
		now, spent := time.Now(), &debit{overflowing: true}
		Expect(spent.roomAt(defaultPushCaps, true, now)).To(Equal(now))
		Expect(spent.roomAt(defaultPushCaps, false, now)).To(BeZero())
	})

	DescribeTable("leave the next place to the types that have waited", func(spent debit, released v1alpha1.Channel, delay time.Duration) {
		all := debits{byKey: map[debitKey]*debit{{"u", v1alpha1.ChannelSMS}: &spent}}
		Expect(all.overflow(&offer{subscriber: "u", kind: &kind{name: "order"}, released: released}, v1alpha1.ChannelSMS)).To(Equal(delay))
	},
		Entry("the first to find no room", debit{}, v1alpha1.Channel(""), time.Duration(0)),
		Entry("a newcomer", debit{overflowing: true}, v1alpha1.Channel(""), time.Second),
		Entry("one whose type has just had a place", debit{served: "order"}, v1alpha1.ChannelSMS, time.Second),
		Entry("one that lost the place to another type", debit{served: "like", overflowing: true}, v1alpha1.ChannelSMS, time.Duration(0)),
	)
})

var _ = It("pages through named subscribers once each, whatever the pages' sizes", func() {
	random := seeded()
	for range 200 {
		named := make([]string, 1+random.IntN(40))
		for i := range named {
			named[i] = fmt.Sprint("u", random.IntN(30))
		}
		var all []string
		for cursor := ""; ; {
			var page []string
			page, cursor = pageOf(named, cursor, 1+random.IntN(10))
			if all = append(all, page...); cursor == "" {
				break
			}
		}
		Expect(all).To(Equal(slices.Compact(slices.Sorted(slices.Values(named)))))
	}
})

var _ = Describe("A digest", func() {
	of := func(count, size int) (got struct {
		N      int
		Digest digest
	},
	) {
		var events []*event
		for n := range count {
			variables := fmt.Appendf(nil, `{"n": %d, "text": %q}`, n, strings.Repeat("a", size))
			events = append(events, &event{actor: &v1alpha1.Actor{ID: fmt.Sprint(n % 150)}, variables: variables, size: len(variables)})
		}
		Expect(json.Unmarshal(variablesOf(events, true).values().Raw, &got)).To(Succeed())
		return got
	}

	It("counts every event and actor, and shows the latest events that fit", func() {
		many := of(400, 1)
		Expect(many.N).To(Equal(399))
		Expect(many.Digest).To(SatisfyAll(HaveField("Count", 400), HaveField("Others", 149), HaveField("Actors", HaveLen(100)), HaveField("Events", HaveLen(100))))
		Expect(string(many.Digest.Events[0]["n"])).To(Equal("300"))
		Expect(of(10, 20<<10).Digest).To(SatisfyAll(HaveField("Count", 10), HaveField("Events", HaveLen(3))))
	})

	It("groups by the named variables alone, with every digit", func() {
		by := func(variables string) int64 {
			return groupingOf([]byte(variables), &v1alpha1.Digest{GroupBy: []string{"post", "blog"}})
		}
		Expect(by(`{"post": 9, "text": "a"}`)).To(SatisfyAll(Equal(by(`{"text": "b", "post": "9"}`)), Not(Equal(by(`{"blog": 9}`)))))
		Expect(by(`{"post": 9007199254740993}`)).NotTo(Equal(by(`{"post": 9007199254740992}`)))
	})
})

var _ = It("goes on a page at a time when open Notifications have filled the store, but never past the budget", func() {
	budget := store.NewBudget(100_000, clock.RealClock{})
	room := func() []bool {
		return []bool{hasRoom(budget, "shop", v1alpha1.PriorityNormal, false), hasRoom(budget, "shop", v1alpha1.PriorityNormal, true)}
	}
	Expect(room()).To(Equal([]bool{true, true}))
	budget.Replace("shop", 0, 86_000)
	Expect(room()).To(Equal([]bool{false, true}))
	budget.Replace("shop", 0, 14_000)
	Expect(room()).To(Equal([]bool{false, false}))
})

var _ = Describe("A share", func() {
	It("sees that its batch was left suspended, or has not heard of a control", func() {
		own, shared := &share{}, &share{indexes: []int16{1, 2}, merged: []int16{2}}
		for _, wanted := range []progress{{}, {Suspended: true}, {Cancelled: true}} {
			Expect(own.obeys(&v1alpha1.MessageBatchSpec{}, &wanted)).To(Equal(wanted == progress{}))
			Expect(own.obeys(&v1alpha1.MessageBatchSpec{Suspend: true}, &wanted)).To(Equal(wanted.Suspended))
			Expect(shared.obeys(&v1alpha1.MessageBatchSpec{SuspendIndexes: []int32{0}}, &wanted)).To(Equal(wanted == progress{}))
			Expect(shared.obeys(&v1alpha1.MessageBatchSpec{SuspendIndexes: []int32{1}}, &wanted)).To(Equal(wanted.Suspended))
			Expect(shared.obeys(&v1alpha1.MessageBatchSpec{CancelIndexes: []int32{1}}, &wanted)).To(BeTrue())
		}
	})

	It("keeps none of a vendor's words, which an erasure would not reach", func() {
		s := &share{size: 1}
		s.count([]delivery.Record{{Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonBadAddress, Claims: 1, Detail: "No such user as kim@example.com"}})
		Expect(s.ending).To(Equal(cause{Reason: v1alpha1.ReasonBadAddress}))
		s.count([]delivery.Record{{Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonInvalid, Detail: "The variable title is missing."}})
		Expect(s.ending.Detail).To(Equal("The variable title is missing."))
	})
})
