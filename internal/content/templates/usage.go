package templates

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Usage says what a template has and reads, so that nobody gathers what it would never show.
type Usage struct {
	// Digest is true if any variant may read the variable digest.
	Digest bool

	// digestChannels are those of the channels that read digest in every language.
	channels, digestChannels []v1alpha1.Channel
	// subscriberFields has "" if the subscriber is used other than by naming a field.
	subscriberFields []string
}

// NeedsSubscriber reports whether the template may read the variable subscriber at all.
func (u *Usage) NeedsSubscriber() bool { return len(u.subscriberFields) > 0 }

// ReadsSubscriber reports whether the template may read a field of the variable subscriber.
func (u *Usage) ReadsSubscriber(field string) bool {
	return slices.Contains(u.subscriberFields, field) || slices.Contains(u.subscriberFields, "")
}

// subscriberField also matches the word in plain text, which only gathers more than is needed.
var subscriberField = regexp.MustCompile(`\bsubscriber\b(?:\.(id|email|phone|locale|timezone|attributes)\b)?`)

func subscriberFieldsIn(source string) (fields []string) {
	for _, match := range subscriberField.FindAllStringSubmatch(source, -1) {
		fields = append(fields, match[1])
	}
	return fields
}

// Serves reports whether the template has a variant for a channel.
func (u *Usage) Serves(channel v1alpha1.Channel) bool { return slices.Contains(u.channels, channel) }

// ShowsDigest reports whether a message on a channel can tell of several events, whatever its language.
func (u *Usage) ShowsDigest(channel v1alpha1.Channel) bool {
	return slices.Contains(u.digestChannels, channel)
}

// Usage returns Check's error for a template that is missing or broken.
func (l *Library) Usage(namespace, name string) (usage Usage, err error) {
	chain, err := l.withLayouts(namespace, name)
	for i, t := range chain {
		usage.note(t.required, subscriberFieldsIn(strings.Join(t.required, " ")))
		for channel, variants := range t.variants {
			if i == 0 {
				usage.channels = append(usage.channels, channel)
			}
			showsDigest := i == 0 || channel == v1alpha1.ChannelEmail // Only email has layouts.
			for _, v := range variants {
				usage.note(v.names, v.subscriberFields)
				showsDigest = showsDigest && slices.Contains(v.names, "digest")
			}
			if showsDigest {
				usage.digestChannels = append(usage.digestChannels, channel)
			}
		}
	}
	return usage, err
}

func (u *Usage) note(names, subscriberFields []string) {
	u.subscriberFields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.subscriberFields, subscriberFields))))
	u.Digest = u.Digest || slices.Contains(names, "digest")
}
