package directory

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

func FuzzStoredConsent(f *testing.F) {
	f.Add("email:1:true:1741910400000000 sms:2:false:1")
	f.Add("sms:x")
	read := func(text string) (map[v1alpha1.Channel]consent, error) {
		all := map[v1alpha1.Channel]consent{}
		return all, decodeConsent(text, func(channel v1alpha1.Channel, stored consent) { all[channel] = stored })
	}
	f.Fuzz(func(t *testing.T, text string) {
		if all, err := read(text); err == nil {
			NewWithT(t).Expect(read(encodeConsent(all))).To(Equal(all))
		}
	})
}

// FuzzSubscribers holds that a change that is accepted has only what its columns can keep.
func FuzzSubscribers(f *testing.F) {
	f.Add(`{"id": "u1", "email": "Kim <kim@example.com>", "phone": "010-1234-5678", "locale": "ko_KR", "timezone": "Asia/Seoul",
		"attributes": {"a": 1}, "quietHours": {"start": "22:00", "end": "07:00"}, "preferences": {"*": {"sms": {"provider": "a"}, "push": null}},
		"consent": {"email": {"marketing": true, "at": "2025-03-14T09:00:00Z"}}, "topics": ["t"], "addresses": {"chat": "#a"}}`)
	f.Add(`{"id": "u1", "devices": [{"token": "abc", "platform": "fcm", "osVersion": "17"}]}`)
	f.Add(`{"id": "u1", "devices": [{"token": "{\"endpoint\": \"https://push.example/a\",\n\"keys\": {\"auth\": \"AAAAAAAAAAAAAAAAAAAAAA\", \"p256dh\": ` +
		`\"BGsX0fLhLEJH-Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU\"}}", "platform": "webpush"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		change, err := content.Decode[Change]([]byte(text))
		if !utf8.ValidString(text) || err != nil || change.normalize(content.RegionKorea, time.Unix(1_800_000_000, 0)) != nil {
			return
		}
		fields := append([]string{change.ID, change.Email.Value, change.Phone.Value, change.Locale.Value, change.Timezone.Value}, change.Topics...)
		for _, device := range change.Devices {
			fields = append(fields, device.Token, string(device.Platform), device.App, device.DeviceType, device.OSVersion, device.AppVersion)
		}
		for _, address := range change.Addresses {
			fields = append(fields, address)
		}
		NewWithT(t).Expect(strings.Join(fields, " ")).NotTo(MatchRegexp("[\x00\t\n]"))
	})
}
