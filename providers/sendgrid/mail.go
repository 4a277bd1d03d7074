package sendgrid

import (
	"errors"
	"fmt"

	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
)

// mail is the body of a request to Mail Send.
type mail struct {
	Personalizations [1]personalization `json:"personalizations"`
	From             address            `json:"from"`
	ReplyTo          address            `json:"reply_to,omitzero"`
	Subject          string             `json:"subject"`
	Content          []part             `json:"content"`
	Attachments      []attachment       `json:"attachments,omitempty"`
	Headers          map[string]string  `json:"headers,omitempty"`
	Tracking         *tracking          `json:"tracking_settings,omitempty"`
}

type personalization struct {
	To         [1]address `json:"to"`
	CC         []address  `json:"cc,omitempty"`
	CustomArgs email.Tags `json:"custom_args"`
}

type address struct {
	Email string `json:"email"`
	Name  string `json:"name,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type attachment struct {
	Filename string `json:"filename"`
	Type     string `json:"type"`
	Content  []byte `json:"content"`
}

// tracking overrides the account's settings. Its zero value switches click tracking off.
type tracking struct {
	Click struct {
		Enable     bool `json:"enable"`
		EnableText bool `json:"enable_text"`
	} `json:"click_tracking"`
}

func newMail(sender email.Sender, request *providers.Request) (*mail, error) {
	options := email.Options(request)
	recipients := personalization{To: [1]address{{Email: request.To}}, CustomArgs: email.TagsOf(request)}
	for _, cc := range options.CC {
		recipients.CC = append(recipients.CC, address{Email: cc})
	}
	m := &mail{
		Personalizations: [1]personalization{recipients},
		From:             address{Email: sender.Address, Name: sender.Name},
		ReplyTo:          address{Email: options.ReplyTo},
		Subject:          request.Content.Subject,
		Headers:          email.UnsubscribeHeaders(request),
	}
	// SendGrid insists on this order.
	for _, part := range []part{{"text/plain", request.Content.Body}, {"text/html", request.Content.HTML}} {
		if part.Value != "" {
			m.Content = append(m.Content, part)
		}
	}
	if m.Subject == "" || len(m.Content) == 0 {
		return nil, errors.New("an email through SendGrid needs a subject, and a body or html")
	}
	for i, file := range options.Attachments {
		if len(file.Data) == 0 {
			return nil, fmt.Errorf("email.attachments[%d] is empty, which SendGrid does not take", i)
		}
		m.Attachments = append(m.Attachments, attachment{Filename: file.Filename, Type: email.MediaType(&file), Content: file.Data})
	}
	if request.Sensitive { // Click tracking would put a one-time link in SendGrid's records.
		m.Tracking = &tracking{}
	}
	return m, nil
}
