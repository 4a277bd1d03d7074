package collector

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// ErrMalformed means that a text is not a JSON object.
var ErrMalformed = errors.New("the spec is not a JSON object in UTF-8")

// Spec is what a caller may send.
type Spec interface {
	v1alpha1.MessageSpec | v1alpha1.MessageBatchSpec | v1alpha1.NotificationSpec
}

// Decode reads a spec, or another body. Its error is ErrMalformed, or an *InvalidError.
func Decode[S any](text []byte) (*S, error) {
	// The decoder would put U+FFFD in the place of text in another encoding.
	if !utf8.Valid(text) {
		return nil, ErrMalformed
	}
	spec, err := content.Decode[S](text)
	if err == nil {
		return &spec, nil
	}
	if stray, ok := errors.AsType[kjson.FieldError](err); ok {
		return nil, invalid(field.NewPath(stray.FieldPath()), stray.Error())
	}
	if isSyntax, offset := kjson.SyntaxErrorOffset(err); isSyntax {
		return nil, fmt.Errorf("%w: it breaks off at byte %d", ErrMalformed, offset)
	}
	path := culprit[S](nil, text, func(value []byte) []byte { return value })
	if path == nil {
		return nil, ErrMalformed
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, invalid(path, "cannot be a JSON "+mismatch.Value)
	}
	return nil, invalid(path, err.Error())
}

// culprit finds the field within a value that does not decode, by decoding each
// alone: the errors of times and durations do not say where they were. wrap
// makes a spec that holds nothing but a value at path.
func culprit[S any](path *field.Path, value []byte, wrap func([]byte) []byte) *field.Path {
	isAtFault := func(value []byte) bool { return json.Unmarshal(wrap(value), new(S)) != nil }
	var members map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(value, &members) == nil && !isAtFault([]byte("{}")) {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			quoted, _ := json.Marshal(name)
			alone := func(value []byte) []byte { return fmt.Appendf(nil, "{%s:%s}", quoted, value) }
			if isAtFault(alone(members[name])) {
				return culprit[S](path.Child(name), members[name], func(value []byte) []byte { return wrap(alone(value)) })
			}
		}
	} else if json.Unmarshal(value, &items) == nil && !isAtFault([]byte("[]")) {
		alone := func(value []byte) []byte { return fmt.Appendf(nil, "[%s]", value) }
		if i := slices.IndexFunc(items, func(item json.RawMessage) bool { return isAtFault(alone(item)) }); i >= 0 {
			return culprit[S](path.Index(i), items[i], func(value []byte) []byte { return wrap(alone(value)) })
		}
	}
	return path
}
