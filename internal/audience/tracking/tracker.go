package tracking

import (
	"html"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

// Tracker puts tracking into requests. It is used by many goroutines.
type Tracker struct {
	// Links must have a base.
	Links Links
	// Types returns a namespace's NotificationTypes by name.
	Types func(namespace string) map[string]*v1alpha1.NotificationTypeSpec

	// latest spares a mailing whose HTML is the same for everybody from being read each time.
	latest atomic.Pointer[outline]
}

// Track gives an app's payload its receipt URL, and an email what its type asks for.
func (t *Tracker) Track(request *providers.Request, namespace, notificationType string, of delivery.Reference) {
	var spec *v1alpha1.NotificationTypeSpec
	if notificationType != "" && request.Content.HTML != "" && !request.Sensitive {
		spec = t.Types(namespace)[notificationType]
	}
	switch signals := Tracks(spec, request.Channel, ""); {
	case signals.Receipt:
		request.AddReceipt(t.Links.receipt(of.String()))
	case signals.Opens || signals.Clicks:
		request.Content.HTML = t.rewrite(t.outline(request.Content.HTML), of.String(), signals)
	}
}

func (t *Tracker) outline(text string) *outline {
	latest := t.latest.Load()
	if latest == nil || latest.text != text {
		latest = outlineOf(text)
		t.latest.Store(latest)
	}
	return latest
}

// replacement takes the place of text[start:end].
type replacement struct {
	start, end int
	with       string
}

func (t *Tracker) rewrite(o *outline, reference string, signals Signals) string {
	replacements := make([]replacement, 0, len(o.links)+1)
	for _, link := range o.links {
		if signals.Clicks && !t.Links.isOwn(link.target) {
			replacements = append(replacements, replacement{link.start, link.end, quote(t.Links.click(reference, link.target))})
		}
	}
	if signals.Opens {
		pixel := `<img src=` + quote(t.Links.open(reference)) + ` alt="" width="1" height="1" style="border:0;width:1px;height:1px">`
		// Sloppy HTML has links after its body.
		at, _ := slices.BinarySearchFunc(replacements, o.bodyEnd, func(r replacement, at int) int { return r.start - at })
		replacements = slices.Insert(replacements, at, replacement{o.bodyEnd, o.bodyEnd, pixel})
	}
	return replace(o.text, replacements)
}

func quote(url string) string { return `"` + html.EscapeString(url) + `"` }

func replace(text string, inOrder []replacement) string {
	size := len(text)
	for _, r := range inOrder {
		size += len(r.with) - (r.end - r.start)
	}
	var out strings.Builder
	out.Grow(size)
	copied := 0
	for _, r := range inOrder {
		out.WriteString(text[copied:r.start])
		out.WriteString(r.with)
		copied = r.end
	}
	out.WriteString(text[copied:])
	return out.String()
}
