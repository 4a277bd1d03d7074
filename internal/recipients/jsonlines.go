package recipients

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"
)

// object keeps each value as it was written, so that no number loses a digit.
type object map[string]json.RawMessage

// entryMarks has the fields of a Message that are not to be taken for columns, each with the
// bytes that its value may start with. The others, such as category, are as often a variable.
var entryMarks = map[string]string{
	"variables": "{", "content": "{", "device": "{", "email": "{", "retry": "{", "fallback": "[",
	"sensitive": "tf", "cancel": "tf",
	"template": anyValue, "sendAt": anyValue, "expiresAt": anyValue, "idempotencyKey": anyValue,
	"onUnknownOutcome": anyValue, "ttlAfterFinished": anyValue,
}

// anyValue starts every JSON value but null.
const anyValue = `{["tf-0123456789`

// isEntry tells a line in the shape of a MessageBatch's entry from a flat one, whose members are columns.
func (o object) isEntry() bool {
	for name, value := range o {
		if !isBlank(value) && strings.IndexByte(entryMarks[name], value[0]) >= 0 {
			return true
		}
	}
	return false
}

func isBlank(value json.RawMessage) bool { return string(value) == "null" || string(value) == `""` }

// lineReader remembers the header of the line before, which most lines share.
type lineReader struct {
	options *Options
	builder rowBuilder
	names   []string
	header  *header
}

func (f *File) eachLine(text io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRowBytes)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if err := f.checkText(line); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if err := visit(number, line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("row %d: %w", number, errRowTooLong)
	}
	return lines.Err()
}

func readObject(line []byte) (members object, problem string) {
	repeated, err := kjson.UnmarshalStrict(line, &members, kjson.DisallowDuplicateFields)
	if err != nil {
		return nil, "the line is not one JSON object"
	} else if len(repeated) > 0 {
		return nil, "the line has the same name twice"
	}
	return members, ""
}

func (o object) names() []string { return slices.Sorted(maps.Keys(o)) }

func (r *lineReader) read(number int, line []byte) Row {
	members, problem := readObject(line)
	if problem != "" {
		return Row{Number: number, Problem: problem}
	}
	if names := members.names(); r.header == nil || !slices.Equal(names, r.names) {
		var err error
		if r.header, err = r.options.readHeader(names); err != nil {
			return Row{Number: number, Problem: err.Error()}
		}
		r.names = names
	}

	var to string
	isEntry := members.isEntry()
	for i, name := range r.names {
		switch value := members[name]; {
		case isBlank(value):
		case i == r.header.to:
			// A phone number may have been written as a number, and a web push subscription as an object.
			if json.Unmarshal(value, &to) != nil {
				to = string(value)
			}
			if to = strings.TrimSpace(to); !isEntry {
				r.builder.add(&r.header.columns[i], appendString(nil, to))
			}
		case isEntry:
			r.builder.members = append(append(appendString(append(r.builder.members, ','), name), ':'), value...)
		default:
			r.builder.add(&r.header.columns[i], value)
		}
	}
	return r.builder.finish(number, to)
}
