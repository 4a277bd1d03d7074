package erasure

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/store"
)

// mark stands for a subscriber's id. Its 64 bits have a seed that nobody knows, so no two ids share one.
type mark uint64

var seed = maphash.MakeSeed()

func markOf(id string) mark { return mark(maphash.String(seed, id)) }

// mentions remembers whom each entry of a batch is for, so that it is read once however many are deleted.
type mentions map[*store.Object][]mark

// of returns a mark for each of an object's deliveries, or none if it names nobody.
func (m mentions) of(object *store.Object, version client.Object) []mark {
	batch, isBatch := version.(*v1alpha1.MessageBatch)
	if !isBatch {
		spec := &version.(*v1alpha1.Message).Spec
		return []mark{markOf(Recipient(spec.Subscriber, spec.Channel, spec.To))}
	}
	marks, known := m[object]
	if !known {
		marks = readMarks(&batch.Spec)
		m[object] = marks
	}
	return marks
}

func (m mentions) forgetGone() {
	maps.DeleteFunc(m, func(object *store.Object, _ []mark) bool { return object.Latest() == nil })
}

// hints are the texts of which a line has one if it names somebody by itself.
var hints = [][]byte{[]byte("subscriber"), []byte(v1alpha1.ChannelInApp), []byte(`\u`)}

// readMarks takes three fields of each line, which costs a fraction of unpacking the batch.
func readMarks(spec *v1alpha1.MessageBatchSpec) []mark {
	lines, err := content.Lines(spec)
	if err != nil {
		lines = [][]byte{nil} // Such a batch is one bad entry.
	}
	marks := make([]mark, len(lines))
	for i, line := range lines {
		var entry struct {
			Subscriber string           `json:"subscriber"`
			Channel    v1alpha1.Channel `json:"channel"`
			To         string           `json:"to"`
		}
		if spec.Channel == v1alpha1.ChannelInApp || slices.ContainsFunc(hints, func(hint []byte) bool { return bytes.Contains(line, hint) }) {
			_ = kjson.UnmarshalCaseSensitivePreserveInts(line, &entry) // A line that does not decode is for nobody.
		}
		marks[i] = markOf(Recipient(cmp.Or(entry.Subscriber, spec.Subscriber), cmp.Or(entry.Channel, spec.Channel), entry.To))
	}
	if nobody := markOf(""); !slices.ContainsFunc(marks, func(other mark) bool { return other != nobody }) {
		return nil
	}
	return marks
}
