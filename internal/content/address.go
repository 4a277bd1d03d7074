// Package content knows what a message may hold: addresses, fields and their
// limits. Every way in goes through its Resolve and Validate.
package content

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// NormalizeAddress gives the one spelling under which an address is sent. region,
// such as KR, is where national phone numbers belong; without it they are refused.
// Errors never repeat the address.
func NormalizeAddress(channel v1alpha1.Channel, address, region string) (string, error) {
	address = strings.TrimFunc(address, isBlank)
	if address == "" {
		return "", errors.New("the address is empty")
	}
	switch channel {
	case v1alpha1.ChannelEmail:
		return NormalizeEmail(address)
	case v1alpha1.ChannelSMS, v1alpha1.ChannelAlimtalk:
		return NormalizePhone(address, region)
	case v1alpha1.ChannelWebPush: // A subscription is JSON, which may span lines.
		return address, nil
	default:
		if strings.ContainsFunc(address, unicode.IsControl) {
			return "", errors.New("the address holds a line break or another control character")
		}
		return address, nil
	}
}

// isBlank covers the invisible marks that come along when an address is pasted.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// Limits of RFC 5321.
const (
	maxLocalPart   = 64
	maxEmailLength = 254
)

var emailDomain = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_-]*[a-z0-9])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9])?)*$`)

// NormalizeEmail gives the bare address, with its domain in lower-case ASCII. A
// display name, as in "Kim <kim@example.com>", is dropped.
func NormalizeEmail(address string) (string, error) {
	if isPlainEmail(address) {
		return address, nil
	}
	parsed, err := mail.ParseAddress(strings.TrimFunc(address, isBlank))
	if err != nil || strings.ContainsFunc(address, func(r rune) bool { return r == '\r' || r == '\n' }) {
		return "", errors.New("not an email address: write one address, such as kim@example.com")
	}
	at := strings.LastIndexByte(parsed.Address, '@')
	local, domain := parsed.Address[:at], parsed.Address[at+1:]
	if strings.ContainsFunc(local, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"\<>@,;:()[]`, r) }) {
		return "", errors.New("not an email address that vendors take: the part before @ must be ASCII that needs no quotes")
	}
	if !emailDomain.MatchString(domain) {
		if domain, err = idna.Lookup.ToASCII(domain); err != nil || !emailDomain.MatchString(domain) {
			return "", errors.New("not an email address: the part after @ is not a domain name")
		}
	}
	if len(local) > maxLocalPart || len(local)+1+len(domain) > maxEmailLength {
		return "", fmt.Errorf("the email address is too long: the limit is %d bytes, and %d before the @", maxEmailLength, maxLocalPart)
	}
	return local + "@" + domain, nil
}

// isPlainEmail spares the parser nearly every address: one of dotted words, which is already as it is sent.
func isPlainEmail(address string) bool {
	local, domain, _ := strings.Cut(address, "@")
	return len(local) <= maxLocalPart && len(address) <= maxEmailLength && isDotted(local, true) && isDotted(domain, false)
}

// isDotted reports whether single marks stand between runs of letters and digits.
func isDotted(text string, isLocalPart bool) bool {
	inWord := false
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', isLocalPart && 'A' <= c && c <= 'Z':
			inWord = true
		case inWord && (c == '.' || c == '-' || (isLocalPart && (c == '_' || c == '+'))):
			inWord = false
		default:
			return false
		}
	}
	return inWord
}

// Mask hides most of an address, for logs.
func Mask(address string) string {
	const shownDigits, shortest = 4, 10
	if local, domain, isEmail := strings.Cut(address, "@"); isEmail && local != "" && emailDomain.MatchString(domain) {
		return string([]rune(local)[:1]) + "***@" + domain
	}
	if runes := []rune(address); len(runes) >= shortest {
		return "***" + string(runes[len(runes)-shownDigits:])
	}
	return "***"
}
