package feedback

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/archive"
)

func FuzzReceipts(f *testing.F) {
	f.Add([]byte("\ufeff" + `{"event": "clicked", "action": "답장", "deviceType": "ios", "osVersion": "17", "appVersion": "2"}`))
	f.Add([]byte(`{"event": "opened", "action": "\u0000"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if event, err := parseReceipt(body); err == nil {
			g := NewWithT(t)
			g.Expect(event.Event).To(BeElementOf(archive.Received, archive.Opened, archive.Clicked))
			g.Expect([]string{event.Action, event.DeviceType, event.OSVersion, event.AppVersion}).To(HaveEach(MatchRegexp(`^\P{Cc}{0,64}$`)))
		}
	})
}
