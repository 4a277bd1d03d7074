// Package emailtest is what the email vendors' fakes and tests share. It reads
// mail with a parser that has nothing in common with the code that writes it.
package emailtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/emersion/go-message/mail"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
)

// The sender and recipient of the fakes' mail.
const (
	FromName    = "파발 상점"
	FromAddress = "noreply@shop.example"
	From        = FromName + " <" + FromAddress + ">"
	To          = "kim@example.com"
)

// Address makes a request an email.
func Address(request *providers.Request) {
	request.Channel, request.To, request.Content.Subject = v1alpha1.ChannelEmail, To, "배송 안내"
}

// NewRequest returns the nth email.
func NewRequest(n int) *providers.Request {
	request := conformance.NewRequest(n)
	Address(request)
	return request
}

// Mail is a message as its reader sees it, with LF for every line break.
type Mail struct {
	MessageID           string
	FromName, From, To  string
	Subject, Text, HTML string
	// Unsubscribe and UnsubscribePost are the List- headers of those names.
	Unsubscribe, UnsubscribePost string
	v1alpha1.EmailOptions
}

// Parse reads a MIME message, and refuses one that a 7-bit mail server would.
func Parse(raw []byte) (Mail, error) {
	const maxLine = 1000
	for line := range bytes.Lines(raw) {
		text, ended := bytes.CutSuffix(line, []byte("\r\n"))
		if !ended || len(line) > maxLine || bytes.ContainsFunc(text, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }) {
			return Mail{}, fmt.Errorf("the line %.60q is not short, printable ASCII that ends in CRLF", line)
		}
	}
	reader, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return Mail{}, err
	}
	var parsed Mail
	if err := parsed.readHeader(&reader.Header); err != nil {
		return Mail{}, err
	}
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return parsed, nil
		}
		if err == nil {
			err = parsed.readPart(part)
		}
		if err != nil {
			return Mail{}, err
		}
	}
}

func (m *Mail) readHeader(header *mail.Header) error {
	from, fromErr := header.AddressList("From")
	to, toErr := header.AddressList("To")
	cc, ccErr := header.AddressList("Cc")
	date, dateErr := header.Date()
	id, idErr := header.MessageID()
	subject, subjectErr := header.Subject()
	if err := errors.Join(fromErr, toErr, ccErr, dateErr, idErr, subjectErr); err != nil {
		return err
	}
	if len(from) != 1 || len(to) != 1 || date.IsZero() || id == "" || header.Get("MIME-Version") != "1.0" {
		return errors.New("a mail needs one From, one To, a Date, a Message-ID and a MIME-Version")
	}
	m.MessageID, m.FromName, m.From, m.To, m.Subject = id, from[0].Name, from[0].Address, to[0].Address, subject
	m.ReplyTo = header.Get("Reply-To")
	m.Unsubscribe, m.UnsubscribePost = header.Get("List-Unsubscribe"), header.Get("List-Unsubscribe-Post")
	for _, address := range cc {
		m.CC = append(m.CC, address.Address)
	}
	return nil
}

func (m *Mail) readPart(part *mail.Part) error {
	data, err := io.ReadAll(part.Body)
	if err != nil {
		return err
	}
	contentType := part.Header.Get("Content-Type")
	if header, isAttachment := part.Header.(*mail.AttachmentHeader); isAttachment {
		filename, err := header.Filename()
		m.Attachments = append(m.Attachments, v1alpha1.Attachment{Filename: filename, ContentType: contentType, Data: data})
		return err
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	switch contentType {
	case "text/plain; charset=utf-8":
		m.Text = text
	case "text/html; charset=utf-8":
		m.HTML = text
	default:
		return fmt.Errorf("a part has the content type %q", contentType)
	}
	return nil
}

// FullRequest returns an email that uses every field, and the mail that it should
// arrive as, without a MessageID.
func FullRequest() (*providers.Request, Mail) {
	request := NewRequest(1)
	request.Content.HTML = "<p>주문 <b>1234</b></p>"
	options := v1alpha1.EmailOptions{
		CC: []string{"lee@example.com", "park@example.com"}, ReplyTo: "help@shop.example",
		Attachments: []v1alpha1.Attachment{{Filename: "영수증 1234.pdf", ContentType: "application/pdf", Data: []byte("%PDF\x00\xff\r\n.\r\n")}},
	}
	request.UnsubscribeURL = "https://pabal.example/unsubscribe/abc"
	request.Email = options.DeepCopy()
	request.Email.CC = append(request.Email.CC, "KIM@example.com", "lee@example.com")
	return request, Mail{
		FromName: FromName, From: FromAddress, To: To, EmailOptions: options,
		Subject: request.Content.Subject, Text: request.Content.Body, HTML: request.Content.HTML,
		Unsubscribe: "<https://pabal.example/unsubscribe/abc>", UnsubscribePost: "List-Unsubscribe=One-Click",
	}
}
