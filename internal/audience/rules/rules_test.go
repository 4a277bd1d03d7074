package rules_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/rules"
)

func read[T any](text string) *T {
	GinkgoHelper()
	value := new(T)
	Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), value)).To(Succeed())
	return value
}

func at(text string) time.Time {
	GinkgoHelper()
	moment, err := time.Parse("2006-01-02 15:04 -07", text)
	Expect(err).NotTo(HaveOccurred())
	return moment.UTC()
}

func caseOf(subscriber, spec string, channel v1alpha1.Channel) rules.Case {
	GinkgoHelper()
	person := read[v1alpha1.Subscriber](subscriber)
	return rules.Case{Subscriber: person, TypeName: "news", Type: read[v1alpha1.NotificationTypeSpec](spec), Channel: channel, To: person.Phone}
}

const (
	none = v1alpha1.Reason("")
	push = v1alpha1.ChannelPush
	sms  = v1alpha1.ChannelSMS
)

var _ = DescribeTable("preferences and consent",
	func(subscriber, spec string, want v1alpha1.Reason) {
		Expect(rules.Judge(caseOf(subscriber, spec, push), at("2027-03-01 12:00 +09"))).To(SatisfyAll(HaveField("Reason", want), HaveField("Until", BeZero())))
	},
	Entry("none", ``, ``, none),
	Entry("turned off", `preferences: {news: {push: false}}`, ``, v1alpha1.ReasonOptedOut),
	Entry("another channel or type turned off", `preferences: {news: {sms: false}, other: {push: false}}`, ``, none),
	Entry("all types turned off", `preferences: {"*": {push: false}}`, ``, v1alpha1.ReasonOptedOut),
	Entry("all types off but this one", `preferences: {"*": {push: false}, news: {push: true}}`, ``, none),
	Entry("all types on but this one", `preferences: {"*": {push: true}, news: {push: false}}`, ``, v1alpha1.ReasonOptedOut),
	Entry("mandatory", `preferences: {news: {push: false}}`, `purpose: mandatory`, none),
	Entry("marketing with consent", `consent: {push: {marketing: true}}`, `purpose: marketing`, none),
	Entry("marketing with another channel's consent", `consent: {sms: {marketing: true}}`, `purpose: marketing`, v1alpha1.ReasonNoConsent),
	Entry("marketing with consent, turned off", `consent: {push: {marketing: true}}, preferences: {news: {push: false}}`, `purpose: marketing`, v1alpha1.ReasonOptedOut),
)

var _ = DescribeTable("a type's channels",
	func(subscriber, purpose string, want ...rules.Choice) {
		c := caseOf(subscriber, "channels: [push], "+purpose, push)
		Expect(rules.Channels(c.TypeName, c.Type, c.Subscriber)).To(Equal(want))
	},
	Entry("keep one that is off", `preferences: {news: {push: false, sms: false}}`, ``, rules.Choice{Channel: push}),
	Entry("gain one", `preferences: {news: {sms: {provider: x}}}`, ``, rules.Choice{Channel: push}, rules.Choice{Channel: sms, Provider: "x"}),
	Entry("gain only a provider from all types", `preferences: {"*": {sms: true, push: {provider: x}}}`, ``, rules.Choice{Channel: push, Provider: "x"}),
	Entry("prefer their own provider", `preferences: {"*": {push: {provider: x}}, news: {push: {provider: z}}}`, ``, rules.Choice{Channel: push, Provider: "z"}),
	Entry("stay as they are if it is mandatory", `preferences: {news: {sms: true, push: {provider: x}}}`, `purpose: mandatory`, rules.Choice{Channel: push}),
)

const (
	sleeper = `timezone: America/New_York, quietHours: {start: "22:00", end: "07:00"}, `
	korean  = `phone: "+821012345678", consent: {sms: {marketing: true}, push: {marketing: true}, email: {marketing: true}}, `
	ads     = `purpose: marketing, `
	daytime = `sendWindow: {start: "10:00", end: "20:00"}, `
)

