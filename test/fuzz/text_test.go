package fuzz_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"golang.org/x/net/html"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/content/templates"
	"github.com/pabal-dev/pabal/internal/delivery"
)

func render(text v1alpha1.Content, variables *v1alpha1.Values) (v1alpha1.Content, error) {
	library := templates.NewLibrary()
	library.Put("shop", "t", &v1alpha1.MessageTemplateSpec{Variants: []v1alpha1.TemplateVariant{{Channel: v1alpha1.ChannelEmail, Content: text}}})
	return library.Render("shop", "t", v1alpha1.ChannelEmail, "ko", variables)
}

// FuzzTemplates holds that whatever renders is content that a Message could hold, with a subject of one line.
func FuzzTemplates(f *testing.F) {
	const variables = `{"name": "김\n<b>", "total": "32000.5", "at": 1800000000, "items": [{"n": 2}, {"n": 1e3}], "none": null}`
	for _, source := range []string{
		`{{ name | josa: "을/를" | truncate: 3 | slice: -2, 1 }} {{ total | money: "KRW" }} {{ at | date: "%a %-d", "Asia/Seoul" }}`,
		`{% for i in items limit: 2 offset: 1 reversed %}{% cycle "a", "b" %}{{ i.n | divided_by: 3.0 | round: 2 }}{% else %}-{% endfor %}`,
		`{% capture x %}<a href="https://s/{{ name }}">{% endcapture %}{% case none %}{% when 1, nil %}{{ x }}{% endcase %}`,
		`{% assign l = items | map: "n" | sort | uniq %}{% if l contains 2 and l[0] <= total %}{{ l | json }}{% endif %}{% raw %}{{{% endraw %}`,
		`{% for a in (1..99999999999) %}{{ name | split: "" | join: name }}{% endfor %}`,
	} {
		f.Add(source, []byte(variables))
	}
	f.Fuzz(func(t *testing.T, source string, variables []byte) {
		if !utf8.ValidString(source) {
			return // The API server stores no such template.
		}
		for _, text := range []v1alpha1.Content{{Subject: source, Body: "x"}, {Body: source}, {HTML: source}, {URL: source, Body: "x"}} {
			if rendered, err := render(text, &v1alpha1.Values{Raw: variables}); err == nil {
				g := NewWithT(t)
				g.Expect(content.Validate(&v1alpha1.MessageSpec{
					To: "a@b.c", DeliverySpec: v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelEmail, Content: &rendered},
				})).To(BeEmpty())
				g.Expect(rendered.Subject).NotTo(MatchRegexp("[\r\n]"))
			}
		}
	})
}

// FuzzTemplateValues holds that no value adds a tag or an attribute, or makes a link run a script.
func FuzzTemplateValues(f *testing.F) {
	sources := []string{
		`<p title="{{ v }}" class='{{ v }}' id=a{{ v }}>{{ v }}</p>`, `<a href="{{ v }}">x</a>`, `<a href="https://s/{{ v }}?q={{ v }}">x</a>`,
		`<script>a = "{{ v }}"</script><b>`, `<!-- {{ v }} --><p style="color: {{ v }}">`, `<textarea>{{ v | newline_to_br | strip }}</textarea><b>`,
	}
	for i := range sources {
		f.Add(uint8(i), `"'></script><img src=x>-->`)
		f.Add(uint8(i), " java\tscript:alert(1)")
	}
	script := regexp.MustCompile(`(?i)^[\x00-\x20]*javascript:`)
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		g := NewWithT(t)
		markupWith := func(value string) (markup []string, err error) {
			variables, err := v1alpha1.NewValues(map[string]string{"v": value})
			g.Expect(err).NotTo(HaveOccurred())
			rendered, err := render(v1alpha1.Content{HTML: sources[int(which)%len(sources)]}, variables)
			for _, tag := range tagsOf(rendered.HTML) {
				markup = append(markup, "<"+tag.Data)
				for _, attribute := range tag.Attr {
					markup = append(markup, attribute.Key)
					g.Expect(attribute.Key == "href" && script.MatchString(asBrowsersRead(attribute.Val))).To(BeFalse(), rendered.HTML)
				}
			}
			return markup, err
		}
		if markup, err := markupWith(value); err == nil {
			g.Expect(markupWith("plain")).To(Equal(markup))
		}
	})
}

var (
	clickLink = regexp.MustCompile(`https://n\.example\.com/click/([\w-]+)/([\w-]+)`)
	pixel     = regexp.MustCompile(`<img src="https://n\.example\.com/open/([\w-]+)"[^>]*>`)
)

// FuzzLinkRewriter holds that a browser finds the same tags, and that each link still leads where it did.
func FuzzLinkRewriter(f *testing.F) {
	f.Add(`<body><a class=x HREF = 'https://s/?a=1&amp;b' href="x">a</a><area href=http://s/ /></body><a href="mailto:a@b">`)
	f.Add("<!-- <a href='https://s'> --><a data-pabal-untracked href=\"https://s\"><a/href=\"\nhttps://s/\tx\"><a href=\"https://s")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, links.Base) || text == "" {
			return
		}
		g, rewritten := NewWithT(t), tracked(text)
		g.Expect(pixel.FindAllString(rewritten, -1)).To(HaveLen(1))
		before, after := tagsOf(text), tagsOf(pixel.ReplaceAllString(rewritten, ""))
		g.Expect(after).To(HaveLen(len(before)))
		for i := range after {
			for j, attribute := range after[i].Attr {
				if parts := clickLink.FindStringSubmatch(attribute.Val); parts != nil {
					g.Expect(attribute.Key).To(Equal("href"))
					var of delivery.Reference
					of, after[i].Attr[j].Val, _ = tracker.Links.VerifyClick(parts[1], parts[2])
					g.Expect(of).To(Equal(reference))
					before[i].Attr[j].Val = asBrowsersRead(before[i].Attr[j].Val)
				}
			}
			g.Expect([]any{after[i].Data, after[i].Attr}).To(Equal([]any{before[i].Data, before[i].Attr}))
		}
	})
}

func asBrowsersRead(href string) string {
	return strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(strings.Trim(href, " \t\n\f\r"))
}

func tagsOf(text string) (tags []html.Token) {
	for tokens := html.NewTokenizer(strings.NewReader(text)); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken {
			tags = append(tags, token)
		}
	}
	return tags
}
