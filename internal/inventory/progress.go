package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/collector"
)

// maxListed bounds a list of progress. What is still open comes first, and then the newest.
const maxListed = 50

// BulkProgress is how far a MessageBatch has come, or all the parts of one file's send.
type BulkProgress struct {
	Name      string           `json:"name"`
	Parts     int              `json:"parts,omitempty" doc:"How many batches of a file's send exist. It is left out for a batch of its own."`
	CreatedAt time.Time        `json:"createdAt"`
	Channel   v1alpha1.Channel `json:"channel,omitempty"`
	Template  string           `json:"template,omitempty"`
	Category  string           `json:"category,omitempty"`
	Reason    v1alpha1.Reason  `json:"reason,omitempty" doc:"Why it waits, or why nothing was sent."`
	Total     int              `json:"total"`
	v1alpha1.Counts
	NotStored int `json:"notStored,omitempty" doc:"Recipients that are still only in the file."`
	Deleted   int `json:"deleted,omitempty" doc:"Recipients whose batches are gone. History has their outcomes."`

	// stored is how far into the file the newest part reaches, and seen how many recipients the parts hold.
	stored, seen int
}

func (p *BulkProgress) open() bool { return p.Pending+p.Sending > 0 }

// Sends lists a namespace's bulk sends, but not the batches that the operator made for its own ends.
func (i *Inventory) Sends(namespace string) []*BulkProgress {
	type identity struct{ send, batch string }
	sends := map[identity]*BulkProgress{}
	for _, object := range i.store.ObjectsIn(namespace) {
		batch, isBatch := object.Latest().(*v1alpha1.MessageBatch)
		if !isBatch || collector.IsGroup(batch.Name) || batch.Labels[v1alpha1.FanOutLabel] != "" {
			continue
		}
		id := identity{send: batch.Labels[v1alpha1.SendLabel]}
		if id.send == "" {
			id.batch = batch.Name
		}
		if sends[id] == nil {
			sends[id] = &BulkProgress{
				Name: id.send + id.batch, CreatedAt: object.Created, Channel: batch.Spec.Channel, Template: batch.Spec.Template, Category: batch.Spec.Category,
			}
		}
		sends[id].add(batch)
	}
	found := slices.SortedFunc(maps.Values(sends), func(a, b *BulkProgress) int {
		return cmp.Or(trueFirst(a.open(), b.open()), b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
	return append([]*BulkProgress{}, found[:min(len(found), maxListed)]...)
}

func (p *BulkProgress) add(batch *v1alpha1.MessageBatch) {
	status := &batch.Status
	size := cmp.Or(int(status.Total), bulk.Size(batch))
	// A batch that waits for its turn has no status yet.
	p.Pending += int32(size) - status.Sending - status.Sent - status.Failed
	p.Sending, p.Sent, p.Failed = p.Sending+status.Sending, p.Sent+status.Sent, p.Failed+status.Failed
	if p.seen += size; !status.Phase.Finished() || !p.open() {
		p.Reason = cmp.Or(status.Reason, p.Reason)
	}
	if created := batch.CreationTimestamp.Time; created.Before(p.CreatedAt) {
		p.CreatedAt = created
	}
	p.Total = max(p.Total, p.seen)
	if batch.Labels[v1alpha1.SendLabel] != "" {
		p.Parts++
		p.stored = max(p.stored, bulk.StoredThrough(batch), p.seen)
		p.Total = max(p.Total, p.stored, bulk.Total(batch))
		p.NotStored, p.Deleted = p.Total-p.stored, p.stored-p.seen
	}
}

// NotificationProgress is how far a Notification has come. It holds no variables.
type NotificationProgress struct {
	Name      string          `json:"name"`
	CreatedAt time.Time       `json:"createdAt"`
	Type      string          `json:"type"`
	Topic     string          `json:"topic,omitempty"`
	Phase     v1alpha1.Phase  `json:"phase"`
	Reason    v1alpha1.Reason `json:"reason,omitempty"`
	Audience  int32           `json:"audience"`
	Handled   int32           `json:"handled"`
	Held      int32           `json:"held"`
	LeftOut   int32           `json:"leftOut"`
	v1alpha1.Counts
}

// Notifications lists a namespace's. Those for a topic come before the many for a few people.
func (i *Inventory) Notifications(ctx context.Context, namespace string) ([]NotificationProgress, error) {
	var list v1alpha1.NotificationList
	err := i.list(ctx, namespace, &list)
	found := make([]NotificationProgress, len(list.Items))
	for n := range list.Items {
		notification := &list.Items[n]
		status := &notification.Status
		found[n] = NotificationProgress{
			Name: notification.Name, CreatedAt: notification.CreationTimestamp.Time, Type: notification.Spec.Type, Topic: notification.Spec.To.Topic,
			Phase: cmp.Or(status.Phase, v1alpha1.PhasePending), Reason: status.Reason,
			Audience: status.Audience, Handled: status.Handled, Held: status.Held, LeftOut: status.LeftOut, Counts: status.Counts,
		}
	}
	slices.SortFunc(found, func(a, b NotificationProgress) int {
		return cmp.Or(trueFirst(a.Topic != "", b.Topic != ""), trueFirst(!a.Phase.Finished(), !b.Phase.Finished()),
			b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
	return found[:min(len(found), maxListed)], err
}
