package content_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

var _ = Describe("SearchKeys", func() {
	DescribeTable("finds an address in another spelling", func(channel v1alpha1.Channel, stored, typed, region string) {
		Expect(content.SearchKeys(typed, region)).To(ContainElement(content.SearchKey(channel, stored, region)))
		Expect(content.SearchKeys(stored, region)).To(ContainElement(content.SearchKey(channel, stored, region)))
	},
		Entry("in capitals", v1alpha1.ChannelEmail, "Kim <Kim@example.com>", " KIM@EXAMPLE.COM", ""),
		Entry("with punctuation", v1alpha1.ChannelSMS, "+12025550123", "(202) 555-0123", "US"),
		Entry("in E.164", v1alpha1.ChannelSMS, "020 7946 0958", "+44 20 7946 0958", "GB"),
		Entry("for a Korean vendor with no region", v1alpha1.ChannelSMS, "010-1234-5678", "+821012345678", ""),
		Entry("as a Korean national number with no region", v1alpha1.ChannelSMS, "+821012345678", "010 1234 5678", ""),
		Entry("for Alimtalk in another region", v1alpha1.ChannelAlimtalk, "01012345678", "+821012345678", "DE"),
		Entry("of an email without a channel", v1alpha1.Channel(""), "Kim@Example.com", "kim@example.com", ""),
		Entry("of a number without a channel", v1alpha1.Channel(""), "010-1234-5678", "+821012345678", "KR"),
		Entry("when the number was invalid", v1alpha1.ChannelSMS, "010-123", "010 123", "KR"),
		Entry("when the email address was invalid", v1alpha1.ChannelEmail, "Kim@", "kim@", ""),
	)

	It("keeps the case of a token", func() {
		Expect(content.SearchKeys("abc:DEF", "")).NotTo(ContainElement(content.SearchKey(v1alpha1.ChannelPush, "ABC:def", "")))
	})
})

var _ = Describe("Fingerprint", func() {
	ofLine := func(defaults, line string) []byte {
		spec, err := content.DecodeSpec([]byte(defaults))
		Expect(err).NotTo(HaveOccurred())
		entry := content.ResolveLine(&spec.DeliverySpec, []byte(line))
		Expect(entry.Err).NotTo(HaveOccurred())
		return content.Fingerprint(&entry)
	}
	ofMessage := func(text string) []byte {
		spec, err := content.DecodeSpec([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		return content.Fingerprint(new(content.MessageEntry(&spec)))
	}

	It("is the same for a Message and an entry, however the request is written", func() {
		Expect(ofMessage(`{"channel": "sms", "to": "1", "template": "t", "cancel": true, "ttlAfterFinished": "1h",
			"sendAt": "2027-03-01T09:00:00+09:00", "variables": {"a": 1, "b": {"x": "<", "y": 2}, "c": "12345678901234567890"}}`)).
			To(Equal(ofLine(`{"channel": "sms", "template": "t", "variables": {"a": 0, "c": 12345678901234567890}}`,
				`{"to": "1", "priority": "normal", "sendAt": "2027-03-01T00:00:00Z", "variables": {"b": {"y": 2.0, "x": "\u003c"}, "a": 1}}`)))
	})

	It("is the same for a Notification, however its variables are written", func() {
		of := func(more string) []byte {
			spec, err := content.Decode[v1alpha1.NotificationSpec]([]byte(`{"type": "t", "to": {"topic": "a"}, ` + more + `}`))
			Expect(err).NotTo(HaveOccurred())
			return content.NotificationFingerprint(&spec)
		}
		Expect(of(`"variables": {"a": 1, "b": {"x": "<", "y": 9007199254740993}}`)).To(SatisfyAll(
			Equal(of(`"suspend": true, "variables": {"b": {"y": 9007199254740993, "x": "\u003c"}, "a": 1.0}`)),
			Not(Equal(of(`"variables": {"a": 1, "b": {"x": "<", "y": 9007199254740992}}`))),
		))
	})

	DescribeTable("tells requests apart", func(other string) {
		const defaults = `{"channel": "sms", "template": "t", "variables": {"n": 9007199254740993}}`
		Expect(ofLine(defaults, other)).NotTo(Equal(ofLine(defaults, `{"to": "1"}`)))
	},
		Entry("by address", `{"to": "2"}`),
		Entry("by the last digit of a number", `{"to": "1", "variables": {"n": 9007199254740992}}`),
		Entry("by text", `{"to": "1", "content": {"body": "t"}}`),
	)

	It("says nothing of a sensitive text", func() {
		Expect(ofLine(`{"sensitive": true, "channel": "sms", "variables": {"code": 1}}`, `{"to": "1", "content": {"body": "111111"}}`)).
			To(Equal(ofMessage(`{"sensitive": true, "channel": "sms", "to": "1", "content": {"body": "222222"}}`)))
	})

	It("encodes a batch's fallback once, and tells an entry that turns it off", func() {
		spec := &v1alpha1.MessageBatchSpec{Entries: `{"to": "1"}`}
		spec.Channel, spec.Template = v1alpha1.ChannelAlimtalk, "order"
		spec.Fallback = []v1alpha1.Fallback{{Channel: v1alpha1.ChannelSMS}}
		fingerprint := func() []byte { return content.BatchFingerprint(&spec.DeliverySpec, content.BatchEntries(spec)) }
		inherits := fingerprint()
		spec.Entries = `{"to": "1", "fallback": []}`
		Expect(fingerprint()).NotTo(Equal(inherits))

		spec.Entries = strings.Repeat(`{"to": "1"}`+"\n", 100)
		allocations := func() float64 {
			entries := content.BatchEntries(spec)
			return testing.AllocsPerRun(1, func() { content.BatchFingerprint(&spec.DeliverySpec, entries) })
		}
		short := allocations()
		spec.Fallback = slices.Repeat(spec.Fallback, 3)
		Expect(allocations()).To(BeNumerically("<", short+300))
	})

	It("covers every entry of a batch, and its text", func() {
		ofBatch := func(body, entries string) []byte {
			spec := &v1alpha1.MessageBatchSpec{Entries: entries}
			spec.Channel, spec.Content = v1alpha1.ChannelSMS, &v1alpha1.Content{Body: body}
			return content.BatchFingerprint(&spec.DeliverySpec, content.BatchEntries(spec))
		}
		Expect(ofBatch("a", `{"to": "1"}`+"\n"+`{"to": "2"}`)).To(SatisfyAll(
			Equal(ofBatch("a", `{"to":"1"}`+"\n\n"+`{"to":"2"}`)),
			Not(Equal(ofBatch("a", `{"to": "1"}`+"\n"+`{"to": "3"}`))),
			Not(Equal(ofBatch("b", `{"to": "1"}`+"\n"+`{"to": "2"}`))),
		))
	})
})
