package templates

import (
	"errors"
	"fmt"
)

var errWrongKind = errors.New("a value is not of the kind that is needed")

// term yields the value of an expression, or of a part of one.
type term func(*renderer) (value, error)

// expression is a term and the steps that it costs.
type expression struct {
	term term
	cost int
}

func (e expression) evaluate(r *renderer) (result value, err error) {
	defer onPanic(&err, errWrongKind)
	if err := r.spendSteps(e.cost); err != nil {
		return nil, err
	}
	return e.term(r)
}

func (e expression) then(use func(*renderer, value) error) action {
	return func(r *renderer) error {
		v, err := e.evaluate(r)
		if err != nil {
			return err
		}
		return use(r, v)
	}
}

func constant(v value) term { return func(*renderer) (value, error) { return v, nil } }

func variable(name string) term {
	return func(r *renderer) (value, error) { return r.bindings[name], nil }
}

// member is x.name, where a list has a first and a last.
func member(of term, name string) term {
	return func(r *renderer) (value, error) {
		v, err := of(r)
		items, _ := v.(list)
		switch {
		case len(items) > 0 && name == "first":
			return items[0], err
		case len(items) > 0 && name == "last":
			return items[len(items)-1], err
		default:
			return property(v, name), err
		}
	}
}

// junction is "and" if it is settled by false, and "or" if by true.
func junction(left, right term, settledBy bool) term {
	return func(r *renderer) (value, error) {
		holds, err := r.holds(left)
		if err != nil || holds == settledBy {
			return holds, err
		}
		return r.holds(right)
	}
}

func (r *renderer) holds(condition term) (bool, error) {
	v, err := condition(r)
	if err != nil {
		return false, err
	}
	return r.isTrue(v)
}

// namedArguments gathers those given as name: value into one object.
func namedArguments(names []string, terms []term) term {
	return func(r *renderer) (_ value, err error) {
		arguments := make(object, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			arguments[names[i]], err = terms[i](r)
		}
		return arguments, err
	}
}

// on applies a filter. An operator has no name, and its errors stand alone.
func (f filter) on(name string, input term, arguments ...term) term {
	return func(r *renderer) (value, error) {
		in, err := input(r)
		if err != nil {
			return nil, err
		}
		start := len(r.arguments)
		for _, argument := range arguments {
			v, err := argument(r)
			if err != nil {
				return nil, err
			}
			r.arguments = append(r.arguments, v)
		}
		result, err := f.run(call{r, in, r.arguments[start:]})
		if r.arguments = r.arguments[:start]; err != nil && name != "" {
			err = fmt.Errorf("filter %s: %w", name, err)
		}
		return result, err
	}
}
