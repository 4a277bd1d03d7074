package shard

import (
	"encoding/json"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// LeaseName is the name of a shard's Lease.
func LeaseName(shard int) string { return "pabal-shard-" + strconv.Itoa(shard) }

// CountIn returns how many shards a replica's Lease says there are, or 0 if it does not say.
func CountIn(lease *coordinationv1.Lease) int {
	var r report
	if json.Unmarshal([]byte(lease.Annotations[reportAnnotation]), &r) != nil {
		return 0
	}
	return min(r.Count, MaxCount)
}
