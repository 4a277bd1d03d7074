package templates

import (
	"errors"
	"maps"
	"reflect"

	liquidfilters "github.com/osteele/liquid/filters"
	"github.com/osteele/liquid/values"
)

// filter is one of the filters that a template may use.
type filter struct {
	minArgs, maxArgs int
	// keepsOrigins is for a filter that takes passages. Others get them as plain text.
	keepsOrigins bool
	// shallow is for a filter whose work does not grow with the lists and objects that it is given.
	shallow bool
	apply   func(call) (value, error)
}

// call is one use of a filter. Named arguments come last, as one object. args is valid only during the call.
type call struct {
	*renderer
	input value
	args  list
}

// text returns an argument as text.
func (c call) text(index int) string {
	text, _ := scalarText(c.args[index])
	return text
}

// named returns an argument that is given as name: value.
func (c call) named(name string) value {
	if len(c.args) == 0 {
		return nil
	}
	return plain(property(c.args[len(c.args)-1], name))
}

var filters = func() map[string]filter {
	all := map[string]filter{}
	for _, some := range []map[string]filter{textFilters, listFilters, numberFilters, localeFilters} {
		maps.Copy(all, some)
	}
	return all
}()

func (f filter) run(c call) (value, error) {
	if len(c.args) < f.minArgs || len(c.args) > f.maxArgs {
		return nil, errors.New("the number of arguments is wrong")
	}
	if err := c.spendBytes(f.weight(c.input) + weight(c.args)); err != nil {
		return nil, err
	}
	if !f.keepsOrigins {
		c.input = plain(c.input)
		for i, arg := range c.args {
			c.args[i] = plain(arg)
		}
	}
	result, err := f.apply(c)
	if err != nil {
		return nil, err
	}
	return result, c.spendBytes(f.weight(result))
}

func (f filter) weight(v value) int {
	switch v.(type) {
	case list, object:
		if f.shallow {
			return 0
		}
	}
	return weight(v)
}

// standardFilters collects the library's filters. Only those that this package names can be used.
type standardFilters map[string]reflect.Value

func (s standardFilters) AddFilter(name string, function any) { s[name] = reflect.ValueOf(function) }

var standard = func() standardFilters {
	s := standardFilters{}
	liquidfilters.AddStandardFilters(s)
	return s
}()

// callStandard calls a filter of the library, whose errors may quote values.
func callStandard(name string, input value, args list) (result value, err error) {
	defer onPanic(&err, errWrongKind)
	if result, err = values.Call(standard[name], append(list{input}, args...)); err != nil {
		return nil, errWrongKind
	}
	return result, nil
}
