package store

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// A batch's records are stored as "v1:" and the base64 of a zstd frame. The frame
// holds the number of records, then each record's fields in the order of walkRecord:
//
//   - a number is a signed varint;
//   - a time is its Unix milliseconds less those of the same field in the record
//     before, where the zero time counts as 0;
//   - a text is its length and bytes, or -1 if it equals the same field in the record before.
//
// Users store this format, so it never changes: another layout takes another prefix.
const packedPrefix = "v1:"

const (
	// maxPacked keeps a batch with the largest spec and annotations below etcd's limit for a request.
	maxPacked   = 320 << 10
	maxUnpacked = 16 << 20
)

var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpacked))
)

// PackRecords encodes a batch's records. Should they not fit, which takes long and
// different errors for nearly every entry, the vendors' words give way to the outcomes.
func PackRecords(records []delivery.Record) string {
	packed := pack(records)
	for _, shed := range []func(*delivery.Record){shedWords, shedVendorIDs} {
		if len(packed) <= maxPacked {
			break
		}
		records = slices.Clone(records)
		for i := range records {
			records[i].Attempts = slices.Clone(records[i].Attempts)
			shed(&records[i])
		}
		packed = pack(records)
	}
	return packed
}

func shedWords(record *delivery.Record) {
	record.Detail = ""
	for i := range len(record.Attempts) - 1 {
		record.Attempts[i].Code, record.Attempts[i].VendorID = "", ""
	}
}

func shedVendorIDs(record *delivery.Record) {
	for i := range record.Attempts {
		record.Attempts[i].VendorID = ""
	}
}

func pack(records []delivery.Record) string {
	const usualRecordBytes = 32
	c := &codec{data: binary.AppendVarint(make([]byte, 0, usualRecordBytes*len(records)), int64(len(records)))}
	c.walk(records)
	return packedPrefix + base64.RawStdEncoding.EncodeToString(compressor.EncodeAll(c.data, nil))
}

// UnpackRecords reads what PackRecords wrote.
func UnpackRecords(packed string) ([]delivery.Record, error) {
	encoded, ok := strings.CutPrefix(packed, packedPrefix)
	if !ok {
		return nil, errors.New("the records are in a format that this release does not know")
	}
	frame, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("the records are damaged: %w", err)
	}
	data, err := decompressor.DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("the records are damaged: %w", err)
	}
	c := &codec{data: data, reading: true}
	records := make([]delivery.Record, c.count(0, v1alpha1.MaxBatchEntries))
	c.walk(records)
	if c.damaged || len(c.data) > 0 {
		return nil, errors.New("the records are damaged")
	}
	return records, nil
}

// codec writes or reads, so that the order of the fields is stated once.
type codec struct {
	data    []byte
	reading bool
	damaged bool
}

func (c *codec) walk(records []delivery.Record) {
	before, attemptBefore := &delivery.Record{}, &delivery.Attempt{}
	for i := range records {
		r := &records[i]
		c.walkRecord(r, before)
		const mostAttempts = 2 * delivery.MaxAttemptsKept
		if n := c.count(len(r.Attempts), mostAttempts); c.reading && n > 0 {
			r.Attempts = make([]delivery.Attempt, n)
		}
		for j := range r.Attempts {
			c.walkAttempt(&r.Attempts[j], attemptBefore)
			attemptBefore = &r.Attempts[j]
		}
		before = r
	}
}

func (c *codec) walkRecord(r, before *delivery.Record) {
	text(c, &r.Phase, before.Phase)
	text(c, &r.Reason, before.Reason)
	text(c, &r.Detail, before.Detail)
	text(c, &r.Claimant, before.Claimant)
	c.flag(&r.PossibleDuplicate)
	c.number(&r.Claims)
	c.number(&r.Step)
	c.number(&r.Spent)
	c.number(&r.Refunds)
	c.number(&r.DeferredSeconds)
	c.time(&r.NextAttemptAt, before.NextAttemptAt)
	c.time(&r.Deadline, before.Deadline)
	c.time(&r.BlockedSince, before.BlockedSince)
	c.time(&r.SentAt, before.SentAt)
	c.time(&r.DeliveredAt, before.DeliveredAt)
	c.time(&r.FinishedAt, before.FinishedAt)
}

func (c *codec) walkAttempt(a, before *delivery.Attempt) {
	c.number(&a.Claim)
	c.number(&a.Step)
	c.time(&a.Time, before.Time)
	text(c, &a.Channel, before.Channel)
	text(c, &a.Provider.Name, before.Provider.Name)
	c.flag(&a.Provider.Shared)
	text(c, &a.Outcome, before.Outcome)
	text(c, &a.Code, before.Code)
	text(c, &a.VendorID, before.VendorID)
}

// varint writes value and returns it, or returns the value that it reads.
func (c *codec) varint(value int64) int64 {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, value)
		return value
	}
	value, size := binary.Varint(c.data)
	if size <= 0 {
		c.damaged = true
		return 0
	}
	c.data = c.data[size:]
	return value
}

func (c *codec) count(n, limit int) int {
	if count := c.varint(int64(n)); count >= 0 && count <= int64(limit) {
		return int(count)
	}
	c.damaged = true
	return 0
}

func (c *codec) number(field *int32) {
	if value := c.varint(int64(*field)); c.reading {
		*field = int32(value)
		c.damaged = c.damaged || *field < 0
	}
}

func (c *codec) flag(field *bool) {
	var value int64
	if *field {
		value = 1
	}
	if value = c.varint(value); c.reading {
		*field = value != 0
	}
}

func (c *codec) time(field *time.Time, before time.Time) {
	base := millis(before)
	if value := base + c.varint(millis(*field)-base); c.reading && value != 0 {
		*field = time.UnixMilli(value)
	}
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func text[T ~string](c *codec, field *T, before T) {
	const asBefore = -1
	length := int64(len(*field))
	if *field == before {
		length = asBefore
	}
	length = c.varint(length)
	switch {
	case !c.reading:
		if length > 0 {
			c.data = append(c.data, *field...)
		}
	case length == asBefore:
		*field = before
	case length < 0 || length > int64(len(c.data)):
		c.damaged = true
	default:
		*field, c.data = T(c.data[:length]), c.data[length:]
	}
}
