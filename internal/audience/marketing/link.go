package marketing

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/signing"
)

// The public paths, each of which a link's token follows.
const (
	UnsubscribePath = "/unsubscribe/"
	PreferencesPath = "/preferences/"
)

const sealPurpose = "marketing link"

// Link is what the two URLs in a marketing email stand for. Their token is
// encrypted, since even a subscriber's id may be an address. It never expires.
type Link struct {
	Namespace    string
	NamespaceUID uuid.UUID
	Delivery     delivery.Reference
	Language     Language
	// Address is the normalised email address.
	Address string
	// Subscriber is the one whose consent let it go. SubscriberSince tells them from a later one with that id.
	Subscriber      string
	SubscriberSince time.Time
}

// URLs seals the link.
func (l *Link) URLs(links signing.Links) URLs {
	plain := binary.BigEndian.AppendUint64(l.NamespaceUID[:], uint64(l.SubscriberSince.UnixMicro()))
	plain = append(plain, strings.Join([]string{l.Namespace, l.Delivery.String(), string(l.Language), l.Address, l.Subscriber}, "\n")...)
	return urlsOf(links.Base, links.Keyring.Seal(sealPurpose, plain))
}

// ParseLink returns false for a token that was not handed out.
func ParseLink(keyring *signing.Keyring, token string) (*Link, bool) {
	const uidBytes, fixedBytes, texts = 16, 24, 5
	plain, ok := keyring.Open(sealPurpose, token)
	if !ok {
		return nil, false
	}
	fields := strings.SplitN(string(plain[fixedBytes:]), "\n", texts)
	reference, err := delivery.ParseReference(fields[1])
	return &Link{
		NamespaceUID: uuid.UUID(plain[:uidBytes]), SubscriberSince: time.UnixMicro(int64(binary.BigEndian.Uint64(plain[uidBytes:]))),
		Namespace: fields[0], Delivery: reference, Language: Language(fields[2]), Address: fields[3], Subscriber: fields[4],
	}, err == nil
}

// Language is one of those in which the footer and the public pages are written.
type Language string

// The languages.
const (
	English Language = "en"
	Korean  Language = "ko"
)

// LanguageOf is Korean for a locale such as ko, ko-KR or ko_KR, and else English.
func LanguageOf(locale string) Language {
	if end := strings.IndexAny(locale, "-_,;"); end >= 0 {
		locale = locale[:end]
	}
	if strings.EqualFold(locale, string(Korean)) {
		return Korean
	}
	return English
}
