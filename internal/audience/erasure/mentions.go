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
		return []mark{markOf(version.(*v1alpha1.Message).Spec.Subscriber)}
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

// readMarks takes one field of each line, which costs a fraction of unpacking the batch.
func readMarks(spec *v1alpha1.MessageBatchSpec) []mark {
	lines, err := content.Lines(spec)
	if err != nil {
		lines = [][]byte{nil} // Such a batch is one bad entry.
	}
	marks := make([]mark, len(lines))
	for i, line := range lines {
		var entry struct {
			Subscriber string `json:"subscriber"`
		}
		if bytes.Contains(line, []byte("subscriber")) || bytes.Contains(line, []byte(`\u`)) {
			_ = kjson.UnmarshalCaseSensitivePreserveInts(line, &entry) // A line that does not decode is for nobody.
		}
		marks[i] = markOf(cmp.Or(entry.Subscriber, spec.Subscriber))
	}
	if nobody := markOf(""); !slices.ContainsFunc(marks, func(other mark) bool { return other != nobody }) {
		return nil
	}
	return marks
}
