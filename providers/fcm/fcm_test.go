package fcm_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/fcm"
	"github.com/pabal-dev/pabal/providers/fcm/fcmfake"
)

func TestFCM(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "fcm")
}

var _ = conformance.Suite("FCM", fcm.Vendor, fcmfake.New)

var _ = Describe("the FCM provider", func() {
	var fake *fcmfake.Fake
	var rig *httpfake.Rig
	BeforeEach(func() {
		fake = fcmfake.New()
		rig = httpfake.NewRig(fcm.Vendor, fake)
		rig.Request.To, rig.Request.DedupeKey, rig.Request.ExpiresAt = "device-token", "key-1", time.Unix(4102444800, 0)
	})

	It("takes only tokens of its platform and app", func() {
		rig.Config.Spec.FCM.App = "driver"
		Expect(rig.Account().Traits.Device).To(Equal(&v1alpha1.Device{Platform: v1alpha1.PlatformFCM, App: "driver"}))
	})

	It("describes an alert to each kind of device", func() {
		rig.Request.Content = v1alpha1.Content{
			Subject: "Shipped", Body: "On its way", URL: "https://shop.example/1",
			Data: &v1alpha1.Values{Raw: []byte(`{"order":123456789012345678901,"price":1.10,"name":"Kim","tags":["a"],"gift":null}`)},
		}
		Expect(rig.Send().VendorID).To(Equal("projects/shop-12345/messages/0:1500415314455276"))
		Expect(fake.Last().Payload).To(MatchJSON(`{"message": {
			"token": "device-token",
			"notification": {"title": "Shipped", "body": "On its way"},
			"data": {"order": "123456789012345678901", "price": "1.10", "name": "Kim", "tags": "[\"a\"]", "gift": "null", "url": "https://shop.example/1"},
			"android": {"priority": "HIGH", "ttl": "2419200s", "notification": {"tag": "key-1"}},
			"apns": {
				"headers": {"apns-push-type": "alert", "apns-priority": "10", "apns-collapse-id": "key-1", "apns-expiration": "4102444800"},
				"payload": {"aps": {"sound": "default"}}},
			"webpush": {
				"headers": {"TTL": "2419200", "Urgency": "normal"},
				"notification": {"tag": "key-1"}, "fcmOptions": {"link": "https://shop.example/1"}}}}`))
	})

	It("shows nothing for data alone", func() {
		rig.Request.Content = v1alpha1.Content{Data: &v1alpha1.Values{Raw: []byte(`{"sync":true}`)}}
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).To(SatisfyAll(
			Not(ContainSubstring("notification")), ContainSubstring(`"content-available":1`), ContainSubstring(`"priority":"NORMAL"`)))
	})

	It("keeps an app's own link out of the web link, which must be https", func() {
		rig.Request.Content.URL = "shop://orders/1"
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).To(SatisfyAll(ContainSubstring(`"url":"shop://orders/1"`), Not(ContainSubstring("fcmOptions"))))
	})

	DescribeTable("makes requests that fit Google's discovery document", func(content v1alpha1.Content) {
		schema := requestSchema()
		rig.Request.Content = content
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(validate(schema, fake.Last().Payload)).To(Succeed())
		Expect(validate(schema, bytes.Replace(fake.Last().Payload, []byte(`"ttl"`), []byte(`"life"`), 1))).NotTo(Succeed())
	},
		Entry("an alert", v1alpha1.Content{Subject: "a", Body: "b", URL: "https://shop.example", Data: &v1alpha1.Values{Raw: []byte(`{"n":1}`)}}),
		Entry("data alone", v1alpha1.Content{Data: &v1alpha1.Values{Raw: []byte(`{"n":{"m":1}}`)}}),
	)

	It("carries a receipt URL, unless that would not fit", func() {
		rig.Request.AddReceipt("https://n.example.com/receipts/token")
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).To(ContainSubstring(`"receiptURL":"https://n.example.com/receipts/token"`))
		rig.Request.Content.Body = strings.Repeat("x", 3800)
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(string(fake.Last().Payload)).NotTo(ContainSubstring("receiptURL"))
	})

	It("takes 4096 bytes and refuses more", func() {
		rig.Request.Content = v1alpha1.Content{Body: strings.Repeat("<", 4094), Data: &v1alpha1.Values{Raw: []byte(`{"k":1}`)}}
		Expect(rig.Send()).To(httpfake.BeAccepted())
		rig.Request.Content.Subject = "x"
		Expect(rig.Send()).To(httpfake.BeRefusedFor("limit is 4096"))
		Expect(fake.Sends()).To(Equal(1))
	})

	It("refuses a reserved data key", func() {
		rig.Request.Content.Data = &v1alpha1.Values{Raw: []byte(`{"from":"Kim"}`)}
		Expect(rig.Send()).To(httpfake.BeRefusedFor("reserves"))
	})

	DescribeTable("classes errors", func(reply httpfake.Reply, outcome v1alpha1.Outcome, recipientOnly bool, wait time.Duration) {
		fake.Script(reply)
		Expect(rig.Send()).To(SatisfyAll(HaveField("Outcome", outcome), HaveField("RecipientOnly", recipientOnly), HaveField("RetryAfter", wait)))
	},
		Entry("a 404 without UNREGISTERED", httpfake.Reply{Status: 404, Body: "<html>"}, v1alpha1.OutcomeAccountFault, false, time.Duration(0)),
		Entry("another project's token", fcmfake.Error(403, "SENDER_ID_MISMATCH"), v1alpha1.OutcomeRejected, false, time.Duration(0)),
		Entry("no APNs key", fcmfake.Error(401, "THIRD_PARTY_AUTH_ERROR"), v1alpha1.OutcomeAccountFault, true, time.Duration(0)),
		Entry("the project's quota", httpfake.Reply{Status: 429, Header: http.Header{"Retry-After": {"5"}}}, v1alpha1.OutcomeThrottled, false, 5*time.Second),
		Entry("a device's quota",
			httpfake.Reply{Status: 429, Body: `{"error": {"details": [{"violations": [{"description": "Device message rate exceeded"}]}]}}`},
			v1alpha1.OutcomeThrottled, true, time.Minute),
		Entry("an HTML 502", httpfake.Reply{Status: 502, Body: "<html>"}, v1alpha1.OutcomeUnknown, false, 10*time.Second),
		Entry("an internal error", fcmfake.Error(500, "INTERNAL"), v1alpha1.OutcomeUnknown, false, 10*time.Second),
		Entry("an overload", fcmfake.Error(503, "UNAVAILABLE"), v1alpha1.OutcomeVendorError, false, 10*time.Second),
		Entry("a 200 that is not FCM's", httpfake.Reply{Status: 200, Body: "<html>"}, v1alpha1.OutcomeUnknown, false, time.Duration(0)),
	)

	It("keeps its access token until FCM refuses it", func() {
		Expect(rig.Send()).To(httpfake.BeAccepted())
		fake.Script(fcmfake.Error(401, "THIRD_PARTY_AUTH_ERROR"))
		rig.Send()
		fake.Answer("")
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(fake.Grants()).To(Equal(1))

		fake.ExpireTokens()
		Expect(rig.Send().Outcome).To(Equal(v1alpha1.OutcomeAccountFault))
		Expect(rig.Send()).To(httpfake.BeAccepted())
		Expect(fake.Grants()).To(Equal(2))
	})

	withKeyFile := func(field, value string) {
		fields := fake.KeyFile()
		fields[field] = value
		rig.Config.Secret[fcm.ServiceAccountKey], _ = json.Marshal(fields)
	}

	DescribeTable("never charges the message for a token that it cannot get", func(handler http.Handler, outcome v1alpha1.Outcome) {
		endpoint := conformance.Serve(handler).URL
		rig.Config.Spec.FCM.Endpoint = v1alpha1.URL(endpoint)
		withKeyFile("token_uri", endpoint+"/token")
		Expect(rig.Send().Outcome).To(Equal(outcome))
	},
		Entry("a lost answer", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), v1alpha1.OutcomeNotReached),
		Entry("a gateway timeout", httpfake.Reply{Status: 504}, v1alpha1.OutcomeNotReached),
		Entry("a rate limit", httpfake.Reply{Status: 429}, v1alpha1.OutcomeThrottled),
		Entry("an empty grant", httpfake.Reply{Status: 200, Body: "{}"}, v1alpha1.OutcomeAccountFault),
	)

	DescribeTable("names what is wrong with a key file", func(field, value, complaint string) {
		withKeyFile(field, value)
		Expect(rig.Open()).Error().To(MatchError(ContainSubstring(complaint)))
	},
		Entry("another kind of credential", "type", "external_account", "service_account"),
		Entry("no email", "client_email", "", "client_email"),
		Entry("a broken key", "private_key", "-----BEGIN", "private_key"),
		Entry("no project", "project_id", "", "fcm.projectID"),
		Entry("a token_uri elsewhere", "token_uri", "https://elsewhere.example/token", "token_uri"),
		Entry("a token_uri that only starts like Google's", "token_uri", "https://oauth2.googleapis.com.elsewhere.example/token", "token_uri"),
	)

	It("takes Google's own token_uri", func() {
		withKeyFile("token_uri", "https://oauth2.googleapis.com/token")
		Expect(rig.Open()).Error().NotTo(HaveOccurred())
	})
})
