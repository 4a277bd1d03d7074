package shard

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// report is what a replica says of itself in its Lease.
type report struct {
	// Asks is its --shards.
	Asks int `json:"asks"`
	// Shards are those of Count that it holds, is taking, or has yet to let go.
	Count   int   `json:"count"`
	Shards  []int `json:"shards,omitempty"`
	Leaving bool  `json:"leaving,omitempty"`
	// Takes is the most that it may be using of each rate limit.
	Takes Shares `json:"takes"`
	Notes Notes  `json:"notes,omitzero"`
}

// Provider names a ChannelProvider in a report, in a few bytes however long its name is.
type Provider string

// ProviderOf returns a provider's name in reports.
func ProviderOf(key types.NamespacedName) Provider {
	const enough = 9
	sum := sha256.Sum256([]byte(key.String()))
	return Provider(base64.RawURLEncoding.EncodeToString(sum[:enough]))
}

// Notes are what only one replica knows of the providers.
type Notes struct {
	// Hungry providers have had work waiting for the replica's share of their rate limit.
	Hungry []Provider `json:"hungry,omitempty"`
	// Quiet providers are suspended, and the replica has no claim on them left.
	Quiet []Provider `json:"quiet,omitempty"`
	// Outages says why each open circuit is open.
	Outages map[Provider]string `json:"outages,omitempty"`
}

// These keep a report within the 256 KiB of an annotation, whatever tenants do.
const (
	maxLent        = 1000
	maxQuiet       = 3000
	maxOutages     = 100
	maxOutageBytes = 200
)

// bounded also puts the notes in order, so that equal ones cost no write.
func (n Notes) bounded() Notes {
	outages := map[Provider]string{}
	for _, provider := range firstOf(slices.Collect(maps.Keys(n.Outages)), maxOutages) {
		cause := n.Outages[provider]
		outages[provider] = strings.ToValidUTF8(cause[:min(len(cause), maxOutageBytes)], "")
	}
	return Notes{Hungry: firstOf(n.Hungry, maxLent), Quiet: firstOf(n.Quiet, maxQuiet), Outages: outages}
}

func firstOf(providers []Provider, most int) []Provider {
	sorted := slices.Compact(slices.Sorted(slices.Values(providers)))
	return sorted[:min(len(sorted), most)]
}
