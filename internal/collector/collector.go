// Package collector stores what callers ask to have sent. It answers only once
// the object is stored, puts requests that arrive together into one write, and
// holds each idempotency key to one delivery.
package collector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// storeWithin is how long a write is tried.
	storeWithin = 10 * time.Second
	// maxWrites bounds the creates in flight, other than critical ones, so that they leave the API server room for claims.
	maxWrites = 32
)

// Why a request was not accepted.
var (
	ErrTooLarge  = fmt.Errorf("a spec may take %d KiB as JSON", store.MaxSpecBytes>>10)
	ErrStoreFull = errors.New("the namespace has used up its share of the store budget")
	ErrKeyReused = errors.New("the idempotency key was used for a different request")
	// ErrKeysUnavailable and ErrUnconfirmed leave open whether the request was stored.
	ErrKeysUnavailable = errors.New("the idempotency key cannot be checked while the database is unavailable: repeat the request with the same key")
	ErrUnconfirmed     = errors.New("the Kubernetes API did not confirm the write, which may have been stored: only a request with an idempotency key is safe to repeat")
)

// RefusedError is the API server's no to what a caller asked to have stored or changed.
// Its no to anything else is about the operator, and none of the caller's business.
type RefusedError struct{ *apierrors.StatusError }

// InvalidError names the fields that are wrong with a spec.
type InvalidError struct{ Problems field.ErrorList }

func (e *InvalidError) Error() string { return e.Problems.ToAggregate().Error() }

func invalid(path *field.Path, advice string) error {
	return &InvalidError{field.ErrorList{field.Invalid(path, field.OmitValueType{}, advice)}}
}

// Claimer may let the write that creates a batch be its claim too.
type Claimer interface {
	// ClaimOnCreation returns what to call if the batch was surely not created.
	ClaimOnCreation(batch *v1alpha1.MessageBatch) (withdraw func())
}

// Collector runs on every replica.
type Collector struct {
	// Fanout is nil without a database.
	Fanout Fanout

	store *store.Store
	// archive is nil without a database.
	archive *archive.Archive
	claimer Claimer
	writes  *semaphore.Weighted

	mu     sync.Mutex
	queues map[queueKey]*queue
}

// New returns a collector. history is nil without a database.
func New(deliveries *store.Store, history *archive.Archive, claimer Claimer) *Collector {
	return &Collector{store: deliveries, archive: history, claimer: claimer, writes: semaphore.NewWeighted(maxWrites), queues: map[queueKey]*queue{}}
}

// Send stores a message and returns its id, or the id that its key was first used for.
func (c *Collector) Send(ctx context.Context, namespace string, spec *v1alpha1.MessageSpec) (string, error) {
	r, err := messageRequest(ctx, namespace, spec)
	if err != nil {
		return "", err
	}
	if !c.mayShare(r) {
		return c.storeAlone(r)
	}
	select {
	case <-c.enqueue(r):
		return r.id, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// SendBatch stores a batch and returns its name, or the id that its key was first used for.
func (c *Collector) SendBatch(ctx context.Context, namespace string, spec *v1alpha1.MessageBatchSpec) (string, error) {
	r, err := batchRequest(ctx, namespace, spec)
	if err != nil {
		return "", err
	}
	return c.storeAlone(r)
}

// mayShare reports whether a message fares in a batch as it would alone.
func (c *Collector) mayShare(r *request) bool {
	// A batch's text is erased when its last entry ends, which must be as soon for all of them.
	lingers := r.spec.Sensitive && (r.spec.SendAt != nil || r.spec.ExpiresAt != nil)
	return len(r.line) <= groupBytes/2 && !lingers && (r.key == "" || c.archive != nil)
}

func (c *Collector) storeAlone(r *request) (string, error) {
	c.commit([]*request{r})
	return r.id, r.err
}

// commit gives its outcome to each of some requests that may share an object.
func (c *Collector) commit(requests []*request) {
	// No one caller may cut short a write that others wait for.
	ctx, cancel := context.WithTimeout(context.Background(), storeWithin)
	defer cancel()
	switch first := requests[0]; {
	case first.key == "":
		c.write(ctx, requests)
	case c.archive == nil:
		first.id, first.err = c.writeNamedByKey(ctx, first)
	default:
		for len(requests) > 0 {
			requests = c.writeAndBind(ctx, requests)
		}
	}
}
