package store

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	// overhead stands for what the cache does not hold: managedFields, and etcd's key and bookkeeping.
	overhead = 1024
	// usualVersions is how many writes a recent object is taken to have had before this process started.
	usualVersions = 4
	// manyRunsFrom is the size from which a batch is likely to be claimed in several runs.
	manyRunsFrom = 8 << 10
)

// Meter charges the budget for each version in one kind's watch, whoever wrote
// it. Every replica therefore counts the same.
func (b *Budget) Meter() toolscache.ResourceEventHandler {
	// An informer calls one handler from one goroutine.
	type charges struct{ size, reserved int64 }
	charged := map[types.UID]charges{}
	charge := func(object client.Object) {
		before, size := charged[object.GetUID()], SizeOf(object)
		after := charges{size, size * writesAhead(object, size)}
		b.Replace(object.GetNamespace(), before.size, after.size)
		b.Reserve(object.GetNamespace(), after.reserved-before.reserved)
		charged[object.GetUID()] = after
	}
	release := func(object client.Object) {
		before := charged[object.GetUID()]
		b.Reserve(object.GetNamespace(), -before.reserved)
		b.Replace(object.GetNamespace(), before.size, 0)
		delete(charged, object.GetUID())
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(added any, initial bool) {
			object := added.(client.Object)
			charge(object)
			if initial && time.Since(object.GetCreationTimestamp().Time) < historyWindow {
				size := charged[object.GetUID()].size * (usualVersions - 1)
				b.Replace(object.GetNamespace(), size, size)
			}
		},
		UpdateFunc: func(oldVersion, newVersion any) {
			before, after := oldVersion.(client.Object), newVersion.(client.Object)
			if before.GetUID() != after.GetUID() {
				release(before)
			}
			if before.GetResourceVersion() != after.GetResourceVersion() {
				charge(after)
			}
		},
		DeleteFunc: func(deleted any) {
			if tombstone, ok := deleted.(toolscache.DeletedFinalStateUnknown); ok {
				deleted = tombstone.Obj
			}
			release(deleted.(client.Object))
		},
	}
}

// writesAhead is how often an object is about to be stored again. One that waits for
// something other than its turn may do so for days, and has no room kept for it.
func writesAhead(object client.Object, size int64) int64 {
	var phase v1alpha1.Phase
	var reason v1alpha1.Reason
	switch typed := object.(type) {
	case *v1alpha1.Message:
		phase, reason = typed.Status.Phase, typed.Status.Reason
	case *v1alpha1.MessageBatch:
		phase, reason = typed.Status.Phase, typed.Status.Reason
	default:
		return 0
	}
	if phase.Finished() || (reason != "" && reason != v1alpha1.ReasonStoreFull) {
		return 0
	}
	if _, isBatch := object.(*v1alpha1.MessageBatch); isBatch && size > manyRunsFrom {
		return 2 * (usualVersions - 1)
	}
	return usualVersions - 1
}

// SizeOf is about how many bytes one version of an object takes in etcd.
func SizeOf(object client.Object) int64 {
	// What was decoded from JSON encodes again.
	encoded, _ := json.Marshal(object)
	return int64(len(encoded)) + overhead
}
