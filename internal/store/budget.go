package store

import (
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// DefaultBudget is the default of --store-budget.
const DefaultBudget = 512 << 20

// etcd compacts every five minutes and trails by a round, so a replaced version stays for up to ten.
const (
	historyWindow = 10 * time.Minute
	historySlot   = 15 * time.Second
	historySlots  = int(historyWindow / historySlot)
)

// Percentages of the budget.
const (
	// ShedsFrom is where finished objects go early.
	ShedsFrom = 65
	// HoldsBackFrom is where some new work is refused.
	HoldsBackFrom = 70
)

// The budget is spent in tiers, given as percentages. Up to the first of a pair any
// namespace may go on; up to the second, only one that is within its fair share.
// Intake stops before sending does, so work that was admitted has room to finish,
// and the rest is kept for critical messages.
const (
	intakeOpen, intakeFair   = HoldsBackFrom, 85
	sendingOpen, sendingFair = 80, 92
	// trickle is what all namespaces together may always write in a window. Sending
	// is what lets stored objects finish and go, so it must never stop for good.
	trickle = 4
	// Answers to HistoryQueries stop at answersOpen, long before intake does. Past it
	// there is only the trickle of lookups that all namespaces together may make in a window.
	answersOpen, lookupTrickle = 35, 2
)

// Budget counts what deliveries take of etcd: their objects, and the versions that await compaction.
type Budget struct {
	limit int64
	clock clock.PassiveClock
	// answers counts once more the part that HistoryQueries take.
	answers *Budget

	mu    sync.Mutex
	slot  int64
	total Usage
	// reserved is the sum of the accounts'.
	reserved int64
	accounts map[string]*account
}

// Usage is a number of bytes in etcd.
type Usage struct {
	Live    int64
	History int64
}

func (u Usage) sum() int64 { return u.Live + u.History }

type account struct {
	Usage
	slots [historySlots]int64
	// reserved is for the writes that its queued work has yet to make.
	reserved int64
}

// NewBudget returns an unspent budget of limit bytes.
func NewBudget(limit int64, clock clock.PassiveClock) *Budget {
	answers := &Budget{limit: limit, clock: clock, accounts: map[string]*account{}}
	return &Budget{limit: limit, clock: clock, accounts: map[string]*account{}, answers: answers}
}

// Answers is what HistoryQueries are charged to, as well as to the budget itself.
func (b *Budget) Answers() *Budget { return b.answers }

// AdmitsAnswer reports whether a namespace's HistoryQuery may be given a page.
func (b *Budget) AdmitsAnswer(namespace string) bool {
	_, spent := b.Usage()
	return spent.sum() < b.percent(answersOpen) || (b.answers.isSparing(namespace) && b.Admits(namespace, v1alpha1.PriorityCritical))
}

func (b *Budget) isSparing(namespace string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	return b.usage(namespace).sum() < b.percent(lookupTrickle)/int64(max(len(b.accounts), 1))
}

// Replace charges a write that stores after bytes in the place of before. Either may be 0.
func (b *Budget) Replace(namespace string, before, after int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	a := b.accounts[namespace]
	if a == nil {
		a = &account{}
		b.accounts[namespace] = a
	}
	a.slots[b.slot%int64(historySlots)] += before
	for _, usage := range []*Usage{&a.Usage, &b.total} {
		usage.Live += after - before
		usage.History += before
	}
}

// Reserve changes the room that is kept for sending what a namespace has stored. Only intake heeds
// it: were intake to outrun sending, the backlog would otherwise have to wait for a compaction.
func (b *Budget) Reserve(namespace string, change int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a := b.accounts[namespace]; a != nil {
		a.reserved += change
		b.reserved += change
	}
}

// Admits reports whether a namespace may store more work of a priority.
func (b *Budget) Admits(namespace string, priority v1alpha1.Priority) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	if priority == v1alpha1.PriorityCritical {
		return b.within(namespace, sendingFair, 100)
	}
	var own int64
	if a := b.accounts[namespace]; a != nil {
		own = a.reserved
	}
	return b.total.sum()+b.reserved < b.percent(intakeOpen) || b.withinShare(namespace, intakeFair, own)
}

// LetsSend reports whether a namespace's batches may be claimed. Messages and critical work always may.
func (b *Budget) LetsSend(namespace string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	return b.within(namespace, sendingOpen, sendingFair) ||
		b.usage(namespace).History < b.percent(trickle)/int64(max(len(b.accounts), 1))
}

// Excess is how many live bytes each namespace should shed to make room for new work.
func (b *Budget) Excess() map[string]int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	excess := map[string]int64{}
	if !b.tight() {
		return excess
	}
	// Deleting only turns live bytes into history, so the aim is set on live bytes:
	// a third of what a namespace may use, which leaves the rest for its writes.
	keep := b.percent(intakeOpen) / int64(len(b.accounts)) / 3
	for namespace, a := range b.accounts {
		if a.Live > keep {
			excess[namespace] = a.Live - keep
		}
	}
	return excess
}

// Tight reports whether finished objects may be going before their TTL.
func (b *Budget) Tight() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	return b.tight()
}

// tight comes before intake stops, or refusals alone would hold the store just short of making room.
func (b *Budget) tight() bool { return b.total.sum()+b.reserved >= b.percent(ShedsFrom) }

// Usage returns the limit, and what is spent of it.
func (b *Budget) Usage() (limit int64, spent Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compact()
	return b.limit, b.total
}

func (b *Budget) within(namespace string, open, fair int64) bool {
	return b.total.sum() < b.percent(open) || b.withinShare(namespace, fair, 0)
}

func (b *Budget) withinShare(namespace string, fair, reserved int64) bool {
	// One share more than there are namespaces, so that a newcomer finds one.
	share := b.percent(fair) / int64(len(b.accounts)+1)
	return b.total.sum()+reserved < b.percent(fair) && b.usage(namespace).sum()+reserved < share
}

func (b *Budget) usage(namespace string) Usage {
	if a := b.accounts[namespace]; a != nil {
		return a.Usage
	}
	return Usage{}
}

func (b *Budget) percent(n int64) int64 { return b.limit / 100 * n }

// compact forgets the history that has left the window.
func (b *Budget) compact() {
	now := b.clock.Now().UnixNano() / int64(historySlot)
	for b.slot = max(b.slot, now-int64(historySlots)); b.slot < now; {
		b.slot++
		for namespace, a := range b.accounts {
			expired := &a.slots[b.slot%int64(historySlots)]
			a.History -= *expired
			b.total.History -= *expired
			if *expired = 0; a.Usage == (Usage{}) {
				delete(b.accounts, namespace)
			}
		}
	}
}
