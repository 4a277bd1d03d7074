package content_test

import (
	"reflect"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

var _ = Describe("an entry", func() {
	It("inherits every field of its batch but those that are the object's", func() {
		now := time.Now()
		defaults := v1alpha1.DeliverySpec{
			Channel: v1alpha1.ChannelPush, Template: "t", Locale: "ko", Email: &v1alpha1.EmailOptions{}, Provider: "p",
			Device: &v1alpha1.Device{Platform: v1alpha1.PlatformFCM}, Priority: v1alpha1.PriorityLow, Purpose: v1alpha1.PurposeMarketing,
			Category: "c", SendAt: v1alpha1.NewTime(now), ExpiresAt: v1alpha1.NewTime(now.Add(time.Hour)), Retry: &v1alpha1.Retry{},
			OnUnknownOutcome: v1alpha1.UnknownOutcomeFail, Fallback: []v1alpha1.Fallback{{Channel: v1alpha1.ChannelSMS}},
			IdempotencyKey: "k", Sensitive: true, Subscriber: "u1", NotificationType: "news",
		}
		var unset []string
		for field, value := range reflect.ValueOf(defaults).Fields() {
			if value.IsZero() {
				unset = append(unset, field.Name)
			}
		}
		Expect(unset).To(ConsistOf("Content", "Variables", "Cancel", "TTLAfterFinished"), "a new field needs a line in Resolve")
		entry := content.ResolveLine(&defaults, []byte(`{"to": "token"}`))
		Expect(entry.Err).NotTo(HaveOccurred())
		Expect(entry.DeliverySpec).To(Equal(defaults))
	})

	It("replaces the batch's template with its own content, and its fallbacks with none", func() {
		defaults := &v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelSMS, Template: "t", Fallback: []v1alpha1.Fallback{{Channel: v1alpha1.ChannelEmail}}}
		entry := content.ResolveLine(defaults, []byte(`{"to": "x", "content": {"body": "own"}, "fallback": []}`))
		Expect(entry).To(SatisfyAll(HaveField("Err", BeNil()), HaveField("Template", ""), HaveField("Fallback", BeEmpty())))
	})

	DescribeTable("names what is wrong with it",
		func(line, cause string) {
			defaults := &v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelEmail, Content: &v1alpha1.Content{Body: "x"}}
			entry := content.ResolveLine(defaults, []byte(line))
			err := entry.Err
			if err == nil {
				_, err = entry.Address(0, "")
			}
			if err == nil {
				_, err = entry.Text(0, "team", nil, nil)
			}
			Expect(err).To(MatchError(ContainSubstring(cause)))
		},
		Entry("two addresses", `{"to": "a@example.com", "to": "b@example.com"}`, `duplicate field "to"`),
		Entry("another case", `{"To": "a@example.com"}`, `unknown field "To"`),
		Entry("a bare address", `a@example.com`, "JSON"),
		Entry("its own sensitivity", `{"to": "a@example.com", "sensitive": true}`, "set it on the batch"),
		Entry("a bad cc", `{"to": "a@example.com", "email": {"cc": ["b@example.com", "c"]}}`, "email.cc[1]"),
		Entry("a header in a filename", `{"to": "a@example.com", "email": {"attachments": [{"filename": "a\r\nX: y", "data": ""}]}}`, "filename"),
		Entry("a header in a media type", `{"to": "a@example.com", "email": {"attachments": [{"filename": "a", "contentType": "a/b\r\nX: y", "data": ""}]}}`, "contentType"),
	)

	It("is read alike from a clean list and from one with a BOM, CRLF and blank lines", func() {
		lines := [][]byte{[]byte(`{"to": "a"}`), []byte(`{"to": "b"}`)}
		const saved = "\ufeff{\"to\": \"a\"}\r\n\r\n  {\"to\": \"b\"}"
		Expect(content.Lines(&v1alpha1.MessageBatchSpec{Entries: saved})).To(Equal(lines))
		Expect(content.Lines(&v1alpha1.MessageBatchSpec{EntriesGzip: content.Compress([]byte(saved))})).To(Equal(lines))
	})
})
