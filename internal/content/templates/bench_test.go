package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
)

// BenchmarkRender renders about 1 KB for one recipient after another, over the same defaults.
func BenchmarkRender(b *testing.B) {
	const subject = "Order {{ order }}"
	text := "Hello {{ name }}, order {{ order }} has left {{ shop }}. " + strings.Repeat("Thank you for it. ", 52)
	defaults := values(`{"shop": "Pabal Mart", "base": "https://shop.example", "at": "2027-03-01T00:00:00Z", "products": [` +
		strings.Repeat(`{"title": "autumn coat, in wool & cashmere", "price": 25900},`, 19) + `{"title": "scarf", "price": 9900}]}`)
	entries := make([]*v1alpha1.Values, 1000)
	for i := range entries {
		entries[i] = values(fmt.Sprintf(`{"name": "Customer %d", "order": %d, "total": "%d"}`, i, 100000+i, 100*i))
	}
	for _, c := range []struct {
		name    string
		content v1alpha1.Content
	}{
		{"text", v1alpha1.Content{Subject: subject, Body: text}},
		{"html", v1alpha1.Content{Subject: subject, HTML: `<p>` + text + `</p><a href="{{ base }}/orders/{{ order }}">Track</a>`}},
		{"filters", v1alpha1.Content{Subject: subject, Body: text +
			`{% if total > 100 %}{{ total | money: "KRW" }}{% endif %} {{ at | date: "%F", "Asia/Seoul" }}`}},
		{"loop", v1alpha1.Content{Subject: subject, HTML: `<table>{% for p in products %}<tr class="{% cycle 'odd', 'even' %}">
			<td><a href="{{ base }}/p/{{ forloop.index }}?order={{ order }}">{{ p.title | capitalize | truncate: 30 }}</a></td>
			<td>{% if p.price > 20000 %}{{ p.price | times: 0.9 | money: "KRW" }}{% endif %}</td>
			<td>{{ at | date: "%m/%d %H:%M", "Asia/Seoul" }}</td></tr>{% endfor %}</table>`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			library := templates.NewLibrary()
			library.Put(namespace, "order", spec(email("en", c.content)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := library.Render(namespace, "order", v1alpha1.ChannelEmail, "en-US", defaults, entries[i%len(entries)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
