package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"net/smtp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	bulkConnections = 64
	sender          = "news@example.com"
	subject         = "This week at the shop"
)

// letter is a kilobyte with a name and a code in it.
func letter(name, code string) string {
	return "Dear " + name + ",\n\n" + strings.Repeat("This week's new arrivals are in, and members see them a day before anybody else.\n", 12) +
		"\nYour code is " + code + ".\n"
}

// person is the nth row of the list. Codes are random, so that they compress no better than real ones.
func person(n int) (name, code string) {
	family := []string{"Kim", "Lee", "Park", "Choi", "Jung", "Kang", "Cho", "Yoon"}
	given := []string{"Minjun", "Seoyeon", "Doyun", "Haeun", "Jiho", "Sua", "Yejun", "Jiwoo", "Hajun"}
	random := rand.NewPCG(1, uint64(n)).Uint64()
	return family[random%8] + " " + given[(random>>8)%9], strconv.FormatUint(random>>24, 36)
}

// mailing is a list of count recipients, and what they are sent.
type mailing struct {
	provider v1alpha1.ChannelProviderSpec
	count    int
	// text is a template's, in place of the usual letter.
	text *v1alpha1.Content
	// flags are further ones of pabal send.
	flags []string
}

// prepareBulk starts Pabal, and returns what sends the usual letter to a list as users do and waits until all is recorded.
func (r *rig) prepareBulk(ctx context.Context, provider v1alpha1.ChannelProviderSpec, count int) (send func() error, err error) {
	return r.prepareMailing(ctx, mailing{provider: provider, count: count})
}

func (r *rig) prepareMailing(ctx context.Context, m mailing) (send func() error, err error) {
	channel, address, text := v1alpha1.ChannelEmail, recipient, letter
	if m.provider.APNs != nil {
		m.flags = append(m.flags, "--platform", string(v1alpha1.PlatformAPNs))
		channel, address, text = v1alpha1.ChannelPush, deviceToken, alert
	}
	m.text = cmp.Or(m.text, &v1alpha1.Content{Subject: subject, Body: text("{{ name }}", "{{ code }}")})
	list := filepath.Join(r.folder, "recipients.csv")
	file, err := os.Create(list)
	if err != nil {
		return nil, err
	}
	rows := bufio.NewWriter(file)
	fmt.Fprintln(rows, "to,name,code")
	for n := range m.count {
		name, code := person(n)
		fmt.Fprintf(rows, "%s,%s,%s\n", address(n), name, code)
	}
	template := &v1alpha1.MessageTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "letter"},
		Spec: v1alpha1.MessageTemplateSpec{Variables: []string{"name", "code"}, Variants: []v1alpha1.TemplateVariant{{
			Channel: channel, Content: *m.text,
		}}},
	}
	if err := errors.Join(rows.Flush(), file.Close(), r.kube.Create(ctx, template)); err != nil {
		return nil, err
	}
	return func() error {
		send := []string{"send", "--file", list, "--channel", string(channel), "--template", template.Name, "--wait"}
		return r.command(ctx, append(send, m.flags...)...)
	}, r.startPabal(ctx, m.provider)
}

func (r *rig) bulkRate(ctx context.Context, provider v1alpha1.ChannelProviderSpec, count int) (float64, error) {
	send, err := r.prepareBulk(ctx, provider, count)
	if err != nil {
		return 0, err
	}
	return r.receiver.rate(ctx, count, r.costed(count, send))
}

func bulkHTTP(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(100_000)
	if m.baseline, err = r.riverBulkRate(ctx, count); err != nil {
		return m, err
	}
	if m.pabal, err = r.bulkRate(ctx, r.webhookProvider(bulkConnections), count); err != nil {
		return m, err
	}
	m.notes, err = r.etcdWrites(ctx)
	return m, err
}

// A receiver that takes slowDelay needs many connections to be kept busy. Each side has the number that suits it best.
const (
	slowDelay       = 50 * time.Millisecond
	slowConnections = 1200
	slowWorkers     = 2000
)

func (r *rig) slowProvider() v1alpha1.ChannelProviderSpec {
	provider := r.webhookProvider(slowConnections)
	provider.Webhook.URL = v1alpha1.URL(r.receiver.slowURL(slowDelay))
	return provider
}

