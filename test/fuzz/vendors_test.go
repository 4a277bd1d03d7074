// Package fuzz_test holds the fuzz targets of the parsers that other packages
// export. `make test` runs their seeds, and `make fuzz` searches for more.
package fuzz_test

import (
	"cmp"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/apns/apnsfake"
	"github.com/pabal-dev/pabal/providers/bizppurio/bizppuriofake"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/discord/discordfake"
	"github.com/pabal-dev/pabal/providers/fcm/fcmfake"
	"github.com/pabal-dev/pabal/providers/nhncloud/nhncloudfake"
	"github.com/pabal-dev/pabal/providers/registry"
	"github.com/pabal-dev/pabal/providers/sendgrid/sendgridfake"
	"github.com/pabal-dev/pabal/providers/ses/sesfake"
	"github.com/pabal-dev/pabal/providers/slack/slackfake"
	"github.com/pabal-dev/pabal/providers/solapi/solapifake"
	"github.com/pabal-dev/pabal/providers/teams/teamsfake"
	"github.com/pabal-dev/pabal/providers/telegram/telegramfake"
	"github.com/pabal-dev/pabal/providers/twilio/twiliofake"
	"github.com/pabal-dev/pabal/providers/webpush/webpushfake"
)

// vendor is an account with a fake, and a request that the fake has accepted.
type vendor struct {
	*providers.Account
	fake     conformance.Fake
	request  *providers.Request
	accepted providers.Result
}

// openVendors starts the fake of each HTTP vendor, with front before every server.
func openVendors(f *testing.F, front func(http.Handler) http.Handler) (vendors []vendor) {
	RegisterTestingT(f)
	conformance.Host = func(server *httptest.Server) {
		server.Config.Handler, server.Config.ErrorLog = front(server.Config.Handler), log.New(io.Discard, "", 0)
		f.Cleanup(server.Close)
	}
	solapi, nhncloud, bizppurio := solapifake.New(), nhncloudfake.New(), bizppuriofake.New()
	solapi.Reports, nhncloud.Reports, bizppurio.Reports = v1alpha1.ReportsCallback, v1alpha1.ReportsCallback, v1alpha1.ReportsCallback
	for _, fake := range []conformance.Fake{
		solapi, nhncloud, bizppurio, bizppuriofake.New(), twiliofake.New(), sendgridfake.New(), sesfake.New(), newReceiver(),
		fcmfake.New(), apnsfake.New(), webpushfake.New(), slackfake.New(), discordfake.New(), telegramfake.New(), teamsfake.New(),
	} {
		config, request := conformance.NewConfig(), conformance.NewRequest(0)
		fake.Configure(&config)
		fake.Address(request)
		config.Spec.Channels = []v1alpha1.Channel{request.Channel}
		kind, _ := registry.Lookup(&config.Spec.VendorSettings)
		account, err := kind.Open(config)
		Expect(err).NotTo(HaveOccurred())
		f.Cleanup(func() { _ = account.Close() })
		accepted := account.Send(f.Context(), request)
		Expect(accepted.Outcome).To(BeElementOf(v1alpha1.OutcomeAccepted, v1alpha1.OutcomeAwaitingReport), kind.Name+": "+accepted.Detail)
		vendors = append(vendors, vendor{account, fake, request, accepted})
	}
	return vendors
}

// receiver is the far end of the webhook provider.
type receiver struct {
	conformance.Ledger
	url string
}

