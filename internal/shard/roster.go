package shard

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// The label tells Pabal's two kinds of Lease apart.
const (
	LeaseLabel   = "pabal.dev/lease"
	LeaseReplica = "replica"
	LeaseShard   = "shard"

	reportAnnotation = "pabal.dev/report"
)

// replica is one version of a replica's Lease. A replica is in the fleet exactly while that exists.
type replica struct {
	report
	name     string
	version  string
	joinedAt time.Time
	// silentAt is when it may be taken for dead, counted from when this process saw the version.
	silentAt time.Time
}

func compareAge(a, b *replica) int {
	return cmp.Or(a.joinedAt.Compare(b.joinedAt), cmp.Compare(a.name, b.name))
}

// roster follows the replicas' Leases.
type roster struct {
	changed func()

	mu       sync.Mutex
	replicas map[string]*replica
	synced   func() bool
}

func watchRoster(ctx context.Context, leases coordinationclient.LeaseInterface, changed func()) *roster {
	const selector = LeaseLabel + "=" + LeaseReplica
	r := &roster{changed: changed, replicas: map[string]*replica{}}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: &coordinationv1.Lease{}, Handler: r,
		ListerWatcher: &toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.LabelSelector = selector
				return leases.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector = selector
				return leases.Watch(ctx, options)
			},
		},
	})
	r.synced = informer.HasSynced
	go informer.RunWithContext(ctx)
	return r
}

// OnAdd implements cache.ResourceEventHandler.
func (r *roster) OnAdd(added any, _ bool) {
	lease := added.(*coordinationv1.Lease)
	seen := &replica{
		name: lease.Name, version: lease.ResourceVersion, joinedAt: ptr.Deref(lease.Spec.AcquireTime, metav1.MicroTime{}).Time,
		silentAt: time.Now().Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second),
	}
	if json.Unmarshal([]byte(lease.Annotations[reportAnnotation]), &seen.report) != nil || seen.Asks < 1 || seen.Asks > MaxCount {
		seen.report = report{Asks: 1, Leaving: true} // No replica wrote this, so it gets no shards.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.replicas[seen.name]; known == nil || known.version != seen.version {
		r.replicas[seen.name] = seen
		r.changed()
	}
}

// OnUpdate implements cache.ResourceEventHandler.
func (r *roster) OnUpdate(_, updated any) { r.OnAdd(updated, false) }

// OnDelete implements cache.ResourceEventHandler.
func (r *roster) OnDelete(deleted any) {
	name, _ := toolscache.DeletionHandlingObjectToName(deleted) // A Lease has a name.
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.replicas, name.Name)
	r.changed()
}

// read returns one replica, if it is there, and the others. It returns none until it knows them all.
func (r *roster) read(name string) (named *replica, others []*replica) {
	if !r.synced() {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	named = r.replicas[name]
	others = slices.SortedFunc(maps.Values(r.replicas), compareAge)
	return named, slices.DeleteFunc(others, func(other *replica) bool { return other == named })
}

func reportsOf(replicas []*replica) []*report {
	reports := make([]*report, len(replicas))
	for i, r := range replicas {
		reports[i] = &r.report
	}
	return reports
}
