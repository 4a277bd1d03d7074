package store_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

var _ = Describe("a budget of 1,000 bytes", func() {
	const normal, critical = v1alpha1.PriorityNormal, v1alpha1.PriorityCritical
	var clock *clocktesting.FakeClock
	var budget *store.Budget
	spent := func() store.Usage {
		_, usage := budget.Usage()
		return usage
	}
	BeforeEach(func() {
		clock = clocktesting.NewFakeClock(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC))
		budget = store.NewBudget(1000, clock)
	})

	It("charges every version until ten minutes after it was replaced or deleted", func() {
		budget.Replace("a", 0, 100)
		clock.Step(time.Hour)
		budget.Replace("a", 100, 120)
		clock.Step(5 * time.Minute)
		budget.Replace("a", 120, 0)
		clock.Step(5*time.Minute - time.Second)
		Expect(spent()).To(Equal(store.Usage{History: 220}))
		clock.Step(time.Second)
		Expect(spent()).To(Equal(store.Usage{History: 120}))
		clock.Step(24 * time.Hour)
		Expect(spent()).To(BeZero())
	})

	It("stops intake while there is still room to send the backlog, and only that of its namespace", func() {
		budget.Replace("bulk", 0, 200)
		budget.Reserve("bulk", 700)
		Expect(budget.Admits("bulk", normal)).To(BeFalse())
		Expect(budget.LetsSend("bulk")).To(BeTrue())
		Expect(budget.Admits("bulk", critical)).To(BeTrue())
		Expect(budget.Admits("other", normal)).To(BeTrue())
		budget.Reserve("bulk", -700)
		Expect(budget.Admits("bulk", normal)).To(BeTrue())
	})

	It("stops a bulk sender's intake first, then its sending, and leaves room for others and for critical work", func() {
		budget.Replace("bulk", 0, 100)
		budget.Replace("bulk", 590, 590)
		Expect(budget.Admits("bulk", normal)).To(BeTrue())
		budget.Replace("bulk", 10, 10)
		Expect(budget.Admits("bulk", normal)).To(BeFalse())
		Expect(budget.LetsSend("bulk")).To(BeTrue())

		budget.Replace("bulk", 100, 100)
		Expect(budget.LetsSend("bulk")).To(BeFalse())
		Expect(budget.Admits("other", normal)).To(BeTrue())
		Expect(budget.LetsSend("other")).To(BeTrue())

		budget.Replace("other", 0, 150)
		Expect(budget.Admits("other", normal)).To(BeFalse())
		Expect(budget.Admits("other", critical)).To(BeTrue())
		budget.Replace("other", 50, 50)
		Expect(budget.Admits("other", critical)).To(BeFalse())
	})

	It("stops an export long before intake, and answers lookups during a bulk send", func() {
		answer := func(namespace string, size int64) {
			budget.Replace(namespace, size, size)
			budget.Answers().Replace(namespace, size, size)
		}
		answer("export", 340)
		Expect(budget.AdmitsAnswer("export")).To(BeTrue())
		answer("export", 10)
		Expect(budget.AdmitsAnswer("export")).To(BeFalse())
		Expect(budget.Admits("export", normal)).To(BeTrue())

		budget.Replace("bulk", 450, 450)
		answer("bulk", 5)
		Expect(budget.Admits("bulk", normal)).To(BeFalse())
		Expect(budget.AdmitsAnswer("bulk")).To(BeTrue())
		answer("bulk", 5)
		Expect(budget.AdmitsAnswer("bulk")).To(BeFalse())
	})

	It("lets a store that is full of unsent work drain", func() {
		budget.Replace("a", 0, 5000)
		Expect(budget.LetsSend("a")).To(BeTrue())
		budget.Replace("a", 50, 50)
		Expect(budget.LetsSend("a")).To(BeFalse())
		clock.Step(10 * time.Minute)
		Expect(budget.LetsSend("a")).To(BeTrue())
	})

	It("makes room as soon as intake has stopped for what is queued", func() {
		budget.Replace("bulk", 0, 400)
		budget.Reserve("bulk", 300)
		Expect(budget.Admits("bulk", normal)).To(BeFalse())
		Expect(budget.Excess()).To(HaveKey("bulk"))
	})

	It("asks only those who hold much to make room, and only when it is needed", func() {
		budget.Replace("large", 0, 590)
		budget.Replace("small", 0, 50)
		Expect(budget.Excess()).To(BeEmpty())
		budget.Replace("large", 0, 110)
		Expect(budget.Excess()).To(Equal(map[string]int64{"large": 700 - 116}))
	})
})
