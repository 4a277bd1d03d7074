package collector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

// longestReason is what an entry's "invalid" may hold.
const longestReason = 300

// Reject stores something that cannot be sent as a delivery that fails for a reason,
// so that history has it. remains is what can be kept of it, with a key of its own.
// It is stored once however often this is called.
func (c *Collector) Reject(ctx context.Context, namespace string, remains *v1alpha1.MessageSpec, reason string) Outcome {
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	if len(reason) > longestReason {
		reason = reason[:longestReason-len("…")] + "…"
	}
	line, err := json.Marshal(struct {
		*v1alpha1.MessageSpec
		Invalid string `json:"invalid"`
	}{remains, strings.ToValidUTF8(reason, "")})
	if err != nil {
		return Outcome{Err: fmt.Errorf("encoding what is rejected: %w", err)}
	}
	// The name covers the time until the key is bound, and the key the time after the batch is deleted.
	key := remains.IdempotencyKey
	batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: hashedName(rejectedPrefix, key)}}
	batch.Spec.Entries = string(line)
	r := &request{namespace: namespace, spec: &batch.Spec.DeliverySpec}
	outcome := Outcome{ID: batch.Name + ":0"}

	if c.archive != nil {
		bindings, err := c.archive.LookupKeys(ctx, namespace, []string{key})
		if err != nil {
			return Outcome{Err: fmt.Errorf("%w: %w", ErrKeysUnavailable, err)}
		}
		if _, outcome.Repeated = bindings[key]; outcome.Repeated {
			return outcome
		}
	}
	view, err := c.store.Find(ctx, store.KeyOf(batch))
	if outcome.Repeated = err == nil; errors.Is(err, store.ErrGone) {
		if r.object, err = c.create(ctx, batch, r); err == nil {
			view, err = store.Open(r.object)
		}
	}
	if err != nil {
		return Outcome{Err: err}
	}
	if c.archive != nil {
		if _, err := c.archive.Bind(ctx, view, []int{0}); err != nil {
			return Outcome{Err: fmt.Errorf("%w: %w", ErrKeysUnavailable, err)}
		}
	}
	return outcome
}
