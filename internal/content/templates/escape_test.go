package templates_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/html"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var _ = Describe("Escaping", func() {
	const markup, escaped = `{"a": "<i>&\"'"}`, "&lt;i&gt;&amp;&#34;&#39;"

	DescribeTable("in html", renders(page), bySource,
		Entry(nil, `<p>{{ a }}</p>`, markup, "<p>"+escaped+"</p>"),
		Entry(nil, `{{ a | escape }} {{ a | escape | escape_once | downcase }}`, markup, escaped+" "+escaped),
		Entry(nil, `{% assign b = a | prepend: "<b>" %}{{ b }}`, markup, "<b>"+escaped),
		Entry(nil, `{% capture b %} <b>{{ a }}</b> {% endcapture %}{{ b | strip }}`, markup, "<b>"+escaped+"</b>"),
		Entry(nil, `{% capture b %}<b>{{ a }}{% endcapture %}{{ b | escape }}`, markup, "&lt;b&gt;"+escaped),
		Entry(nil, `{{ "x" | replace: "x", a }} {{ none | default: a }} {{ "%3C" | url_decode }}`, markup, escaped+" "+escaped+" &lt;"),
		Entry(nil, `{{ a | escape | newline_to_br }} {{ l | join: "<br>" }}`, `{"a": "<\r\n>", "l": ["<", ">"]}`, "&lt;<br />\n&gt; &lt;<br>&gt;"),
		Entry(nil, `<td width={{ none }} title={{ a }}><h{{ 2 }}>`, `{"a": "x y"}`, `<td width="" title=x&#32;y><h2>`),
		Entry(nil, `<a href="{{ a }}&amp;q={{ b }}">{{ a }}</a>`, `{"a": "https://a.example/?x=1&y=2", "b": "c&d"}`,
			`<a href="https://a.example/?x=1&amp;y=2&amp;q=c%26d">https://a.example/?x=1&amp;y=2</a>`),
		Entry(nil, `<img src="{{ a }}" style="color: {{ b }}">`, `{"a": "data:image/png;base64,AA==", "b": "#f00"}`,
			`<img src="data:image/png;base64,AA==" style="color: #f00">`),
		Entry(nil, `<script>{"a": "{{ a }}"}</script>{{ a }}`, `{"a": "\"<"}`, `<script>{"a": "\u0022\u003c"}</script>&#34;&lt;`),
		Entry(nil, `<!-- don't <style> -->{{ a }}`, markup, `<!-- don't <style> -->`+escaped),
	)

	It("is the same after long markup as after the same markup in short pieces", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 1))
		parts := []string{
			"<script>", "</script>", "<style>", "</style>", "<!--", "-->", "<!", "--", `<a href="`, `<td title=`, `<b title='`, `"`, `'`,
			"<", ">", ">", `">`, "<p>", "</p>", "{{ a }}", strings.Repeat("text ", 20), strings.Repeat("<br>", 30), strings.Repeat("<i>x</i>", 20),
		}
		rendered := 0
		for range 1500 {
			chosen := make([]string, 25)
			for i := range chosen {
				chosen[i] = parts[random.IntN(len(parts))]
			}
			source := strings.Join(chosen, "") + "{{ a }}"
			long, longErr := page(source, `{"a": "x<y"}`)
			short, shortErr := page(strings.Join(chosen, "{% assign unused = 1 %}")+"{{ a }}", `{"a": "x<y"}`)
			Expect(long).To(Equal(short), source)
			Expect(longErr == nil).To(Equal(shortErr == nil), source)
			if longErr == nil {
				rendered++
			}
		}
		Expect(rendered).To(BeNumerically(">", 300))
	})

	const script = `{"a": " JavaScript:s3cret()", "b": "java", "c": "script"}`
	DescribeTable("refuses in html", refuses(page), bySource,
		Entry(nil, `<a href="{{ a }}">`, script, "javascript:"),
		Entry(nil, `<A title='>' HREF = {{ a }}>`, script, "javascript:"),
		Entry(nil, `<a href="{{ b }}{{ c }}:f()">`, script, "javascript:"),
		Entry(nil, `<a href="javascript:f('{{ b }}')">`, script, "javascript:"),
		Entry(nil, `{% capture u %}{{ a | escape }}{% endcapture %}<a href="{{ u }}">`, script, "javascript:"),
		Entry(nil, `<!--[if mso]><v:rect href="{{ a }}"><![endif]-->`, script, "javascript:"),
		Entry(nil, `<iframe src="{{ a }}">`, `{"a": "data:text/html,s3cret"}`, "data:"),
		Entry(nil, `<a onclick="f('{{ b }}')">`, script, "event handler"),
		Entry(nil, `<{{ c }}>`, script, "name of a tag"),
		Entry(nil, `<a {{ b }}>`, script, "name of a tag"),
		Entry(nil, `<p style="color: {{ a }}">`, `{"a": "red; s3cret: 1"}`, "style"),
		Entry(nil, `<style>p { color: {{ a }} }</style>`, `{"a": "</style>s3cret"}`, "style"),
	)

	DescribeTable("in a url", renders(link), bySource,
		Entry(nil, `https://a.example/{{ a }}?q={{ a }}#{{ a }}`, `{"a": "x/y z?&"}`, "https://a.example/x%2Fy%20z%3F&?q=x%2Fy%20z%3F%26#x%2Fy%20z%3F%26"),
		Entry(nil, "{{ a }}\n", `{"a": "shop://orders/1?x=a%20b&y=c d"}`, "shop://orders/1?x=a%20b&y=c%20d"),
		Entry(nil, `{{ a | append: "/orders/" | append: b }}`, `{"a": "https://a.example/v1", "b": "1/2"}`, "https://a.example/v1/orders/1%2F2"),
		Entry(nil, `{{ a }}{{ b }}`, `{"a": "https://a.example", "b": "/orders/1"}`, "https://a.example/orders/1"),
		Entry(nil, `https://{{ a }}`, `{"a": "a.example/orders?id=1"}`, "https://a.example/orders?id=1"),
		Entry(nil, `https://{{ a }}.a.example/?q={{ b | url_encode }}`, `{"a": "seoul", "b": "x y+%"}`, "https://seoul.a.example/?q=x%20y%2B%25"),
		Entry(nil, `mailto:{{ a }}`, `{"a": "kim@a.example?bcc=x"}`, "mailto:kim@a.example%3Fbcc=x"),
	)

	DescribeTable("refuses in a url", refuses(link), bySource,
		Entry(nil, `{{ a }}`, script, "javascript:"),
		Entry(nil, `https://a.example{{ a }}`, `{"a": ".s3cret.example"}`, "change the host"),
		Entry(nil, `https://{{ a }}.a.example/`, `{"a": "s3cret.example/"}`, "change the host"),
		Entry(nil, `https://{{ a }}{{ b }}.a.example/`, `{"a": "s3cret.example", "b": "/"}`, "change the host"),
		Entry(nil, `https://a.example/users/{{ a }}/delete`, `{"a": ".."}`, "out of the path"),
	)

	It("keeps a subject on one line", func() {
		Expect(renderIn("", v1alpha1.Content{Subject: "Hi {{ a }}\n"}, `{"a": "<Kim>\r\nBcc: x\u2028y"}`)).To(
			HaveField("Subject", "Hi <Kim> Bcc: x y"))
	})

	It("gives real parsers back any value, in a structure that never changes", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		fragments := strings.Split(`<|>|"|'|&|&amp;| |=|/|?|#|%|%2F|\|+|:|@|-->|</p>|{{ a }}|{%|한|`+"`|\n|\t", "|")
		for range 200 {
			text := "v"
			for range random.IntN(8) {
				text += fragments[random.IntN(len(fragments))]
			}
			variables, err := json.Marshal(map[string]string{"a": text})
			Expect(err).NotTo(HaveOccurred())
			content, err := renderIn("", v1alpha1.Content{
				HTML: `<a title="{{ a }}" id='{{ a }}' class={{ a }} href="https://a.example/{{ a }}?q={{ a }}">{{ a }}</a>`,
				URL:  `https://a.example/{{ a }}?q={{ a }}`,
				Data: values(`{"a": "{{ a }}"}`),
			}, string(variables))
			Expect(err).NotTo(HaveOccurred())

			Expect(content.Data.Raw).To(MatchJSON(variables))
			parsed, err := url.Parse(content.URL)
			Expect(err).NotTo(HaveOccurred())
			Expect(parsed.Path).To(Equal("/" + text))
			Expect(parsed.Query()).To(Equal(url.Values{"q": {text}}))

			tokenizer := html.NewTokenizer(strings.NewReader(content.HTML))
			tokenizer.Next()
			Expect(tokenizer.Token().Attr).To(Equal([]html.Attribute{
				{Key: "title", Val: text}, {Key: "id", Val: text}, {Key: "class", Val: text}, {Key: "href", Val: content.URL},
			}))
			tokenizer.Next()
			Expect(tokenizer.Token().Data).To(Equal(text))
		}
	})
})
