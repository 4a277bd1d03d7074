package content_test

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

var _ = Describe("A fingerprint", func() {
	specOf := func(fields string) *v1alpha1.MessageSpec {
		spec, err := content.DecodeSpec([]byte(`{"channel": "push", "to": "token", ` + fields + `}`))
		Expect(err).NotTo(HaveOccurred())
		return &spec
	}

	DescribeTable("tells what asks for the same", func(a, b string, same bool) {
		stored := content.MessageEntry(specOf(b))
		Expect(bytes.Equal(content.MessageFingerprint(specOf(a)), content.Fingerprint(&stored))).To(Equal(same))
	},
		Entry("with the defaults spelled out", `"template": "t"`, `"template": "t", "priority": "normal", "variables": {}, "cancel": true`, true),
		Entry("with variables in another order", `"variables": {"a": 1.0, "b": {"x": "\u0041", "y": 2}}`, `"variables": {"b": {"y": 2, "x": "A"}, "a": 1}`, true),
		Entry("with data in another order", `"content": {"data": {"a": 1e2, "b": 2}}`, `"content": {"data": {"b": 2, "a": 100}}`, true),
		Entry("with a fallback's data in another order",
			`"fallback": [{"channel": "sms", "content": {"data": {"a": 1, "b": 2}}}]`, `"fallback": [{"channel": "sms", "content": {"data": {"b": 2, "a": 1}}}]`, true),
		Entry("with a long number quoted", `"variables": {"n": 123456789012345678901}`, `"variables": {"n": "123456789012345678901"}`, true),
		Entry("with another sensitive text", `"sensitive": true, "variables": {"code": 1}`, `"sensitive": true, "variables": {"code": 2}`, true),
		Entry("not with another variable", `"variables": {"n": 1}`, `"variables": {"n": "1"}`, false),
		Entry("not with another last digit", `"variables": {"n": 9007199254740993}`, `"variables": {"n": 9007199254740992}`, false),
		Entry("not with other data", `"content": {"data": {"a": 1}}`, `"content": {"data": {"a": 2}}`, false),
		Entry("not with another priority", `"template": "t"`, `"template": "t", "priority": "high"`, false),
	)

	It("is the same for a Message and for an entry that takes the rest from its batch", func() {
		entry := content.ResolveLine(&specOf(`"template": "t", "variables": {"a": 1, "b": 0}`).DeliverySpec, []byte(`{"to": "token", "variables": {"b": 2}}`))
		Expect(content.Fingerprint(&entry)).To(Equal(content.MessageFingerprint(specOf(`"template": "t", "variables": {"a": 1, "b": 2}`))))
	})
})
