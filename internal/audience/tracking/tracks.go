// Package tracking puts into a delivery what lets its recipient's mail program or app
// tell what became of it: a pixel, redirecting links or a receipt URL. It does no I/O.
package tracking

import "github.com/pabal-dev/pabal/api/v1alpha1"

// Signals are what a delivery can tell of. A rate of what it cannot is unknown, not zero.
type Signals struct {
	// Receipt is true if the recipient's app can say that it arrived. A vendor's report is apart from this.
	Receipt bool
	Opens   bool
	Clicks  bool
	// OptOuts is true if the delivery itself offers a way out, or its vendor may tell of one.
	OptOuts bool
}

// Tracks says what can be known of a delivery on a channel, given a public URL.
// Its type is nil if it has none.
func Tracks(notificationType *v1alpha1.NotificationTypeSpec, channel v1alpha1.Channel, purpose v1alpha1.Purpose) Signals {
	switch channel {
	case v1alpha1.ChannelPush, v1alpha1.ChannelWebPush, v1alpha1.ChannelInApp:
		return Signals{Receipt: true, Opens: true, Clicks: true}
	case v1alpha1.ChannelEmail:
		signals := Signals{OptOuts: true}
		if notificationType != nil && notificationType.Tracking != nil {
			signals.Opens, signals.Clicks = notificationType.Tracking.Opens, notificationType.Tracking.Clicks
		}
		return signals
	case v1alpha1.ChannelSMS:
		return Signals{OptOuts: purpose == v1alpha1.PurposeMarketing || (notificationType != nil && notificationType.Purpose == v1alpha1.PurposeMarketing)}
	default:
		return Signals{}
	}
}
