package reporter

import (
	"bytes"
	"encoding/json"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// mayBeFor is false only if no delivery of an object is for a subscriber. It
// looks at a batch's text, which takes a small part of the time that decoding does.
func mayBeFor(object client.Object, subscriber string) bool {
	batch, ok := object.(*v1alpha1.MessageBatch)
	if !ok {
		return object.(*v1alpha1.Message).Spec.Subscriber == subscriber
	}
	if batch.Spec.Subscriber == subscriber {
		return true
	}
	lines, _ := content.Lines(&batch.Spec) // Entries that cannot be told apart have only the defaults.
	quoted := []byte(`"` + subscriber + `"`)
	return slices.ContainsFunc(lines, func(line []byte) bool {
		if bytes.Contains(line, quoted) {
			return true
		}
		// An escape may spell the id another way.
		if bytes.IndexByte(line, '\\') < 0 {
			return false
		}
		var own struct{ Subscriber string }
		return json.Unmarshal(line, &own) != nil || own.Subscriber == subscriber
	})
}
