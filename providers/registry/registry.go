// Package registry lists the vendors.
package registry

import (
	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns"
	"github.com/pabal-dev/pabal/providers/bizppurio"
	"github.com/pabal-dev/pabal/providers/discord"
	"github.com/pabal-dev/pabal/providers/fcm"
	"github.com/pabal-dev/pabal/providers/inapp"
	"github.com/pabal-dev/pabal/providers/nhncloud"
	"github.com/pabal-dev/pabal/providers/sandbox"
	"github.com/pabal-dev/pabal/providers/sendgrid"
	"github.com/pabal-dev/pabal/providers/ses"
	"github.com/pabal-dev/pabal/providers/slack"
	"github.com/pabal-dev/pabal/providers/smtp"
	"github.com/pabal-dev/pabal/providers/solapi"
	"github.com/pabal-dev/pabal/providers/teams"
	"github.com/pabal-dev/pabal/providers/telegram"
	"github.com/pabal-dev/pabal/providers/twilio"
	"github.com/pabal-dev/pabal/providers/webhook"
	"github.com/pabal-dev/pabal/providers/webpush"
)

var vendors = []providers.Vendor{
	apns.Vendor,
	bizppurio.Vendor,
	discord.Vendor,
	fcm.Vendor,
	inapp.Vendor,
	nhncloud.Vendor,
	sandbox.Vendor,
	ses.Vendor,
	sendgrid.Vendor,
	slack.Vendor,
	smtp.Vendor,
	solapi.Vendor,
	teams.Vendor,
	telegram.Vendor,
	twilio.Vendor,
	webhook.Vendor,
	webpush.Vendor,
}

// Lookup returns the vendor whose block the settings hold.
func Lookup(settings *v1alpha1.VendorSettings) (providers.Vendor, bool) {
	for _, vendor := range vendors {
		if vendor.Selected(settings) {
			return vendor, true
		}
	}
	return providers.Vendor{}, false
}
