package sendgridfake

import (
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

var objections = map[delivery.Objection]Event{
	delivery.Complained:   {"event": "spamreport"},
	delivery.Unsubscribed: {"event": "unsubscribe"},
}

// Object implements conformance.Objecting.
func (f *Fake) Object(request *providers.Request, objection delivery.Objection) providers.Callback {
	return f.Post(request, objections[objection])
}
