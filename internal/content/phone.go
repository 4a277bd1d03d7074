package content

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"
)

// RegionKorea is the region of national numbers at Korean vendors.
const RegionKorea = "KR"

// Korean mobile numbers are 010 and 8 digits. The library allows 5 to 14 digits
// for Korea, so it would not notice a slip of the finger.
const (
	koreanMobilePrefix = "+8210"
	koreanMobileLength = len(koreanMobilePrefix) + 8
)

var (
	scientificNotation = regexp.MustCompile(`^\+?[0-9]([.,][0-9]+)?[eE]\+?[0-9]+$`)
	// decimalNotation is a number that was exported as a float, such as 1012345678.0.
	decimalNotation = regexp.MustCompile(`^(\+?[0-9]{8,})\.00?$`)
	// phoneShape keeps letters out: the library would read them as keypad digits.
	phoneShape = regexp.MustCompile(`^\(?\+?[0-9()./ -]+$`)
)

// ErrNoRegion is the error for a national number when no region is known.
var ErrNoRegion = errors.New("the phone number has no + before a country code: start it with + and the code, or set the operator's --default-region")

// NormalizePhone gives a phone number in E.164 form.
func NormalizePhone(number, region string) (string, error) {
	normal, ok := cleanPhone(number, region)
	if !ok {
		var err error
		if normal, err = parsePhone(number, region); err != nil {
			return "", err
		}
	}
	if strings.HasPrefix(normal, koreanMobilePrefix) && len(normal) != koreanMobileLength {
		return "", errors.New("the phone number has too many or too few digits: a Korean mobile number has 8 after 010")
	}
	return normal, nil
}

func parsePhone(number, region string) (string, error) {
	number = decimalNotation.ReplaceAllString(strings.TrimPrefix(plainPhone(number), "tel:"), "$1")
	if scientificNotation.MatchString(number) {
		return "", errors.New("a spreadsheet turned this phone number into scientific notation and lost digits: format the column as text and enter it again")
	}
	if !phoneShape.MatchString(number) {
		return "", errors.New("not a phone number: write digits with a country code, such as +821012345678")
	}
	hasPlus := strings.Contains(number, "+")
	if region == "" && !hasPlus {
		return "", ErrNoRegion
	}
	parsed, err := phonenumbers.Parse(number, region)
	if err != nil {
		return "", fmt.Errorf("not a phone number: %w", err)
	}
	if !hasPlus && !isUnambiguous(parsed, phonenumbers.NormalizeDigitsOnly(number), region) {
		return "", fmt.Errorf("the phone number is not clearly one of region %s, and may have lost its leading 0 or + in a spreadsheet: "+
			"format the column as text, and start it with + and its country code", region)
	}
	// Length only: a range that was opened after the library's release is still a number.
	if phonenumbers.IsPossibleNumberWithReason(parsed) != phonenumbers.IS_POSSIBLE {
		return "", fmt.Errorf("the phone number has too many or too few digits for country code +%d", parsed.GetCountryCode())
	}
	normal := phonenumbers.Format(parsed, phonenumbers.E164)
	// Each reading drops one trunk prefix, so a number with two would have a new spelling every time.
	trunk := phonenumbers.GetNddPrefixForRegion(phonenumbers.GetRegionCodeForCountryCode(int(parsed.GetCountryCode())), true)
	if trunk != "" && strings.HasPrefix(phonenumbers.GetNationalSignificantNumber(parsed), trunk) {
		if again, err := phonenumbers.Parse(normal, ""); err != nil || phonenumbers.Format(again, phonenumbers.E164) != normal {
			return "", fmt.Errorf("not a phone number: it begins with more than one %s", trunk)
		}
	}
	return normal, nil
}

// isUnambiguous reports whether digits written without a + can only mean the parsed
// number. A spreadsheet drops a leading 0 and a leading + alike, and the wrong guess
// would send the message to a stranger.
func isUnambiguous(parsed *phonenumbers.PhoneNumber, digits, region string) bool {
	if strings.HasPrefix(digits, "0") {
		return true
	}
	withPlus, err := phonenumbers.Parse("+"+digits, "")
	validWithPlus := err == nil && phonenumbers.IsValidNumber(withPlus)
	if !phonenumbers.IsValidNumber(parsed) {
		// Where no 0 is dialled, as in the US, nothing is missing from a number in a new range.
		return !validWithPlus && phonenumbers.GetNddPrefixForRegion(region, true) != "0"
	}
	if !validWithPlus || withPlus.GetCountryCode() == parsed.GetCountryCode() {
		return true
	}
	atHome := phonenumbers.NormalizeDigitsOnly(phonenumbers.Format(parsed, phonenumbers.NATIONAL))
	return !strings.HasPrefix(atHome, "0")
}

// plainPhone undoes typography: full-width digits, dashes of every kind and invisible marks.
func plainPhone(number string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Pd, r) || r == '−':
			return '-'
		case unicode.Is(unicode.Cf, r):
			return -1
		default:
			return r
		}
	}, norm.NFKC.String(number)))
}

// ValidateRegion checks a region code such as KR. The empty region is valid.
func ValidateRegion(region string) error {
	if region != "" && phonenumbers.GetCountryCodeForRegion(region) == 0 {
		return fmt.Errorf("%q is not a region: use a two-letter code in capitals, such as KR or US", region)
	}
	return nil
}
