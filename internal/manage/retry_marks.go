package manage

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/remote"
)

// retryingAnnotation lists the retries that have been decided and may not be stored yet.
// Each is the indexes of one copy, as ranges, and spaces part them.
const retryingAnnotation = "pabal.dev/retrying"

// retryMarks are what one version of an object says of its retries.
//
// A retry takes three steps, and anybody may take over after the first: its indexes are decided
// on the object, their copy is stored under a name that follows from them, and it is finished.
// A change holds only for the version that was read, so no index gets into two decisions.
type retryMarks struct {
	version string
	retried []int
	decided [][]int
}

// marksOn returns none for nil.
func marksOn(object metav1.Object) (marks retryMarks) {
	if object == nil {
		return marks
	}
	marks.version, marks.retried = object.GetResourceVersion(), bulk.ParseRanges(object.GetAnnotations()[bulk.RetriedAnnotation])
	for ranges := range strings.FieldsSeq(object.GetAnnotations()[retryingAnnotation]) {
		if indexes := bulk.ParseRanges(ranges); indexes != nil {
			marks.decided = append(marks.decided, indexes)
		}
	}
	return marks
}

// decisionOn returns the unfinished retry that an index is part of, or nil.
func (m retryMarks) decisionOn(index int) []int {
	for _, indexes := range m.decided {
		if slices.Contains(indexes, index) {
			return indexes
		}
	}
	return nil
}

func (m retryMarks) decide(indexes []int) remote.Change {
	m.decided = append(slices.Clip(m.decided), indexes)
	return m.change()
}

func (m retryMarks) finish(indexes []int) remote.Change {
	m.decided = slices.DeleteFunc(slices.Clone(m.decided), func(other []int) bool { return slices.Equal(other, indexes) })
	m.retried = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.retried, indexes))))
	return m.change()
}

func (m retryMarks) change() remote.Change {
	var decided []string
	for _, indexes := range m.decided {
		decided = append(decided, bulk.FormatRanges(indexes))
	}
	return remote.Change{Metadata: remote.MetadataChange{ResourceVersion: m.version, Annotations: map[string]*string{
		bulk.RetriedAnnotation: unlessEmpty(bulk.FormatRanges(m.retried)), retryingAnnotation: unlessEmpty(strings.Join(decided, " ")),
	}}}
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
