package source

import (
	"sync"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
)

// Why a source does not read, besides accounts.ReasonSecretNotFound and accounts.ReasonInvalidSettings.
const (
	ReasonSuspended           = "Suspended"
	ReasonConnecting          = "Connecting"
	ReasonDisconnected        = "Disconnected"
	ReasonStoreFull           = "StoreFull"
	ReasonDatabaseUnavailable = "DatabaseUnavailable"
	ReasonStoreUnavailable    = "StoreUnavailable"
	ReasonRefused             = "Refused"
)

// Fault is a reason, and the same in a sentence.
type Fault accounts.Fault

// Health is how a source fares.
type Health struct {
	Broker string
	// Outage is nil while the broker answers, and Pause unless records wait to be stored.
	Outage, Pause *Fault
	// Lag is nil while it is not known.
	Lag *int64
	v1alpha1.RecordCounts
	LastRejection string
}

// tally is a source's health. It outlives the readers of the source's versions.
type tally struct {
	mu     sync.Mutex
	health Health
}

func (t *tally) update(change func(*Health)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.health)
}

func (t *tally) read() Health {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.health
}
