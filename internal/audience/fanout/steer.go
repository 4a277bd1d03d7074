package fanout

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// controls are what its Notifications ask of a batch. A message that tells of several events obeys none.
type controls struct {
	cancelAll, suspendAll bool
	cancel, suspend       []int32
}

func controlsOf(ctx context.Context, tx pgx.Tx, batch string) (c controls, err error) {
	type row struct {
		share
		progress
	}
	rows, err := postgres.Collect(ctx, tx, func(r *row) []any { return []any{&r.indexes, &r.merged, &r.progress} },
		`SELECT s.indexes, s.merged, n.progress FROM shares s,
			LATERAL (SELECT progress FROM notifications WHERE uid = s.notification LIMIT 1) n WHERE s.batch = $1`, batch)
	for _, r := range rows {
		if r.indexes == nil {
			c.cancelAll, c.suspendAll = r.Cancelled, r.Suspended
		}
		for _, index := range r.indexes {
			switch {
			case slices.Contains(r.merged, index):
			case r.Cancelled:
				c.cancel = append(c.cancel, int32(index))
			case r.Suspended:
				c.suspend = append(c.suspend, int32(index))
			}
		}
	}
	slices.Sort(c.suspend)
	return c, err
}

// apply keeps what somebody else has cancelled.
func (c *controls) apply(spec *v1alpha1.MessageBatchSpec) {
	spec.Cancel, spec.Suspend, spec.SuspendIndexes = spec.Cancel || c.cancelAll, c.suspendAll, c.suspend
	spec.CancelIndexes = append(slices.Clip(spec.CancelIndexes), sets.List(sets.New(c.cancel...).Delete(spec.CancelIndexes...))...)
}

// obeys reports whether a batch's spec has an event's controls for the entries of its share.
func (s *share) obeys(spec *v1alpha1.MessageBatchSpec, wanted *progress) bool {
	if s.indexes == nil {
		return spec.Cancel || (!wanted.Cancelled && spec.Suspend == wanted.Suspended)
	}
	return !slices.ContainsFunc(s.indexes, func(index int16) bool {
		settled := slices.Contains(s.merged, index) || slices.Contains(spec.CancelIndexes, int32(index))
		return !settled && (wanted.Cancelled || slices.Contains(spec.SuspendIndexes, int32(index)) != wanted.Suspended)
	})
}

// steer passes on to a batch that Notifications are suspended, resumed or cancelled.
// One that is not created yet gets its controls from the relay, or at the next step.
func (e *Engine) steer(ctx context.Context, namespace, name string) error {
	// Two Notifications that share the batch must not put an older wish in the place of a newer.
	e.steering.Lock()
	defer e.steering.Unlock()
	var wanted controls
	err := e.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		wanted, err = controlsOf(ctx, tx, name)
		return err
	})
	if err != nil {
		return err
	}
	var batch v1alpha1.MessageBatch
	if err := e.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &batch); err != nil {
		return client.IgnoreNotFound(err)
	}
	spec := batch.Spec
	if wanted.apply(&spec); equality.Semantic.DeepEqual(&spec, &batch.Spec) {
		return nil
	}
	// The generation guards the spec, and the status of a busy batch changes faster than it can be read.
	patch := fmt.Appendf(nil, `[{"op": "test", "path": "/metadata/generation", "value": %d},
		{"op": "add", "path": "/spec/cancel", "value": %t}, {"op": "add", "path": "/spec/cancelIndexes", "value": %s},
		{"op": "add", "path": "/spec/suspend", "value": %t}, {"op": "add", "path": "/spec/suspendIndexes", "value": %s}]`,
		batch.Generation, spec.Cancel, encode(spec.CancelIndexes), spec.Suspend, encode(spec.SuspendIndexes))
	if err := client.IgnoreNotFound(e.Client.Patch(ctx, &batch, client.RawPatch(types.JSONPatchType, patch))); err != nil {
		return fmt.Errorf("changing the batch %s: %w", name, err)
	}
	return nil
}