func newReceiver() *receiver {
	return &receiver{url: conformance.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"id": 17}`)
	})).URL}
}

func (r *receiver) Configure(config *providers.Config) {
	config.Spec.Webhook = &v1alpha1.WebhookSettings{URL: v1alpha1.URL(r.url), Reports: true}
}

func (*receiver) Address(request *providers.Request) {
	request.Channel, request.To = v1alpha1.ChannelSMS, "+821012345678"
}

func (*receiver) Answer(v1alpha1.Outcome) bool { return false }

func (*receiver) Callback(_ *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	if outcome == v1alpha1.OutcomeDelivered {
		return providers.Callback{Body: []byte(`{"status": "delivered"}`)}
	}
	return providers.Callback{Body: []byte(`{"status": "failed", "reason": 550}`)}
}

// ask polls the vendor or collects its feed, whichever it has.
func (v *vendor) ask(t testing.TB) (results []providers.Result) {
	polled, _ := v.Poll(t.Context(), providers.Query{
		Reference: v.request.Reference, VendorID: v.accepted.VendorID, Channel: v.request.Channel, To: v.request.To, ClaimedAt: time.Now(),
	})
	_, _ = v.Collect(t.Context(), func(reports []providers.Report) error {
		for _, report := range reports {
			results = append(results, report.Result)
		}
		return nil
	})
	return append(results, polled)
}

// expectDiscreet fails if a result repeats a credential.
func (v *vendor) expectDiscreet(g Gomega, result providers.Result) {
	for key := range v.Config.Secret {
		g.Expect(result.Code + "\n" + result.Detail).NotTo(ContainSubstring(v.Config.Secret.Optional(key)))
	}
}

var reportable = []v1alpha1.Outcome{
	v1alpha1.OutcomeAwaitingReport, v1alpha1.OutcomeAccepted, v1alpha1.OutcomeDelivered, v1alpha1.OutcomeUndelivered,
	v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeBounced, v1alpha1.OutcomeOptedOut,
}

// FuzzReports signs each body as its vendor does, so that it reaches the parser.
func FuzzReports(f *testing.F) {
	var vendors []vendor
	var genuine []providers.Callback
	for _, v := range openVendors(f, func(fake http.Handler) http.Handler { return fake }) {
		if !v.TakesReports() {
			continue
		}
		var callback providers.Callback
		for _, outcome := range []v1alpha1.Outcome{v1alpha1.OutcomeDelivered, v1alpha1.OutcomeUndelivered} {
			callback = v.fake.(conformance.Reporting).Callback(v.request, outcome)
			Expect(v.ParseReports(f.Context(), v.signed(callback, v.signedPart(callback)))).To(HaveExactElements(HaveField("Outcome", outcome)))
			f.Add(uint8(len(vendors)), v.signedPart(callback))
			f.Add(uint8(len(vendors)), callback.Body)
		}
		vendors, genuine = append(vendors, v), append(genuine, callback)
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		RegisterTestingT(t) // For the fakes, which assert as they sign.
		g, v, callback := NewWithT(t), vendors[int(which)%len(vendors)], genuine[int(which)%len(vendors)]
		if signing, signs := v.fake.(conformance.Signing); signs {
			reports, _ := v.ParseReports(t.Context(), signing.Forge(v.signed(callback, body)))
			g.Expect(reports).To(BeEmpty(), "a forged callback")
		}
		unsigned := callback
		unsigned.Body = body
		for _, callback := range []providers.Callback{unsigned, v.signed(callback, body)} {
			reports, err := v.ParseReports(t.Context(), callback)
			if err != nil {
				g.Expect(reports).To(BeEmpty())
			}
			for _, report := range reports {
				if report.Objection == "" {
					g.Expect(report.Outcome).To(BeElementOf(reportable))
				}
				v.expectDiscreet(g, report.Result)
			}
		}
	})
}

// signedPart is what a callback says within its vendor's envelope.
func (v *vendor) signedPart(callback providers.Callback) []byte {
	if _, enveloped := v.fake.(*sesfake.Fake); enveloped {
		return []byte(decode[sesfake.Fields](callback.Body)["Message"])
	}
	return callback.Body
}

// signed is a genuine callback that says something else.
func (v *vendor) signed(genuine providers.Callback, body []byte) providers.Callback {
	switch fake := v.fake.(type) {
	case *sendgridfake.Fake:
		return fake.Sign(body)
	case *sesfake.Fake:
		return fake.Topic.Post(sesfake.Fields{"Message": strings.ToValidUTF8(string(body), "?")})
	case *twiliofake.Fake:
		form, _ := url.ParseQuery(string(body))
		return fake.Sign(cmp.Or(genuine.URL, conformance.ReportURL), form)
	default: // The header, if there is one, does not cover the body.
		genuine.Body = body
		return genuine
	}
}