var _ = DescribeTable("hours",
	func(subscriber, spec string, channel v1alpha1.Channel, now, until, says string) {
		verdict := rules.Judge(caseOf(subscriber, spec, channel), at(now))
		if until == "" {
			Expect(verdict).To(BeZero())
			return
		}
		Expect(verdict).To(SatisfyAll(HaveField("Reason", v1alpha1.ReasonQuietHours), HaveField("Until", at(until)), HaveField("Detail", ContainSubstring(says))))
	},
	Entry("across midnight", sleeper, ``, push, "2027-01-10 22:00 -05", "2027-01-11 07:00 -05", "quiet hours to end (22:00 to 07:00, America/New_York)"),
	Entry("at their end", sleeper, ``, push, "2027-01-11 07:00 -05", "", ""),
	Entry("on a short night", sleeper, ``, push, "2027-03-13 23:00 -05", "2027-03-14 07:00 -04", "quiet"),
	Entry("ending in a skipped hour", `timezone: America/New_York, quietHours: {start: "22:00", end: "02:30"}`, ``, push, "2027-03-13 23:00 -05", "2027-03-14 03:00 -04", "quiet"),
	Entry("ending in a repeated hour", `timezone: America/New_York, quietHours: {start: "22:00", end: "01:30"}`, ``, push, "2027-11-06 23:00 -04", "2027-11-07 01:30 -04", "quiet"),
	Entry("for what is mandatory", sleeper, `purpose: mandatory`, push, "2027-01-10 23:00 -05", "2027-01-11 07:00 -05", "quiet"),
	Entry("not for what is critical", sleeper, daytime+`priority: critical`, push, "2027-01-10 23:00 -05", "", ""),
	Entry("not for the inbox", sleeper, daytime, v1alpha1.ChannelInApp, "2027-01-10 23:00 -05", "", ""),
	Entry("with a later window", sleeper, daytime, push, "2027-01-10 23:00 -05", "2027-01-11 10:00 -05", "sendWindow (10:00 to 20:00, America/New_York)"),
	Entry("in the type's zone", ``, daytime+`defaultTimezone: Asia/Kathmandu`, push, "2027-01-10 00:00 +00", "2027-01-10 04:15 +00", "Kathmandu"),
	Entry("never in the host's zone", ``, daytime+`defaultTimezone: Local`, push, "2027-01-10 00:00 +00", "2027-01-10 10:00 +00", "UTC"),
	Entry("with a window inside the quiet hours", sleeper, `sendWindow: {start: "02:00", end: "03:00"}`, push, "2027-01-10 02:30 -05", "2027-01-10 07:00 -05", "quiet"),
	Entry("before Korea's night", korean, ads, sms, "2027-01-10 20:49 +09", "", ""),
	Entry("within its margin", korean, ads, sms, "2027-01-10 20:50 +09", "2027-01-11 08:00 +09", "Korea"),
	Entry("in it, even if critical", korean, ads+`priority: critical`, push, "2027-01-11 07:59 +09", "2027-01-11 08:00 +09", "Korea"),
	Entry("in it, by the zone alone", `timezone: Asia/Seoul, consent: {push: {marketing: true}}`, ads, push, "2027-01-10 23:00 +09", "2027-01-11 08:00 +09", "Korea"),
	Entry("in it, with consent for it", `phone: "+821012345678", consent: {sms: {marketing: true, night: true}}`, ads, sms, "2027-01-10 23:00 +09", "", ""),
	Entry("in it, by email", korean, ads, v1alpha1.ChannelEmail, "2027-01-10 23:00 +09", "", ""),
	Entry("in it, for a service", korean, ``, sms, "2027-01-10 23:00 +09", "", ""),
	Entry("in it, to a foreign number", `phone: "+12025550100", timezone: Asia/Seoul, consent: {sms: {marketing: true}}`, ads, sms, "2027-01-10 23:00 +09", "", ""),
	Entry("in it, for one who is quiet all day", korean+`timezone: Asia/Seoul, quietHours: {start: "07:00", end: "22:00"}`, ads, sms, "2027-01-10 23:00 +09", "2027-01-11 08:00 +09", "Korea"),
)

var _ = It("applies only the law to a delivery without a type", func() {
	c := caseOf(sleeper+korean+`preferences: {"*": {sms: false}}`, ``, sms)
	c.TypeName, c.Type, c.Purpose = "", nil, v1alpha1.PurposeMarketing
	Expect(rules.Judge(c, at("2027-01-10 23:00 -05"))).To(BeZero())
	Expect(rules.Judge(c, at("2027-01-10 23:00 +09")).Until).To(Equal(at("2027-01-11 08:00 +09")))
})

func BenchmarkJudge(b *testing.B) {
	c := rules.Case{
		Subscriber: &v1alpha1.Subscriber{Timezone: "America/New_York", QuietHours: &v1alpha1.DailyWindow{Start: "22:00", End: "07:00"}},
		TypeName:   "news", Type: &v1alpha1.NotificationTypeSpec{}, Channel: push,
	}
	noon := time.Now().Truncate(24 * time.Hour).Add(17 * time.Hour)
	b.ReportAllocs()
	for b.Loop() {
		rules.Judge(c, noon)
	}
}
