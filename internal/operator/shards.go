package operator

import (
	"fmt"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/shard"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list;watch;patch;delete,namespace=pabal-system

func (o *Options) checkShards() error {
	switch {
	case o.Shards < 1 || o.Shards > shard.MaxCount:
		return fmt.Errorf("--shards: give a number from 1 to %d", shard.MaxCount)
	case o.Shards > 1 && !o.LeaderElect:
		return fmt.Errorf("--shards=%d needs Leases: remove --leader-elect=false", o.Shards)
	default:
		return nil
	}
}

// fleet is how this replica shares the sending with the others.
func (o *operator) fleet() (shard.Fleet, error) {
	if !o.LeaderElect {
		return shard.Alone{}, nil
	}
	leases, err := coordinationclient.NewForConfig(o.manager.GetConfig())
	if err != nil {
		return nil, fmt.Errorf("building the client for Leases: %w", err)
	}
	return shard.NewMember(shard.Options{
		Client: leases, Namespace: o.Namespace, Count: o.Shards,
		Timing: shard.Timing{Duration: o.LeaseDuration}, Log: ctrl.Log.WithName("shards"),
	}), nil
}
