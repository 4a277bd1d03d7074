package roster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/internal/recipients"
)

// maxItemBytes is well above any subscriber that the operator takes.
const maxItemBytes = 256 << 10

// rowReader makes changes out of rows. It remembers the columns of the row before, which most rows share.
type rowReader struct {
	topics []string
	zone   *time.Location

	names   []string
	columns []column
}

// learn takes a row's names. An error is about a table's header, or about one line of JSON.
func (r *rowReader) learn(row *recipients.Fields) error {
	if slices.Equal(row.Names, r.names) {
		return nil
	}
	columns, err := columnsNamed(row.Names, row.ID)
	if err == nil {
		r.names, r.columns = row.Names, columns
	}
	return err
}

func (r *rowReader) attributes() (names []string) {
	for _, column := range r.columns {
		if column.attribute != "" {
			names = append(names, column.attribute)
		}
	}
	return names
}

// read passes over empty cells, which therefore leave what is stored alone.
func (r *rowReader) read(row *recipients.Fields) (id string, item json.RawMessage, err error) {
	d := draft{zone: r.zone}
	for i, value := range row.Values {
		switch column := &r.columns[i]; {
		case value == "":
		case i == row.ID:
			d.ID, err = idOf(value, row.IsJSON)
		case column.attribute != "" && row.IsJSON:
			put(&d.attributes, column.attribute, json.RawMessage(value))
		case column.attribute != "":
			quoted, _ := json.Marshal(value) // A string always encodes.
			put(&d.attributes, column.attribute, quoted)
		case column.set != nil:
			err = column.set(&d, textOf(value, row.IsJSON))
		}
		if err != nil {
			return "", nil, fmt.Errorf("column %.60q: %w", row.Names[i], err)
		}
	}
	d.Topics = append(d.Topics, r.topics...)
	if item, err = d.encode(); len(item) > maxItemBytes {
		err = fmt.Errorf("the row is longer than %d KiB", maxItemBytes>>10)
	}
	return d.ID, item, err
}

func idOf(value string, isJSON bool) (string, error) {
	if isJSON && value[0] != '"' && strings.Trim(value, "0123456789") != "" {
		return "", errors.New("an id is a string or a whole number")
	}
	return textOf(value, isJSON), nil
}

// textOf leaves all JSON but a string as it is written.
func textOf(value string, isJSON bool) string {
	var text string
	if isJSON && json.Unmarshal([]byte(value), &text) == nil {
		return strings.TrimSpace(text)
	}
	return value
}
