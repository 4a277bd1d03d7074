package shard

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// Timing is how Leases are kept.
type Timing struct {
	// Duration is how long the others wait for a silent replica.
	Duration time.Duration
}

// RenewDeadline is how long a holder tries to renew a Lease.
func (t Timing) RenewDeadline() time.Duration { return t.Duration * 2 / 3 }

// RetryPeriod is how often it is renewed.
func (t Timing) RetryPeriod() time.Duration { return t.Duration * 2 / 15 }

// errEvicted means that the others have taken this replica for dead, and removed its Lease.
var errEvicted = errors.New("the replica's Lease was removed")

// presence keeps a replica's own Lease.
type presence struct {
	Timing
	leases coordinationclient.LeaseInterface
	name   string

	// joinedAt is zero while there is no Lease.
	joinedAt time.Time
	// renewedAt is when the last write that succeeded began.
	renewedAt time.Time
	// version and text are those of the last write. They are empty if it failed, and may yet have been stored.
	version, text string
}

// announce stores a report if it is new, or the Lease is due to be renewed.
func (p *presence) announce(ctx context.Context, r *report) error {
	encoded, _ := json.Marshal(r) // It holds nothing that can fail to encode.
	began := time.Now()
	if string(encoded) == p.text && began.Sub(p.renewedAt) < p.RetryPeriod() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.RenewDeadline())
	defer cancel()
	p.version, p.text = "", ""
	stored, err := p.write(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name: p.name, Labels: map[string]string{LeaseLabel: LeaseReplica}, Annotations: map[string]string{reportAnnotation: string(encoded)},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &p.name, RenewTime: &metav1.MicroTime{Time: began},
			LeaseDurationSeconds: new(int32((p.Duration + time.Second - 1) / time.Second)),
		},
	})
	if err == nil {
		p.version, p.text, p.renewedAt = stored.ResourceVersion, string(encoded), began
	}
	return err
}

func (p *presence) write(ctx context.Context, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	if p.joinedAt.IsZero() {
		lease.Spec.AcquireTime = lease.Spec.RenewTime
		stored, err := p.leases.Create(ctx, lease, metav1.CreateOptions{})
		if err == nil || apierrors.IsAlreadyExists(err) {
			p.joinedAt = lease.Spec.AcquireTime.Time
		}
		return stored, err
	}
	// A patch, unlike an update, never creates a Lease again.
	patch, _ := json.Marshal(lease) // Nor can a Lease fail to encode.
	stored, err := p.leases.Patch(ctx, p.name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		p.joinedAt = time.Time{}
		return nil, errEvicted
	}
	return stored, err
}

// remove deletes a replica's Lease. With a version, it does so only if that was not renewed.
func (p *presence) remove(ctx context.Context, name string, version *string) error {
	ctx, cancel := context.WithTimeout(ctx, p.RenewDeadline())
	defer cancel()
	err := p.leases.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: version}})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
