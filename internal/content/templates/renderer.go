package templates

import (
	"sync"

	"github.com/osteele/liquid/expressions"
	"github.com/osteele/tuesday"
)

// renderer is the state of one Render. Renderers are pooled, because each has
// its own set of filters, bound to its budget.
type renderer struct {
	budget
	variables variables

	context  expressions.Context
	bindings object
	cycles   map[string]int
	field    *field
	out      passage
	scratch  []byte

	// These are worked out from the author's text, and serve the next recipient too.
	stretches     map[string]stretch
	dateFormat    string
	dateFormatter *tuesday.Formatter
}

var renderers sync.Pool

func acquireRenderer() *renderer {
	if r, ok := renderers.Get().(*renderer); ok {
		return r
	}
	r := &renderer{bindings: object{}, cycles: map[string]int{}, stretches: map[string]stretch{}}
	config := expressions.NewConfig()
	for name, f := range filters {
		config.AddFilter(name, f.bind(r, name))
	}
	r.context = expressions.NewContext(r.bindings, config)
	return r
}

func (r *renderer) release() {
	// A renderer that one huge message has grown is not worth keeping.
	if r.bytes < maxWorkBytes/16 {
		r.budget = budget{}
		renderers.Put(r)
	}
}

// run executes a field with fresh variables, and a layout with its content too.
// The result is valid until the next run.
func (r *renderer) run(f *field, content passage) (passage, error) {
	r.field, r.out = f, r.out[:0]
	clear(r.bindings)
	clear(r.cycles)
	for _, name := range f.program.names {
		r.bindings[name] = r.variables.get(name)
	}
	if content != nil {
		r.bindings[contentVariable] = content
	}
	err := f.program.body.run(r)
	return r.out, err
}

func (r *renderer) write(pieces ...piece) error {
	for _, p := range pieces {
		if err := r.spendBytes(itemBytes + len(p.text)); err != nil {
			return err
		}
		r.out = append(r.out, p)
	}
	return nil
}

func (r *renderer) print(v value) error {
	if text, isPassage := v.(passage); isPassage {
		return r.write(text...)
	}
	if items, isList := v.(list); isList {
		if err := r.spendBytes(weight(items)); err != nil {
			return err
		}
	}
	text, err := textOf(v)
	if err != nil {
		return err
	}
	return r.write(piece{text, fromValue})
}
