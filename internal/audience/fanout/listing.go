package fanout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// maxListedBytes leaves most of a push's 4 KB to its title and data.
const maxListedBytes = 1000

// lists reports whether a cap's overflow on a channel is merged even if the template can tell of only one
// event. The cap on pushes is there by default, so its author may never have thought of that.
func lists(channel v1alpha1.Channel) bool {
	return channel == v1alpha1.ChannelPush || channel == v1alpha1.ChannelWebPush
}

// listed reports whether a send is such an overflow.
func (s *send) listed() bool {
	return len(s.events) > 1 && lists(s.Channel) && !s.kind.tellsOfSeveral(s.Channel)
}

// list puts the text of each event, newest first, into the push of the latest, and counts
// those that do not fit. Should the latest not render, the sender will say why.
func (p *pass) list(s *send, entry *v1alpha1.MessageSpec) {
	text, err := p.Templates.Render(p.namespace, entry.Template, s.Channel, entry.Locale, entry.Variables)
	if err != nil {
		return
	}
	var earlier []string
	events := shown(s.events, true)
	for _, e := range slices.Backward(events[:len(events)-1]) {
		variables := e.shownFields().withSubscriber(&s.person.Subscriber, &s.kind.usage)
		if own, err := p.Templates.Render(p.namespace, entry.Template, s.Channel, entry.Locale, variables); err == nil {
			earlier = append(earlier, own.Body)
		}
	}
	text.Body = listing(text.Body, earlier, len(s.events))
	entry.Content, entry.Template, entry.Variables = &text, "", nil
}

func listing(latest string, earlier []string, total int) string {
	lines, size := []string{latest}, len(latest)
	for _, line := range earlier {
		if size+len(line) < maxListedBytes && !slices.Contains(lines, line) {
			lines, size = append(lines, line), size+len(line)+1
		}
	}
	if more := total - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("(+%d)", more))
	}
	return strings.Join(lines, "\n")
}
