package templates

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// variables is a message's layers of variables. Later layers win.
type variables []layer

// layer keeps its JSON, so that a batch's defaults are decoded once and not for
// every entry. Nothing changes a decoded value.
type layer struct {
	raw    []byte
	values object
}

func (vs *variables) load(sources []*v1alpha1.Values) error {
	*vs = slices.Grow((*vs)[:0], len(sources))[:len(sources)]
	for i, source := range sources {
		var raw []byte
		if source != nil {
			raw = source.Raw
		}
		if l := &(*vs)[i]; !bytes.Equal(l.raw, raw) {
			values, err := decodeLayer(raw)
			if err != nil {
				return err
			}
			l.raw, l.values = append(l.raw[:0], raw...), values
		}
	}
	return nil
}

func decodeLayer(raw []byte) (object, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	if len(raw) > maxVariablesBytes {
		return nil, fmt.Errorf("the variables are past the limit of %d MiB", maxVariablesBytes>>20)
	}
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	decoded, err := decodeValue(decoder)
	values, isObject := decoded.(object)
	if err != nil || !isObject {
		// The decoder's own error may quote a value.
		return nil, errors.New("the variables are not a JSON object")
	}
	return values, nil
}

var decoders = sync.Pool{New: func() any { return &jsontext.Decoder{} }}

// decodeValue gives numbers their types, and composes the Hangul in names.
func decodeValue(decoder *jsontext.Decoder) (value, error) {
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return fromJSONNumber(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		items := list{}
		for err == nil && decoder.PeekKind() != ']' {
			var item value
			item, err = decodeValue(decoder)
			items = append(items, item)
		}
		return items, closeValue(decoder, err)
	case '{':
		members := object{}
		for err == nil && decoder.PeekKind() != '}' {
			if token, err = decoder.ReadToken(); err == nil {
				name := norm.NFC.String(token.String())
				members[name], err = decodeValue(decoder)
			}
		}
		return members, closeValue(decoder, err)
	default:
		return nil, err
	}
}

func closeValue(decoder *jsontext.Decoder, err error) error {
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (vs variables) get(name string) value {
	for _, l := range slices.Backward(vs) {
		if v, ok := l.values[name]; ok {
			return v
		}
	}
	return nil
}

// has reports whether a name, or a path such as order.id, has a value other than null.
func (vs variables) has(path string) bool {
	if vs.get(path) != nil {
		return true
	}
	names := strings.Split(path, ".")
	v := vs.get(names[0])
	for _, name := range names[1:] {
		v = property(v, name)
	}
	return v != nil
}

// scalars returns the text of every variable that is text, a number or a boolean.
func (vs variables) scalars() map[string]string {
	texts := map[string]string{}
	for _, l := range vs {
		for name, v := range l.values {
			delete(texts, name)
			if text, isScalar := scalarText(v); isScalar {
				texts[name] = text
			}
		}
	}
	return texts
}
