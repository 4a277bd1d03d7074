package fanout

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/tracing"
)

// keyLifetime is how long after a Notification is due its idempotency key stays its own.
const keyLifetime = 24 * time.Hour

// Step is what came of a call to Advance.
type Step struct {
	// Status has no conditions.
	Status v1alpha1.NotificationStatus
	// Again is when to advance once more, or zero if the Notification has ended.
	Again time.Duration
	// Walking is true while some of its audience has not been handled.
	Walking bool
}

// advance is a Notification's part in a pass.
type advance struct {
	object *v1alpha1.Notification
	uid    uuid.UUID

	event *event
	// open are its shares in batches that are not counted yet.
	open []share
	// waits is why the walk does not go on, if it is not the pace of the sending.
	waits cause
	// more is true if the next pass has work for it at once.
	more bool
	step Step
}

// Advance does the next piece of a Notification's work: a page of its audience, or
// passing on that it is suspended or cancelled. It is safe to repeat, on any replica.
func (e *Engine) Advance(ctx context.Context, object *v1alpha1.Notification) (Step, error) {
	uid, err := uuid.Parse(string(object.UID))
	if err == nil {
		err = e.Loaded(ctx)
	}
	a := &advance{object: object, uid: uid}
	if err == nil {
		err = e.submit(ctx, object.Namespace, &job{advance: a})
	}
	if err != nil {
		return Step{}, err
	}

	if err := e.attendBatches(ctx, a); err != nil {
		return Step{}, err
	}
	if topic := object.Spec.To.Topic; topic != "" && !a.event.Walked && a.event.audience == 0 && a.event.Handled >= window/2 {
		err = e.measureTopic(ctx, a)
	}
	return a.step, err
}

// attendBatches passes on the controls, and counts the shares whose end was missed in a restart or an outage.
func (e *Engine) attendBatches(ctx context.Context, a *advance) (err error) {
	// The cache may be behind an earlier change, so a new generation does not trust it.
	changed := a.object.Generation > max(a.object.Status.ObservedGeneration, 1)
	controlled := a.event.mayHaveBeenSuspended() || a.event.Cancelled
	for i := 0; i < len(a.open) && err == nil; i++ {
		s := &a.open[i]
		switch batch := e.liveBatch(batchKey(a.object.Namespace, s.batch)); {
		case batch != nil && s.indexes != nil && s.counts.Pending+s.counts.Sending == 0:
			err = e.settleLive(ctx, batch, false)
		case changed || (controlled && batch != nil && !s.obeys(&batch.Spec, &a.event.progress)):
			err = e.steer(ctx, a.object.Namespace, s.batch)
		}
	}
	return err
}

// measureTopic runs outside any pass, and once the sender has enough to do, since a million take a while to count.
func (e *Engine) measureTopic(ctx context.Context, a *advance) error {
	namespace, err := e.DB.NamespaceUID(ctx, a.object.Namespace)
	if err != nil {
		return err
	}
	return e.DB.Call(ctx, postgres.WriteTimeout, func(ctx context.Context, pool *pgxpool.Pool) error {
		size, err := directory.TopicSize(ctx, pool, namespace, postgres.Text(a.object.Spec.To.Topic))
		if err == nil {
			_, err = pool.Exec(ctx, `UPDATE notifications SET audience = $2 WHERE uid = $1`, postgres.UUID(a.uid), max(size, 1))
		}
		return err
	})
}

// register gives each Notification of the pass its row, with the newest controls.
func (p *pass) register(ctx context.Context) error {
	uids := make([]uuid.UUID, len(p.advances))
	for i, a := range p.advances {
		uids[i] = a.uid
	}
	if err := p.loadEvents(ctx, uids); err != nil {
		return err
	}
	owners, err := p.keyOwners(ctx)
	if err != nil {
		return err
	}
	for _, a := range p.advances {
		if p.events[a.uid] == nil {
			p.events[a.uid] = p.newEvent(a, owners)
		}
		e, spec := p.events[a.uid], &a.object.Spec
		*a = advance{object: a.object, uid: a.uid, event: e} // An earlier pass may have failed halfway.
		if e.asked = true; a.object.Generation > e.Generation {
			e.Generation, e.Suspended, e.Cancelled = a.object.Generation, spec.Suspend, e.Cancelled || spec.Cancel
		}
	}
	return p.loadOpenShares(ctx)
}

func (p *pass) newEvent(a *advance, owners map[string]string) *event {
	spec := &a.object.Spec
	// Custom resources are always in etcd, whose versions are always numbers.
	version, _ := strconv.ParseInt(a.object.ResourceVersion, 10, 64)
	e := &event{
		uid: a.uid, name: a.object.Name, typeName: postgres.Text(spec.Type), created: a.object.CreationTimestamp.Time, version: version,
		expiresAt: spec.ExpiresAt.Or(time.Time{}), fingerprint: content.NotificationFingerprint(spec),
	}
	if err := content.CheckNotification(spec); err != nil {
		e.Walked, e.Ending = true, cause{v1alpha1.ReasonInvalid, err.Error()}
		return e
	}
	hash := hashKey(spec.IdempotencyKey)
	if owner, used := owners[string(hash)]; used {
		e.Walked, e.Ending = true, cause{v1alpha1.ReasonDuplicate, fmt.Sprintf("Its idempotency key was first used by %s.", owner)}
		return e
	}
	if spec.IdempotencyKey != "" {
		owners[string(hash)] = e.name
		e.key = ownedKey{hash: hash, expiresAt: p.now.Add(keyLifetime).Add(max(spec.SendAt.Or(p.now).Sub(p.now), 0))}
	}
	e.Traceparent = tracing.FromObject(a.object)
	if spec.Actor != nil {
		e.actor = &v1alpha1.Actor{ID: postgres.Text(spec.Actor.ID), Name: postgres.Text(spec.Actor.Name)}
	}
	if spec.Variables != nil {
		e.variables, e.size = spec.Variables.Raw, len(spec.Variables.Raw)
	}
	return e
}
