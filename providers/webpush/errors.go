package webpush

import (
	"net/http"
	"regexp"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
)

// otherKey is how Apple, Mozilla and Google say that a subscription was made with another VAPID key.
var otherKey = regexp.MustCompile(`VapidPkHashMismatch|VAPID public key mismatch|do not correspond to the credentials`)

// ofRecipient keeps a failure from counting against the provider. The recipient
// chose the server, and could otherwise stop everybody's notifications.
func ofRecipient(result providers.Result) providers.Result {
	result.RecipientOnly = true
	return result
}

func unanswered(err error) providers.Result {
	result := httpx.Failed(err)
	if result.Outcome == v1alpha1.OutcomeAccountFault { // A refused destination, or a bad certificate.
		result.Outcome = v1alpha1.OutcomeRejected
	}
	return result
}

// classify never repeats the reply's body, which a stranger may have written.
func classify(reply *httpx.Reply) providers.Result {
	result := reply.Failure()
	switch status := reply.Status; {
	case otherKey.Match(reply.Body):
		result.Outcome, result.Detail = v1alpha1.OutcomeRejected, "The subscription was made with another VAPID key."
	case status == http.StatusNotFound || status == http.StatusGone:
		result.Outcome, result.Detail = v1alpha1.OutcomeBadAddress, "The subscription has expired or was removed."
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		result.Detail = "The push service refused the VAPID token: check webpush.subject, the Secret's key and the node's clock."
	case status == http.StatusServiceUnavailable:
		// No circuit opens to refund these, and an outage must delay rather than fail.
		result.Outcome = v1alpha1.OutcomeOutage
	case result.Outcome == v1alpha1.OutcomeAccountFault: // A redirect, or a server that is no push service.
		result.Outcome = v1alpha1.OutcomeRejected
	}
	return result
}
