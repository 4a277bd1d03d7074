// Package rules decides whether and when a person gets a delivery: preferences,
// consent, quiet hours, send windows and Korea's night. It does no I/O and reads no clock.
package rules

import (
	"cmp"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// Case is one delivery to one person.
type Case struct {
	// Subscriber is nil for somebody unknown, who has no preferences and has consented to nothing.
	Subscriber *v1alpha1.Subscriber
	// TypeName picks the preferences. Without it none apply.
	TypeName string
	// Type gives the hours. Without it only the law's apply.
	Type    *v1alpha1.NotificationTypeSpec
	Channel v1alpha1.Channel
	// To is normalised.
	To string
	// Purpose and Priority are the type's if they are empty.
	Purpose  v1alpha1.Purpose
	Priority v1alpha1.Priority
}

// Verdict is zero for a delivery that may be sent now. One with Until is held, and any other is left out.
type Verdict struct {
	Reason v1alpha1.Reason
	Detail string
	Until  time.Time
}

// Judge says what becomes of a delivery that is due now.
func Judge(c Case, now time.Time) Verdict {
	if c.Type != nil {
		c.Purpose, c.Priority = cmp.Or(c.Purpose, c.Type.Purpose), cmp.Or(c.Priority, c.Type.Priority)
	}
	if c.Purpose != v1alpha1.PurposeMandatory && c.TypeName != "" && !Preference(c.Subscriber, c.TypeName, c.Channel).Enabled {
		return Verdict{Reason: v1alpha1.ReasonOptedOut, Detail: "The subscriber has turned off " + c.TypeName + " by " + string(c.Channel) + "."}
	}
	if c.Purpose == v1alpha1.PurposeMarketing && !c.consent().Marketing {
		return Verdict{Reason: v1alpha1.ReasonNoConsent, Detail: "The subscriber has not consented to marketing by " + string(c.Channel) + "."}
	}

	var room [3]curfew
	return holdFor(c.appendCurfews(room[:0]), now)
}

// UnderKoreanLaw reports whether Korea's rules on the hours and the marking of
// advertising apply to the delivery, should it be marketing.
func (c *Case) UnderKoreanLaw() bool {
	const korea = "+82"
	switch c.Channel {
	case v1alpha1.ChannelSMS, v1alpha1.ChannelAlimtalk:
		return strings.HasPrefix(c.To, korea)
	case v1alpha1.ChannelPush, v1alpha1.ChannelWebPush:
		return c.zoneName() == koreanZone || (c.Subscriber != nil && strings.HasPrefix(c.Subscriber.Phone, korea))
	default:
		return false
	}
}

func (c *Case) consent() v1alpha1.Consent {
	if c.Subscriber == nil {
		return v1alpha1.Consent{}
	}
	return c.Subscriber.Consent[c.Channel]
}

func (c *Case) zoneName() string {
	switch {
	case c.Subscriber != nil && c.Subscriber.Timezone != "":
		return c.Subscriber.Timezone
	case c.Type != nil:
		return c.Type.DefaultTimezone
	default:
		return ""
	}
}

// appendCurfews adds those that apply, the most binding first.
func (c *Case) appendCurfews(curfews []curfew) []curfew {
	if c.Purpose == v1alpha1.PurposeMarketing && c.UnderKoreanLaw() && !c.consent().Night {
		curfews = append(curfews, koreanNight)
	}
	if c.Type == nil || c.Channel == v1alpha1.ChannelInApp || c.Priority == v1alpha1.PriorityCritical {
		return curfews
	}
	if c.Subscriber != nil && c.Subscriber.QuietHours != nil {
		quiet := c.Subscriber.QuietHours
		curfews = append(curfews, curfew{kind: quietHours, start: quiet.Start, end: quiet.End, zone: timezone.OrUTC(c.zoneName())})
	}
	if window := c.Type.SendWindow; window != nil {
		curfews = append(curfews, curfew{kind: outsideWindow, start: window.End, end: window.Start, zone: timezone.OrUTC(c.zoneName())})
	}
	return curfews
}
