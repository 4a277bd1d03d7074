// Package recipients reads lists of recipients, as CSV or JSON Lines, the way people save them.
package recipients

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	// headBytes is how much of a file's start tells its format and header.
	headBytes = 256 << 10
	// maxRowBytes is where a row stops being one bad row, and the file is refused.
	maxRowBytes = 8 << 20
)

var (
	errRowTooLong = fmt.Errorf("it is longer than %d MiB", maxRowBytes>>20)
	errNotText    = errors.New("name the file's encoding with --encoding, such as cp949, or save it as UTF-8")

	jsonDocument = regexp.MustCompile(`^\s*(\[\s*\{|\{[ \t]*[\r\n])`)
	jsonLines    = regexp.MustCompile("^(\\s*(#|//|```).*\n)*\\s*\\{\\s*\"")
	workbook     = regexp.MustCompile("^PK\x03\x04")
)

// Options say how to read a file.
type Options struct {
	// Channel decides which header names mean the address.
	Channel v1alpha1.Channel
	// ToColumn names the column of addresses, if the usual names will not do.
	ToColumn string
	// Encoding is a name such as cp949. The default is UTF-8.
	Encoding string
	// NoVariables leaves the other columns out, for text that is not rendered.
	NoVariables bool
	// Subscribers says that each row has a subscriber's id in the place of an address.
	Subscribers bool
}

// File is a list of recipients that can be read more than once.
type File struct {
	options  Options
	encoding encoding.Encoding
	file     *os.File
	opened   os.FileInfo
	reading  *io.SectionReader
}

// Open opens a file, or stdin for "-". What comes from a pipe is first copied to a temporary file.
func Open(path string, stdin io.Reader, options Options) (*File, error) {
	options.Encoding = cmp.Or(strings.ToLower(options.Encoding), "utf-8")
	// The library knows Windows' Korean code page by its other names.
	chosen, err := htmlindex.Get(strings.NewReplacer("cp949", "windows-949", "ms949", "windows-949").Replace(options.Encoding))
	if err != nil {
		return nil, fmt.Errorf("--encoding %q is not known: use a name such as utf-8, cp949, utf-16le or windows-1252", options.Encoding)
	}
	if chosen == unicode.UTF8 {
		chosen = encoding.Nop
	}
	file, err := openRegular(path, stdin)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{options: options, encoding: chosen, file: file, opened: opened}, nil
}

func openRegular(path string, source io.Reader) (*os.File, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		source = file
	}
	spool, err := os.CreateTemp("", "pabal-recipients-")
	if err != nil {
		return nil, fmt.Errorf("keeping a copy of the input: %w", err)
	}
	// Removed while open, the copy cannot outlive the process.
	_ = os.Remove(spool.Name())
	if _, err := io.Copy(spool, source); err != nil {
		return nil, errors.Join(fmt.Errorf("reading %s: %w", path, err), spool.Close())
	}
	return spool, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Unchanged returns an error if the file was written to since it was opened.
func (f *File) Unchanged() error {
	now, err := f.file.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return errors.New("the file changed while it was being sent")
	}
	return err
}

// Each visits every row from the start. A row that is bad by itself has a Problem.
// An error is about the whole file, or is visit's.
func (f *File) Each(visit func(Row) error) error {
	lines := lineReader{options: &f.options}
	return f.each(
		func(number int, line []byte) error { return visit(lines.read(number, line)) },
		func(found layout) (func(record) error, error) {
			h, err := f.options.readHeader(found.header.cells)
			reader := recordReader{header: h, layout: found}
			return func(record record) error { return visit(reader.read(record)) }, err
		})
}

// tableVisitor is given a table's header, and returns what visits its records.
type tableVisitor func(layout) (func(record) error, error)

func (f *File) each(visitLine func(number int, line []byte) error, visitTable tableVisitor) error {
	f.reading = io.NewSectionReader(f.file, 0, f.opened.Size())
	decoded := transform.NewReader(f.reading, unicode.BOMOverride(f.encoding.NewDecoder()))
	text := bufio.NewReaderSize(&newlines{source: decoded}, headBytes)
	head, err := text.Peek(headBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return fmt.Errorf("reading the file: %w", err)
	case workbook.Match(head):
		return errors.New("this is a workbook or an archive: save the sheet as CSV")
	case jsonDocument.Match(head):
		return errors.New("this is one JSON document, not JSON Lines: put each recipient on a line, as `jq -c '.[]'` does")
	case jsonLines.Match(head):
		return f.eachLine(text, visitLine)
	default:
		return f.eachRecord(text, head, visitTable)
	}
}

// checkText finds what the decoder could not read.
func (f *File) checkText(text []byte) error {
	replaced := f.encoding != encoding.Nop && bytes.Contains(text, []byte(string(utf8.RuneError)))
	if replaced || !utf8.Valid(text) {
		return f.notText()
	}
	return nil
}

func (f *File) notText() error {
	return fmt.Errorf("it is not valid %s text: %w", f.options.Encoding, errNotText)
}

// newlines turns CRLF, and the lone CR of Excel for Mac, into LF.
type newlines struct {
	source  io.Reader
	afterCR bool
}

func (n *newlines) Read(p []byte) (int, error) {
	read, err := n.source.Read(p)
	if !n.afterCR && bytes.IndexByte(p[:read], '\r') < 0 {
		return read, err
	}
	kept := p[:0]
	for _, c := range p[:read] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !n.afterCR {
			kept = append(kept, c)
		}
		n.afterCR = c == '\r'
	}
	return len(kept), err
}
