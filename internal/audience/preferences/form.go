package preferences

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/rules"
)

// A box's key is "type/<name>/<channel>", "marketing//<channel>" or "night//<channel>".
const (
	boxOfType      = "type"
	boxOfMarketing = "marketing"
	boxOfNight     = "night"
)

// form is the choices as the page lays them out.
type form struct {
	Types, Consent []group
	QuietHours     v1alpha1.DailyWindow
	Timezone       string
}

type group struct {
	Label string
	// Fixed is true for a mandatory type.
	Fixed bool
	Boxes []box
}

type box struct {
	Key, Label string
	On         bool
}

func keyOf(kind, typeName string, channel v1alpha1.Channel) string {
	return kind + "/" + typeName + "/" + string(channel)
}

func formOf(subscriber *v1alpha1.Subscriber, types catalog, words *words) *form {
	c := choicesOf(subscriber, types)
	f := &form{QuietHours: *cmp.Or(subscriber.QuietHours, &v1alpha1.DailyWindow{}), Timezone: subscriber.Timezone}
	for _, info := range c.Types {
		g := group{Label: cmp.Or(info.Description, info.Name), Fixed: info.Purpose == v1alpha1.PurposeMandatory}
		for _, channel := range v1alpha1.Channels() {
			if on, offered := c.Preferences[info.Name][channel]; offered {
				g.Boxes = append(g.Boxes, box{Key: keyOf(boxOfType, info.Name, channel), Label: words.Channels[channel], On: on})
			}
		}
		f.Types = append(f.Types, g)
	}
	for _, channel := range v1alpha1.Channels() {
		consent, offered := c.Consent[channel]
		if !offered {
			continue
		}
		g := group{Label: words.Channels[channel], Boxes: []box{{Key: keyOf(boxOfMarketing, "", channel), Label: words.Agree, On: consent.Marketing}}}
		if asked := (rules.Case{Subscriber: subscriber, Channel: channel, To: subscriber.Phone}); consent.Night || asked.UnderKoreanLaw() {
			g.Boxes = append(g.Boxes, box{Key: keyOf(boxOfNight, "", channel), Label: words.AgreeNight, On: consent.Night})
		}
		f.Consent = append(f.Consent, g)
	}
	return f
}

// readForm takes only the boxes that the person changed: "on" lists those that are
// ticked, and "was" those that were. So an old page gives back no consent that was withdrawn since.
func readForm(values url.Values) *choices {
	c, on, was := emptyChoices(), setOf(values["on"]), setOf(values["was"])
	for _, key := range slices.Concat(values["on"], values["was"]) {
		kind, rest, _ := strings.Cut(key, "/")
		typeName, name, _ := strings.Cut(rest, "/")
		switch channel := v1alpha1.Channel(name); {
		case on[key] == was[key]:
		case kind == boxOfType:
			c.prefer(typeName, channel, on[key])
		default:
			c.Consent[channel] = v1alpha1.Consent{Marketing: on[keyOf(boxOfMarketing, "", channel)], Night: on[keyOf(boxOfNight, "", channel)]}
		}
	}
	hours := &v1alpha1.DailyWindow{Start: v1alpha1.TimeOfDay(values.Get("start")), End: v1alpha1.TimeOfDay(values.Get("end"))}
	if *hours == (v1alpha1.DailyWindow{}) {
		hours = nil
	}
	c.QuietHours, c.Timezone = directory.Some(hours), directory.Some(strings.TrimSpace(values.Get("timezone")))
	return c
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}
