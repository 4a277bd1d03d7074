package nhncloudfake

import (
	"fmt"
	"net/http"

	"github.com/pabal-dev/pabal/providers"
)

// OptOut is the callback for a call to the project's 080 number from a national number.
func (*Fake) OptOut(number string) providers.Callback {
	return providers.Callback{
		Header: http.Header{"X-Toast-Webhook-Signature": {webhookSignature}},
		Body:   fmt.Appendf(nil, `{"productName": "SMS", "event": "UNSUBSCRIBE", "hooks": [{"recipientNo": %q, "unsubscribeNo": "0801234567"}]}`, number),
	}
}
