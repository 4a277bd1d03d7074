package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// largestFirstClaim spares a backlog's batches being decoded only to find that no lane has room for all of one.
const largestFirstClaim = 256

// written is a stored object, and the requests that it holds in order.
type written struct {
	object   client.Object
	requests []*request
}

// location is where the ith request is.
func (w written) location(i int) location {
	return location{store.KeyOf(w.object), delivery.ID{Name: w.object.GetName(), InBatch: len(w.requests) > 1, Index: i}}
}

// write stores requests under a new name and gives each its outcome.
func (c *Collector) write(ctx context.Context, requests []*request) []written {
	first := requests[0]
	object, withdraw := first.object, func() {}
	if len(requests) > 1 {
		group := groupOf(requests)
		if size := len(group.Spec.EntriesGzip); size > groupBytes {
			return c.writeInParts(ctx, requests, 1+(len(requests)-1)/(size/groupBytes+1))
		}
		if object = group; len(requests) <= largestFirstClaim {
			withdraw = c.claimer.ClaimOnCreation(group)
		}
	} else {
		object.SetName(randomName(prefixes[store.KeyOf(object).Kind]))
	}

	stored, err := c.create(ctx, object, first)
	if err != nil && !errors.Is(err, ErrUnconfirmed) {
		withdraw()
	}
	if len(requests) > 1 && isRefusal(err) {
		// A quota or an admission policy may refuse the batch, and yet take its messages.
		return c.writeInParts(ctx, requests, 1)
	}
	if err != nil {
		fail(requests, err)
		return nil
	}
	w := written{stored, requests}
	for i, r := range requests {
		r.id, r.err = w.location(i).id.String(), nil
	}
	return []written{w}
}

func (c *Collector) writeInParts(ctx context.Context, requests []*request, size int) []written {
	parts := slices.Collect(slices.Chunk(requests, size))
	results := make([][]written, len(parts))
	var writers sync.WaitGroup
	for i, part := range parts {
		writers.Go(func() { results[i] = c.write(ctx, part) })
	}
	writers.Wait()
	return slices.Concat(results...)
}

func groupOf(requests []*request) *v1alpha1.MessageBatch {
	var lines []byte
	for _, r := range requests {
		lines = append(append(lines, r.line...), '\n')
	}
	first := requests[0]
	batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: first.namespace, Name: randomName(groupPrefix)}}
	batch.Spec.EntriesGzip = content.Compress(lines)
	batch.Spec.Sensitive, batch.Spec.TTLAfterFinished = first.spec.Sensitive, first.spec.TTLAfterFinished
	if first.critical() {
		batch.Spec.Priority = v1alpha1.PriorityCritical
	}
	return batch
}

// create stores an object at most once, and returns what is stored under its name.
func (c *Collector) create(ctx context.Context, object client.Object, like *request) (client.Object, error) {
	if !c.store.Budget().Admits(like.namespace, like.spec.Priority) {
		return nil, ErrStoreFull
	}
	if !like.critical() {
		if err := c.writes.Acquire(ctx, 1); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnconfirmed, err)
		}
		defer c.writes.Release(1)
	}

	attempt := creation{store: c.store, object: object}
	backoff := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 6}
	for {
		stored, err := attempt.try(ctx)
		if err == nil || errors.Is(err, ErrUnconfirmed) || (isRefusal(err) && !attempt.inDoubt) {
			return stored, markRefusal(err)
		}
		select {
		case <-time.After(backoff.Step()):
		case <-ctx.Done():
			// The cause is only text, so that nobody takes it for a refusal.
			return nil, fmt.Errorf("%w: %s", ErrUnconfirmed, err.Error())
		}
	}
}

// creation is the tries to create one object.
type creation struct {
	store  *store.Store
	object client.Object
	// inDoubt is true once an object of this name may have been stored.
	inDoubt bool
}

func (c *creation) try(ctx context.Context) (client.Object, error) {
	if c.inDoubt {
		view, err := c.store.Fetch(ctx, store.KeyOf(c.object))
		switch {
		case err == nil:
			return view.Object(), nil
		case !errors.Is(err, store.ErrGone):
			return nil, err
		case store.TTL(c.object) < storeWithin || c.store.Budget().Tight():
			return nil, ErrUnconfirmed // It may have been stored, sent and deleted already.
		}
	}
	err := c.store.Create(ctx, c.object)
	if err != nil && !isRefusal(err) && !store.ForbidsOperator(err) && !apierrors.IsTooManyRequests(err) && !utilnet.IsConnectionRefused(err) {
		c.inDoubt = true
	}
	return c.object, err
}

// markRefusal is for the error of a create or a patch.
func markRefusal(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && isRefusal(status) {
		return &RefusedError{status}
	}
	return err
}

// isRefusal reports whether the API server has looked at an object and said no.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || store.ForbidsObject(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		// A server that has just started answers a bare 404 for every kind.
		(apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err))
}
