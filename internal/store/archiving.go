package store

import (
	"errors"

	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Fingerprint tells a repeated request from another under the same idempotency key.
// A batch's own key stands for all of its entries, and so does its fingerprint.
func (v *View) Fingerprint(index int) []byte {
	if !v.Entries[index].SharesKey {
		return content.Fingerprint(&v.Entries[index])
	}
	v.decoded.fingerprinted.Do(func() { v.decoded.fingerprint = content.BatchFingerprint(v.Defaults(), v.Entries) })
	return v.decoded.fingerprint
}

// recordFormat starts a record that is packed alone. Another layout takes another byte.
const recordFormat = 1

// AppendRecord encodes one record as PackRecords does, without compression. Equal records give equal bytes.
func AppendRecord(room []byte, record *delivery.Record) []byte {
	c := &codec{data: append(room, recordFormat)}
	c.walk([]delivery.Record{*record})
	return c.data
}

// UnpackRecord reads what AppendRecord wrote.
func UnpackRecord(packed []byte) (delivery.Record, error) {
	if len(packed) == 0 || packed[0] != recordFormat {
		return delivery.Record{}, errors.New("the record is in a format that this release does not know")
	}
	c, records := &codec{data: packed[1:], reading: true}, make([]delivery.Record, 1)
	if c.walk(records); c.damaged || len(c.data) > 0 {
		return delivery.Record{}, errors.New("the record is damaged")
	}
	return records[0], nil
}
