package recipients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxTitleRows is how many rows that are not empty may stand above the header.
const maxTitleRows = 20

// layout is where a table's header is, and what separates its cells.
type layout struct {
	delimiter rune
	header    record
	// named is the first row that names the address: the header, or a title right above it.
	named int
}

// beats prefers the first row that names the address, then a header that shows that row to be a title, then the most cells.
func (l *layout) beats(other *layout) bool {
	return cmp.Or(other.named-l.named, l.header.number-other.header.number, l.header.width-other.header.width) > 0
}

// findLayout looks for the header under each delimiter, and takes the best.
func (f *File) findLayout(head []byte) (layout, error) {
	var best layout
	var failure error
	for _, delimiter := range ",;\t|" {
		found, err := f.findHeader(head, delimiter)
		switch {
		case err != nil:
			if delimiter == ',' || errors.Is(err, errNotText) {
				failure = err
			}
		case best.delimiter == 0 || found.beats(&best):
			best = found
		}
	}
	switch {
	case best.delimiter != 0:
		return best, nil
	case bytes.IndexByte(head, 0) >= 0: // UTF-16 with no byte-order mark passes for UTF-8 with NULs.
		return best, fmt.Errorf("the file has NUL bytes, so %w", f.notText())
	default:
		return best, failure
	}
}

// findHeader takes a row of one cell, such as "Email", for a title if the next row names the address too.
func (f *File) findHeader(head []byte, delimiter rune) (layout, error) {
	table := newRecords(bytes.NewReader(head), delimiter, f.checkText)
	found := layout{delimiter: delimiter}
	for range maxTitleRows + 1 {
		row, err := table.next()
		if err != nil && !errors.Is(err, io.EOF) && found.named == 0 {
			return found, err
		}
		names := err == nil && row.problem == "" && len(f.options.addressColumns(row.cells)) > 0
		if names {
			row.cells = slices.Clone(row.cells) // The next row is read into the same memory.
			found.header, found.named = row, cmp.Or(found.named, row.number)
		}
		mayBeTitle := names && len(row.cells) == 1
		if err != nil || (found.named > 0 && !mayBeTitle) {
			break
		}
	}
	if found.named == 0 {
		return found, fmt.Errorf("no header row was found, since %w", f.options.noAddress())
	}
	return found, nil
}

func (f *File) eachRecord(text io.Reader, head []byte, visitTable tableVisitor) error {
	if len(bytes.TrimSpace(head)) == 0 {
		return errors.New("the file is empty")
	}
	found, err := f.findLayout(head)
	if err != nil {
		return err
	}
	visit, err := visitTable(found)
	if err != nil {
		return fmt.Errorf("row %d: %w", found.header.number, err)
	}

	for table := newRecords(text, found.delimiter, f.checkText); ; {
		record, err := table.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case record.number <= found.header.number:
			continue
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}
