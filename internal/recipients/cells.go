package recipients

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// shortened is how a spreadsheet saves a number of 12 digits or more that was not formatted as text.
	shortened = regexp.MustCompile(`^-?[0-9]([.,][0-9]+)?[eE]\+(1[1-9]|[2-9][0-9])$`)
	// grouped is 32000 where cells are separated by semicolons, and 32 to a template.
	grouped = regexp.MustCompile(`^-?[1-9][0-9]{0,2}\.[0-9]{3}$`)
)

// recordReader makes rows out of a table's records.
type recordReader struct {
	header  *header
	layout  layout
	builder rowBuilder
	value   []byte
}

func (r *recordReader) read(record record) Row {
	columns := r.header.columns
	to, problem := "", r.misshapen(record)
	for i, cell := range record.cells[:min(len(record.cells), len(columns))] {
		if cell = unprotect(cell); cell == "" {
			continue
		}
		if i == r.header.to {
			to = cell
		} else if len(columns[i].variables) > 0 {
			problem = cmp.Or(problem, r.damage(i, cell))
		}
		if columns[i].used() {
			r.value = appendString(r.value[:0], cell)
			r.builder.add(&columns[i], r.value)
		}
	}
	row := r.builder.finish(record.number, to)
	row.Problem = problem
	return row
}

// misshapen says why a record's cells cannot be matched with the header's.
func (r *recordReader) misshapen(record record) string {
	if record.problem == "" && (len(record.cells) > len(r.header.columns) || r.mayBeShifted(record)) {
		return fmt.Sprintf("the row has more cells than the header: put a cell that holds %q in quotes", r.layout.delimiter)
	}
	return record.problem
}

// mayBeShifted reports whether the empty cells by which a row is wider than the header could
// have been pushed there by a delimiter in a cell. One before the address spoils the address,
// which fails by itself. One after it leaves two cells or more there.
func (r *recordReader) mayBeShifted(record record) bool {
	after := r.header.to + 1
	return record.width > r.layout.header.width && len(record.cells) > after+1 &&
		slices.ContainsFunc(r.header.columns[after:], column.used)
}

// damage says why a variable's cell would not mean to a template what it meant to its author.
func (r *recordReader) damage(column int, cell string) string {
	const longestNumber = 32
	var problem string
	switch couldBeNumber := len(cell) <= longestNumber && cell[0] <= '9' && strings.ContainsAny(cell, ".+"); {
	case strings.IndexByte(cell, 0) >= 0:
		problem = "holds a NUL character: remove it"
	case couldBeNumber && shortened.MatchString(cell):
		problem = "holds a number that a spreadsheet shortened to scientific notation: format the column as text and enter it again"
	case couldBeNumber && r.layout.delimiter == ';' && grouped.MatchString(cell):
		problem = "holds a number like 1.234, whose point may mark thousands or decimals: write thousands without it, or save the file with commas"
	default:
		return ""
	}
	return fmt.Sprintf("column %.60q %s", r.layout.header.cells[column], problem)
}

// unprotect takes off what people write to keep a spreadsheet from reading digits as a number.
func unprotect(cell string) string {
	digits := cell
	if len(cell) > len(`=""`) && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		digits = cell[2 : len(cell)-1]
	} else if strings.HasPrefix(cell, "'0") || strings.HasPrefix(cell, "'+") {
		digits = cell[1:]
	}
	if len(digits) == len(cell) || strings.Trim(digits, "0123456789+-() ") != "" {
		return cell
	}
	return digits
}
