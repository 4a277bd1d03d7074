package fanout

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	// passWithin bounds a pass, and how long after its start its batches may be created: see relay.
	passWithin = 15 * time.Second
	// retryAfter is the wait after a failure.
	retryAfter = 2 * time.Second
)

// job is one caller's part in a pass. Exactly one of the first three is set.
type job struct {
	advance    *advance
	release    *release
	settlement *settlement

	done chan error
}

// submit returns once a pass has done the job. Jobs that wait together share one.
func (e *Engine) submit(ctx context.Context, namespace string, j *job) error {
	j.done = make(chan error, 1)
	e.mu.Lock()
	waiting, busy := e.waiting[namespace]
	e.waiting[namespace] = append(waiting, j)
	e.mu.Unlock()
	if !busy {
		go e.drain(context.WithoutCancel(ctx), namespace)
	}
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Engine) drain(ctx context.Context, namespace string) {
	for {
		e.mu.Lock()
		jobs := e.waiting[namespace]
		if e.waiting[namespace] = nil; len(jobs) == 0 {
			delete(e.waiting, namespace)
		}
		e.mu.Unlock()
		if len(jobs) == 0 {
			return
		}
		e.run(ctx, namespace, jobs)
	}
}

// run gives each job its outcome. One that Postgres refuses holds up no other.
func (e *Engine) run(ctx context.Context, namespace string, jobs []*job) {
	err := e.runPass(ctx, namespace, jobs)
	if err != nil && len(jobs) > 1 && !errors.Is(err, postgres.ErrUnavailable) {
		e.run(ctx, namespace, jobs[:len(jobs)/2])
		e.run(ctx, namespace, jobs[len(jobs)/2:])
		return
	}
	for _, j := range jobs {
		j.done <- err
	}
}

func (e *Engine) runPass(ctx context.Context, namespace string, jobs []*job) error {
	uid, err := e.DB.NamespaceUID(ctx, namespace)
	if err != nil {
		return err
	}
	createBy, p := time.Now().Add(passWithin), e.newPass(namespace, uid, jobs)
	err = e.DB.Transact(ctx, passWithin, func(ctx context.Context, tx pgx.Tx) error {
		if err := directory.LockNamespace(ctx, tx, uid); err != nil {
			return err
		}
		return p.run(ctx, tx)
	})
	if err == nil {
		for _, b := range p.batches {
			go e.relay(ctx, b.object, createBy)
		}
	}
	// A commit whose reply was lost has moved them too.
	for _, key := range p.moved() {
		e.Moved(ctx, key)
	}
	return err
}

// complain logs a failure, unless it is an outage, which the database logs once.
func (e *Engine) complain(ctx context.Context, err error, what string) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, postgres.ErrUnavailable) {
		e.Log.Error(err, "Could not "+what+"; will try again")
	}
}