func bulkSlowHTTP(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(100_000)
	if m.baseline, err = r.riverBulkRateWith(ctx, count, slowWorkers, slowDelay); err != nil {
		return m, err
	}
	if m.pabal, err = r.bulkRate(ctx, r.slowProvider(), count); err != nil {
		return m, err
	}
	written, writesErr := r.etcdWrites(ctx)
	peak, peakErr := r.operatorPeakBytes()
	m.notes = fmt.Sprintf("%s The operator's memory reached %.0f MB.", written, peak/megabyte)
	return m, errors.Join(writesErr, peakErr)
}

func bulkSMTP(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(100_000)
	if m.baseline, err = r.receiver.rate(ctx, count, func() error { return bareSMTP(ctx, r.receiver.mail, count) }); err != nil {
		return m, err
	}
	river, err := r.riverBulkRate(ctx, count)
	if err != nil {
		return m, err
	}
	m.pabal, err = r.bulkRate(ctx, r.smtpProvider(), count)
	m.notes = fmt.Sprintf("River, over HTTP: %.0f a second; ratio %.2f.", river, m.pabal/river)
	return m, err
}

func (r *rig) smtpProvider() v1alpha1.ChannelProviderSpec {
	server := netip.MustParseAddrPort(r.receiver.mail)
	return v1alpha1.ChannelProviderSpec{
		Concurrency: bulkConnections,
		VendorSettings: v1alpha1.VendorSettings{SMTP: &v1alpha1.SMTPSettings{
			Host: server.Addr().String(), Port: int32(server.Port()), From: sender, TLS: "none",
		}},
	}
}

func bareSMTP(ctx context.Context, server string, count int) error {
	connections := make([]*smtp.Client, bulkConnections)
	for i := range connections {
		connection, err := smtp.Dial(server)
		if err != nil {
			return err
		}
		defer connection.Close()
		connections[i] = connection
	}
	return inParallel(ctx, len(connections), count, func(worker, n int) error {
		connection := connections[worker]
		if err := errors.Join(connection.Mail(sender), connection.Rcpt(recipient(n))); err != nil {
			return err
		}
		data, err := connection.Data()
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(data, "From: %s\nTo: %s\nSubject: %s\nDate: %s\nMessage-ID: <%d@example.com>\n\n%s",
			sender, recipient(n), subject, time.Now().Format(time.RFC1123Z), n, letter(person(n)))
		return errors.Join(err, data.Close())
	})
}

// criticalDuringBulk sends critical Messages through the provider that a bulk send keeps full.
func criticalDuringBulk(ctx context.Context, r *rig) (measurement, error) {
	const limit = 100
	count := scaled(100_000)
	send, err := r.prepareBulk(ctx, r.webhookProvider(bulkConnections), count)
	if err != nil {
		return measurement{}, err
	}
	return r.criticalDuring(ctx, send, count, count, limit)
}

// criticalDuring times critical Messages, to recipients from first on, while send reaches count others.
func (r *rig) criticalDuring(ctx context.Context, send func() error, first, count int, limit float64) (measurement, error) {
	var finished atomic.Bool
	created := map[int]time.Time{}
	var group errgroup.Group
	group.Go(func() error {
		defer finished.Store(true)
		return send()
	})
	group.Go(func() error {
		return paced(ctx, count, func(n int) (bool, error) {
			created[first+n] = time.Now()
			return !finished.Load(), r.kube.Create(ctx, newMessage(first+n, v1alpha1.PriorityCritical))
		})
	})
	if err := group.Wait(); err != nil {
		return measurement{}, err
	}
	if err := r.receiver.await(ctx, count+len(created)); err != nil {
		return measurement{}, err
	}
	seen, err := r.receiver.take(ctx, count+len(created))
	times := sinceCreation(created, seen)
	return measurement{
		pabal: percentile(times, 99), baseline: limit,
		notes: fmt.Sprintf("Of %d critical Messages: p50 %.1f ms, the slowest %.1f ms.", len(times), percentile(times, 50), percentile(times, 100)),
	}, err
}

func million(ctx context.Context, r *rig) (measurement, error) {
	const limit = 150
	rate, err := r.bulkRate(ctx, r.webhookProvider(bulkConnections), scaled(1_000_000))
	if err != nil {
		return measurement{}, err
	}
	written, err := r.etcdWrites(ctx)
	if err != nil {
		return measurement{}, err
	}
	peak, err := r.operatorPeakBytes()
	return measurement{
		pabal: peak / megabyte, baseline: limit,
		notes: fmt.Sprintf("%s %.0f messages a second.", written, rate),
	}, err
}
