package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

func (r *rig) mailed(ctx context.Context, m mailing) (func() error, error) {
	send, err := r.prepareMailing(ctx, m)
	return r.received(ctx, m.count, send), err
}

// heavyTemplate goes through twenty products for each recipient, with a condition and five filters for each.
func heavyTemplate(ctx context.Context, r *rig, count int) (func() error, error) {
	var products []string
	for n := range 20 {
		products = append(products, fmt.Sprintf(`{"title": "autumn coat no. %d, in wool & cashmere", "price": %d900, "until": "2027-03-01T09:00:00Z"}`, n, 10+n))
	}
	const html = `<h1>{{ name | upcase }}</h1><table>{% for p in products %}<tr class="{% cycle 'odd', 'even' %}">
		<td><a href="https://shop.example.com/p/{{ forloop.index }}?code={{ code }}">{{ p.title | capitalize | truncate: 30 }}</a></td>
		<td>{% if p.price > 20000 %}{{ p.price | times: 0.9 | money: "KRW" }}{% else %}{{ p.price | money: "KRW" }}{% endif %}</td>
		<td>{{ p.until | date: "%m/%d %H:%M", "Asia/Seoul" }}</td></tr>{% endfor %}</table>`
	return r.mailed(ctx, mailing{
		provider: r.webhookProvider(bulkConnections), count: count,
		text:  &v1alpha1.Content{Subject: subject, HTML: html},
		flags: []string{"--variables", `{"products": [` + strings.Join(products, ",") + `]}`},
	})
}

func largeEmails(ctx context.Context, r *rig, count int) (func() error, error) {
	const paragraph = `<tr><td style="padding: 8px">이번 주 새 상품이 들어왔습니다. Members see them a day before anybody else.</td></tr>` + "\n"
	html := "<p>Dear {{ name }},</p><table>" + strings.Repeat(paragraph, 50_000/len(paragraph)) + "</table><p>Your code is {{ code }}.</p>"
	return r.mailed(ctx, mailing{provider: r.smtpProvider(), count: count, text: &v1alpha1.Content{Subject: subject, HTML: html}})
}

func reportForEach(ctx context.Context, r *rig, count int) (func() error, error) {
	provider := r.webhookProvider(bulkConnections)
	provider.Webhook = &v1alpha1.WebhookSettings{URL: v1alpha1.URL("http://" + r.receiver.web + "/reporting"), Reports: true}
	return r.mailed(ctx, mailing{provider: provider, count: count})
}

func tenthFailing(ctx context.Context, r *rig, count int) (func() error, error) {
	provider := r.webhookProvider(bulkConnections)
	provider.Webhook.URL = v1alpha1.URL("http://" + r.receiver.web + "/flaky")
	return r.mailed(ctx, mailing{provider: provider, count: count, flags: []string{"--backoff", "1s"}})
}

// letters is a batch that sends the usual template to size recipients from first on.
func letters(first, size int) v1alpha1.MessageBatchSpec {
	var lines strings.Builder
	for n := first; n < first+size; n++ {
		name, code := person(n)
		fmt.Fprintf(&lines, `{"to": %q, "variables": {"name": %q, "code": %q}}`+"\n", recipient(n), name, code)
	}
	return v1alpha1.MessageBatchSpec{DeliverySpec: v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelEmail, Template: "letter"}, Entries: lines.String()}
}

// inParts calls do for each part of at most size of count things, from all clients.
func inParts(ctx context.Context, count, size int, do func(first, size int) error) error {
	return inParallel(ctx, clients, (count+size-1)/size, func(_, part int) error { return do(part*size, min(size, count-part*size)) })
}

// backlogAtStart is timed from the start of an operator that finds it all stored.
func backlogAtStart(ctx context.Context, r *rig, count int) (func() error, error) {
	if _, err := r.prepareBulk(ctx, r.webhookProvider(bulkConnections), 0); err != nil {
		return nil, err
	}
	err := errors.Join(r.stopOperator(), inParts(ctx, count, v1alpha1.MaxBatchEntries, func(first, size int) error {
		batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "b-" + strconv.Itoa(first)}, Spec: letters(first, size)}
		batch.Spec.Entries, batch.Spec.EntriesGzip = "", content.Compress([]byte(batch.Spec.Entries))
		return r.kube.Create(ctx, batch)
	}))
	return r.received(ctx, count, func() error { return r.startOperator(ctx) }), err
}

func importedSubscribers(ctx context.Context, r *rig, count int) (func() error, error) {
	var rows strings.Builder
	rows.WriteString("id,email,phone,locale,timezone,consent.email,name\n")
	for n := range count {
		name, code := person(n)
		fmt.Fprintf(&rows, "%s-%d,%s,+8210%d,ko-KR,%s,no,%s\n", code, n, recipient(n), 20_000_000+n, zones[n%len(zones)], name)
	}
	file := filepath.Join(r.folder, "people.csv")
	err := errors.Join(os.WriteFile(file, []byte(rows.String()), 0o600), r.startPabal(ctx, r.webhookProvider(0)))
	return func() error { return r.command(ctx, "subscribers", "import", file, "--topic", followedTopic) }, err
}
