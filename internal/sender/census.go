package sender

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/shard"
)

// censusEvery coalesces the writes to providers' statuses.
const censusEvery = time.Second

// group is a kind of delivery that the census counts.
type group struct {
	phase  v1alpha1.Phase
	reason v1alpha1.Reason
	// provider made the attempt that decides; a PENDING delivery has a need instead.
	provider types.NamespacedName
	need     accounts.Need
}

// census counts the deliveries of all the objects that exist, on the replica that leads.
type census struct {
	counts map[group]int32
	// complete is true once every stored object is counted.
	complete bool
	changed  bool
}

func (c *census) replace(before, after []counted[group]) {
	if slices.Equal(before, after) {
		return
	}
	c.changed = true
	for _, g := range after {
		c.counts[g.key] += int32(g.count)
	}
	for _, g := range before {
		if c.counts[g.key] -= int32(g.count); c.counts[g.key] == 0 {
			delete(c.counts, g.key)
		}
	}
}

// Health is what a provider's status says of its traffic.
type Health struct {
	// Counts count as pending the deliveries whose first choice the provider is.
	v1alpha1.Counts
	// Provider is the version that the lane follows.
	Provider *accounts.Provider
	// Holding is true while a claim made under an earlier spec is not yet counted or given back.
	Holding bool
	// Outage is why the circuit is open on a replica that sends, or empty.
	Outage string
}

// Health returns a provider's, and false until everything has been counted.
func (s *Sender) Health(provider types.NamespacedName) (Health, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	health, ok := s.health[provider]
	return health, ok
}

func (s *Sender) publishHealth() {
	s.mu.Lock()
	if !s.census.complete || !s.census.changed {
		s.mu.Unlock()
		return
	}
	before, after := s.health, s.takeCensus()
	s.health = after
	s.mu.Unlock()
	for key, health := range after {
		if old, known := before[key]; !known || old != health {
			s.HealthChanged(s.lifetime, key)
		}
	}
}

func (s *Sender) takeCensus() map[types.NamespacedName]Health {
	s.census.changed = false
	all := make(map[types.NamespacedName]Health, len(s.lanes))
	for key, l := range s.lanes {
		health := l.health(s.standing.Load())
		s.census.changed = s.census.changed || health.Holding
		all[key] = health
	}
	for g, n := range s.census.counts {
		key := g.provider
		if g.phase == v1alpha1.PhasePending {
			key = firstChoice(s.candidatesFor(g.need))
		}
		if health, ok := all[key]; ok {
			health.Add(g.phase, n)
			all[key] = health
		}
	}
	return all
}

// health puts what the other replicas know of a provider together with what this one does.
func (l *lane) health(standing *shard.Standing) Health {
	const outage = "Sends are failing, and wait for a probe to succeed. "
	health := Health{Provider: l.provider, Holding: l.provider.Spec.Suspend && l.window.held > 0}
	for _, peer := range standing.Peers {
		health.Holding = health.Holding || (l.provider.Spec.Suspend && !slices.Contains(peer.Quiet, l.name))
		if cause, open := peer.Outages[l.name]; open {
			health.Outage = outage + cause
		}
	}
	if !l.circuit.closed() && len(standing.Shards) > 0 {
		health.Outage = outage + l.circuit.lastFailure
	}
	return health
}

// firstChoice is the best provider that can send, or else the best that there is.
func firstChoice(candidates []*lane) types.NamespacedName {
	if len(candidates) == 0 {
		return types.NamespacedName{}
	}
	return candidates[max(0, slices.IndexFunc(candidates, (*lane).usable))].provider.Key
}
