package providers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
)

var _ = Describe("a receipt URL", func() {
	DescribeTable("joins the data, which others share, and can be taken out again", func(own, want string) {
		data := &v1alpha1.Values{Raw: []byte(own)}
		request := &providers.Request{Content: v1alpha1.Content{Body: "Hi", Data: data}}
		request.AddReceipt("https://n.example.com/r")
		Expect(string(request.Content.Data.Raw)).To(Equal(want))
		Expect(string(data.Raw)).To(Equal(own))
		Expect(request.WithoutReceipt()).To(Equal(&providers.Request{Content: v1alpha1.Content{Body: "Hi", Data: data}}))
	},
		Entry(nil, ``, `{"receiptURL":"https://n.example.com/r"}`),
		Entry(nil, "{ \n}\n", `{"receiptURL":"https://n.example.com/r"}`),
		Entry(nil, `{"n": 12345678901234567890}`, `{"receiptURL":"https://n.example.com/r","n": 12345678901234567890}`),
		Entry(nil, `{"a":{"receiptURL":1}}`, `{"receiptURL":"https://n.example.com/r","a":{"receiptURL":1}}`),
		Entry(nil, `{"receiptURL":null}`, `{"receiptURL":null}`),
	)

	It("does not make a notification of nothing", func() {
		request := &providers.Request{Content: v1alpha1.Content{HTML: "<p>Hi</p>"}}
		request.AddReceipt("https://n.example.com/r")
		Expect(request.Content.Data).To(BeNil())
	})
})
