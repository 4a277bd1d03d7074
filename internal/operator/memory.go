package operator

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// smallHeap is how far the heap may always grow before it is collected.
const smallHeap = 48 << 20

// paceCollector lets a small heap grow to smallHeap, and a large one by a quarter.
// Go's default doubles either, which spends a fifth of the time on collecting
// under REST load, and twice the memory on a million waiting recipients. GOGC overrides this.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const leastPercent, mostPercent = 25, 300
	percent := 100*smallHeap/int(max(live[0].Value.Uint64(), 1)) - 100
	debug.SetGCPercent(min(max(percent, leastPercent), mostPercent))
	// What nothing refers to is cleaned up by the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
