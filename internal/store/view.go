package store

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// veleroRestoreLabel marks an object that came back from a backup, without its status.
const veleroRestoreLabel = "velero.io/restore-name"

// View is one version of a Message or MessageBatch, unpacked into its deliveries.
// A Message is a batch of one. A view is never changed.
type View struct {
	Key
	UID     uuid.UUID
	Created time.Time
	// Entries and Records have one element for each delivery.
	Entries []content.Entry
	Records []delivery.Record
	// ObservedAt is when this process first had this version.
	ObservedAt time.Time
	// Restored is true if the object came back from a backup, and nobody has released it.
	Restored bool

	document document
	decoded  *decodedEntries
}

// decodedEntries is shared by the views of one generation.
type decodedEntries struct {
	generation int64
	entries    []content.Entry
	bytes      int

	// The sender asks for a batch's fingerprint at every claim.
	fingerprinted sync.Once
	fingerprint   []byte
}

// Open unpacks a *v1alpha1.Message or a *v1alpha1.MessageBatch.
func Open(object client.Object) (*View, error) {
	return open(documentOf(object), nil, time.Now())
}

func open(doc document, decoded *decodedEntries, observedAt time.Time) (*View, error) {
	object := doc.object()
	if decoded == nil || decoded.generation != object.GetGeneration() {
		decoded = &decodedEntries{generation: object.GetGeneration(), entries: doc.entries()}
		decoded.bytes = unpackedSize(decoded.entries)
	}
	records, err := doc.records(len(decoded.entries))
	if err != nil {
		return nil, fmt.Errorf("opening %s %s: %w", doc.kind(), object.GetName(), err)
	}
	return &View{
		Key:        keyOf(doc),
		UID:        uidOf(object),
		Created:    object.GetCreationTimestamp().Time,
		Entries:    decoded.entries,
		Records:    records,
		ObservedAt: observedAt,
		Restored:   Restored(object),
		document:   doc,
		decoded:    decoded,
	}, nil
}

// Restored reports whether an object came back from a backup, and nobody has released it.
func Restored(object client.Object) bool {
	_, restored := object.GetLabels()[veleroRestoreLabel]
	return restored && object.GetAnnotations()[v1alpha1.RestoredAnnotation] != v1alpha1.RestoredSend
}

func keyOf(doc document) Key {
	return Key{Kind: doc.kind(), ObjectKey: client.ObjectKeyFromObject(doc.object())}
}

func uidOf(object client.Object) uuid.UUID {
	// The API server only ever assigns UUIDs. An object that was never stored has the zero one.
	uid, _ := uuid.Parse(string(object.GetUID()))
	return uid
}

// Object returns the Message or MessageBatch, which must not be changed.
func (v *View) Object() client.Object { return v.document.object() }

// Defaults returns a Message's spec, or a MessageBatch's defaults.
func (v *View) Defaults() *v1alpha1.DeliverySpec { return v.document.defaults() }

// FinishedAt is when the last delivery ended, or zero while any is open.
func (v *View) FinishedAt() time.Time { return v.document.finishedAt() }

// ID names a delivery for users.
func (v *View) ID(index int) delivery.ID {
	return delivery.ID{Name: v.Name, InBatch: v.Kind == KindBatch, Index: index}
}

// Reference names an attempt for vendors.
func (v *View) Reference(index int, claim int32) delivery.Reference {
	return delivery.Reference{UID: v.UID, Created: v.Created, Index: index, Claim: claim}
}

// Policy is what this version says about a delivery.
func (v *View) Policy(index int) delivery.Policy {
	policy := delivery.NewPolicy(&v.Entries[index].DeliverySpec, v.Created)
	cancelled, suspended := v.document.controls(index)
	policy.Cancelled, policy.Suspended, policy.Restored = policy.Cancelled || cancelled, suspended, v.Restored
	// Entries that fail together are due together, and so share their next write too.
	policy.Seed = binary.BigEndian.Uint64(v.UID[8:])
	return policy
}

// Draft is the next version in the making. A Change edits its Records.
type Draft struct {
	*View
	// Records starts as a copy of the view's.
	Records []delivery.Record
	// Now is the time of the write, to the millisecond that is stored.
	Now time.Time

	suspect bool
}

func (v *View) draft(now time.Time) *Draft {
	return &Draft{View: v, Records: slices.Clone(v.Records), Now: now.Truncate(time.Millisecond)}
}

// SuspectStale asks for the change to be applied to the stored version, since
// this one may lag behind it.
func (d *Draft) SuspectStale() { d.suspect = true }

func (d *Draft) changed() bool {
	for i := range d.Records {
		if !d.Records[i].Equal(&d.View.Records[i]) {
			return true
		}
	}
	return false
}

// KeyOwner is what an idempotency key is bound to.
type KeyOwner struct {
	UID uuid.UUID
	// ID is a delivery's id, or the name of a batch whose key stands for all of its entries.
	ID string
}

// KeyOwner is the owner that a delivery's key would have if it were the first to use it.
func (v *View) KeyOwner(index int) KeyOwner {
	if v.Entries[index].SharesKey {
		return KeyOwner{UID: v.UID, ID: v.Name}
	}
	return KeyOwner{UID: v.UID, ID: v.ID(index).String()}
}

// Delivery is a delivery as lookups and searches give it.
func (v *View) Delivery(index int) v1alpha1.Delivery {
	entry, record := &v.Entries[index], &v.Records[index]
	step, status := entry.Step(record.Step), record.Status()
	status.Progress = nil
	return v1alpha1.Delivery{
		ID: v.ID(index).String(), CreatedAt: metav1.NewTime(v.Created), Channel: step.Channel, To: step.To, Subscriber: entry.Subscriber,
		Template: entry.Template, Priority: entry.Priority, Category: entry.Category, IdempotencyKey: entry.IdempotencyKey,
		DeliveryStatus: status,
	}
}
