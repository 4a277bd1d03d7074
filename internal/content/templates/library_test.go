package templates_test

import (
	"fmt"
	"os"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
)

var _ = Describe("Library", func() {
	var library *templates.Library
	BeforeEach(func() { library = templates.NewLibrary() })

	render := func(locale string, variables ...*v1alpha1.Values) (v1alpha1.Content, error) {
		return library.Render(namespace, "order", v1alpha1.ChannelEmail, locale, variables...)
	}
	putBody := func(name, layout, source string, required ...string) {
		s := spec(email("", v1alpha1.Content{Body: source}))
		s.Layout, s.Variables = layout, required
		library.Put(namespace, name, s)
	}

	It("follows a template as it arrives, breaks and leaves", func() {
		Expect(library.Check(namespace, "order")).To(MatchError(`MessageTemplate "order" does not exist.`))
		putBody("order", "", "fine")
		Expect(library.Check(namespace, "order")).To(Succeed())
		Expect(library.Check("other", "order")).To(MatchError(templates.ErrMissing))

		putBody("order", "", "\n{{ a | shout }}")
		Expect(render("")).Error().To(SatisfyAll(MatchError(templates.ErrBroken), MatchError(
			`MessageTemplate "order" does not compile: variants[0] (email), body, line 2: the filter "shout" is unknown.`)))

		library.Delete(namespace, "order")
		Expect(render("")).Error().To(MatchError(templates.ErrMissing))
	})

	It("fails a delivery on a channel that has no variant", func() {
		putBody("order", "", "fine")
		Expect(library.Render(namespace, "order", v1alpha1.ChannelSMS, "")).Error().To(SatisfyAll(
			MatchError(ContainSubstring(`no variant for the channel "sms"`)), Not(MatchError(templates.ErrMissing))))
	})

	It("refuses two variants for one channel and locale, however it is spelt", func() {
		s := spec(email("ko_kr", v1alpha1.Content{}), email("", v1alpha1.Content{}))
		s.DefaultLocale = "ko-KR"
		library.Put(namespace, "order", s)
		Expect(library.Check(namespace, "order")).To(MatchError(ContainSubstring("variants[1] (email, ko-KR) is a duplicate of variants[0]")))
	})

	DescribeTable("chooses a variant", func(locale, defaultLocale, want string, locales ...string) {
		s := &v1alpha1.MessageTemplateSpec{DefaultLocale: defaultLocale}
		for _, l := range locales {
			s.Variants = append(s.Variants, email(l, v1alpha1.Content{Body: "in " + l}))
		}
		library.Put(namespace, "order", s)
		Expect(render(locale)).To(HaveField("Body", "in "+want))
	},
		Entry("by its exact locale", "KO_kr", "en", "ko-KR", "en", "ko", "ko-KR"),
		Entry("by its language", "ko-KR", "en", "ko", "en", "ko-KP", "ko"),
		Entry("by its script", "zh-Hant-TW", "en", "zh-Hant", "en", "zh", "zh-Hant"),
		Entry("from another region", "ko", "en", "ko-KR", "en", "ko-KR"),
		Entry("by the default", "fr", "en", "en", "ko", "en"),
		Entry("by the default when none is asked for", "", "en-US", "en", "ko", "en"),
		Entry("that has no locale", "fr", "", "", "ko", ""),
		Entry("that comes first when nothing else fits", "fr", "", "ko", "ko", "en"),
	)

	Describe("variables", func() {
		It("lets later layers win by top-level name, and leaves the defaults as they were", func() {
			putBody("order", "", "{{ a }} {{ b.x }}{{ b.y }}{% assign a = 0 %}")
			defaults := values(`{"a": 1, "b": {"x": 2}}`)
			Expect(render("", defaults, nil, values(`{"b": {"y": 3}}`))).To(HaveField("Body", "1 3"))
			Expect(render("", defaults)).To(HaveField("Body", "1 2"))
			Expect(render("", defaults, nil, nil)).To(HaveField("Body", "1 2"))
			Expect(render("")).To(HaveField("Body", " "))
		})

		It("names a required one that is missing or null", func() {
			putBody("order", "", "text", "이름", "order.id")
			Expect(render("", values(`{"이름": null}`))).Error().To(MatchError(`MessageTemplate "order" needs the variable "이름", which is missing.`))
			Expect(render("", values(`{"이름": "", "order": {}}`))).Error().To(MatchError(ContainSubstring(`"order.id"`)))
			Expect(render("", values(`{"이름": "", "order": {"id": 0}}`))).To(HaveField("Body", "text"))
		})

		It("shows a recipient nothing of the one before, whether or not that could be read", func() {
			const source = `{{ a | json }}|{{ b.c | json }}`
			wide := `{"a": [` + strings.Repeat(`{"s3cret": 1},`, 40) + `1], "b": {"c": {"s3cret": 1}}}`
			for _, before := range []string{wide, strings.TrimSuffix(wide, "}")} {
				_, _ = body(source, before)
				Expect(body(source, `{"a": [{}, {"n": 1}], "b": {}}`)).To(Equal(`[{},{"n":1}]|null`))
				Expect(body(source, ``)).To(Equal(`null|null`))
			}
		})

		It("keeps concurrent recipients apart", func() {
			putBody("order", "", "{% capture x %}{{ n }}{% endcapture %}{{ x }}")
			var workers sync.WaitGroup
			for worker := range 4 {
				workers.Go(func() {
					defer GinkgoRecover()
					for i := range 100 {
						n := fmt.Sprint(worker*1000 + i)
						Expect(render("", values(`{"n":`+n+`}`))).To(HaveField("Body", n))
						putBody("other", "", n)
					}
				})
			}
			workers.Wait()
		})
	})

	Describe("layouts", func() {
		It("wraps html and text in the language of the text, and renders neither twice", func() {
			library.Put(namespace, "frame", spec(
				email("fr", v1alpha1.Content{HTML: "fr {{ content }}"}),
				email("ko", v1alpha1.Content{HTML: "<main>{{ content }}</main>{{ name }}", Body: "{{ content }} 끝"}),
			))
			s := spec(email("ko", v1alpha1.Content{HTML: "<b>{{ name }}</b>", Body: "plain"}))
			s.Layout = "frame"
			library.Put(namespace, "order", s)
			Expect(render("fr", values(`{"name": "<{{ 1 }}>", "content": "other"}`))).To(Equal(v1alpha1.Content{
				HTML: "<main><b>&lt;{{ 1 }}&gt;</b></main>&lt;{{ 1 }}&gt;", Body: "plain 끝",
			}))
		})

		It("nests, and asks for the variables of each", func() {
			putBody("order", "team", "text")
			putBody("team", "company", "({{ content }})", "content")
			putBody("company", "", "{{ brand }}[{{ content }}]", "brand")
			Expect(render("", values(`{"brand": "A"}`))).To(HaveField("Body", "A[(text)]"))
			Expect(render("")).Error().To(MatchError(ContainSubstring(`"company" needs the variable "brand"`)))
		})

		It("makes a template wait for a layout that is missing, circular or would drop its text", func() {
			putBody("order", "frame", "{{ content }}")
			Expect(library.Check(namespace, "order")).To(MatchError(templates.ErrMissing))
			for cause, put := range map[string]func(){
				"cycle":                func() { putBody("frame", "order", "{{ content }}") },
				"has no {{ content }}": func() { putBody("frame", "", "footer") },
				"does not compile":     func() { putBody("frame", "", "{% if a %}") },
			} {
				put()
				Expect(library.Check(namespace, "order")).To(SatisfyAll(MatchError(templates.ErrBroken), MatchError(ContainSubstring(cause))))
			}
		})
	})

	It("renders every string in data and touches nothing else", func() {
		content, err := renderIn("", v1alpha1.Content{Data: values(
			`{"{{k}}": [1.50, {"a" : "{{ v }}"}, "\u007b{ 1 }}"], "n": 12345678901234567890123, "t": true}`)}, `{"v": "\",\"x\":\"<\n"}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(string(content.Data.Raw)).To(Equal(
			`{"{{k}}": [1.50, {"a" : "\",\"x\":\"<\n"}, "1"], "n": 12345678901234567890123, "t": true}`))

		_, err = renderIn("", v1alpha1.Content{Data: values(`{"a": [0, {"b": "{{"}]}`)}, "")
		Expect(err).To(MatchError(ContainSubstring("data.a[1].b, line 1")))
	})

	It("fills in Alimtalk variables and links", func() {
		source := &v1alpha1.Alimtalk{
			Codes:   map[string]string{"agency": "{{ CODE }}"},
			Buttons: []v1alpha1.AlimtalkButton{{Name: "보기", Type: "WL", MobileURL: "https://a.example/{{ 이름 }}"}},
		}
		variables := `{"이름": "a/b", "n": 1e3, "ok": true, "none": null, "items": [1], "No.": "7"}`
		Expect(renderIn("ko", v1alpha1.Content{Alimtalk: source}, variables)).To(HaveField("Alimtalk", &v1alpha1.Alimtalk{
			Codes:     source.Codes,
			Variables: map[string]string{"이름": "a/b", "n": "1000", "ok": "true"},
			Buttons:   []v1alpha1.AlimtalkButton{{Name: "보기", Type: "WL", MobileURL: "https://a.example/a%2Fb"}},
		}))
		source.Variables = map[string]string{"금액": `{{ n | money: "KRW" }}`}
		Expect(renderIn("ko", v1alpha1.Content{Alimtalk: source}, variables)).To(
			HaveField("Alimtalk.Variables", map[string]string{"금액": "1,000원"}))
	})

	It("renders every variant of the sample", func() {
		file, err := os.Open("../../../config/samples/template.yaml")
		Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		decoder := yaml.NewYAMLToJSONDecoder(file)
		var layout, sample v1alpha1.MessageTemplate
		for _, t := range []*v1alpha1.MessageTemplate{&layout, &sample} {
			Expect(decoder.Decode(t)).To(Succeed())
			library.Put(namespace, t.Name, &t.Spec)
		}
		Expect(sample.Spec.Variants).NotTo(BeEmpty())
		for _, v := range sample.Spec.Variants {
			Expect(library.Render(namespace, sample.Name, v.Channel, v.Locale,
				values(`{"name": "Kim", "order": 1234, "item": "사과", "total": "32000"}`))).To(HaveField("Body", ContainSubstring("32,000")))
		}
	})
})
