package templates

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/osteele/liquid/expressions"
	"github.com/osteele/liquid/parser"
	"golang.org/x/text/unicode/norm"
)

func (c *compiler) tag(tag parser.Token) (action, error) {
	switch tag.Name {
	case "assign":
		return c.assign(tag.Args)
	case "cycle":
		return cycle(tag.Args)
	case "break":
		return c.jump(errBreak)
	case "continue":
		return c.jump(errContinue)
	}
	return nil, unsupportedTag(tag.Name)
}

func (c *compiler) blockTag(tag *parser.ASTBlock) (action, error) {
	switch tag.Name {
	case "if", "unless":
		return c.conditional(tag)
	case "case":
		return c.choice(tag)
	case "for":
		return c.loop(tag)
	case "capture":
		return c.capture(tag)
	}
	return nil, unsupportedTag(tag.Name)
}

func unsupportedTag(name string) error { return fmt.Errorf("the tag %q is not supported", name) }

func (c *compiler) assign(source string) (action, error) {
	in, err := c.read(expressions.AssignStatementSelector, source, forText)
	if err != nil {
		return nil, err
	}
	name := in.name()
	if !in.accept("=") {
		return nil, errors.New("assign needs a plain name")
	}
	return in.costed(in.condition).then(func(r *renderer, v value) error {
		r.bindings[name] = v
		return nil
	}), in.end()
}

func (c *compiler) capture(tag *parser.ASTBlock) (action, error) {
	name := norm.NFC.String(strings.Trim(tag.Args, `"' `))
	if !namePattern.MatchString(name) {
		return nil, errors.New("capture needs a plain name")
	}
	body, err := c.block(tag.Body)
	return func(r *renderer) error {
		start := len(r.out)
		err := body.run(r)
		r.bindings[name], r.out = slices.Clone(r.out[start:]), r.out[:start]
		return err
	}, err
}

func cycle(source string) (action, error) {
	parsed, err := parseStatement(expressions.CycleStatementSelector, source)
	if err != nil {
		return nil, err
	}
	texts, group := parsed.Values, parsed.Group
	if group == "" {
		group = strings.Join(texts, ",")
	}
	return func(r *renderer) error {
		turn := r.cycles[group]
		r.cycles[group]++
		return r.write(piece{texts[turn%len(texts)], fromAuthor})
	}, nil
}

// test decides whether a branch is taken. Its subject is the value after case.
type test func(r *renderer, subject value) (bool, error)

type branch struct {
	line int
	test test
	body block
}

// branches compiles clauses, of which a last else needs no test.
func (c *compiler) branches(
	clauses []*parser.ASTBlock, compileTest func(*parser.ASTBlock) (test, error),
) (func(*renderer, value) error, error) {
	branches := make([]branch, len(clauses))
	for i, clause := range clauses {
		b := branch{line: clause.SourceLoc.LineNo, test: func(*renderer, value) (bool, error) { return true, nil }}
		var err error
		if clause.Name != "else" {
			b.test, err = compileTest(clause)
		} else if i < len(clauses)-1 || strings.TrimSpace(clause.Args) != "" {
			err = errors.New("else comes last and takes no condition: use elsif")
		}
		if err != nil {
			return nil, atLine(b.line, err)
		}
		if b.body, err = c.block(clause.Body); err != nil {
			return nil, err
		}
		branches[i] = b
	}
	return func(r *renderer, subject value) error {
		for _, b := range branches {
			taken, err := b.test(r, subject)
			if err != nil {
				return atLine(b.line, err)
			}
			if taken {
				return b.body.run(r)
			}
		}
		return nil
	}, nil
}

func (c *compiler) conditional(tag *parser.ASTBlock) (action, error) {
	run, err := c.branches(append([]*parser.ASTBlock{tag}, tag.Clauses...), func(clause *parser.ASTBlock) (test, error) {
		condition, err := c.expression(clause.Args, forValue)
		wanted := clause.Name != "unless"
		return func(r *renderer, _ value) (bool, error) {
			v, err := condition.evaluate(r)
			if err != nil {
				return false, err
			}
			holds, err := r.isTrue(v)
			return holds == wanted, err
		}, err
	})
	return func(r *renderer) error { return run(r, nil) }, err
}

func (c *compiler) choice(tag *parser.ASTBlock) (action, error) {
	subject, err := c.expression(tag.Args, forValue)
	if err != nil {
		return nil, err
	}
	// What stands before the first when is never shown, but it may hold a raw block or a fault.
	if _, err := c.block(tag.Body); err != nil {
		return nil, err
	}
	run, err := c.branches(tag.Clauses, c.when)
	return subject.then(run), err
}

func (c *compiler) when(clause *parser.ASTBlock) (test, error) {
	in, err := c.read(expressions.WhenStatementSelector, clause.Args, forValue)
	if err != nil {
		return nil, err
	}
	var options []expression
	for more := true; more; more = in.accept(",") || in.accept("or") {
		options = append(options, in.costed(in.operand))
	}
	return func(r *renderer, subject value) (bool, error) {
		for _, option := range options {
			v, err := option.evaluate(r)
			if err != nil {
				return false, err
			}
			if err := r.spendBytes(weight(subject) + weight(v)); err != nil {
				return false, err
			}
			if same, err := equal(plain(subject), plain(v)); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}, in.end()
}
