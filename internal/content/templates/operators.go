package templates

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"
)

// operators are written between their two operands.
var operators = map[string]filter{
	"==":       binary(equal),
	"!=":       binary(unequal),
	"contains": binary(contains),
	"<":        ordering(func(order int) bool { return order < 0 }),
	"<=":       ordering(func(order int) bool { return order <= 0 }),
	">":        ordering(func(order int) bool { return order > 0 }),
	">=":       ordering(func(order int) bool { return order >= 0 }),
}

// These are (a..b), a[b] and a.size.
var (
	rangeOperator = filter{minArgs: 1, maxArgs: 1, apply: makeRange}
	itemOperator  = filter{minArgs: 1, maxArgs: 1, shallow: true, apply: item}
	sizeOperator  = filter{shallow: true, apply: sizeProperty}
)

func binary(operator func(a, b value) (bool, error)) filter {
	return filter{minArgs: 1, maxArgs: 1, apply: func(c call) (value, error) { return operator(c.input, c.args[0]) }}
}

// isTrue departs from Liquid for the two ways in which a CSV cell says no: "" and "false".
func (r *renderer) isTrue(v value) (bool, error) {
	if p, isPassage := v.(passage); isPassage {
		if err := r.spendBytes(weight(p)); err != nil {
			return false, err
		}
	}
	if text, isText := plain(v).(string); isText {
		return text != "" && !strings.EqualFold(text, "false"), nil
	}
	return v != nil && v != false, nil
}

func (e emptiness) describes(v value) bool {
	switch v := v.(type) {
	case string:
		return v == "" || e.ignoresSpace && strings.TrimSpace(v) == ""
	case list:
		return len(v) == 0
	case object:
		return len(v) == 0
	}
	return v == nil || e.ignoresSpace && v == false
}

var numberLikePattern = regexp.MustCompile(`^\s*[+-]?\.?\d[\d.,]*([eE][+-]\d+)?\s*$`)

// isNumberLike also holds for text such as 1,500 or 1.2E+11, whose value is not certain.
func isNumberLike(text string) bool {
	return len(text) <= maxNumberLength && numberLikePattern.MatchString(text)
}

// equal reads text as a number or a boolean when the other side is one.
func equal(a, b value) (bool, error) {
	if _, isText := a.(string); isText || a == nil {
		a, b = b, a
	}
	if e, isEmptiness := b.(emptiness); isEmptiness {
		return e.describes(a), nil
	}
	text, isText := b.(string)
	switch a := a.(type) {
	case emptiness:
		return a.describes(b), nil
	case bool:
		word, _ := scalarText(a)
		return b == a || strings.EqualFold(text, word), nil
	case int, json.Number:
		order, err := compareNumbers(a, b)
		if err != nil && isText && isNumberLike(text) {
			return false, err
		}
		return err == nil && order == 0, nil
	}
	return reflect.DeepEqual(a, b), nil
}

func unequal(a, b value) (bool, error) {
	same, err := equal(a, b)
	return !same, err
}

func contains(whole, part value) (bool, error) {
	text, isScalar := scalarText(part)
	switch whole := whole.(type) {
	case list:
		for _, item := range whole {
			if same, err := equal(item, part); same || err != nil {
				return same, err
			}
		}
		return false, nil
	case object:
		_, found := whole[text]
		return isScalar && found, nil
	}
	wholeText, wholeIsScalar := scalarText(whole)
	return isScalar && wholeIsScalar && strings.Contains(wholeText, text), nil
}

func ordering(holds func(order int) bool) filter {
	return binary(func(a, b value) (bool, error) {
		if a == nil || b == nil {
			return false, nil
		}
		textA, aIsText := a.(string)
		textB, bIsText := b.(string)
		if aIsText && bIsText && !isNumberLike(textA) && !isNumberLike(textB) {
			return holds(strings.Compare(textA, textB)), nil
		}
		order, err := compareNumbers(a, b)
		return holds(order), err
	})
}

func makeRange(c call) (value, error) {
	first, err := integerOf(c.input)
	if err != nil {
		return nil, err
	}
	last, err := integerOf(c.args[0])
	if err != nil || last < first {
		return list{}, err
	}
	// The unsigned difference cannot overflow.
	length := int(min(uint(last)-uint(first), maxSteps)) + 1
	if err := c.spendSteps(length); err != nil {
		return nil, err
	}
	numbers := make(list, length)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers, nil
}

func item(c call) (value, error) {
	items, isList := c.input.(list)
	if !isList {
		name, err := textOf(c.args[0])
		return property(c.input, name), err
	}
	if c.args[0] == nil {
		return nil, nil
	}
	index, err := integerOf(c.args[0])
	if err != nil {
		return nil, errors.New("a list's index is not a whole number")
	}
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return nil, nil
	}
	return items[index], nil
}

// sizeProperty is x.size, where an object's own field of that name comes first.
func sizeProperty(c call) (value, error) {
	if own := property(c.input, "size"); own != nil {
		return own, nil
	}
	return size(c)
}

func size(c call) (value, error) {
	switch v := c.input.(type) {
	case list:
		return len(v), nil
	case object:
		return len(v), nil
	}
	text, _ := scalarText(c.input)
	return utf8.RuneCountInString(text), nil
}
