package operator

import (
	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/stats"
)

// signals says what the recipient of a delivery can be seen to do. All of it comes through the public URL.
func (o *operator) signals(namespace string, entry *content.Entry, channel v1alpha1.Channel) (signals stats.Signals) {
	if o.links.Base == "" {
		return 0
	}
	tracks := tracking.Tracks(o.types.In(namespace)[entry.NotificationType], channel, entry.Purpose)
	if tracks.OptOuts {
		signals |= stats.SignalOptOuts
	}
	if tracks.Receipt {
		return signals | stats.SignalReceipts
	}
	if tracks.Opens {
		signals |= stats.SignalOpens
	}
	if tracks.Clicks {
		signals |= stats.SignalClicks
	}
	return signals
}
