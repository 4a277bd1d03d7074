package preferences

import (
	"cmp"
	"net/http"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
)

// words are the pages' text in one language.
type words struct {
	Language marketing.Language
	Channels map[v1alpha1.Channel]string

	Title, Types, Mandatory, Save, Saved                   string
	Marketing, MarketingHint, Agree, AgreeNight            string
	QuietHours, QuietHint, From, Until, Timezone, ZoneHint string
	Unsubscribe, UnsubscribeButton, Confirm, Unsubscribed  string
	BadHours, BadZone, BadLink, NotSaved, TryLater         string
}

// wordsFor goes by the subscriber's locale, else by the email's language, else by the browser's.
func wordsFor(r *http.Request, v visitor, locale string) *words {
	if v.link != nil {
		locale = cmp.Or(locale, string(v.link.Language))
	}
	if marketing.LanguageOf(cmp.Or(locale, r.Header.Get("Accept-Language"))) == marketing.Korean {
		return &korean
	}
	return &english
}

var english = words{
	Language: marketing.English,
	Channels: map[v1alpha1.Channel]string{
		v1alpha1.ChannelEmail: "Email", v1alpha1.ChannelSMS: "Text message", v1alpha1.ChannelAlimtalk: "KakaoTalk",
		v1alpha1.ChannelPush: "App push", v1alpha1.ChannelWebPush: "Browser", v1alpha1.ChannelInApp: "Inbox",
		v1alpha1.ChannelChat: "Chat", v1alpha1.ChannelWebhook: "Webhook",
	},
	Title: "Notification preferences", Types: "What you get", Mandatory: "always sent", Save: "Save", Saved: "Your preferences are saved.",
	Marketing: "Marketing", MarketingHint: "Offers and promotions come only where you agree to them.",
	Agree: "I agree to get marketing", AgreeNight: "Also at night (21:00 to 08:00 in Korea)",
	QuietHours: "Quiet hours", QuietHint: "Notifications wait until these hours end, unless they are urgent. Leave both times empty for none.",
	From: "From", Until: "Until", Timezone: "Time zone", ZoneHint: "such as Europe/Paris",
	Unsubscribe: "Unsubscribe", UnsubscribeButton: "Unsubscribe from marketing email",
	Confirm:      "Press the button to stop marketing email to this address.",
	Unsubscribed: "You are unsubscribed. This address will get no more marketing email.",
	BadHours:     "Nothing was saved. Give quiet hours a start and an end that differ, or leave both empty.",
	BadZone:      "Nothing was saved. Write the time zone as a name such as Europe/Paris or Asia/Seoul.",
	BadLink:      "This link is incomplete, or no longer valid.",
	NotSaved:     "Nothing was saved. Open the page again, and try once more.",
	TryLater:     "This cannot be done just now. Please try again in a few minutes.",
}

var korean = words{
	Language: marketing.Korean,
	Channels: map[v1alpha1.Channel]string{
		v1alpha1.ChannelEmail: "이메일", v1alpha1.ChannelSMS: "문자", v1alpha1.ChannelAlimtalk: "카카오톡",
		v1alpha1.ChannelPush: "앱 푸시", v1alpha1.ChannelWebPush: "브라우저", v1alpha1.ChannelInApp: "알림함",
		v1alpha1.ChannelChat: "채팅", v1alpha1.ChannelWebhook: "웹훅",
	},
	Title: "알림 설정", Types: "받을 알림", Mandatory: "필수 알림", Save: "저장", Saved: "설정을 저장했습니다.",
	Marketing: "광고성 정보", MarketingHint: "혜택과 이벤트 소식은 동의하신 채널로만 보내 드립니다.",
	Agree: "광고성 정보 수신에 동의합니다", AgreeNight: "야간(21시~다음 날 8시) 수신에도 동의합니다",
	QuietHours: "방해 금지 시간", QuietHint: "긴급하지 않은 알림은 이 시간이 끝난 뒤에 보내 드립니다. 사용하지 않으려면 두 칸을 모두 비워 두세요.",
	From: "시작", Until: "종료", Timezone: "시간대", ZoneHint: "예: Asia/Seoul",
	Unsubscribe: "수신거부", UnsubscribeButton: "광고 메일 수신거부",
	Confirm:      "버튼을 누르면 이 주소로 광고 메일을 보내지 않습니다.",
	Unsubscribed: "수신거부가 처리되었습니다. 앞으로 이 주소로 광고 메일을 보내지 않습니다.",
	BadHours:     "저장하지 못했습니다. 방해 금지 시간의 시작과 종료를 서로 다르게 입력하거나 모두 비워 주세요.",
	BadZone:      "저장하지 못했습니다. 시간대는 Asia/Seoul과 같은 이름으로 입력해 주세요.",
	BadLink:      "링크가 올바르지 않거나 더 이상 유효하지 않습니다.",
	NotSaved:     "저장하지 못했습니다. 페이지를 다시 열고 한 번 더 시도해 주세요.",
	TryLater:     "지금은 처리할 수 없습니다. 잠시 후 다시 시도해 주세요.",
}
