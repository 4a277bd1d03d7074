package collector

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/store"
)

// writeAndBind answers the requests whose keys have an owner, and stores and binds
// the others. It returns those that another request got ahead of, which a second
// round answers. One of them that was stored ends as Duplicate, or is cancelled if it differs.
//
// Without the database a request is refused rather than stored: it could be given
// neither the first id nor a 409, and might end as Duplicate with its caller none the wiser.
func (c *Collector) writeAndBind(ctx context.Context, requests []*request) (overtaken []*request) {
	keys := make([]string, len(requests))
	for i, r := range requests {
		keys[i] = r.key
	}
	bindings, err := c.archive.LookupKeys(ctx, requests[0].namespace, keys)
	if err != nil {
		fail(requests, fmt.Errorf("%w: %w", ErrKeysUnavailable, err))
		return nil
	}

	var fresh []*request
	seen := make(map[string]bool, len(requests))
	for _, r := range requests {
		if binding, bound := bindings[r.key]; bound {
			r.id, r.err = r.repeats(binding.Owner.ID, binding.Fingerprint)
			if r.err != nil && r.lost != nil {
				r.err = cmp.Or(c.cancelLoser(ctx, *r.lost), r.err)
			}
		} else if seen[r.key] {
			overtaken = append(overtaken, r)
		} else {
			seen[r.key], fresh = true, append(fresh, r)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	for _, w := range c.write(ctx, fresh) {
		losers, err := c.bind(ctx, w)
		if err != nil {
			fail(w.requests, fmt.Errorf("%w: %w", ErrKeysUnavailable, err))
		}
		overtaken = append(overtaken, losers...)
	}
	return overtaken
}

func (c *Collector) bind(ctx context.Context, w written) (losers []*request, err error) {
	uid, err := uuid.Parse(string(w.object.GetUID()))
	if err != nil {
		return nil, fmt.Errorf("reading the UID of %s: %w", w.object.GetName(), err)
	}
	keys := make([]archive.NewKey, len(w.requests))
	for i, r := range w.requests {
		keys[i] = archive.NewKey{Key: r.key, OwnerID: r.id, Fingerprint: r.fingerprint, SendAt: r.lastSendAt}
	}
	owners, err := c.archive.BindNew(ctx, w.object.GetNamespace(), uid, keys)
	if err != nil {
		return nil, err
	}
	for i, r := range w.requests {
		if owners[i] != (store.KeyOwner{UID: uid, ID: r.id}) {
			r.lost, losers = new(w.location(i)), append(losers, r)
		}
	}
	return losers, nil
}

// cancelLoser makes a 409 true: what was stored may not be due until its key is free again.
func (c *Collector) cancelLoser(ctx context.Context, at location) error {
	err := retry.OnError(retry.DefaultBackoff, func(error) bool { return ctx.Err() == nil }, func() error {
		if err := c.Cancel(ctx, at.key, at.id); !errors.Is(err, ErrTooLate) && !errors.Is(err, store.ErrGone) {
			return err
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w: cancelling %s, whose key another request has: %s", ErrUnconfirmed, at.id, err.Error())
	}
	return nil
}

// writeNamedByKey needs no database: the API server lets only one object have a name.
func (c *Collector) writeNamedByKey(ctx context.Context, r *request) (string, error) {
	for _, kind := range []store.Kind{store.KindMessage, store.KindBatch} {
		owner, err := c.store.Find(ctx, store.Key{Kind: kind, ObjectKey: client.ObjectKey{Namespace: r.namespace, Name: nameForKey(kind, r.key)}})
		if err == nil {
			return r.repeatsObject(owner)
		}
		if !errors.Is(err, store.ErrGone) {
			return "", fmt.Errorf("%w: %s", ErrUnconfirmed, err.Error())
		}
	}
	r.object.SetName(nameForKey(store.KeyOf(r.object).Kind, r.key))
	stored, err := c.create(ctx, r.object, r)
	if err != nil {
		return "", err
	}
	if stored == r.object {
		return stored.GetName(), nil
	}
	owner, err := store.Open(stored)
	if err != nil {
		return "", err
	}
	return r.repeatsObject(owner)
}

func (r *request) repeatsObject(owner *store.View) (string, error) {
	return r.repeats(owner.Name, owner.Fingerprint(min(r.keyIndex, len(owner.Entries)-1)))
}

// repeats returns the id of the key's owner, if the request is the same as the owner's was.
func (r *request) repeats(ownerID string, fingerprint []byte) (string, error) {
	if !bytes.Equal(r.fingerprint, fingerprint) {
		return "", fmt.Errorf("%w, whose id is %s", ErrKeyReused, ownerID)
	}
	r.repeated = true
	return ownerID, nil
}
