// Package templates compiles MessageTemplates and renders them for each recipient.
//
// The Liquid library parses templates and supplies the plain filters. This package
// runs them itself, because it has to count the work, and to remember which text is
// the author's and which is a value until it knows where that text lands.
package templates

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// The errors for which a delivery waits, since a change to a template can mend them.
var (
	// ErrMissing means that a template or its layout does not exist.
	ErrMissing = errors.New("the template is missing")
	// ErrBroken means that a template or its layout does not compile.
	ErrBroken = errors.New("the template is broken")
)

// statusError is a sentence for a status. Its kind is ErrMissing, ErrBroken or nil.
type statusError struct {
	kind     error
	sentence string
}

func (e *statusError) Error() string { return e.sentence }
func (e *statusError) Unwrap() error { return e.kind }

func failure(kind error, name, format string, args ...any) error {
	return &statusError{kind, fmt.Sprintf("MessageTemplate %q %s.", name, fmt.Sprintf(format, args...))}
}

// Library holds compiled templates. It is safe for concurrent use.
type Library struct {
	mu        sync.RWMutex
	templates map[types.NamespacedName]*template
}

// NewLibrary returns an empty Library.
func NewLibrary() *Library {
	return &Library{templates: map[types.NamespacedName]*template{}}
}

// Put compiles a template and replaces any of the same name. One that does not
// compile is kept as broken, and Check says why.
func (l *Library) Put(namespace, name string, spec *v1alpha1.MessageTemplateSpec) {
	compiled := &template{name: name}
	compiled.broken = compiled.compile(spec.DeepCopy())

	l.mu.Lock()
	defer l.mu.Unlock()
	l.templates[types.NamespacedName{Namespace: namespace, Name: name}] = compiled
}

// Delete forgets a template.
func (l *Library) Delete(namespace, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.templates, types.NamespacedName{Namespace: namespace, Name: name})
}

// Check returns nil if a template and its layouts exist and compile. Otherwise
// the error wraps ErrMissing or ErrBroken, and is a sentence for a status.
func (l *Library) Check(namespace, name string) error {
	_, err := l.withLayouts(namespace, name)
	return err
}

// Render returns a template's content for one recipient. Later layers of
// variables win over earlier ones by top-level name, and any may be nil.
//
// It returns Check's error for a template that is missing or broken. Any other
// error is final for these variables. No error repeats a value or message text.
func (l *Library) Render(
	namespace, name string, channel v1alpha1.Channel, locale string, variables ...*v1alpha1.Values,
) (v1alpha1.Content, error) {
	chain, err := l.withLayouts(namespace, name)
	if err != nil {
		return v1alpha1.Content{}, err
	}
	if channel != v1alpha1.ChannelEmail {
		chain = chain[:1]
	}
	variants, err := chooseVariants(chain, channel, locale)
	if err != nil {
		return v1alpha1.Content{}, err
	}

	r := acquireRenderer()
	defer r.release()
	if err := r.variables.load(variables); err != nil {
		return v1alpha1.Content{}, failure(nil, name, "cannot be rendered: %v", err)
	}
	for i, t := range chain {
		for _, required := range t.required {
			if (i == 0 || required != contentVariable) && !r.variables.has(required) {
				return v1alpha1.Content{}, failure(nil, t.name, "needs the variable %q, which is missing", required)
			}
		}
	}
	content, err := variants[0].render(r, variants[1:])
	if err != nil {
		return v1alpha1.Content{}, failure(nil, name, "cannot be rendered: %v", err)
	}
	return content, nil
}

// withLayouts returns a template followed by its layouts, innermost first.
func (l *Library) withLayouts(namespace, name string) ([]*template, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()

	t := l.templates[types.NamespacedName{Namespace: namespace, Name: name}]
	switch {
	case t == nil:
		return nil, failure(ErrMissing, name, "does not exist")
	case t.broken != nil:
		return nil, failure(ErrBroken, name, "does not compile: %v", t.broken)
	}
	chain := []*template{t}
	for t.layout != "" {
		layout := l.templates[types.NamespacedName{Namespace: namespace, Name: t.layout}]
		switch {
		case layout == nil:
			return nil, failure(ErrMissing, name, "needs the layout %q, which does not exist", t.layout)
		case layout.broken != nil:
			return nil, failure(ErrBroken, name, "needs the layout %q, which does not compile: %v", t.layout, layout.broken)
		case slices.Contains(chain, layout):
			return nil, failure(ErrBroken, name, "has a cycle of layouts through %q", t.layout)
		case layout.unfitAsLayout != nil:
			return nil, failure(ErrBroken, name, "cannot use the layout %q: %v", t.layout, layout.unfitAsLayout)
		case len(chain) > maxLayouts:
			return nil, failure(ErrBroken, name, "is past the limit of %d layouts inside each other", maxLayouts)
		}
		chain, t = append(chain, layout), layout
	}
	return chain, nil
}
