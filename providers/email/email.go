// Package email is what the email vendors share: the sender, the recipients, the
// MIME form of a message, and telling a report on `to` from one on a cc.
package email

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/providers"
)

// Sender is a provider's `from`.
type Sender struct {
	// Name is the display name, which may be empty.
	Name string
	// Address is bare, with its domain in ASCII.
	Address string
	// Domain is the part of Address after the @.
	Domain string

	header string
}

// ParseSender reads a provider's `from`. A name without quotes is taken as it is written,
// where the rules for headers would drop the "(주)" of a company as a comment.
func ParseSender(from v1alpha1.Mailbox) (Sender, error) {
	nameEnd := max(strings.LastIndexByte(string(from), '<'), 0)
	name := strings.TrimSpace(string(from[:nameEnd]))
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		name = unquoted
	}
	address, err := content.NormalizeEmail(string(from[nameEnd:]))
	if err != nil {
		return Sender{}, fmt.Errorf("from: %w", err)
	}
	_, domain, _ := strings.Cut(address, "@")
	header := (&mail.Address{Name: name, Address: address}).String()
	if !isLiteral(name) {
		header = encodeWords(name) + fold + "<" + address + ">"
	}
	return Sender{Name: name, Address: address, Domain: domain, header: header}, nil
}

// Options returns the request's options, with a cc list that repeats neither
// itself nor `to`: a repeat is delivered twice, or makes the vendor refuse the mail.
func Options(request *providers.Request) v1alpha1.EmailOptions {
	if request.Email == nil {
		return v1alpha1.EmailOptions{}
	}
	recipients := []string{request.To}
	for _, cc := range request.Email.CC {
		if !slices.ContainsFunc(recipients, func(listed string) bool { return strings.EqualFold(listed, cc) }) {
			recipients = append(recipients, cc)
		}
	}
	options := *request.Email
	options.CC = recipients[1:]
	return options
}

// UnsubscribeHeaders are those of RFC 8058, or none if the request is no marketing.
func UnsubscribeHeaders(request *providers.Request) map[string]string {
	if request.UnsubscribeURL == "" {
		return nil
	}
	return map[string]string{"List-Unsubscribe": "<" + request.UnsubscribeURL + ">", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
}

var addressInText = regexp.MustCompile(`[^\s<>@,;:"'()\[\]]+@[a-zA-Z0-9_.-]*[a-zA-Z0-9]`)

// MaskAddresses hides the addresses that mail servers repeat in their replies.
func MaskAddresses(text string) string { return addressInText.ReplaceAllStringFunc(text, content.Mask) }
