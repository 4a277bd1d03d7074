package marketing

import (
	"html"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// URLs are the links of one marketing email.
type URLs struct {
	Unsubscribe string `json:"unsubscribe_url"`
	Preferences string `json:"preferences_url"`

	token string
}

// SampleURLs stand in for a recipient's own in a preview.
var SampleURLs = urlsOf("https://pabal.example", "SAMPLE-TOKEN")

func urlsOf(base, token string) URLs {
	return URLs{Unsubscribe: base + UnsubscribePath + token, Preferences: base + PreferencesPath + token, token: token}
}

// Variables offers the links to a template.
func (u *URLs) Variables() *v1alpha1.Values {
	values, _ := v1alpha1.NewValues(u) // Nothing in it can fail.
	return values
}

var footerLabels = map[Language]string{English: "Unsubscribe or change your preferences", Korean: "수신거부 및 알림 설정 (Unsubscribe)"}

// AddFooter ends each part of an email that holds neither link with the one to the preferences page.
func (u *URLs) AddFooter(text *v1alpha1.Content, language Language) {
	label := footerLabels[language]
	if (text.Body != "" || text.HTML == "") && !strings.Contains(text.Body, u.token) {
		text.Body = strings.TrimRight(text.Body, "\r\n") + "\n\n" + label + ": " + u.Preferences + "\n"
	}
	if text.HTML != "" && !strings.Contains(text.HTML, u.token) {
		end := endOfBody(text.HTML)
		text.HTML = text.HTML[:end] + `<p style="margin:24px 0;text-align:center;font-size:12px"><a href="` +
			html.EscapeString(u.Preferences) + `" style="color:#666">` + label + "</a></p>" + text.HTML[end:]
	}
}

// endOfBody is where the last </body> begins, or else the end.
func endOfBody(document string) int {
	const closing = "</body"
	for i := strings.LastIndex(document, "</"); i >= 0; i = strings.LastIndex(document[:i], "</") {
		if strings.EqualFold(document[i:min(i+len(closing), len(document))], closing) {
			return i
		}
	}
	return len(document)
}
