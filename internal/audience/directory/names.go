package directory

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// The limits are those of a Message's fields, in characters.
const (
	maxName    = 255
	maxAddress = 4096
	maxLocale  = 35
)

// CheckName says why a text cannot be a subscriber's id or a topic. Both are compared byte by byte.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("it is empty")
	case name == "." || name == ".." || name == "/":
		return errors.New("a path cannot hold it")
	case !isText(name, maxName):
		return errors.New("it must be at most 255 characters of UTF-8, with no control character")
	case strings.TrimFunc(name, isInvisible) != name:
		return errors.New("it starts or ends with a space or an invisible mark")
	default:
		return nil
	}
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isText(text string, limit int) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= limit && !strings.ContainsFunc(text, unicode.IsControl)
}

// NormalizeAddress is content.NormalizeAddress for what is to be stored.
func NormalizeAddress(channel v1alpha1.Channel, address, region string) (string, error) {
	if !utf8.ValidString(address) || utf8.RuneCountInString(address) > maxAddress {
		return "", errors.New("the address must be at most 4,096 characters of UTF-8")
	}
	return content.NormalizeAddress(channel, address, region)
}

func normalizeZone(name string) (string, error) {
	name = strings.TrimSpace(name)
	_, err := timezone.Load(name)
	return name, err
}

func normalizeLocale(name string) (string, error) {
	if name = strings.TrimSpace(name); len(name) <= maxLocale {
		if tag, err := language.Raw.Parse(name); err == nil {
			return tag.String(), nil
		}
	}
	return "", errors.New("not a language tag such as ko or ko-KR")
}
