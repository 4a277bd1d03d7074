package inventory

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

// PriorityBacklog counts the open deliveries of one priority.
type PriorityBacklog struct {
	Priority v1alpha1.Priority `json:"priority"`
	Waiting  int               `json:"waiting" doc:"Due, and waiting for a turn, a provider or a retry."`
	Deferred int               `json:"deferred" doc:"Scheduled, suspended, or held for quiet hours or a cap."`
	Sending  int               `json:"sending"`
}

// deferring are the reasons for which a delivery is meant to wait.
var deferring = []v1alpha1.Reason{v1alpha1.ReasonScheduled, v1alpha1.ReasonSuspended, v1alpha1.ReasonQuietHours, v1alpha1.ReasonCapped}

// backlog has an element for each priority, most urgent first.
type backlog []PriorityBacklog

func newBacklog() (empty backlog) {
	for _, priority := range v1alpha1.Priorities() {
		empty = append(empty, PriorityBacklog{Priority: priority})
	}
	return empty
}

// Backlog counts what a namespace's Messages and MessageBatches have yet to finish.
func (i *Inventory) Backlog(ctx context.Context, namespace string) ([]PriorityBacklog, error) {
	sum := newBacklog()
	for _, object := range i.store.ObjectsIn(namespace) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for n, part := range i.backlogOf(object.Latest()) {
			sum[n].Waiting += part.Waiting
			sum[n].Deferred += part.Deferred
			sum[n].Sending += part.Sending
		}
	}
	return sum, nil
}

type countedVersion struct {
	resourceVersion string
	backlog         backlog
}

func (i *Inventory) backlogOf(object client.Object) backlog {
	switch object := object.(type) {
	case *v1alpha1.Message:
		if !object.Status.Phase.Finished() {
			return count(object)
		}
	case *v1alpha1.MessageBatch:
		if object.Status.Phase.Finished() {
			return nil
		}
		if known, ok := i.backlogs.Get(object.UID); ok && known.(countedVersion).resourceVersion == object.ResourceVersion {
			return known.(countedVersion).backlog
		}
		counted := count(object)
		i.backlogs.Add(object.UID, countedVersion{object.ResourceVersion, counted})
		return counted
	}
	return nil
}

// count unpacks a copy of its own, which leaves the store's few unpacked batches to the sender.
func count(object client.Object) backlog {
	view, err := store.Open(object)
	if err != nil {
		return nil // Nothing of it will be sent, and the sender says so.
	}
	counted, priorities := newBacklog(), v1alpha1.Priorities()
	for n := range view.Records {
		record, rank := &view.Records[n], slices.Index(priorities, view.Entries[n].Priority)
		switch {
		case record.Phase.Finished() || rank < 0:
		case record.Phase == v1alpha1.PhaseSending:
			counted[rank].Sending++
		case slices.Contains(deferring, record.Reason):
			counted[rank].Deferred++
		default:
			counted[rank].Waiting++
		}
	}
	return counted
}
