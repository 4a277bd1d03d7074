package templates_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
)

var _ = Describe("Liquid", func() {
	DescribeTable("runs tags", renders(body), bySource,
		Entry(nil, `{{ 이름 }}님 {{ 주문.번호 }} {{ 이름.size }}`, `{"이름": "김민수", "주문": {"번호": 7}}`, "김민수님 7 3"),
		Entry(nil, `{{ 가 }}`, `{"\u1100\u1161": 1}`, "1"),
		Entry(nil, `{{ a }}`, `{"a": "{{ b }} <&>", "b": 1}`, "{{ b }} <&>"),
		Entry(nil, "a \n{%- if true -%}\n b {{- c -}} \n{%- endif %} d", `{"c": " c "}`, "ab c  d"),
		Entry(nil, "{{ a\n | upcase\n}}{{-1}}{{ -1 }}", `{"a": "x"}`, "X1-1"),
		Entry(nil, "{{ a | join: '\n' }}", `{"a": [1, 2]}`, "1\n2"),
		Entry(nil, `{% raw %}{{ {%{% endraw %}{% comment %}{{ {% endcomment %}{{ 1 }}`, ``, "{{ {%1"),
		Entry(nil, `{% for i in (1..n) reversed offset: 1 limit: 3 %}{{ i }}{% cycle "a", "b" %}{% endfor %}`, `{"n": "9"}`, "4a3b2a"),
		Entry(nil, `{% for i in a %}{% if i == 2 %}{% continue %}{% elsif i == 4 %}{% break %}{% endif %}{{ forloop.index }}{% endfor %}`, `{"a": [1,2,3,4,5]}`, "13"),
		Entry(nil, `{% for i in a cols: 2 %}x{% else %}none{% endfor %}`, ``, "none"),
		Entry(nil, `{% for p in o %}{{ p[0] }}={{ p.last }} {% endfor %}`, `{"o": {"b": 2, "a": 1}}`, "a=1 b=2 "),
		Entry(nil, `{% case n %}{% when 1, 2 %}few{% when 3 or 4 %}more{% else %}many{% endcase %}`, `{"n": "4"}`, "more"),
		Entry(nil, `{% case false %}{% when (a and 1) %}no{% endcase %}`, `{"a": ""}`, "no"),
		Entry(nil, `{% capture c %}ab{% endcapture %}{{ c.first | default: "none" }} {{ o.first }}`, `{"o": {"first": 1}}`, "none 1"),
		Entry(nil, `{{ a | plus: (b | times: (c | minus: 1)) | append: "!" }}`, `{"a": 1, "b": 2, "c": 4}`, "7!"),
		Entry(nil, `{% unless a %}no{% else %}yes{% endunless %}`, ``, "no"),
		Entry(nil, `{{ a[i] }} {{ a[-1].size }} {{ o["x y"] }} {{ o.size }}`, `{"a": [1, "two"], "i": "0", "o": {"x y": 3, "size": "XL"}}`, "1 3 3 XL"),
	)

	DescribeTable("takes the branch that the author expects", func(condition, variables string, want bool) {
		Expect(body("{% if "+condition+" %}true{% else %}false{% endif %}", variables)).To(Equal(fmt.Sprint(want)))
	}, bySource,
		Entry(nil, `a > 100`, `{"a": "150"}`, true),
		Entry(nil, `100 <= a`, `{"a": " 99.5"}`, false),
		Entry(nil, `a < b`, `{"a": "9", "b": "10"}`, true),
		Entry(nil, `a < "2027-03-01"`, `{"a": "2027-02-28"}`, true),
		Entry(nil, `a == 1.5`, `{"a": "1.50"}`, true),
		Entry(nil, `a == "7"`, `{"a": "007"}`, false),
		Entry(nil, `a != 7`, `{"a": "n/a"}`, true),
		Entry(nil, `a > 9007199254740992`, `{"a": 9007199254740993}`, true),
		Entry(nil, `a > 0`, `{}`, false),
		Entry(nil, `a`, `{"a": "FALSE"}`, false),
		Entry(nil, `a and a > 1`, `{"a": ""}`, false),
		Entry(nil, `a == true`, `{"a": "TRUE"}`, true),
		Entry(nil, `a == blank and b == empty and c != blank and d == blank`, `{"a": " ", "b": [], "c": 0}`, true),
		Entry(nil, `a == nil`, `{"a": false}`, false),
		Entry(nil, `a contains 2 and b contains "> 1"`, `{"a": ["1", "2"], "b": "x > 1"}`, true),
		Entry(nil, `true or false and false`, ``, true),
		Entry(nil, `(true or false) and false`, ``, false),
	)

	DescribeTable("keeps every digit", renders(body), bySource,
		Entry(nil, `{{ a | join: " " }}`, `{"a": [9007199254740993, 12345678901234567890123, 0.1234567890123456789, 19.90, 1e-7, 2.5e7, 1e21]}`,
			"9007199254740993 12345678901234567890123 0.1234567890123456789 19.90 0.0000001 25000000 1000000000000000000000"),
		Entry(nil, `{{ a | json }}`, `{"a": [1.5, 12345678901234567890123]}`, `[1.5,"12345678901234567890123"]`),
		Entry(nil, `{{ a | plus: 1 }} {{ a | append: "" }}`, `{"a": 9223372036854775807}`, "9223372036854775808 9223372036854775807"),
		Entry(nil, `{{ 0.1 | plus: 0.2 }} {{ a | times: 1.1 }} {{ a | minus: "150" }}`, `{"a": "150"}`, "0.3 165 0"),
		Entry(nil, `{{ 7 | divided_by: "2" }} {{ 7 | divided_by: 2.0 }} {{ 2 | times: 1.0 | divided_by: 3 }}`, ``, "3 3.5 0.6666666666666667"),
		Entry(nil, `{{ 1.005 | round: 2 }} {{ 1250 | round: -2 }} {{ 0.001 | ceil }} {{ -0.001 | floor }} {{ -0.2 | round }}`, ``, "1.01 1300 1 -1 0"),
		Entry(nil, `{{ -3 | abs }} {{ "3" | at_least: 5 }} {{ 3 | at_most: 5 }}`, ``, "3 5 3"),
	)

	DescribeTable("tells apart uses of a filter that differ in one thing", renders(body), bySource,
		Entry(nil, `{{ 7 | plus: 2 }} {{ 7 | minus: 2 }} {{ 7 | plus: 3 }} {{ 8 | plus: 2 }} {{ 7 | plus: 2 }}`, ``, "9 5 10 10 9"),
		Entry(nil, `{{ a | truncate: 4 }} {{ a | truncate: 4, none }} {{ a | truncate: 4, "!" }}`, `{"a": "abcdef"}`, "a... abcd abc!"),
	)

	It("writes one amount in each variant's own way, and the present anew each time", func() {
		const source = `{{ 1234.5 | money: "EUR" }}`
		Expect(renderIn("de", v1alpha1.Content{Body: source}, "")).To(HaveField("Body", "1.234,50 €"))
		Expect(renderIn("en", v1alpha1.Content{Body: source}, "")).To(HaveField("Body", "€1,234.50"))

		library := templates.NewLibrary()
		library.Put(namespace, "clock", spec(email("en", v1alpha1.Content{Body: `{{ " now" | date: "%s%L" }}`})))
		shown := map[string]bool{}
		Eventually(func() (map[string]bool, error) {
			text, err := library.Render(namespace, "clock", v1alpha1.ChannelEmail, "en")
			shown[text.Body] = true
			return shown, err
		}, "10s").Should(HaveLen(5))
	})

	It("calculates with integers as math/big does", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 100 {
			a, b := big.NewInt(random.Int64()-random.Int64()), big.NewInt(1+random.Int64N(1<<random.IntN(63)))
			quotient, rest := new(big.Int).DivMod(a, b, new(big.Int))
			Expect(body(`{{ a | times: b }} {{ a | divided_by: b }} {{ a | modulo: b }}`, fmt.Sprintf(`{"a": %v, "b": "%v"}`, a, b))).To(
				Equal(fmt.Sprint(new(big.Int).Mul(a, b), quotient, rest)))
		}
	})

	DescribeTable("has the usual filters", renders(body), bySource,
		Entry(nil, `{{ a | capitalize | truncate: 5, "…" | replace: "l", "L" | prepend: 1 }}`, `{"a": "hello there"}`, "1HeLL…"),
		Entry(nil, `{{ a | default: "x" }} {{ b | default: "x" }} {{ b | default: "x", allow_false: true }} {{ 0 | default: 1 }}`, `{"a": "", "b": false}`, "x x false 0"),
		Entry(nil, `{{ a | split: "," | uniq | sort | reverse | join: "+" }}`, `{"a": "10,9,10,100"}`, "100+10+9"),
		Entry(nil, `{{ a | where: "k", 1 | map: "n" | first }} {{ a | sum: "n" }} {{ a | where: "on" | size }}`, `{"a": [{"k": "2", "n": 0.1, "on": true}, {"k": "1", "n": "0.2"}]}`, "0.2 0.3 1"),
		Entry(nil, `{{ a | sort_natural | concat: b | compact | slice: 1, 2 | join }} {{ n | slice: -4, 4 }}`, `{"a": ["B", "a"], "b": [null, "c"], "n": 1012345678}`, "B c 5678"),
		Entry(nil, `{{ a | escape }} {{ a | url_encode }}`, `{"a": "<a b>"}`, "&lt;a b&gt; %3Ca+b%3E"),
	)

	DescribeTable("writes in the variant's language", func(locale, source, want string) {
		Expect(renderIn(locale, v1alpha1.Content{Body: source}, "")).To(HaveField("Body", want))
	}, bySource,
		Entry(nil, "ko", `{{ "1234567" | money: "KRW" }} {{ -1500 | money: "krw" }} {{ 1500.25 | number }}`, "1,234,567원 -1,500원 1,500.25"),
		Entry(nil, "en", `{{ 1234.5 | money: "USD" }} {{ 1234.5 | money: "KRW" }} {{ 2 | number: 1 }}`, "$1,234.50 ₩1,235 2.0"),
		Entry(nil, "en", `{{ "123456789012345678901234567890" | number }}`, "123,456,789,012,345,678,901,234,567,890"),
		Entry(nil, "de", `{{ 1234.5 | money: "EUR" }}`, "1.234,50 €"),
		Entry(nil, "en", `{{ "2027-03-14T07:30:00Z" | date: "%F %R %Z", "America/New_York" }}`, "2027-03-14 03:30 EDT"),
		Entry(nil, "en", `{{ "2027-03-01" | date: "%b %-d", "America/New_York" }} {{ 20270301 | date: "%F" }}`, "Mar 1 2027-03-01"),
		Entry(nil, "en", `{{ "2027-03-01T09:00:00+09:00" | date: "%R" }} {{ 1803859200 | date: "%F %R %Z" }}{{ none | date: "%F" }}`, "09:00 2027-03-01 00:00 UTC"),
		Entry(nil, "ko", `{{ 1803859200000 | date: "%-m월 %-d일(%a) %p %-I시", "Asia/Seoul" }}`, "3월 1일(월) 오전 9시"),
		Entry(nil, "en", `{% for n in (0..2) %}{{ n | pluralize: "item", "items" }} {% endfor %}{{ "1.5" | pluralize: "a", "b" }}`, "items item items b"),
		Entry(nil, "ru", `{% for n in (20..22) %}{{ n | pluralize: "файл", "файлов", few: "файла" }} {% endfor %}`, "файлов файл файла "),
		Entry(nil, "ko", `{{ "사과" | josa: "이/가" }} {{ "주문" | josa: "를" }} {{ "'책'" | josa: "와/과" }}`, "사과가 주문을 '책'과"),
		Entry(nil, "ko", `{{ "서울" | josa: "으로/로" }} {{ "주문" | josa: "로" }} {{ "서울" | josa: "는" }}`, "서울로 주문으로 서울은"),
		Entry(nil, "ko", `{{ 17 | josa: "로" }} {{ 10 | josa: "가" }} {{ "SMS" | josa: "을" }} {{ "Kim" | josa: "이" }}`, "17로 10이 SMS를 Kim이(가)"),
		Entry(nil, "ko", "{{ '\u1100\u1161\u11a8' | josa: '가' }}", "각이"),
	)

	DescribeTable("refuses what does not compile, with its line", func(source, cause string) {
		_, err := body("first\n{{ 1\n}}"+source, "")
		Expect(err).To(SatisfyAll(MatchError(templates.ErrBroken), MatchError(ContainSubstring("body, line 3: "+cause))))
	}, EntryDescription("%.40[1]s"),
		Entry(nil, `{% include "footer" %}`, `the tag "include" is not supported`),
		Entry(nil, `{% if false %}{% render "footer" %}{% endif %}`, `the tag "render" is not supported`),
		Entry(nil, `{% assign a = b | raw %}`, `the filter "raw" is unknown`),
		Entry(nil, `{% if (a | nope) %}{% endif %}`, `the filter "nope" is unknown`),
		Entry(nil, `{{ a | _own }}`, `the filter "_own" is unknown`),
		Entry(nil, `{{ a | money }}`, `the filter "money" needs an argument`),
		Entry(nil, `{{ name }`, `{{ is not closed`),
		Entry(nil, `{{ }}`, `{{ }} holds no expression`),
		Entry(nil, `{% # note %}`, `{% %} holds no tag`),
		Entry(nil, `{% comment %} rest`, `comment is not closed`),
		Entry(nil, `{% if a %}`, `unterminated "if" block`),
		Entry(nil, `{% endfor %}`, `endfor not inside`),
		Entry(nil, `{% if a %}{% else if b %}{% endif %}`, `else comes last`),
		Entry(nil, `{% break %}`, `break is outside a loop`),
		Entry(nil, `{{ a b }}`, `the expression is not valid`),
		Entry(nil, `{{ “a” }}`, `the expression is not valid`),
		Entry(nil, `{{ %assign a = 1 }}`, `the expression is not valid`),
		Entry(nil, `{{ 99999999999999999999 }}`, `the expression is not valid`),
		Entry(nil, strings.Repeat(`{{{%a%}`, 50_000)+"}}", `{{ is not closed by }} within the limit`),
	)

	DescribeTable("fails one delivery without repeating its values", refuses(body), bySource,
		Entry(nil, "\n{% if a > 100 %}{% endif %}", `{"a": "s3cret"}`, "body, line 2: a number is needed"),
		Entry(nil, `{% if a == 1500 %}{% endif %}`, `{"a": "1,500"}`, "a number is needed"),
		Entry(nil, `{% if a < 100 %}{% endif %}`, `{"a": ""}`, "missing or empty"),
		Entry(nil, `{{ a | money: "KRW" }}`, `{}`, "missing or empty"),
		Entry(nil, `{{ a | plus: 1 }}`, `{"a": "s3cret"}`, "filter plus: a number is needed"),
		Entry(nil, `{{ 1 | divided_by: a }}`, `{"a": 0}`, "division by zero"),
		Entry(nil, `{{ "x" | truncate: a }}`, `{"a": "s3cret"}`, "filter truncate"),
		Entry(nil, `{{ a | slice: 2, -9 }}`, `{"a": "s3cret"}`, "filter slice"),
		Entry(nil, `{{ a | date: "%F" }}`, `{"a": "s3cret"}`, "not a time"),
		Entry(nil, `{{ "now" | date: "%F", "Local" }}`, ``, "time zone"),
		Entry(nil, `{{ a | number: 2 }}`, `{"a": 1e45}`, "more digits than can be formatted"),
		Entry(nil, `{{ 1 | money: a }}`, `{"a": "s3cret"}`, "ISO 4217"),
		Entry(nil, `{{ a }}`, `{"a": {"b": "s3cret"}}`, "an object is not text"),
		Entry(nil, `{{ a }}`, `{"a": s3cret}`, "not a JSON object"),
	)

	long := `{"a": "` + strings.Repeat("x", 100_000) + `"}`
	DescribeTable("bounds its work", refuses(body), bySource,
		Entry(nil, `{% for i in (1..9000000000000) %}{% endfor %}`, ``, "limit of 250000 steps"),
		Entry(nil, `{{ (-9223372036854775807..9223372036854775807) | join }}`, ``, "limit of 250000 steps"),
		Entry(nil, `{% assign l = (1..999) %}{% for i in l %}{% for j in l %}{% for k in l %}{% endfor %}{% endfor %}{% endfor %}`, ``, "limit of 250000 steps"),
		Entry(nil, `{% for i in (1..99) %}{% assign a = a | append: a %}{% endfor %}`, `{"a": "x"}`, "limit of 16 MiB"),
		Entry(nil, `{% for i in (1..99) %}{% capture a %}{{ a }}{{ a }}{% endcapture %}{% endfor %}`, ``, "limit of 16 MiB"),
		Entry(nil, `{% for i in (1..99) %}{% assign a = a | concat: a %}{% endfor %}`, `{"a": [1]}`, "limit of 16 MiB"),
		Entry(nil, `{% for i in (1..99) %}{% assign a = a | times: a %}{% endfor %}`, `{"a": 3}`, "limit of 100 digits"),
		Entry(nil, `{{ a | replace: "", a }}`, long, "limit of 16 MiB"),
		Entry(nil, `{{ (1..9999) | join: a }}`, long, "limit of 16 MiB"),
		Entry(nil, `{{ a }}{{ a }}{{ a }}`, long, "limit of 262144 characters"),
		Entry(nil, `{{ "now" | date: "%999999Y" }}`, ``, "padding"),
		Entry(nil, `{{ a }}`, `{"a": "`+strings.Repeat("x", 1<<20)+`"}`, "limit of 1 MiB"),
	)

	It("has room for a receipt of a thousand rows", func() {
		rows := strings.Repeat(`{"name": "사과", "price": "1500", "count": 2},`, 1000)
		Expect(page(`{% for row in rows %}<tr><td>{{ forloop.index }}/{{ rows.size }}</td><td>{{ row.name }}</td>`+
			`<td>{% if row.count > 1 %}{{ row.price | times: row.count | money: "KRW" }}{% endif %}</td></tr>{% endfor %}`,
			`{"rows": [`+strings.TrimSuffix(rows, ",")+`]}`)).To(HaveSuffix("<td>1000/1000</td><td>사과</td><td>₩3,000</td></tr>"))
	})
})
