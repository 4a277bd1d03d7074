package recipients

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// idNames may head the column of subscribers' ids, where none is named "id".
var idNames = []string{"subscriber", "subscriberid", "userid", "memberid", "customerid", "아이디", "회원번호", "회원id", "고객번호"}

// Fields is a row for a reader who gives the columns their meaning. It is valid until the next is read.
type Fields struct {
	// Number is the row as a spreadsheet shows it, from 1.
	Number int
	// Problem says why the row cannot be read, and repeats none of its text.
	Problem string
	// Values has one value for each name, or fewer. In JSON Lines each is JSON, or empty for null and "".
	Names, Values []string
	IsJSON        bool
	// ID is the index of the subscriber's id.
	ID int
}

// EachFields is Each for a file that was opened with Options.Subscribers.
func (f *File) EachFields(visit func(Fields) error) error {
	return f.each(
		func(number int, line []byte) error { return visit(f.options.fieldsOfLine(number, line)) },
		func(found layout) (func(record) error, error) {
			names := found.header.cells
			id, err := f.options.addressColumn(names)
			reader := recordReader{layout: found, header: &header{to: id}}
			for _, name := range names {
				reader.header.columns = append(reader.header.columns, column{variables: []string{name}})
			}
			return func(record record) error { return visit(reader.fields(record)) }, err
		})
}

func (r *recordReader) fields(record record) Fields {
	names := r.layout.header.cells
	fields := Fields{
		Number: record.number, Problem: r.misshapen(record), Names: names, Values: record.cells[:min(len(record.cells), len(names))], ID: r.header.to,
	}
	for i, cell := range fields.Values {
		if fields.Values[i] = unprotect(cell); cell != "" {
			fields.Problem = cmp.Or(fields.Problem, r.damage(i, fields.Values[i]))
		}
	}
	if record.width == 1 && len(names) > 1 { // A note or a total under the table would pass for an id.
		fields.Problem = cmp.Or(fields.Problem, "the row has only one cell: remove it, or give it the header's delimiters")
	}
	return fields
}

func (o *Options) fieldsOfLine(number int, line []byte) Fields {
	fields := Fields{Number: number, IsJSON: true}
	members, problem := readObject(line)
	if fields.Problem = problem; problem != "" {
		return fields
	}
	fields.Names = members.names()
	for _, name := range fields.Names {
		if fields.Values = append(fields.Values, ""); !isBlank(members[name]) {
			fields.Values[len(fields.Values)-1] = string(members[name])
		}
	}
	if fields.ID = slices.Index(fields.Names, "id"); fields.ID < 0 || o.ToColumn != "" {
		var err error
		if fields.ID, err = o.addressColumn(fields.Names); err != nil {
			fields.Problem = err.Error()
		}
	}
	return fields
}

// addressColumn finds the one column that holds the address, or the id.
func (o *Options) addressColumn(names []string) (int, error) {
	found := o.addressColumns(names)
	if len(found) == 0 {
		return 0, o.noAddress()
	} else if len(found) > 1 {
		what, _, flag := o.key()
		return 0, fmt.Errorf("both %q and %q could be the %s: choose with %s, or rename one", names[found[0]], names[found[1]], what, flag)
	}
	return found[0], nil
}

// key says what the column is that a file must have, what it is best named, and which flag names another.
func (o *Options) key() (what, name, flag string) {
	if o.Subscribers {
		return "id", "id", "--id-column"
	}
	return "address", "to", "--to-column"
}

// PlainName is a column's name in lower case, with _ between its words.
func PlainName(name string) string { return strings.ToLower(strings.Join(words(name), "_")) }

// NamesAddress reports whether a column's name is a usual one for a channel's addresses.
func NamesAddress(name string, channel v1alpha1.Channel) bool {
	return slices.Contains(addressNames[channel], fold(name))
}

// Progress says how many of the file's bytes have been read. Only a visit may ask.
func (f *File) Progress() (read, size int) {
	position, _ := f.reading.Seek(0, io.SeekCurrent) // A section always knows where it is.
	return int(position), int(f.opened.Size())
}
