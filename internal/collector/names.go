package collector

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// nameLength gives 100 bits, so that two names never meet by chance.
	nameLength     = 20
	groupPrefix    = "group-"
	rejectedPrefix = "rejected-"
)

var prefixes = map[store.Kind]string{store.KindMessage: "msg-", store.KindBatch: "batch-"}

// IsGroup reports whether a batch holds messages that were sent one by one.
func IsGroup(batch string) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyz234567"
	random, hasPrefix := strings.CutPrefix(batch, groupPrefix)
	return hasPrefix && len(random) == nameLength && strings.Trim(random, alphabet) == ""
}

func randomName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:nameLength]) }

func nameForKey(kind store.Kind, key string) string { return hashedName(prefixes[kind], key) }

func hashedName(prefix, key string) string {
	sum := sha256.Sum256([]byte(key))
	return prefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:nameLength])
}
