package ses

import (
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
)

type complaint struct {
	ComplaintFeedbackType, ComplaintSubType string
	ComplainedRecipients                    []recipient
}

func (c *complaint) result(tags email.Tags) providers.Result {
	switch {
	case !slices.ContainsFunc(c.ComplainedRecipients, func(r recipient) bool { return tags.Decides(r.EmailAddress) }):
		return providers.Result{}
	case c.ComplaintSubType != "": // The address is on a suppression list for an earlier complaint.
		return providers.Result{Outcome: v1alpha1.OutcomeOptedOut, Code: c.ComplaintSubType, Detail: "SES did not send it, since the recipient has complained before."}
	case c.ComplaintFeedbackType == "not-spam" || c.ComplaintFeedbackType == "auth-failure":
		return providers.Result{} // These come the same way, and are no objection.
	default:
		return providers.Result{Objection: delivery.Complained}
	}
}

type subscription struct {
	NewTopicPreferences, OldTopicPreferences preferences
}

type preferences struct {
	UnsubscribeAll          bool
	TopicSubscriptionStatus []struct{ TopicName, SubscriptionStatus string }
}

// result passes over a change that leaves no topic. The event does not say who
// made the change, so one on a mail with a cc is passed over too.
func (s *subscription) result(tags email.Tags) providers.Result {
	left := s.NewTopicPreferences.UnsubscribeAll
	for _, topic := range s.NewTopicPreferences.TopicSubscriptionStatus {
		left = left || (topic.SubscriptionStatus == "OptOut" && !slices.Contains(s.OldTopicPreferences.TopicSubscriptionStatus, topic))
	}
	if !left || tags.Recipient != "" {
		return providers.Result{}
	}
	return providers.Result{Objection: delivery.Unsubscribed}
}
