package doctor

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/shard"
)

const (
	leaderLease = "pabal"
	lookEvery   = 250 * time.Millisecond
	// leastPatience lets a replica that has just started take its Leases.
	leastPatience = 3 * time.Second
	shardsShown   = 16
)

// checkLeases takes a Lease for alive only once it has seen it renewed, so it trusts nobody's clock.
func (e *examination) checkLeases(ctx context.Context) []Finding {
	const subject = "Replicas"
	if e.facts != nil && !e.facts.Leases {
		return one(Note, subject, "The operator runs with --leader-elect=false.", "Run no second replica beside it.")
	}
	seen, began := &renewals{alive: map[string]*coordinationv1.Lease{}, patience: leastPatience}, time.Now()
	err := wait.PollUntilContextCancel(ctx, lookEvery, true, func(ctx context.Context) (bool, error) {
		var list coordinationv1.LeaseList
		if err := e.kube.List(ctx, &list, client.InNamespace(e.OperatorNamespace)); err != nil {
			return false, err
		}
		seen.observe(list.Items)
		count, unowned := seen.shards()
		return (seen.alive[leaderLease] != nil && count > 0 && len(unowned) == 0) || time.Since(began) > seen.patience, nil
	})
	if err != nil {
		return failedToCheck(subject, err)
	}

	var findings []Finding
	mend := "Start a replica, or see what keeps those that run from renewing their Leases: " + e.logs()
	if seen.alive[leaderLease] == nil {
		findings = one(Problem, subject, "No replica leads, so Notifications, sources, the archive and deletion have stopped.", mend)
	}
	count, unowned := seen.shards()
	if count == 0 {
		findings = append(findings, Finding{Problem, subject, "No replica is alive in the namespace " + e.OperatorNamespace + ", so nothing is sent.", mend})
	} else if len(unowned) > 0 {
		findings = append(findings, Finding{Problem, subject,
			fmt.Sprintf("Nobody sends %d of the %d shards: %s.", len(unowned), count, firstOf(unowned, shardsShown)), mend})
	}
	return orOK(findings, subject, fmt.Sprintf("One leads, and each shard (of %d) has an owner.", count))
}

// renewals follows the Leases from one look to the next.
type renewals struct {
	// versions is nil before the first look.
	versions map[string]string
	alive    map[string]*coordinationv1.Lease
	// patience is how long the replicas wait for one another.
	patience time.Duration
}

func (r *renewals) observe(leases []coordinationv1.Lease) {
	versions, alive := map[string]string{}, map[string]*coordinationv1.Lease{}
	for i := range leases {
		lease := &leases[i]
		if lease.Name != leaderLease && lease.Labels[shard.LeaseLabel] == "" {
			continue
		}
		versions[lease.Name] = lease.ResourceVersion
		if lease.Labels[shard.LeaseLabel] != shard.LeaseShard {
			r.patience = max(r.patience, min(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second, answerWithin))
		}
		renewed := r.alive[lease.Name] != nil || (r.versions != nil && r.versions[lease.Name] != lease.ResourceVersion)
		if renewed && ptr.Deref(lease.Spec.HolderIdentity, "") != "" {
			alive[lease.Name] = lease
		}
	}
	r.versions, r.alive = versions, alive
}

// shards returns how many there are, which only a live replica can say, and those that none holds.
func (r *renewals) shards() (count int, unowned []string) {
	for _, lease := range r.alive {
		count = max(count, shard.CountIn(lease))
	}
	for n := range count {
		if r.alive[shard.LeaseName(n)] == nil {
			unowned = append(unowned, strconv.Itoa(n))
		}
	}
	return count, unowned
}

// firstOf lists some items, and counts the rest.
func firstOf(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
