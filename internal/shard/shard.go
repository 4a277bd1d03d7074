// Package shard divides the sending among the replicas.
//
// Each object has a place, and each place falls in one shard. A shard is a Lease,
// whose holder sends its objects. Each replica also keeps a Lease of its own, in
// which it reports what it holds. From the same reports all replicas work out the
// same division of the shards and of each rate limit.
//
// None of this keeps a delivery from being sent twice. Its claim does that.
package shard

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxCount bounds the shards, since each is a Lease that has to be renewed.
const MaxCount = 256

// Place decides an object's shard, however many there are.
type Place uint64

// First is in shard 0.
const First Place = 0

// PlaceOf hashes a name. Names that differ only in a number at their end take the
// shards in turn, so the parts of one send spread evenly even when they are few.
func PlaceOf(namespace, name string) Place {
	stem := strings.TrimRight(name, "0123456789")
	number, err := strconv.ParseUint(name[len(stem):], 10, 32)
	if err != nil {
		stem, number = name, 0
	}
	hash := func(text string) uint64 {
		sum := sha256.Sum256([]byte(namespace + "/" + text))
		return uint64(binary.BigEndian.Uint32(sum[:]))
	}
	// Each lap starts anywhere, or numbers that go up in steps would miss most shards.
	const lap = 120
	return Place(hash(stem+"/"+strconv.FormatUint(number/lap, 10)) + number%lap)
}

// Shard is the one of count shards that a place falls in.
func (p Place) Shard(count int) int { return int(p % Place(count)) }

// Standing is a replica's part in the sending. It is never changed.
type Standing struct {
	// Count is the number of shards, and Shards are this replica's, in order.
	Count  int
	Shards []int
	// Shares are its parts of the rate limits.
	Shares Shares
	// Until is when the others may take it for dead, on the monotonic clock. Zero is never.
	Until time.Time
	// Peers are the other replicas' notes.
	Peers []Notes
}

// Holds reports whether a place is in one of the replica's shards.
func (s *Standing) Holds(place Place) bool {
	if len(s.Shards) == 0 {
		return false
	}
	_, found := slices.BinarySearch(s.Shards, place.Shard(s.Count))
	return found
}

// Lapsed reports whether the others may have taken the replica's shards and shares.
func (s *Standing) Lapsed(now time.Time) bool { return !s.Until.IsZero() && !now.Before(s.Until) }

// Worker is what sends a replica's shards.
type Worker interface {
	// Stand replaces the worker's standing. Once it returns, no send begins that the new one does not allow.
	Stand(*Standing)
	// Unrecorded lists the places where the worker has claims whose outcome is not stored yet.
	Unrecorded() []Place
	// Notes is what the other replicas should know.
	Notes() Notes
}

// Fleet gives a worker its standing until ctx ends, and then hands its shards over.
type Fleet interface {
	Run(ctx context.Context, worker Worker)
}

// Alone is the fleet of a replica that is told that there is no other.
type Alone struct{}

// Run implements Fleet.
func (Alone) Run(_ context.Context, worker Worker) {
	worker.Stand(&Standing{Count: 1, Shards: []int{0}, Shares: Shares{Default: 1}})
}
