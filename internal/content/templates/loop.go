package templates

import (
	"errors"
	"slices"

	"github.com/osteele/liquid/expressions"
	"github.com/osteele/liquid/parser"
)

// These travel up to the nearest loop, and are compile errors where there is none.
var (
	errBreak    = errors.New("break is outside a loop")
	errContinue = errors.New("continue is outside a loop")
)

const loopVariable = "forloop"

// loop is a compiled for tag.
type loop struct {
	variable   string
	collection expression
	// offset and limit are nil unless they are given.
	offset, limit *expression
	reversed      bool

	body      block
	whenEmpty func(*renderer, value) error
}

func (c *compiler) jump(signal error) (action, error) {
	if c.loopDepth == 0 {
		return nil, signal
	}
	return func(*renderer) error { return signal }, nil
}

func (c *compiler) loop(tag *parser.ASTBlock) (action, error) {
	l, err := c.loopHead(tag.Args)
	if err != nil {
		return nil, err
	}
	c.loopDepth++
	l.body, err = c.block(tag.Body)
	c.loopDepth--
	if err != nil {
		return nil, err
	}
	// The only clause that the parser allows here is else, which has no test.
	l.whenEmpty, err = c.branches(tag.Clauses, nil)
	return l.collection.then(l.run), err
}

func (c *compiler) loopHead(source string) (*loop, error) {
	in, err := c.read(expressions.LoopStatementSelector, source, forValue)
	if err != nil {
		return nil, err
	}
	l := &loop{variable: in.name()}
	in.expect("in")
	l.collection = in.costed(in.filtered)
	for {
		switch {
		case in.accept("reversed"):
			l.reversed = true
		case in.accept("offset:"):
			l.offset = new(in.costed(in.operand))
		case in.accept("limit:"):
			l.limit = new(in.costed(in.operand))
		case in.accept("cols:"):
			in.operand() // Liquid takes it, and only tablerow heeds it.
		default:
			return l, in.end()
		}
	}
}

func (l *loop) run(r *renderer, collection value) error {
	items, err := l.items(r, collection)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		return l.whenEmpty(r, nil)
	}
	outerItem, outerLoop := r.bindings[l.variable], r.bindings[loopVariable]
	defer func() { r.bindings[l.variable], r.bindings[loopVariable] = outerItem, outerLoop }()

	position := object{"length": len(items), "parentloop": outerLoop}
	for i, item := range items {
		if err := r.spendSteps(1); err != nil {
			return err
		}
		left := len(items) - i
		position["index"], position["index0"], position["first"] = i+1, i, i == 0
		position["rindex"], position["rindex0"], position["last"] = left, left-1, left == 1
		r.bindings[l.variable], r.bindings[loopVariable] = item, position
		switch err := l.body.run(r); {
		case errors.Is(err, errBreak):
			return nil
		case err != nil && !errors.Is(err, errContinue):
			return err
		}
	}
	return nil
}

// items applies offset, limit and reversed, in that order.
func (l *loop) items(r *renderer, collection value) (list, error) {
	if _, isList := collection.(list); !isList {
		if err := r.spendBytes(weight(collection)); err != nil {
			return nil, err
		}
	}
	items := listOf(collection)
	if fields, isObject := collection.(object); isObject {
		items = pairsOf(fields)
	}
	offset, err := countOr(r, l.offset, 0)
	if err != nil {
		return nil, err
	}
	items = items[min(offset, len(items)):]
	limit, err := countOr(r, l.limit, len(items))
	if err != nil {
		return nil, err
	}
	items = items[:min(limit, len(items))]
	if !l.reversed {
		return items, nil
	}
	items = slices.Clone(items)
	slices.Reverse(items)
	return items, r.spendBytes(itemBytes * len(items))
}

func countOr(r *renderer, modifier *expression, fallback int) (int, error) {
	if modifier == nil {
		return fallback, nil
	}
	v, err := modifier.evaluate(r)
	if v == nil || err != nil {
		return fallback, err
	}
	count, err := integerOf(v)
	return max(count, 0), err
}
