package sesfake

import (
	"fmt"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

// Object implements conformance.Objecting.
func (f *Fake) Object(request *providers.Request, objection delivery.Objection) providers.Callback {
	if objection == delivery.Unsubscribed {
		return f.Event(request, `"eventType": "Subscription", "subscription": {"source": "UnsubscribeHeader",
			"newTopicPreferences": {"unsubscribeAll": true}, "oldTopicPreferences": {"unsubscribeAll": false}}`)
	}
	return f.Event(request, fmt.Sprintf(`"eventType": "Complaint", "complaint": {"complaintFeedbackType": "abuse",
		"complaintSubType": null, "complainedRecipients": [{"emailAddress": %q}]}`, request.To))
}
