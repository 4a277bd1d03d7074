package collector

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/internal/tracing"
)

// request is one caller's message or batch on its way into the store.
type request struct {
	caller    context.Context
	namespace string
	// object is what is stored for the request alone, and has no name yet.
	object client.Object
	// spec is a message's, or a batch's defaults.
	spec *v1alpha1.DeliverySpec
	// line is a message as an entry of a batch.
	line []byte

	key         string
	fingerprint []byte
	// lastSendAt is when the last of what the key stands for is due, or zero.
	lastSendAt time.Time
	// keyIndex is an entry of object that has the key.
	keyIndex int
	// lost is where the request was stored, if another then got its key.
	lost *location

	id string
	// repeated is true if id is that of an earlier request with the key.
	repeated bool
	err      error
}

// location is a stored object, or one entry of it.
type location struct {
	key store.Key
	id  delivery.ID
}

func messageRequest(caller context.Context, namespace string, spec *v1alpha1.MessageSpec) (*request, error) {
	if problems := content.Validate(spec); len(problems) > 0 {
		return nil, &InvalidError{problems}
	}
	entry := content.Line{MessageSpec: *spec, Traceparent: tracing.FromContext(caller)}
	entry.TTLAfterFinished = nil // It is the batch's to say.
	line, err := encode(&entry)
	if err != nil {
		return nil, err
	}
	message := &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: *spec}
	tracing.Annotate(&message.ObjectMeta, entry.Traceparent)
	r := &request{caller: caller, namespace: namespace, spec: &spec.DeliverySpec, line: line, key: spec.IdempotencyKey, object: message}
	if r.key != "" {
		r.fingerprint, r.lastSendAt = content.MessageFingerprint(spec), spec.SendAt.Or(time.Time{})
	}
	return r, nil
}

func batchRequest(caller context.Context, namespace string, spec *v1alpha1.MessageBatchSpec) (*request, error) {
	entriesPath := field.NewPath("entries")
	if (spec.Entries != "") == (len(spec.EntriesGzip) > 0) {
		return nil, invalid(entriesPath, "set entries to one JSON object a line, or entriesGzip to the same compressed, but not both")
	}
	packed := *spec
	if len(spec.Entries) > groupBytes {
		packed.Entries, packed.EntriesGzip = "", content.Compress([]byte(spec.Entries))
	}
	if _, err := content.Lines(&packed); err != nil {
		return nil, invalid(entriesPath, err.Error())
	}
	// The entries are judged as the sender will find them, after a trip through JSON.
	batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	tracing.Annotate(&batch.ObjectMeta, tracing.FromContext(caller))
	encoded, err := encode(&packed)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &batch.Spec); err != nil {
		return nil, fmt.Errorf("decoding the spec again: %w", err)
	}
	view, err := store.Open(batch)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(view.Entries, func(entry content.Entry) bool { return entry.Err == nil }) {
		return nil, invalid(entriesPath.Index(0), "no entry can be sent: "+view.Entries[0].Err.Error())
	}

	r := &request{caller: caller, namespace: namespace, object: batch, spec: &batch.Spec.DeliverySpec}
	if i := slices.IndexFunc(view.Entries, func(entry content.Entry) bool { return entry.SharesKey }); i >= 0 {
		r.key, r.keyIndex, r.fingerprint, r.lastSendAt = spec.IdempotencyKey, i, view.Fingerprint(i), archive.LastSendAt(view, i)
	} else if spec.IdempotencyKey != "" {
		return nil, invalid(field.NewPath("idempotencyKey"), "every entry has a key of its own, so the batch's would hold for none: leave it out")
	}
	return r, nil
}

func encode[S content.Line | v1alpha1.MessageBatchSpec](spec *S) ([]byte, error) {
	// The margin is for the ttlAfterFinished that a line leaves out.
	const margin = 64
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, fmt.Errorf("encoding the spec: %w", err)
	}
	if len(encoded)+margin > store.MaxSpecBytes {
		return nil, ErrTooLarge
	}
	return encoded, nil
}

func (r *request) critical() bool { return r.spec.Priority == v1alpha1.PriorityCritical }

func (r *request) abandoned() bool { return r.caller.Err() != nil }

func fail(requests []*request, err error) {
	for _, r := range requests {
		r.id, r.err = "", err
	}
}
