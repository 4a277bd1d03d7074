package email

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
)

// Neither base64 nor quoted-printable can produce "=_", so no part can hold a boundary.
const (
	mixedBoundary       = "=_mixed"
	alternativeBoundary = "=_alternative"
)

// Compose writes the request to out as a MIME message: 7-bit lines that end in CRLF.
// Its Message-ID is the same on every attempt, so that a mailbox can drop a repeat.
func (s Sender) Compose(out *bytes.Buffer, request *providers.Request, now time.Time) {
	m, options := message{out}, Options(request)
	m.header("Date", now.Format(time.RFC1123Z))
	m.header("Message-ID", "<"+request.DedupeKey+"@"+s.Domain+">")
	m.header("From", s.header)
	m.header("To", request.To)
	m.header("Cc", strings.Join(options.CC, ","+fold))
	m.header("Reply-To", options.ReplyTo)
	m.header("Subject", subjectHeader(request.Content.Subject))
	for name, value := range UnsubscribeHeaders(request) {
		// Readers drop the fold from a URL, which only a very long id makes too long for a line.
		const longestURL = 970
		m.header(name, string(bytes.Join(slices.Collect(slices.Chunk([]byte(value), longestURL)), []byte(fold))))
	}
	m.header("MIME-Version", "1.0")
	if len(options.Attachments) == 0 {
		m.body(&request.Content)
		return
	}

	m.beginParts("mixed", mixedBoundary)
	m.body(&request.Content)
	for i := range options.Attachments {
		m.nextPart(mixedBoundary)
		m.attachment(&options.Attachments[i])
	}
	m.endParts(mixedBoundary)
}

type message struct{ *bytes.Buffer }

func (m message) line(texts ...string) {
	for _, text := range texts {
		m.WriteString(text)
	}
	m.WriteString("\r\n")
}

func (m message) header(name, value string) {
	if value != "" {
		m.line(name, ": ", value)
	}
}

func (m message) beginParts(subtype, boundary string) {
	m.line("Content-Type: multipart/", subtype, `; boundary="`, boundary, `"`)
	m.nextPart(boundary)
}

func (m message) nextPart(boundary string) { m.line("\r\n--", boundary) }
func (m message) endParts(boundary string) { m.line("\r\n--", boundary, "--") }

func (m message) body(content *v1alpha1.Content) {
	switch {
	case content.HTML == "":
		m.text("plain", content.Body)
	case content.Body == "":
		m.text("html", content.HTML)
	default:
		m.beginParts("alternative", alternativeBoundary)
		m.text("plain", content.Body)
		m.nextPart(alternativeBoundary)
		m.text("html", content.HTML)
		m.endParts(alternativeBoundary)
	}
}

func (m message) attachment(attachment *v1alpha1.Attachment) {
	m.header("Content-Type", MediaType(attachment))
	m.header("Content-Disposition", dispositionHeader(attachment.Filename))
	m.base64(attachment.Data)
}
