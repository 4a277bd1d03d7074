package smtp

import (
	"time"

	"github.com/pabal-dev/pabal/providers"
)

func SetIdleTimeout(p providers.Provider, timeout time.Duration) { p.(*provider).IdleTimeout = timeout }

func SetChunkWait(p providers.Provider, wait time.Duration) { p.(*provider).chunkWait = wait }
