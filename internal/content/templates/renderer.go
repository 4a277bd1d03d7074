package templates

import (
	"sync"

	"github.com/osteele/tuesday"
)

// renderer is the state of one Render. Renderers are pooled.
type renderer struct {
	budget
	variables variables

	bindings object
	cycles   map[string]int
	field    *field
	out      passage
	scratch  []byte
	// arguments holds those of the filters that are being applied.
	arguments list

	// These serve the next recipient too.
	stretches     map[string]stretch
	results       map[use]value
	dateFormat    string
	dateFormatter *tuesday.Formatter
}

var renderers = sync.Pool{New: func() any {
	return &renderer{bindings: object{}, cycles: map[string]int{}, stretches: map[string]stretch{}, results: map[use]value{}}
}}

func acquireRenderer() *renderer { return renderers.Get().(*renderer) }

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
	r.field, r.out, r.arguments = f, r.out[:0], r.arguments[:0]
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
