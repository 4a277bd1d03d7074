package shard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// term is one replica's hold on one shard, from when it asks for the Lease until it has let go.
type term struct {
	// resign releases the Lease.
	resign  context.CancelFunc
	leading atomic.Bool
	ended   atomic.Bool
	// yieldingSince is when the replica stopped claiming in the shard, or zero.
	yieldingSince time.Time
}

func (t *term) sends() bool { return t.leading.Load() && t.yieldingSince.IsZero() }

func (t *term) yield() {
	if t.yieldingSince.IsZero() {
		t.yieldingSince = time.Now()
	}
}

// campaign begins a term.
func (m *Member) campaign(ctx context.Context, shard int) *term {
	// The library logs each step for each Lease, and the member says what matters once.
	ctx, resign := context.WithCancel(logr.NewContext(ctx, m.Log.V(1)))
	t := &term{resign: resign}
	go func() {
		defer resign()
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: &shardLock{within: m.RenewDeadline(), LeaseLock: resourcelock.LeaseLock{
				LeaseMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: LeaseName(shard)},
				Labels:    map[string]string{LeaseLabel: LeaseShard},
				Client:    m.Client, LockConfig: resourcelock.ResourceLockConfig{Identity: m.presence.name},
			}},
			Name:          LeaseName(shard),
			LeaseDuration: m.Duration, RenewDeadline: m.RenewDeadline(), RetryPeriod: m.RetryPeriod(), ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) {
					t.leading.Store(true)
					m.wakeUp()
				},
				OnStoppedLeading: func() {
					t.ended.Store(true)
					m.wakeUp()
				},
			},
		})
	}()
	return t
}

// shardLock is a shard's Lease, with what the fleet knows of its holder.
type shardLock struct {
	resourcelock.LeaseLock
	within time.Duration
	// holder is who had the Lease when it was last read.
	holder string
}

// Get finds the Lease free if its holder has left the fleet. That replica's silence
// has been waited out once, and a candidate that has just begun would wait it out again.
func (l *shardLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if l.holder = record.HolderIdentity; l.holder != "" && l.holder != l.Identity() {
		if _, err := l.Client.Leases(l.LeaseMeta.Namespace).Get(ctx, l.holder, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			record.HolderIdentity = ""
		}
	}
	return record, raw, nil
}

// Create is not cut short by a resignation, which would leave a Lease that nobody releases.
func (l *shardLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.within)
	defer cancel()
	return l.LeaseLock.Create(ctx, record)
}

// Update is not cut short either. It never releases what another has taken
// meanwhile, as a replica that wakes from a long pause would.
func (l *shardLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if record.HolderIdentity == "" && l.holder != l.Identity() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.within)
	defer cancel()
	return l.LeaseLock.Update(ctx, record)
}
