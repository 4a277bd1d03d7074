package content

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// MaxDepth is how deep variables and data may nest.
const MaxDepth = 100

// Three bytes of JSON in a list become a struct of a hundred, and an error or two. So a
// text's lists are counted before it is decoded, with room for any text that is nearly right.
const (
	mostItems = 5000
	// mostEntryItems is lower, since a batch has a thousand entries.
	mostEntryItems = 64
)

// shapeError is a sigs.k8s.io/json.FieldError, as the decoder's own errors are.
type shapeError struct{ path, fault string }

func (e *shapeError) Error() string            { return strings.TrimSpace(e.path + " " + e.fault) }
func (e *shapeError) FieldPath() string        { return e.path }
func (e *shapeError) SetFieldPath(path string) { e.path = path }

var tooDeep = fmt.Sprintf("is nested more than %d deep", MaxDepth)

// CheckDepth refuses the values of a field if they nest too deep. They may be nil.
func CheckDepth(name string, values *v1alpha1.Values) error {
	if values == nil || openings(values.Raw) <= MaxDepth {
		return nil
	}
	if _, depth := valueAt(values.Raw, 0); depth > MaxDepth {
		return &shapeError{name, tooDeep}
	}
	return nil
}

func openings(text []byte) int {
	return bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
}

// level is an object or a list that is open, and the name of the object's latest member.
type level struct {
	isList bool
	name   []byte
}

// checkShape refuses JSON that would cost far more to decode than to send. Other faults are the decoder's to find.
func checkShape(text []byte, most int) error {
	if bytes.Count(text, []byte(",")) <= most && openings(text) <= MaxDepth {
		return nil
	}
	var open []level
	var lastString []byte
	for i, items := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			end := endOfString(text, i)
			lastString, i = text[i+1:end], end
		case (c == '{' || c == '[') && isBulkItem(open):
			i, _ = valueAt(text, i)
		case c == '{' && isFreeForm(open):
			var depth int
			if i, depth = valueAt(text, i); depth > MaxDepth {
				return &shapeError{pathOf(open), tooDeep}
			}
		case c == '{' || c == '[':
			if open = append(open, level{isList: c == '['}); len(open) > MaxDepth {
				return &shapeError{pathOf(open), tooDeep}
			}
		case len(open) == 0:
		case c == '}' || c == ']':
			open = open[:len(open)-1]
		case c == ':':
			open[len(open)-1].name = lastString
		case c == ',' && open[len(open)-1].isList:
			if items++; items > most {
				return &shapeError{pathOf(open), "has too many items"}
			}
		}
	}
	return nil
}

// isFreeForm is true within a member that is kept as text, whatever it holds.
func isFreeForm(open []level) bool {
	if len(open) == 0 {
		return false
	}
	name := string(open[len(open)-1].name)
	return name == "variables" || name == "data" || name == "attributes"
}

// isBulkItem is true in the list of a bulk request, each of whose items is decoded, and fails, alone.
func isBulkItem(open []level) bool {
	return len(open) == 2 && string(open[0].name) == "items" && open[1].isList
}

func pathOf(open []level) string {
	var names []string
	for _, l := range open {
		if l.name != nil {
			names = append(names, fmt.Sprintf("%.30s", l.name))
		}
	}
	return fmt.Sprintf("%.100s", strings.Join(names, "."))
}

// valueAt returns where the object or list that begins at start closes, and how deep it nests.
func valueAt(text []byte, start int) (end, deepest int) {
	depth := 0
	for end = start; end < len(text); end++ {
		switch text[end] {
		case '"':
			end = endOfString(text, end)
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth == 0 {
				return end, deepest
			}
		}
	}
	return len(text), deepest
}

// endOfString is where the string that begins at start closes, or else the text's end.
func endOfString(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(text)
}
