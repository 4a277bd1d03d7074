package content

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// MaxEntriesBytes is what a batch's entries may unpack to.
const MaxEntriesBytes = 8 << 20

// Lines returns the JSON text of each of a batch's entries. Blank lines do not count.
func Lines(spec *v1alpha1.MessageBatchSpec) ([][]byte, error) {
	text := []byte(spec.Entries)
	if len(spec.EntriesGzip) > 0 {
		var err error
		if text, err = gunzip(spec.EntriesGzip); err != nil {
			return nil, err
		}
	}
	lines := make([][]byte, 0, min(bytes.Count(text, []byte("\n")), v1alpha1.MaxBatchEntries)+1)
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if lines = append(lines, line); len(lines) > v1alpha1.MaxBatchEntries {
			return nil, fmt.Errorf("the batch has more than %d entries: split it", v1alpha1.MaxBatchEntries)
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("the batch has no entries")
	}
	return lines, nil
}

// BatchEntries resolves each of a stored batch's entries; a bad one carries its
// error. A batch whose entries cannot be told apart is one bad entry.
func BatchEntries(spec *v1alpha1.MessageBatchSpec) []Entry {
	lines, err := Lines(spec)
	if err != nil {
		entry := Resolve(&spec.DeliverySpec, v1alpha1.MessageSpec{})
		entry.Err = err
		return []Entry{entry}
	}
	defaultsErr := checkStoredValues(&spec.DeliverySpec)
	entries := make([]Entry, len(lines))
	var own Line
	for i, line := range lines {
		entries[i] = own.resolve(&spec.DeliverySpec, line)
		entries[i].Err = cmp.Or(entries[i].Err, defaultsErr)
	}
	return entries
}

// ResolveLine resolves one line of a batch's entries.
func ResolveLine(defaults *v1alpha1.DeliverySpec, line []byte) Entry {
	return new(Line).resolve(defaults, line)
}

// resolve uses the Line as room to decode in.
func (own *Line) resolve(defaults *v1alpha1.DeliverySpec, line []byte) Entry {
	err := own.decode(line)
	entry := Resolve(defaults, own.MessageSpec)
	entry.Traceparent = own.Traceparent
	switch {
	case err != nil:
		entry.Err = undecodable(line, err)
	case own.Sensitive && !defaults.Sensitive:
		entry.Err = errors.New("sensitive holds for a whole batch: set it on the batch")
	case own.TTLAfterFinished != nil:
		entry.Err = errors.New("ttlAfterFinished holds for a whole batch: set it on the batch")
	}
	return entry
}

// decode runs for every recipient, so it takes the decoder that is the faster.
// That one stops at a fault and may quote the text, so Decode has the last word.
func (own *Line) decode(text []byte) (err error) {
	*own = Line{}
	if err := checkShape(text, mostEntryItems); err != nil {
		return err
	}
	if jsonv2.Unmarshal(text, own, rejectUnknown) != nil {
		*own, err = Decode[Line](text)
	}
	return err
}

var rejectUnknown = jsonv2.RejectUnknownMembers(true)

// undecodable says why a line is not a spec. `pabal send --file` stores a row that it
// could not read with the cause in "invalid", so that the row fails like any other.
func undecodable(line []byte, err error) error {
	const longestCause = 300
	var marked struct {
		Invalid string `json:"invalid"`
	}
	if json.Unmarshal(line, &marked) == nil && marked.Invalid != "" && len(marked.Invalid) <= longestCause {
		return errors.New(marked.Invalid)
	}
	return fmt.Errorf("the entry is not a Message's spec in JSON: %w", err)
}

// A compressor takes about a megabyte to set up.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Compress returns the entriesGzip for JSON Lines.
func Compress(lines []byte) []byte {
	var packed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&packed)
	// Writing to a buffer cannot fail.
	_, _ = writer.Write(lines)
	_ = writer.Close()
	return packed.Bytes()
}

var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(packed []byte) ([]byte, error) {
	reader := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(reader)
	if err := reader.Reset(bytes.NewReader(packed)); err != nil {
		return nil, fmt.Errorf("entriesGzip is not gzip: %w", err)
	}
	// The last four bytes say how long the text is, if they are honest.
	const believableRatio = 32
	size := min(int(binary.LittleEndian.Uint32(packed[len(packed)-4:])), believableRatio*len(packed), MaxEntriesBytes)
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(reader, MaxEntriesBytes+1)); err != nil {
		return nil, fmt.Errorf("entriesGzip is damaged: %w", err)
	}
	if text.Len() > MaxEntriesBytes {
		return nil, fmt.Errorf("entriesGzip unpacks to more than %d MiB: split the batch", MaxEntriesBytes>>20)
	}
	return text.Bytes(), nil
}

// EraseBatchText is EraseText for a batch and each of its entries.
func EraseBatchText(spec *v1alpha1.MessageBatchSpec) error {
	lines, err := Lines(spec)
	if err != nil {
		lines = [][]byte{nil}
	}
	var erased bytes.Buffer
	encoder := json.NewEncoder(&erased)
	for _, line := range lines {
		// Of a line that does not decode, only what did is kept.
		entry, _ := DecodeSpec(line)
		EraseText(&entry.DeliverySpec)
		if err := encoder.Encode(entry); err != nil {
			return fmt.Errorf("encoding an entry: %w", err)
		}
	}
	EraseText(&spec.DeliverySpec)
	spec.Entries, spec.EntriesGzip = "", Compress(erased.Bytes())
	return nil
}
