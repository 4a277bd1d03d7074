package collector

import (
	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

// nameDraws almost always finds a name in a tenth of the shards.
const nameDraws = 64

// ShardedClaimer is a Claimer that can claim only under some names.
type ShardedClaimer interface {
	Claimer
	// Sends reports whether a name falls in one of this replica's shards.
	Sends(namespace, name string) bool
}

// NearClaimer gives a group a name that this replica sends, if that gets it claimed as it is
// created. A group that would wait here keeps its random name, which spreads the load.
type NearClaimer struct{ ShardedClaimer }

// ClaimOnCreation implements Claimer.
func (n NearClaimer) ClaimOnCreation(batch *v1alpha1.MessageBatch) (withdraw func()) {
	random := batch.Name
	for draws := 0; draws < nameDraws && !n.Sends(batch.Namespace, batch.Name); draws++ {
		batch.Name = randomName(groupPrefix)
	}
	withdraw = n.ShardedClaimer.ClaimOnCreation(batch)
	if !store.ClaimedOnCreation(batch) {
		batch.Name = random
	}
	return withdraw
}
