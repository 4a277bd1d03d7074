package twilio

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
)

// outcomes are the error codes that say more than their HTTP status. A country
// that is not enabled (21408) must not open the circuit for the others.
var outcomes = map[httpx.Scalar]v1alpha1.Outcome{
	"21611": v1alpha1.OutcomeThrottled, // The sender's queue is full.
	"30001": v1alpha1.OutcomeThrottled,

	"21211": v1alpha1.OutcomeBadAddress, // No such number, or one that takes no SMS.
	"21614": v1alpha1.OutcomeBadAddress,
	"30006": v1alpha1.OutcomeBadAddress,

	"21610": v1alpha1.OutcomeOptedOut, // The recipient has answered STOP.

	"30002": v1alpha1.OutcomeAccountFault, // The account is suspended.
	"21212": v1alpha1.OutcomeAccountFault, // The sender is invalid, not ours, or not registered.
	"21606": v1alpha1.OutcomeAccountFault,
	"21660": v1alpha1.OutcomeAccountFault,
	"30032": v1alpha1.OutcomeAccountFault,
	"30034": v1alpha1.OutcomeAccountFault,
	"21701": v1alpha1.OutcomeAccountFault, // The Messaging Service is missing or empty.
	"21704": v1alpha1.OutcomeAccountFault,
	"21609": v1alpha1.OutcomeAccountFault, // Twilio will not call the operator's public URL.
}

func refusal(reply *httpx.Reply) providers.Result {
	result := reply.Failure()
	if reply.Status >= http.StatusInternalServerError {
		// The message may have been queued before the fault, and Twilio would not spot a repeat.
		result.Outcome = v1alpha1.OutcomeUnknown
	}
	var fault struct {
		Code    httpx.Scalar `json:"code"`
		Message string       `json:"message"`
	}
	if json.Unmarshal(reply.Body, &fault) == nil && fault.Code != "" {
		result.Outcome, result.Code = cmp.Or(outcomes[fault.Code], result.Outcome), string(fault.Code)
		result.Detail = fmt.Sprintf("Twilio's error %s: %s", fault.Code, fault.Message)
	}
	return result
}

// message is what a reply, a poll or a callback says of one message.
type message struct {
	SID       string       `json:"sid"`
	Status    string       `json:"status"`
	ErrorCode httpx.Scalar `json:"error_code"`
}

// fate takes "sent" for mere progress: a failure may follow it, and a finished
// delivery would no longer fall back.
func (m *message) fate() providers.Result {
	result := providers.Result{Outcome: v1alpha1.OutcomeAwaitingReport, VendorID: m.SID, Code: cmp.Or(string(m.ErrorCode), m.Status)}
	switch m.Status {
	case "delivered", "read":
		result.Outcome = v1alpha1.OutcomeDelivered
	case "undelivered", "failed", "canceled":
		result.Outcome = v1alpha1.OutcomeUndelivered
		if known := outcomes[m.ErrorCode]; known == v1alpha1.OutcomeBadAddress || known == v1alpha1.OutcomeOptedOut {
			result.Outcome = known
		}
		result.Detail = fmt.Sprintf("Twilio's status is %s, and its error %s.", m.Status, cmp.Or(m.ErrorCode, "is not given"))
	}
	return result
}
