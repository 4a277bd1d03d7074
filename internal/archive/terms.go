package archive

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// The hashes in this file are stored, so they never change.

// Field is a kind of value that finds single deliveries.
type Field string

// The fields.
const (
	FieldAddress  Field = "address"
	FieldKey      Field = "key"
	FieldVendorID Field = "vendor"
)

// Term stands for a field's value in the index, however long it is and whatever bytes it
// holds. It is made of the namespace's name, not its UID, so adoption need not rewrite it.
func Term(namespace string, field Field, value string) int64 {
	sum := sha256.Sum256([]byte(namespace + "/" + string(field) + "/" + value))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// Tenant keeps one namespace's subscribers from crowding another's of the same id in the index.
func Tenant(namespace string) int32 { return int32(crc32.ChecksumIEEE([]byte(namespace))) }

// Facets packs short hashes of three values, and masks those that are given. They let a
// search pass over most deliveries to a busy address without reading their rows.
func Facets(category string, channel v1alpha1.Channel, phase v1alpha1.Phase) (facets, mask int32) {
	const bits = 10
	for _, value := range [...]string{category, string(channel), string(phase)} {
		facets, mask = facets<<bits, mask<<bits
		if value != "" {
			facets |= int32(crc32.ChecksumIEEE([]byte(value)) % (1 << bits))
			mask |= 1<<bits - 1
		}
	}
	return facets, mask
}
