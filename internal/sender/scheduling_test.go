package sender

import (
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
)

var _ = Describe("a fair queue", func() {
	var queue *fairQueue
	BeforeEach(func() { queue = &fairQueue{} })
	join := func(namespace string, priority v1alpha1.Priority) *route {
		r := &route{key: routeKey{Need: accounts.Need{Namespace: namespace}, priority: priority}}
		queue.join(r)
		return r
	}
	serve := func(turns int) map[*route]int {
		served := map[*route]int{}
		for range turns {
			served[queue.head()]++
			queue.charge(queue.head(), 1)
		}
		return served
	}

	It("gives low what is spare, and never starves it", func() {
		low, normal, high := join("a", v1alpha1.PriorityLow), join("a", v1alpha1.PriorityNormal), join("a", v1alpha1.PriorityHigh)
		Expect(serve(2 * (1024 + 32 + 1))).To(Equal(map[*route]int{high: 2048, normal: 64, low: 2}))
	})

	It("puts critical before everything, however long the rest has waited", func() {
		join("a", v1alpha1.PriorityHigh)
		serve(10_000)
		first, second := join("b", v1alpha1.PriorityCritical), join("c", v1alpha1.PriorityCritical)
		Expect(serve(1000)).To(Equal(map[*route]int{first: 500, second: 500}))
	})

	It("shares by namespace, not by route", func() {
		for range 9 {
			join("many", v1alpha1.PriorityNormal)
		}
		one := join("one", v1alpha1.PriorityNormal)
		Expect(serve(1800)[one]).To(BeNumerically("~", 900, 10))
	})

	It("makes a run of a batch wait for as many single messages", func() {
		batch := join("bulk", v1alpha1.PriorityNormal)
		queue.charge(batch, 500)
		single := join("shop", v1alpha1.PriorityNormal)
		Expect(serve(499)).To(Equal(map[*route]int{single: 499}))
	})
})

var _ = Describe("a window", func() {
	It("never holds more than the concurrency and a quarter second of sends, and one urgent claim", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 300 {
			w, pace := &window{concurrency: 1 + random.IntN(64), perSecond: random.IntN(2) * random.IntN(500)}, random.IntN(2)*random.IntN(2000)
			w.claimTook = time.Duration(random.IntN(2000)) * time.Millisecond
			w.aheadPace = random.IntN(2) * random.IntN(2000)
			var held []class
			for range 200 {
				c := class(random.IntN(int(classes)))
				n := w.room(c, 1+random.IntN(1000), pace, 0)
				w.claim(c, n)
				for range n {
					held = append(held, c)
				}
				Expect(w.held).To(BeNumerically("<=", w.concurrency+max(pace, w.aheadPace)*5/4+1))
				Expect(w.heldExact).To(BeNumerically("<=", w.concurrency))
				for range random.IntN(len(held) + 1) {
					w.claim(held[0], -1)
					held = held[1:]
				}
			}
		}
	})

	It("has room for every class when it is empty", func() {
		for c := range classes {
			Expect((&window{concurrency: 1, perSecond: 1}).room(c, 1000, 0, 0)).To(Equal(1))
		}
	})

	It("keeps room for a critical message beside a full run", func() {
		w := &window{concurrency: 32}
		w.claim(classAhead, w.room(classAhead, 1000, 400, 0))
		Expect(w.held).To(Equal(432))
		Expect(w.room(classAhead, 1000, 400, 0)).To(BeZero())
		Expect(w.room(classCritical, 1, 400, 0)).To(Equal(1))
		Expect(w.room(classCritical, 1, 0, 0)).To(Equal(1), "also when the vendor has stopped answering")

		w.aheadPace = 400
		w.claim(classCritical, 1)
		Expect(w.room(classCritical, 5, 0, 0)).To(Equal(5), "and for those that come before the first is recorded")
	})

	It("claims a whole batch early, and a part of one only when it runs short", func() {
		w := &window{concurrency: 64}
		w.claim(classAhead, 1000)
		Expect(w.room(classAhead, 1000, 3000, 0)).To(Equal(1000))
		Expect(w.room(classAhead, 1000, 1900, 0)).To(BeZero())
		w.waiting[classAhead] = 500
		Expect(w.room(classAhead, 1000, 1900, 0)).To(Equal(964))
	})

	It("claims no more than the rate limit lets out before it goes stale", func() {
		Expect((&window{concurrency: 1000, perSecond: 50}).room(classAhead, 1000, 0, 0)).To(Equal(10))
		Expect((&window{concurrency: 1000, perSecond: 50, claimTook: time.Minute}).room(classAhead, 1000, 0, 0)).To(Equal(50))
	})

	DescribeTable("keeps a rate limit in use while claims are slow to store", func(write time.Duration) {
		const perSecond, seconds = 20, 100
		const step = time.Second / perSecond
		w := &window{concurrency: 32, perSecond: perSecond}
		stored, ready, sent := map[time.Duration]int{}, 0, 0
		for now := time.Duration(0); now < seconds*time.Second; now += step {
			if n := stored[now]; n > 0 {
				ready, w.claimTook = ready+n, write
			}
			if ready > 0 {
				ready, sent = ready-1, sent+1
				w.claim(classAhead, -1)
			}
			stored[now+write] = w.room(classAhead, 1000, 0, 0)
			w.claim(classAhead, stored[now+write])
		}
		Expect(sent).To(BeNumerically(">", perSecond*seconds*0.95))
	}, Entry(nil, 50*time.Millisecond), Entry(nil, 200*time.Millisecond), Entry(nil, 350*time.Millisecond))

	It("measures the pace over the last fifth of a second", func() {
		var meter paceMeter
		now := time.Now()
		for n := range 1000 {
			meter.add(now.Add(time.Duration(n) * time.Millisecond))
		}
		Expect(meter.count(now.Add(time.Second))).To(BeNumerically("~", 190, 10))
		Expect(meter.count(now.Add(time.Hour))).To(BeZero())
	})
})
