package content

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Fingerprint is equal for two entries that ask for the same, whether as a Message or
// in a batch. It leaves out what may change after creation, and a sensitive entry's
// text, which is short enough to be found by trying every value.
func Fingerprint(entry *Entry) []byte {
	var asked struct {
		v1alpha1.MessageSpec
		Merged map[string]any `json:"merged,omitempty"`
	}
	spec := &asked.MessageSpec
	if *spec = entry.MessageSpec; spec.Sensitive {
		EraseText(&spec.DeliverySpec)
	} else if asked.Merged = asStored(entry.DefaultVariables); asked.Merged == nil {
		asked.Merged = asStored(entry.Variables)
	} else {
		maps.Copy(asked.Merged, asStored(entry.Variables))
	}
	spec.Variables, spec.Cancel, spec.TTLAfterFinished = nil, false, nil
	spec.Priority, spec.Purpose = cmp.Or(spec.Priority, v1alpha1.PriorityNormal), cmp.Or(spec.Purpose, v1alpha1.PurposeService)
	spec.Content, spec.Fallback = withDataAsStored(spec.Content), slices.Clone(spec.Fallback)
	for i := range spec.Fallback {
		spec.Fallback[i].Content = withDataAsStored(spec.Fallback[i].Content)
	}

	// Maps are encoded in the order of their keys, and these hold only what JSON did.
	encoded, _ := json.Marshal(&asked)
	sum := sha256.Sum256(encoded)
	return sum[:]
}

// MessageFingerprint is the Fingerprint that a Message will have once it is stored.
func MessageFingerprint(spec *v1alpha1.MessageSpec) []byte {
	return Fingerprint(&Entry{MessageSpec: *spec})
}

// BatchFingerprint is equal for two batches that ask for the same.
func BatchFingerprint(defaults *v1alpha1.DeliverySpec, entries []Entry) []byte {
	hash := sha256.New()
	hash.Write(Fingerprint(&Entry{MessageSpec: v1alpha1.MessageSpec{DeliverySpec: *defaults}}))
	for _, entry := range entries {
		// The batch's text counts once, however many entries have it.
		entry.DefaultVariables = nil
		if entry.Content == defaults.Content {
			entry.Content = nil
		}
		if entry.Email == defaults.Email {
			entry.Email = nil
		}
		if len(entry.Fallback) > 0 && len(defaults.Fallback) > 0 && &entry.Fallback[0] == &defaults.Fallback[0] {
			entry.Fallback = nil
			hash.Write([]byte("fallback")) // An entry may also turn it off.
		}
		hash.Write(Fingerprint(&entry))
	}
	return hash.Sum(nil)
}

// asStored reads an object as the API server does, for which 1.0 and 1 are one number.
func asStored(values *v1alpha1.Values) (fields map[string]any) {
	if values != nil {
		// What was decoded from JSON encodes and decodes again.
		encoded, _ := values.MarshalJSON()
		_ = kjson.UnmarshalCaseSensitivePreserveInts(encoded, &fields)
	}
	return fields
}

// respelled gives values one spelling, whatever the order of their fields.
func respelled(values *v1alpha1.Values) *v1alpha1.Values {
	if values != nil {
		values, _ = v1alpha1.NewValues(asStored(values)) // It is an object, and came from JSON.
	}
	return values
}

func withDataAsStored(content *v1alpha1.Content) *v1alpha1.Content {
	if content == nil || content.Data == nil {
		return content
	}
	stored := *content
	stored.Data = respelled(content.Data)
	return &stored
}
