package restapi

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// readiness says whether a denial can be believed. An API server that has just started
// reviews access before it has read every binding, and a 403 would make a caller give up.
type readiness struct {
	server rest.Interface

	mu      sync.Mutex
	until   time.Time
	verdict error
}

func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.until) {
		return r.verdict
	}
	// Others share the answer, so it does not end with one caller's request.
	ctx, cancel := context.WithTimeout(context.Background(), awaitTurn)
	defer cancel()
	r.until, r.verdict = time.Now().Add(denyFor), nil
	// A cluster may keep its readiness to itself.
	if err := r.server.Get().AbsPath("/readyz").Do(ctx).Error(); err != nil && !apierrors.IsForbidden(err) {
		// It has to outlast the denials that are remembered meanwhile.
		r.until, r.verdict = time.Now().Add(2*denyFor), fmt.Errorf("access was denied by an API server that is not ready: %w", err)
	}
	return r.verdict
}
