package operator

import (
	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/stats"
)

// signals says what the recipient of a delivery can be seen to do.
func (o *operator) signals(namespace string, entry *content.Entry, channel v1alpha1.Channel) (signals stats.Signals) {
	tracks := tracking.Tracks(o.types.In(namespace)[entry.NotificationType], channel, entry.Purpose)
	if tracks.Receipt {
		signals |= stats.SignalReceipts
	}
	if o.links.Base == "" { // Messages are then sent without links.
		return signals
	}
	if tracks.OptOuts {
		signals |= stats.SignalOptOuts
	}
	if tracks.Opens && !tracks.Receipt {
		signals |= stats.SignalOpens
	}
	if tracks.Clicks && !tracks.Receipt {
		signals |= stats.SignalClicks
	}
	return signals
}
