package preferences

import (
	"crypto/sha256"
	_ "embed" // For the page and its style.
	"encoding/base64"
	"html/template"
	"net/http"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	style string

	pageTemplate = template.Must(template.New("page").Parse(pageSource))
	styleDigest  = sha256.Sum256([]byte(style))
	policy       = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// page is any of the pages. Its links are relative, so that a proxy may serve it below a path.
type page struct {
	Words           *words
	Title           string
	Notice, Problem string
	// Link is the token of the email that led here, if one did.
	Link              string
	OffersUnsubscribe bool
	// Closed is true if the link no longer opens the preferences.
	Closed bool
	// Form is nil on all but the preferences page.
	Form *form
}

// Style is for the template.
func (*page) Style() template.CSS { return template.CSS(style) }

func (p *page) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p) // The only failure is a caller that has hung up.
}

func (s *Server) preferencesPage(r *http.Request, v visitor, subscriber *v1alpha1.Subscriber) *page {
	words := wordsFor(r, v, subscriber.Locale)
	return &page{
		Words: words, Title: words.Title, Form: formOf(subscriber, s.Types.In(v.Namespace), words),
		Link: r.PathValue("link"), OffersUnsubscribe: v.link != nil && subscriber.Consent[v1alpha1.ChannelEmail].Marketing,
	}
}
