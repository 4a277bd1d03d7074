package templates

import (
	"encoding/json"
	"strings"
)

// A renderer remembers this many results, of texts no longer than this.
const mostRemembered, longestRemembered = 1000, 200

// use is all that the result of a remembered filter depends on.
type use struct {
	// filter is the address of its function.
	filter *func(call) (value, error)
	field  *field
	input  value
	args   [2]value
	given  int
}

// remembered is for a costly filter that reads no clock and spends no budget of its own.
// The recipients of a send mostly see the same prices, dates and titles.
func remembered(f filter) filter {
	apply := f.apply
	f.apply = func(c call) (value, error) {
		key := use{filter: &apply, field: c.field, input: c.input, given: len(c.args)}
		if copy(key.args[:], c.args) < key.given || !isSmall(key.input) || !isSmall(key.args[0]) || !isSmall(key.args[1]) {
			return apply(c)
		}
		if result, known := c.results[key]; known {
			return result, nil
		}
		result, err := apply(c)
		if err == nil && isSmall(result) {
			if len(c.results) == mostRemembered {
				clear(c.results)
			}
			key.input, key.args = detached(key.input), [2]value{detached(key.args[0]), detached(key.args[1])}
			c.results[key] = detached(result)
		}
		return result, err
	}
	return f
}

func isSmall(v value) bool {
	switch v := v.(type) {
	case nil, bool, int, json.Number:
		return true
	case string:
		return len(v) <= longestRemembered
	default:
		return false
	}
}

// detached keeps a piece of a long text from holding all of it in memory.
func detached(v value) value {
	if text, isText := v.(string); isText {
		return strings.Clone(text)
	}
	return v
}
