package main

import (
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns"
	"github.com/pabal-dev/pabal/providers/smtp"
	"github.com/pabal-dev/pabal/providers/webhook"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == receiverCommand {
		serveReceiver()
		return
	}
	m.Run()
}

// BenchmarkSend reports the processor time of one send through a provider alone,
// and apart from it the receiver's. Unlike a rate, that holds on a busy machine.
func BenchmarkSend(b *testing.B) {
	r := &rig{}
	must(b, r.startReceiver())
	b.Cleanup(func() { must(b, r.cleanups[0]()) })
	pushProvider, pushSecret, err := r.pushAccount()
	must(b, err)

	text := v1alpha1.Content{Subject: subject, Body: letter(person(0))}
	korean, markup := newsletter("이번 주 신상품이 들어왔습니다. 회원은 하루 먼저 볼 수 있습니다."), newsletter("신상품")
	for _, c := range []struct {
		name    string
		vendor  providers.Vendor
		spec    v1alpha1.ChannelProviderSpec
		content v1alpha1.Content
	}{
		{"webhook", webhook.Vendor, r.webhookProvider(bulkConnections), text},
		{"webhook-50ms", webhook.Vendor, r.slowProvider(), text},
		{"webhook-50KB", webhook.Vendor, r.webhookProvider(bulkConnections), korean},
		{"smtp", smtp.Vendor, r.smtpProvider(), text},
		{"smtp-50KB-korean", smtp.Vendor, r.smtpProvider(), korean},
		{"smtp-50KB-markup", smtp.Vendor, r.smtpProvider(), markup},
		{"apns", apns.Vendor, pushProvider, v1alpha1.Content{Subject: subject, Body: alert(person(0))}},
	} {
		config, address := providers.Config{Spec: &c.spec, Dial: (&net.Dialer{}).DialContext}, recipient
		if c.spec.APNs != nil {
			config.Secret, address = pushSecret, deviceToken
		}
		b.Run(c.name, func(b *testing.B) {
			account, err := c.vendor.Open(config)
			must(b, err)
			defer account.Close()
			r.reportCPU(b, func() error {
				return inParallel(b.Context(), config.Concurrency(), b.N, func(_, n int) error {
					id := strconv.Itoa(n)
					result := account.Send(b.Context(), &providers.Request{
						ID: "letter:" + id, DedupeKey: "0b7c1f0e-58f3-4a5c-9d3e-6f1a2b3c4d5e-" + id, Attempt: 1, To: address(n), Content: c.content,
					})
					if result.Outcome != v1alpha1.OutcomeAccepted {
						b.Error(result)
					}
					return nil
				})
			})
		})
	}
	b.Run("bare-smtp", func(b *testing.B) {
		r.reportCPU(b, func() error { return bareSMTP(b.Context(), r.receiver.mail, b.N) })
	})
	b.Run("bare-push", func(b *testing.B) {
		r.reportCPU(b, func() error {
			return barePush(b.Context(), r.receiver.pushURL, pushSecret, pushTuning{1, pushConcurrency}, b.N)
		})
	})
}

// newsletter is 50 KB of HTML.
func newsletter(words string) v1alpha1.Content {
	row := `<tr><td class="item" style="padding:8px 16px;color:#333333"><a href="https://shop.example/new?from=mail">` + words + "</a></td></tr>\n"
	return v1alpha1.Content{Subject: "이번 주 신상품", HTML: strings.Repeat(row, 50_000/len(row))}
}

func (r *rig) reportCPU(b *testing.B, send func() error) {
	b.ReportAllocs()
	theirs, ours := receiverCPU(), ownCPU(b)
	b.ResetTimer()
	must(b, send())
	b.StopTimer()
	b.ReportMetric(float64((ownCPU(b)-ours).Microseconds())/float64(b.N), "cpu-µs/op")
	b.ReportMetric(float64((receiverCPU()-theirs).Microseconds())/float64(b.N), "receiver-µs/op")
	_, err := r.receiver.take(b.Context(), b.N)
	must(b, err)
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func receiverCPU() (total time.Duration) {
	for _, spent := range cpuByProgram() {
		total += spent
	}
	return total
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
