// Package bulk sends a file of recipients as MessageBatches, called the parts of
// the send, and follows them.
//
// Parts are created strictly in order, and the operator keeps the newest. Each
// carries all that a second run needs to go on after it.
package bulk

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// RowsAnnotation lists the row of the file for each entry, as ranges.
	RowsAnnotation = "pabal.dev/rows"
	// CancelledAnnotation on any part says that the whole send was cancelled.
	CancelledAnnotation = "pabal.dev/send-cancelled"
	// RetriedAnnotation lists the indexes that `pabal retry` has sent again, as ranges.
	RetriedAnnotation = "pabal.dev/retried"

	// digestAnnotation stands for the recipients and flags that the send was started with.
	digestAnnotation = "pabal.dev/digest"
	// storedAnnotation counts the recipients up to the end of this part, and totalAnnotation all of them.
	storedAnnotation = "pabal.dev/stored"
	totalAnnotation  = "pabal.dev/total"
	// textLabel is shared by the sends of one template or text on one channel.
	textLabel = "pabal.dev/text"
	// sampleAnnotation holds the hashes of a few of the send's addresses.
	sampleAnnotation = "pabal.dev/sample"
)

// Rows gives the row of the file for each of a batch's entries, or nil if it did not come from a file.
func Rows(batch metav1.Object, entries int) []int {
	if rows := ParseRanges(batch.GetAnnotations()[RowsAnnotation]); len(rows) == entries {
		return rows
	}
	return nil
}

// Size is the number of recipients in a batch that came from a file.
func Size(batch metav1.Object) int { return len(ParseRanges(batch.GetAnnotations()[RowsAnnotation])) }

// StoredThrough is the number of a send's recipients up to the end of one of its parts.
func StoredThrough(part metav1.Object) int { return Number(part, storedAnnotation) }

// Total is the number of recipients in the file that a part came from.
func Total(part metav1.Object) int { return Number(part, totalAnnotation) }

// Number reads an annotation that is a number. It is 0 if there is none.
func Number(object metav1.Object, annotation string) int {
	number, _ := strconv.Atoi(object.GetAnnotations()[annotation])
	return number
}
