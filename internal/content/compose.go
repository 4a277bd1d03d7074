package content

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Renderer turns a template and layers of variables into final text.
type Renderer interface {
	Render(namespace, name string, channel v1alpha1.Channel, locale string, variables ...*v1alpha1.Values) (v1alpha1.Content, error)
}

// Outgoing is where one step of a delivery goes.
type Outgoing struct {
	Channel v1alpha1.Channel
	To      string
	Device  *v1alpha1.Device
	Email   *v1alpha1.EmailOptions
}

// Address normalises the addresses of an entry's nth step, and leaves its content to Text.
// region is where national phone numbers belong.
func (e *Entry) Address(n int32, region string) (Outgoing, error) {
	step := e.Step(n)
	out := Outgoing{Channel: step.Channel, Device: step.Device}
	var err error
	if out.To, err = NormalizeAddress(step.Channel, step.To, region); err != nil {
		return out, fmt.Errorf("to: %w", err)
	}
	if step.Channel == v1alpha1.ChannelEmail && e.Email != nil {
		out.Email, err = normalizeEmailOptions(*e.Email)
	}
	return out, err
}

// Text renders an entry's nth step. The operator's own variables, which may be nil, win over the entry's.
func (e *Entry) Text(n int32, namespace string, templates Renderer, own *v1alpha1.Values) (text v1alpha1.Content, err error) {
	step := e.Step(n)
	if step.Content != nil {
		text = *step.Content
	} else if text, err = templates.Render(namespace, e.Template, step.Channel, e.Locale, e.DefaultVariables, e.Variables, own); err != nil {
		return text, err
	}
	err = checkText(step.Channel, &text)
	return text, err
}

func checkText(channel v1alpha1.Channel, text *v1alpha1.Content) error {
	if strings.ContainsAny(text.Subject, "\r\n") {
		// A YAML block scalar ends in a line break that nobody meant.
		if text.Subject = strings.TrimRight(text.Subject, "\r\n"); strings.ContainsAny(text.Subject, "\r\n") {
			return errors.New("the subject holds a line break: keep it to one line")
		}
	}
	switch channel {
	case v1alpha1.ChannelSMS, v1alpha1.ChannelAlimtalk:
		if text.Body == "" && text.Alimtalk == nil {
			return fmt.Errorf("the body is empty, and %s has nothing else to show", channel)
		}
	default:
		if *text == (v1alpha1.Content{}) {
			return errors.New("the content is empty")
		}
	}
	return nil
}

func normalizeEmailOptions(options v1alpha1.EmailOptions) (*v1alpha1.EmailOptions, error) {
	clean := &v1alpha1.EmailOptions{}
	for i, address := range options.CC {
		address, err := NormalizeEmail(address)
		if err != nil {
			return nil, fmt.Errorf("email.cc[%d]: %w", i, err)
		}
		clean.CC = append(clean.CC, address)
	}
	if options.ReplyTo != "" {
		var err error
		if clean.ReplyTo, err = NormalizeEmail(options.ReplyTo); err != nil {
			return nil, fmt.Errorf("email.replyTo: %w", err)
		}
	}
	for i, attachment := range options.Attachments {
		if strings.ContainsFunc(attachment.Filename, unicode.IsControl) {
			return nil, fmt.Errorf("email.attachments[%d].filename holds a line break or another control character", i)
		}
		mediaType, parameters, err := mime.ParseMediaType(cmp.Or(attachment.ContentType, "application/octet-stream"))
		if err != nil || !strings.Contains(mediaType, "/") {
			return nil, fmt.Errorf("email.attachments[%d].contentType is not a media type such as application/pdf", i)
		}
		attachment.ContentType = mime.FormatMediaType(mediaType, parameters)
		clean.Attachments = append(clean.Attachments, attachment)
	}
	return clean, nil
}
