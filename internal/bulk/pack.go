package bulk

import (
	"encoding/json"
	"fmt"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// maxEntryBytes fits the CRD's limit on entriesGzip even if it does not compress.
	maxEntryBytes = 512 << 10
	// specReserve is room for gzip's framing, and for cancelIndexes.
	specReserve = 8 << 10
)

// entryLimit is the longest entry that fits in a batch beside the defaults.
func entryLimit(defaults *v1alpha1.DeliverySpec) (int, error) {
	encoded, err := json.Marshal(defaults)
	if err != nil {
		return 0, fmt.Errorf("encoding the text: %w", err)
	}
	room := (store.MaxSpecBytes - specReserve - len(encoded)) / 4 * 3
	if room < content.PackedTarget {
		return 0, fmt.Errorf("the text and attachments take %d KiB as JSON, which leaves no room for recipients in a batch of %d KiB",
			len(encoded)>>10, store.MaxSpecBytes>>10)
	}
	return min(room, maxEntryBytes), nil
}
