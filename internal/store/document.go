package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Kind is one of the two kinds that hold deliveries.
type Kind string

// The kinds.
const (
	KindMessage Kind = "Message"
	KindBatch   Kind = "MessageBatch"
)

// New returns an empty object of the kind.
func (k Kind) New() client.Object {
	if k == KindBatch {
		return &v1alpha1.MessageBatch{}
	}
	return &v1alpha1.Message{}
}

func (k Kind) resource() string {
	if k == KindBatch {
		return "messagebatches"
	}
	return "messages"
}

// Key names a Message or MessageBatch.
type Key struct {
	Kind Kind
	client.ObjectKey
}

// document is one version of a Message or MessageBatch, and hides which it is.
// It shares its object with the informer's cache, so never changes it.
type document interface {
	object() client.Object
	kind() Kind
	defaults() *v1alpha1.DeliverySpec
	entries() []content.Entry
	records(entries int) ([]delivery.Record, error)
	// controls reads the fields that may change after creation, for an entry.
	controls(index int) (cancelled, suspended bool)
	// finishedAt is zero while any delivery is open.
	finishedAt() time.Time
	// outdated reports whether the status needs a write even if no record changes.
	outdated(storeFull bool) bool
	// withRecords returns the next version, and the least that has to be sent to store its status.
	withRecords(records []delivery.Record, storeFull bool, now time.Time) (next document, body client.Object)
}

func documentOf(object client.Object) document {
	switch typed := object.(type) {
	case *v1alpha1.Message:
		return messageDocument{typed}
	case *v1alpha1.MessageBatch:
		return batchDocument{typed}
	default:
		panic(fmt.Sprintf("a %T holds no deliveries", object))
	}
}

type messageDocument struct{ *v1alpha1.Message }

func (d messageDocument) object() client.Object            { return d.Message }
func (messageDocument) kind() Kind                         { return KindMessage }
func (d messageDocument) defaults() *v1alpha1.DeliverySpec { return &d.Spec.DeliverySpec }
func (d messageDocument) finishedAt() time.Time            { return finishTime(d.Status.FinishedAt) }

func (d messageDocument) entries() []content.Entry {
	return refuseIfOversized(&d.Spec, []content.Entry{content.MessageEntry(&d.Spec)})
}

func (d messageDocument) records(int) ([]delivery.Record, error) {
	return []delivery.Record{delivery.FromStatus(&d.Status.DeliveryStatus)}, nil
}

func (d messageDocument) controls(int) (cancelled, suspended bool) { return d.Spec.Cancel, false }

// A Message that was never written stays so: PENDING costs no write.
func (d messageDocument) outdated(bool) bool {
	return d.Status.ObservedGeneration > 0 && d.Status.ObservedGeneration != d.Generation
}

func (d messageDocument) withRecords(records []delivery.Record, _ bool, now time.Time) (document, client.Object) {
	next, status := *d.Message, records[0].Status()
	next.Status = v1alpha1.MessageStatus{
		DeliveryStatus: status,
		ObjectStatus:   ObjectStatus(d.Status.ObjectStatus, d.Generation, status.Phase, status.Reason, status.Message, now),
	}
	return messageDocument{&next}, &v1alpha1.Message{TypeMeta: typeMeta(KindMessage), ObjectMeta: d.ObjectMeta, Status: next.Status}
}

type batchDocument struct{ *v1alpha1.MessageBatch }

func (d batchDocument) object() client.Object            { return d.MessageBatch }
func (batchDocument) kind() Kind                         { return KindBatch }
func (d batchDocument) defaults() *v1alpha1.DeliverySpec { return &d.Spec.DeliverySpec }
func (d batchDocument) finishedAt() time.Time            { return finishTime(d.Status.FinishedAt) }

func (d batchDocument) entries() []content.Entry {
	return refuseIfOversized(&d.Spec, content.BatchEntries(&d.Spec))
}

func (d batchDocument) records(entries int) ([]delivery.Record, error) {
	if d.Status.Records == "" {
		return slices.Repeat([]delivery.Record{firstRecord(d.MessageBatch)}, entries), nil
	}
	records, err := UnpackRecords(d.Status.Records)
	if err == nil && len(records) != entries {
		err = fmt.Errorf("the status holds %d records for %d entries", len(records), entries)
	}
	return records, err
}

func (d batchDocument) controls(index int) (cancelled, suspended bool) {
	return d.Spec.Cancel || slices.Contains(d.Spec.CancelIndexes, int32(index)),
		d.Spec.Suspend || slices.Contains(d.Spec.SuspendIndexes, int32(index))
}

func (d batchDocument) outdated(storeFull bool) bool {
	if d.Status.Total == 0 && d.Generation == 1 && Admitted(d.MessageBatch) {
		return false
	}
	return d.Status.ObservedGeneration != d.Generation || (d.Status.Reason == v1alpha1.ReasonStoreFull && !storeFull)
}

func (d batchDocument) withRecords(records []delivery.Record, storeFull bool, now time.Time) (document, client.Object) {
	next, status := *d.MessageBatch, Summary(records)
	// Only a batch that arrives in a full store is marked, and it stays so until
	// there is room or it starts. `pabal send` waits for the mark to go.
	arriving := d.Status.Total == 0 || d.Status.Reason == v1alpha1.ReasonStoreFull
	if storeFull && arriving && status.Phase == v1alpha1.PhasePending {
		status.Reason, status.Message = v1alpha1.ReasonStoreFull, delivery.Sentence(status.Phase, v1alpha1.ReasonStoreFull)
	}
	status.Records = PackRecords(records)
	status.ObjectStatus = ObjectStatus(d.Status.ObjectStatus, d.Generation, status.Phase, status.Reason, status.Message, now)
	next.Status = status
	return batchDocument{&next}, &v1alpha1.MessageBatch{TypeMeta: typeMeta(KindBatch), ObjectMeta: d.ObjectMeta, Status: status}
}

// MaxSpecBytes leaves room under etcd's limit for the largest status. A larger
// object could be claimed and sent, and then have no room for the result.
const MaxSpecBytes = 900 << 10

func refuseIfOversized[S v1alpha1.MessageSpec | v1alpha1.MessageBatchSpec](spec *S, entries []content.Entry) []content.Entry {
	if encoded, _ := json.Marshal(spec); len(encoded) > MaxSpecBytes {
		err := fmt.Errorf("the spec takes %d KiB as JSON, and the limit is %d KiB", len(encoded)>>10, MaxSpecBytes>>10)
		for i := range entries {
			entries[i].Err = err
		}
	}
	return entries
}

func typeMeta(kind Kind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: string(kind)}
}

func finishTime(finishedAt *metav1.MicroTime) time.Time {
	return cmp.Or(finishedAt, &metav1.MicroTime{}).Time
}
