package sender

import (
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

// Tracker adds to a request what lets its recipient tell of receipt, opens and clicks.
type Tracker interface {
	// Track cannot fail: what it cannot track is sent as it is. notificationType may be empty.
	Track(request *providers.Request, namespace, notificationType string, of delivery.Reference)
}

// track runs just before the send, since a first claim is made before its object has a UID.
func (s *Sender) track(t *ticket) {
	if view := t.run.view; s.Tracker != nil {
		s.Tracker.Track(&t.request, view.Namespace, view.Entries[t.index].NotificationType, view.Reference(t.index, 0))
	}
}
