package marketing

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	adMark     = "(광고)"
	freeOptOut = "무료수신거부 "
	// pushOptOut points to the notification settings, which every device has.
	pushOptOut = "수신거부: 알림 설정"
)

// optOutLine matches the spellings that agencies accept.
var optOutLine = regexp.MustCompile(`^무료\s*(수신\s*)?거부[\]:\s]*080[-\s]?\d{3,4}[-\s]?\d{4}$`)

// MarkText gives an SMS or LMS the opening and the closing line that Korean law demands,
// unless it has them. It returns false if it lacks one that the settings, which may be nil, cannot make.
func MarkText(text *v1alpha1.Content, settings *v1alpha1.Advertising) bool {
	body := tidy(text.Body)
	if last := strings.LastIndex(body, "무료"); last < 0 || !optOutLine.MatchString(body[last:]) {
		if settings == nil || settings.OptOutNumber == "" {
			return false
		}
		body += "\n" + freeOptOut + settings.OptOutNumber
	}
	if !strings.HasPrefix(body, adMark) {
		if settings == nil {
			return false
		}
		body = adMark + advertiser(settings) + "\n" + body
	}
	// A phone shows an LMS's subject first.
	text.Subject, text.Body = markTitle(text.Subject), body
	return true
}

// MarkPush marks a notification. It needs no settings, since the device shows whose app it is from.
func MarkPush(text *v1alpha1.Content, settings *v1alpha1.Advertising) {
	if text.Subject == "" && text.Body == "" {
		return // It is only data, and the app decides what to show.
	}
	settings = cmp.Or(settings, &v1alpha1.Advertising{})
	body := tidy(text.Body)
	if !strings.HasPrefix(body, adMark) {
		body = tidy(tidy(adMark+advertiser(settings)) + " " + body)
	}
	switch {
	case strings.Contains(body, "수신거부") || strings.Contains(body, "수신 거부") || strings.Contains(body, "무료거부"):
	case settings.OptOutNumber != "":
		body += "\n" + freeOptOut + settings.OptOutNumber
	default:
		body += "\n" + pushOptOut
	}
	text.Subject, text.Body = markTitle(text.Subject), body
}

func markTitle(title string) string {
	if title = tidy(title); title == "" || strings.HasPrefix(title, adMark) {
		return title
	}
	return adMark + title
}

func advertiser(settings *v1alpha1.Advertising) string {
	return tidy(settings.Sender + " " + settings.Contact)
}

func tidy(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }
