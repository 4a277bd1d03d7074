package gate

import (
	"cmp"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/providers"
)

// prepareMarking gives marketing that a person has consented to what its channel must carry.
func (g *Gate) prepareMarking(view *store.View, c *candidate, person *directory.Person, known *facts) sender.Verdict {
	switch asked := c.caseOf(person); {
	case asked.UnderKoreanLaw():
		c.Marking = koreanMarking{}
	case c.Channel != v1alpha1.ChannelEmail:
	case g.Links.Base == "":
		return sender.Verdict{Action: sender.Wait, Reason: v1alpha1.ReasonNotConfigured,
			Detail: "Marketing email needs a link to unsubscribe: set the operator's --public-url."}
	default:
		link := marketing.Link{
			Namespace: view.Namespace, NamespaceUID: known.uid, Delivery: view.Reference(c.Index, 0),
			Language: marketing.LanguageOf(cmp.Or(person.Locale, c.entry.Locale)),
			Address:  c.To, Subscriber: person.ID, SubscriberSince: person.CreatedAt,
		}
		c.Marking = &emailMarking{URLs: link.URLs(g.Links), language: marketing.LanguageOf(cmp.Or(c.entry.Locale, person.Locale))}
	}
	return sender.Verdict{}
}

type emailMarking struct {
	marketing.URLs
	language marketing.Language
}

func (m *emailMarking) Mark(request *providers.Request, _ *v1alpha1.Advertising) sender.Verdict {
	request.UnsubscribeURL = m.Unsubscribe
	m.AddFooter(&request.Content, m.language)
	return sender.Verdict{}
}

type koreanMarking struct{}

func (koreanMarking) Variables() *v1alpha1.Values { return nil }

func (koreanMarking) Mark(request *providers.Request, settings *v1alpha1.Advertising) sender.Verdict {
	if request.Channel != v1alpha1.ChannelSMS {
		marketing.MarkPush(&request.Content, settings)
	} else if !marketing.MarkText(&request.Content, settings) {
		return sender.Verdict{Action: sender.Wait, Reason: v1alpha1.ReasonNotConfigured,
			Detail: "Marketing to a Korean number must begin with (광고) and the sender, and end with 무료수신거부 and an 080 number: " +
				"set advertising.sender and advertising.optOutNumber on the ChannelProvider."}
	}
	request.Advertising = true
	return sender.Verdict{}
}
