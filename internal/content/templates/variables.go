package templates

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// variables is a message's layers of variables. Later layers win.
type variables []*layer

// layer keeps its JSON, so that a batch's defaults are decoded once and not for
// every entry. Nothing changes a decoded value until the layer takes other JSON.
type layer struct {
	raw    []byte
	values object

	source  bytes.Buffer
	decoder jsontext.Decoder
	// spare objects are filled again for the next entry. The first used of them are in values.
	spare []object
	used  int
}

// Only a few small objects are worth keeping.
const mostSpare, largestSpare = 32, 16

func (vs *variables) load(sources []*v1alpha1.Values) error {
	for len(*vs) < len(sources) {
		*vs = append(*vs, &layer{})
	}
	for i, l := range *vs {
		var raw []byte
		if i < len(sources) && sources[i] != nil {
			raw = sources[i].Raw
		}
		if bytes.Equal(l.raw, raw) {
			continue
		}
		if err := l.decode(raw); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) decode(raw []byte) error {
	l.raw, l.values, l.used = l.raw[:0], nil, 0
	if len(raw) == 0 {
		return nil
	}
	if len(raw) > maxVariablesBytes {
		return fmt.Errorf("the variables are past the limit of %d MiB", maxVariablesBytes>>20)
	}
	l.source = *bytes.NewBuffer(raw)
	l.decoder.Reset(&l.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	decoded, err := l.decodeValue()
	values, isObject := decoded.(object)
	if err != nil || !isObject {
		// The decoder's own error may quote a value.
		return errors.New("the variables are not a JSON object")
	}
	l.raw, l.values = append(l.raw, raw...), values
	return nil
}

func (l *layer) newObject() object {
	if l.used == mostSpare {
		return object{}
	}
	if l.used == len(l.spare) {
		l.spare = append(l.spare, object{})
	} else if len(l.spare[l.used]) > largestSpare {
		l.spare[l.used] = object{}
	}
	l.used++
	clear(l.spare[l.used-1])
	return l.spare[l.used-1]
}

// decodeValue gives numbers their types, and composes the Hangul in names.
func (l *layer) decodeValue() (value, error) {
	decoder := &l.decoder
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
			item, err = l.decodeValue()
			items = append(items, item)
		}
		return items, closeValue(decoder, err)
	case '{':
		members := l.newObject()
		for err == nil && decoder.PeekKind() != '}' {
			if token, err = decoder.ReadToken(); err == nil {
				name := norm.NFC.String(token.String())
				members[name], err = l.decodeValue()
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
