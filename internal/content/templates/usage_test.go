package templates_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
)

var _ = DescribeTable("What a template may read of a subscriber", func(body string, attributes, email bool) {
	library := templates.NewLibrary()
	library.Put("team", "t", &v1alpha1.MessageTemplateSpec{Variants: []v1alpha1.TemplateVariant{{Channel: "sms", Content: v1alpha1.Content{Body: body}}}})
	usage, err := library.Usage("team", "t")
	Expect(err).NotTo(HaveOccurred())
	Expect([]bool{usage.Subscriber, usage.ReadsSubscriber("attributes"), usage.ReadsSubscriber("email")}).To(Equal([]bool{attributes || email, attributes, email}))
},
	Entry("nothing, for the word alone", "Dear subscriber", false, false),
	Entry("the field that it names", "{{ subscriber.attributes.name }}", true, false),
	Entry("all, by an index", `{{ subscriber["email"] }}`, true, true),
	Entry("all, under another name", "{% assign s = subscriber %}{{ s.email }}", true, true),
)
