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
	Expect([]bool{usage.NeedsSubscriber(), usage.ReadsSubscriber("attributes"), usage.ReadsSubscriber("email")}).To(Equal([]bool{attributes || email, attributes, email}))
},
	Entry("nothing, for the word alone", "Dear subscriber", false, false),
	Entry("the field that it names", "{{ subscriber.attributes.name }}", true, false),
	Entry("all, by an index", `{{ subscriber["email"] }}`, true, true),
	Entry("all, under another name", "{% assign s = subscriber %}{{ s.email }}", true, true),
)

var _ = It("shows a digest only on the channels that read it in every language", func() {
	variant := func(channel v1alpha1.Channel, locale, body string) v1alpha1.TemplateVariant {
		return v1alpha1.TemplateVariant{Channel: channel, Locale: locale, Content: v1alpha1.Content{Body: body}}
	}
	library := templates.NewLibrary()
	library.Put("team", "t", &v1alpha1.MessageTemplateSpec{DefaultLocale: "en", Variants: []v1alpha1.TemplateVariant{
		variant("push", "en", "{{ digest.count }}"), variant("push", "ko", "{{ digest.count }}"),
		variant("sms", "en", "{{ digest.count }}"), variant("sms", "ko", "Hi"), variant("chat", "en", "Your digest"),
	}})
	usage, err := library.Usage("team", "t")
	Expect(err).NotTo(HaveOccurred())
	Expect([]bool{usage.ShowsDigest("push"), usage.ShowsDigest("sms"), usage.ShowsDigest("chat")}).To(Equal([]bool{true, false, false}))
})
