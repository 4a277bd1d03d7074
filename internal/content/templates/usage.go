package templates

import (
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Usage says what a template has and reads, so that nobody gathers what it would never show.
type Usage struct {
	// Digest and Subscriber are true if any variant may read the variable of that name.
	Digest, Subscriber bool

	channels []v1alpha1.Channel
}

// Serves reports whether the template has a variant for a channel.
func (u *Usage) Serves(channel v1alpha1.Channel) bool { return slices.Contains(u.channels, channel) }

// Usage returns Check's error for a template that is missing or broken.
func (l *Library) Usage(namespace, name string) (usage Usage, err error) {
	chain, err := l.withLayouts(namespace, name)
	for i, t := range chain {
		usage.note(t.required)
		for channel, variants := range t.variants {
			if i == 0 {
				usage.channels = append(usage.channels, channel)
			}
			for _, v := range variants {
				usage.note(v.names)
			}
		}
	}
	return usage, err
}

func (u *Usage) note(names []string) {
	u.Digest, u.Subscriber = u.Digest || slices.Contains(names, "digest"), u.Subscriber || slices.Contains(names, "subscriber")
}
