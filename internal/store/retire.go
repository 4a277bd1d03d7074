package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Retire cancels some of an object's deliveries, and has the object deleted as soon as it is finished
// and archived. It writes nothing if this version says so already, and fails as invalid if its spec is out of date.
func (s *Store) Retire(ctx context.Context, version client.Object, indexes []int32) error {
	var steps string
	// The last part of a file is, for its TTL, what keeps the file from being sent again.
	if TTL(version) > 0 && !ManagedByGitOps(version) && version.GetAnnotations()[v1alpha1.SendLastAnnotation] != "true" {
		steps = `, {"op": "add", "path": "/spec/ttlAfterFinished", "value": "0s"}`
	}
	batch, isBatch := version.(*v1alpha1.MessageBatch)
	switch {
	case !FinishedAt(version).IsZero() || documentOf(version).defaults().Cancel:
	case !isBatch:
		steps += `, {"op": "add", "path": "/spec/cancel", "value": true}`
	default:
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(batch.Spec.CancelIndexes, indexes))))
		if len(all) > len(batch.Spec.CancelIndexes) {
			list, _ := json.Marshal(all) // Numbers always encode.
			steps += fmt.Sprintf(`, {"op": "add", "path": "/spec/cancelIndexes", "value": %s}`, list)
		}
	}
	if steps == "" {
		return nil
	}
	return s.patch(ctx, KeyOf(version), types.JSONPatchType, fmt.Sprintf(
		`[{"op": "test", "path": "/metadata/uid", "value": %q}, {"op": "test", "path": "/metadata/generation", "value": %d}%s]`,
		version.GetUID(), version.GetGeneration(), steps))
}
