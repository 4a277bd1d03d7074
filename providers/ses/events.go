package ses

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
)

// reporting is a provider whose configuration set publishes its events to a topic.
type reporting struct {
	*provider
	topic *topic
}

// Traits outwaits the 14 hours for which SES retries a delayed mail.
func (reporting) Traits() providers.Traits { return providers.Traits{ReportTimeout: 15 * time.Hour} }

func (r reporting) ParseReports(ctx context.Context, callback providers.Callback) ([]providers.Report, error) {
	message, err := r.topic.receive(ctx, callback.Body)
	if err != nil {
		return nil, err
	}
	return reportsIn(message), nil
}

// reportsIn finds none in a message that is no event, such as the sentence with which SES tries out a topic.
func reportsIn(message string) []providers.Report {
	var e event
	if json.Unmarshal([]byte(message), &e) != nil {
		return nil
	}
	tags := email.Tags{Reference: e.tag(email.ReferenceTag), Recipient: e.tag(email.RecipientTag)}
	result := e.result(tags)
	if tags.Reference == "" || (result.Outcome == "" && result.Objection == "") {
		return nil
	}
	result.VendorID, result.Code = e.Mail.MessageID, cmp.Or(result.Code, e.EventType)
	return []providers.Report{{Reference: tags.Reference, Result: result}}
}

type event struct {
	EventType string
	Mail      struct {
		MessageID string
		Tags      map[string][]string
	}
	Delivery     struct{ Recipients []string }
	Bounce       bounce
	Reject       struct{ Reason string }
	Complaint    complaint
	Subscription subscription
}

type bounce struct {
	BounceType, BounceSubType string
	BouncedRecipients         []recipient
}

type recipient struct{ EmailAddress, Status, DiagnosticCode string }

// permanentBounces are the kinds that are about the address. Others, such as SES's own guess at its validity, prove nothing.
var permanentBounces = map[string]v1alpha1.Outcome{
	"General": v1alpha1.OutcomeBounced, "NoEmail": v1alpha1.OutcomeBounced,
	"Suppressed": v1alpha1.OutcomeBounced, "OnAccountSuppressionList": v1alpha1.OutcomeBounced,
	"UnsubscribedRecipient": v1alpha1.OutcomeOptedOut,
}

func (e *event) tag(name string) string { return strings.Join(e.Mail.Tags[name], "") }

// result is empty if the event says nothing of `to`.
func (e *event) result(tags email.Tags) providers.Result {
	switch e.EventType {
	case "Send", "DeliveryDelay":
		return providers.Result{Outcome: v1alpha1.OutcomeAwaitingReport}
	case "Reject":
		return providers.Result{Outcome: v1alpha1.OutcomeUndelivered, Detail: e.Reject.Reason}
	case "Bounce":
		return e.Bounce.result(tags)
	case "Complaint":
		return e.Complaint.result(tags)
	case "Subscription":
		return e.Subscription.result(tags)
	case "Delivery":
		if slices.ContainsFunc(e.Delivery.Recipients, tags.Decides) {
			return providers.Result{Outcome: v1alpha1.OutcomeDelivered}
		}
	}
	return providers.Result{}
}

func (b *bounce) result(tags email.Tags) providers.Result {
	for _, recipient := range b.BouncedRecipients {
		if tags.Decides(recipient.EmailAddress) {
			outcome := v1alpha1.OutcomeUndelivered
			if b.BounceType == "Permanent" && !email.SparesAddress(recipient.Status+" "+recipient.DiagnosticCode) {
				outcome = cmp.Or(permanentBounces[b.BounceSubType], outcome)
			}
			return providers.Result{Outcome: outcome, Code: b.BounceType + " " + b.BounceSubType, Detail: email.MaskAddresses(recipient.DiagnosticCode)}
		}
	}
	return providers.Result{}
}
