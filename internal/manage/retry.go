package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/store"
)

// Retried is what came of a retry, in numbers of deliveries.
type Retried struct {
	// Again is what to follow. It is nil if there is nothing.
	Again *Target `json:"-"`
	// Resent were stored again by this run, and Earlier by another.
	Resent  int `json:"resent"`
	Earlier int `json:"earlier"`
	// Open have yet to end.
	Open int `json:"open"`
	// Deleted were in batches that are gone, so their failures cannot be sent again.
	Deleted int `json:"deleted,omitempty"`
	// LeftOut counts the other failures by why they are not sent again.
	LeftOut map[string]int `json:"leftOut,omitempty"`
}

// Retries is the target that holds the retries of a send.
func (t *Target) Retries() *Target { return retries(t.client, retriesOf(t.Name)) }

// Retry sends the target's failed deliveries again, each at most once however often it is
// called. For a send, pace tracks its Retries and keeps them from filling the store.
// It first finishes each retry that another has decided on, and may have left.
func (t *Target) Retry(ctx context.Context, rules RetryRules, pace *bulk.Tracker) (*Retried, error) {
	r := &retrier{Target: t, rules: rules, pace: pace, result: Retried{LeftOut: map[string]int{}}}
	err := t.eachName(ctx, func(name string) error {
		r.stored = map[int]bool{}
		for done := false; !done; {
			err := retry.RetryOnConflict(againstTheOperator, func() (err error) {
				done, err = r.step(ctx, name)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if deleted, ok := errors.AsType[*DeletedError](err); ok {
		r.result.Deleted, err = deleted.Recipients, nil
	}
	if t.Kind == KindSend && r.result.Resent+r.result.Earlier > 0 {
		r.result.Again = t.Retries()
	}
	return &r.result, err
}

type retrier struct {
	*Target
	rules  RetryRules
	pace   *bulk.Tracker
	result Retried
	// stored has the indexes of the present object that this run has stored again.
	stored map[int]bool
}

// step makes one write to an object, or counts it if none is needed.
func (r *retrier) step(ctx context.Context, name string) (done bool, err error) {
	view, err := r.open(ctx, name)
	if err != nil {
		return false, err
	}
	source := view.Object()
	marks := marksOn(source)
	if len(marks.decided) > 0 {
		if err := r.store(ctx, view, marks.decided[0]); err != nil {
			return false, err
		}
		return false, r.patch(ctx, name, marks.finish(marks.decided[0]))
	}

	chosen, rest := r.choose(view, marks.retried)
	if len(chosen) > 0 {
		return false, r.patch(ctx, name, marks.decide(chosen))
	}
	r.result.Earlier += rest.Earlier
	r.result.Open += rest.Open
	for why, count := range rest.LeftOut {
		r.result.LeftOut[why] += count
	}
	if r.Kind == KindMessage && len(marks.retried) > 0 {
		r.result.Again = named(r.client, KindMessage, retryName(source, marks.retried))
	}
	return true, nil
}

func (r *retrier) choose(view *store.View, retried []int) (chosen []int, rest Retried) {
	rest.LeftOut = map[string]int{}
	now := time.Now()
	for i := range view.Records {
		record := &view.Records[i]
		_, before := slices.BinarySearch(retried, i)
		switch {
		case !r.covers(i) || r.stored[i]:
		case before:
			rest.Earlier++
		case !record.Phase.Finished():
			rest.Open++
		case record.Phase == v1alpha1.PhaseFailed:
			if why := r.rules.objection(&view.Entries[i], record, now); why != "" {
				rest.LeftOut[why]++
			} else {
				chosen = append(chosen, i)
			}
		}
	}
	return chosen, rest
}

func (r *retrier) store(ctx context.Context, view *store.View, indexes []int) error {
	if r.stored[indexes[0]] {
		return nil
	}
	if slices.Max(indexes) >= len(view.Records) {
		return fmt.Errorf("%s has a damaged %s annotation: remove it", view.Name, retryingAnnotation)
	}
	var err error
	switch source := view.Object().(type) {
	case *v1alpha1.Message:
		_, err = r.client.Messages.Create(ctx, r.rules.copyMessage(source))
	case *v1alpha1.MessageBatch:
		err = r.storeBatch(ctx, source, indexes)
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("storing the retry of %s: %w", view.Name, err)
	}
	r.result.Resent += len(indexes)
	for _, index := range indexes {
		r.stored[index] = true
	}
	return nil
}

func (r *retrier) storeBatch(ctx context.Context, source *v1alpha1.MessageBatch, indexes []int) error {
	again, err := r.rules.copyBatch(source, indexes)
	if err != nil {
		return err
	}
	if r.Kind != KindSend {
		r.result.Again = named(r.client, KindBatch, again.Name)
		_, err = r.client.Batches.Create(ctx, again)
		return err
	}
	if err := r.pace.AwaitRoom(ctx); err != nil {
		return err
	}
	return r.pace.Create(ctx, again)
}
