package preview

import (
	"context"
	"errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/content"
)

// standInPhone lets the text be rendered for a number that only the operator can place.
const standInPhone = "+12025550100"

// Message is what a vendor would be given.
type Message struct {
	Channel v1alpha1.Channel `json:"channel"`
	To      string           `json:"to,omitempty"`
	// National is true if To is a national phone number, which was not checked.
	National bool             `json:"national,omitempty"`
	Content  v1alpha1.Content `json:"content,omitzero"`
	SMS      *SMSSize         `json:"sms,omitempty"`
	// Problem says why the delivery would fail as Invalid.
	Problem string `json:"problem,omitempty"`
}

// SMSSize is what a text costs.
type SMSSize struct {
	Segments int    `json:"segments"`
	Encoding string `json:"encoding"`
	// KoreanBytes is the length at Korean carriers, unless KoreanProblem says why they cannot carry it.
	KoreanBytes   int    `json:"koreanBytes,omitempty"`
	KoreanProblem string `json:"koreanProblem,omitempty"`
}

func (m *Message) setContent(text v1alpha1.Content) {
	if m.Content = text; m.Channel != v1alpha1.ChannelSMS {
		return
	}
	m.SMS = &SMSSize{}
	m.SMS.Segments, m.SMS.Encoding = content.Segments(text.Body)
	var err error
	if m.SMS.KoreanBytes, err = content.KoreanBytes(text.Body); err != nil {
		m.SMS.KoreanProblem = err.Error()
	}
}

// Render gives a loaded template's text for no recipient in particular.
func (t *Templates) Render(name string, channel v1alpha1.Channel, locale string, variables *v1alpha1.Values) (Message, error) {
	var links *v1alpha1.Values
	if channel == v1alpha1.ChannelEmail {
		links = marketing.SampleURLs.Variables()
	}
	text, err := t.library.Render(namespace, name, channel, locale, variables, links)
	message := Message{Channel: channel}
	message.setContent(text)
	return message, err
}

// Compose gives an entry as it would be sent. An error is about the template, and not this entry alone.
func (t *Templates) Compose(ctx context.Context, entry *content.Entry) (Message, error) {
	message := Message{Channel: entry.Channel, To: entry.To}
	if entry.Err == nil && entry.Template != "" {
		if err := t.Load(ctx, entry.Template); err != nil {
			return message, err
		}
	}
	if err := t.fill(&message, *entry); err != nil {
		message.Problem = err.Error()
	}
	return message, ctx.Err()
}

func (t *Templates) fill(message *Message, entry content.Entry) error {
	if entry.Err != nil {
		return entry.Err
	}
	out, err := entry.Address(0, "")
	if message.National = errors.Is(err, content.ErrNoRegion); message.National {
		entry.To = standInPhone
		out, err = entry.Address(0, "")
		out.To = message.To
	}
	if err != nil {
		return err
	}
	text, err := t.text(&entry)
	if err == nil {
		message.To = out.To
		message.setContent(text)
	}
	return err
}

// text has sample links where the operator would add real ones. A NotificationType may make an email marketing.
func (t *Templates) text(entry *content.Entry) (v1alpha1.Content, error) {
	isMarketing := entry.Purpose == v1alpha1.PurposeMarketing
	if entry.Channel != v1alpha1.ChannelEmail || (!isMarketing && entry.NotificationType == "") {
		return entry.Text(0, namespace, t.library, nil)
	}
	text, err := entry.Text(0, namespace, t.library, marketing.SampleURLs.Variables())
	if isMarketing {
		marketing.SampleURLs.AddFooter(&text, marketing.LanguageOf(entry.Locale))
	}
	return text, err
}
