package templates

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/osteele/liquid/expressions"
	"golang.org/x/text/unicode/norm"
)

var errSyntax = errors.New("the expression is not valid Liquid")

const nameSyntax = `[\pL_][\pL\pN\pM_-]*\??`

var (
	namePattern    = regexp.MustCompile(`^` + nameSyntax + `$`)
	decimalPattern = regexp.MustCompile(`^-?\d+\.\d+$`)
	tokenPattern   = regexp.MustCompile(
		`(?s)"(?:[^"\\]|\\.)*"|'[^']*'|-?\d+(?:\.\d+)?|\.\.|[=!<>]=|\.` + nameSyntax + `|` + nameSyntax + `:?|\S`)
)

// purpose is what an expression's result is for.
type purpose int

const (
	forValue purpose = iota
	// forText may be shown, so its quoted strings are marked as the author's.
	forText
)

// reader turns the arguments of a tag, which the library has found valid, into terms. The library's
// own hold "150" > 100 to be false, count a text's size in bytes, read decimals as floats, build
// ranges of any length and call each filter by reflection, and it has no hook to replace them.
type reader struct {
	purpose purpose
	names   map[string]bool
	tokens  []string
	// err is the first fault. Reading goes on after it, and what it yields is dropped.
	err error
}

func (c *compiler) read(selector, source string, purpose purpose) (*reader, error) {
	_, err := parseStatement(selector, source)
	return &reader{purpose: purpose, names: c.names, tokens: tokenPattern.FindAllString(source, -1)}, err
}

func (c *compiler) expression(source string, purpose purpose) (expression, error) {
	// An assignment is the one statement that takes any expression, and nothing else.
	in, err := c.read(expressions.AssignStatementSelector+"_ = ", source, purpose)
	if err != nil {
		return expression{}, err
	}
	return in.costed(in.condition), in.end()
}

// costed reads a term, which costs a step for each token.
func (in *reader) costed(read func() term) expression {
	before := len(in.tokens)
	compiled := read()
	return expression{compiled, before - len(in.tokens)}
}

func (in *reader) end() error {
	in.expect("")
	return in.err
}

// peek gives "" at the end.
func (in *reader) peek() string {
	if len(in.tokens) == 0 {
		return ""
	}
	return in.tokens[0]
}

func (in *reader) next() string {
	token := in.peek()
	in.tokens = in.tokens[min(1, len(in.tokens)):]
	return token
}

func (in *reader) accept(token string) bool {
	found := in.peek() == token
	if found {
		in.next()
	}
	return found
}

func (in *reader) expect(token string) {
	if !in.accept(token) {
		in.fail(errSyntax)
	}
}

func (in *reader) fail(err error) {
	if in.err == nil {
		in.err, in.tokens = err, nil
	}
}

// name reads one that is given a value.
func (in *reader) name() string { return norm.NFC.String(in.next()) }

// condition groups from the right, as Liquid does.
func (in *reader) condition() term {
	left := in.filtered()
	if operator, found := operators[in.peek()]; found {
		in.next()
		left = operator.on("", left, in.operand())
	}
	if word := in.peek(); in.accept("and") || in.accept("or") {
		return junction(left, in.condition(), word == "or")
	}
	return left
}

func (in *reader) filtered() term {
	input := in.operand()
	for in.accept("|") {
		name, hasArguments := strings.CutSuffix(in.next(), ":")
		f, known := filters[name]
		switch {
		case !known:
			in.fail(fmt.Errorf("the filter %q is unknown", name))
		case hasArguments:
			input = f.on(name, input, in.arguments()...)
		case f.minArgs > 0:
			in.fail(fmt.Errorf("the filter %q needs an argument", name))
		default:
			input = f.on(name, input)
		}
	}
	return input
}

func (in *reader) arguments() []term {
	positional := []term{in.operand()}
	var names []string
	var named []term
	for in.accept(",") {
		if name, isNamed := strings.CutSuffix(in.peek(), ":"); isNamed {
			in.next()
			names, named = append(names, name), append(named, in.operand())
		} else {
			positional = append(positional, in.operand())
		}
	}
	if names == nil {
		return positional
	}
	return append(positional, namedArguments(names, named))
}

func (in *reader) operand() term {
	operand := in.primary()
	for {
		switch token := in.peek(); {
		case in.accept("["):
			operand = itemOperator.on("", operand, in.operand())
			in.expect("]")
		case in.accept(".size"):
			operand = sizeOperator.on("", operand)
		case strings.HasPrefix(token, ".") && token != "..":
			operand = member(operand, in.name()[1:])
		default:
			return operand
		}
	}
}

func (in *reader) primary() term {
	switch token := in.next(); {
	case token == "(":
		inner := in.condition()
		if in.accept("..") {
			inner = rangeOperator.on("", inner, in.operand())
		}
		in.expect(")")
		return inner
	case token == "empty" || token == "blank":
		return constant(emptiness{ignoresSpace: token == "blank"})
	case decimalPattern.MatchString(token):
		return constant(json.Number(token))
	case namePattern.MatchString(token) && token != "true" && token != "false" && token != "nil":
		token = norm.NFC.String(token)
		in.names[token] = true
		return variable(token)
	default:
		return in.literal(token)
	}
}

func (in *reader) literal(token string) term {
	v, err := expressions.EvaluateString(token, expressions.NewContext(nil, expressions.NewConfig()))
	if err != nil {
		in.fail(errSyntax)
	}
	if text, isText := v.(string); isText && in.purpose == forText {
		return constant(passage{{text, fromAuthor}})
	}
	return constant(v)
}
