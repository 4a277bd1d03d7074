package people_test

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

func tokensOf(id string) (tokens []string) {
	GinkgoHelper()
	for _, device := range person(id).Devices {
		tokens = append(tokens, device.Token)
	}
	return tokens
}

func beSuppressedAs(reason string) OmegaMatcher {
	return SatisfyAll(HaveField("Status", http.StatusOK), HaveField("Body", HavePrefix(`{"reason":%q`, reason)))
}

var _ = Describe("Addresses", Ordered, ContinueOnFailure, func() {
	BeforeAll(startOperator)

	Describe("a device", func() {
		BeforeEach(func() { bulk("POST subscribers", `{"id": "u1"}`, `{"id": "u2"}`) })

		It("has one owner, who alone can remove it", func() {
			must("PUT subscribers/u1/devices/secret-token", `{"platform": "fcm"}`)
			must("PUT subscribers/u2/devices/secret-token", `{"platform": "fcm", "app": "driver", "deviceType": "Pixel", "osVersion": "16", "appVersion": "2.1"}`)
			must("DELETE subscribers/u1/devices/secret-token", "")
			Expect(person("u1").Devices).To(BeEmpty())
			Expect(person("u2").Devices).To(HaveExactElements(v1alpha1.SubscriberDevice{
				Token: "secret-token", Platform: "fcm", App: "driver", DeviceType: "Pixel", OSVersion: "16", AppVersion: "2.1",
			}))
			must("DELETE subscribers/u2/devices/secret-token", "")
			Expect(person("u2").Devices).To(BeEmpty())

			Expect(call("PUT subscribers/u3/devices/secret-token", `{"platform": "fcm"}`)).To(beMissing())
			Expect(call("PUT subscribers/u1/devices/secret-token", `{"platform": "android"}`)).To(blame("body.platform"))
			Expect(call("PUT subscribers/u1/devices/secret-token%00", `{"platform": "fcm"}`)).To(blame("body.token"))
			Expect(string(operator.Err.Contents())).NotTo(ContainSubstring("secret-token"))
		})

		It("goes when its token is dead, and comes back with nothing else forgiven", func() {
			must("PUT subscribers/u1/devices/AB12", `{"platform": "apns"}`)
			must("PUT suppressions/push/ab12", `{"reason": "OptedOut"}`)
			must("PUT suppressions/push/ab12", `{"reason": "DeadToken"}`)
			Expect(tokensOf("u1")).To(BeEmpty())
			Expect(get("suppressions/push/AB12")).To(beSuppressedAs("DeadToken"))
			must("PUT subscribers/u1/devices/AB12", `{"platform": "apns"}`)
			Expect(get("suppressions/push/AB12")).To(beSuppressedAs("OptedOut"))
		})

		It("may be a browser, which its endpoint names", func() {
			key, err := ecdh.P256().GenerateKey(rand.Reader)
			Expect(err).NotTo(HaveOccurred())
			const endpoint = "https://push.example.com/send/abc"
			keys := fmt.Sprintf(`"keys": {"p256dh": %q, "auth": "AAAAAAAAAAAAAAAAAAAAAA"}`, base64.RawURLEncoding.EncodeToString(key.PublicKey().Bytes()))
			subscription := fmt.Sprintf("{\n\t\"endpoint\": %q, %s}", endpoint, keys)
			must("PUT subscribers/u1/devices/"+url.PathEscape(fmt.Sprintf(`{%s, "endpoint": %q}`, keys, endpoint)), `{"platform": "webpush"}`)
			Expect(bulk("POST devices", fmt.Sprintf(`{"subscriber": "u2", "platform": "webpush", "token": %q}`, subscription),
				`{"subscriber": "u2", "platform": "webpush", "token": "abc"}`).Failed).To(HaveExactElements(failAt(1, "subscription as JSON")))
			Expect(tokensOf("u1")).To(BeEmpty())
			Expect(tokensOf("u2")).To(HaveExactElements(MatchJSON(subscription)))
			must("DELETE subscribers/u2/devices/"+url.PathEscape(endpoint), "")
			Expect(tokensOf("u2")).To(BeEmpty())
		})

		It("gives way to newer ones past the limit", func() {
			var items []string
			for _, n := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 1, 21} {
				items = append(items, fmt.Sprintf(`{"subscriber": "u1", "platform": "fcm", "token": "t%d"}`, n))
			}
			Expect(bulk("POST devices", items...).Done).To(Equal(22))
			Expect(tokensOf("u1")).To(SatisfyAll(HaveLen(20), ContainElements("t1", "t21"), Not(ContainElement("t2"))))
			bulk("POST devices/delete", `{"subscriber": "u1", "token": "t1"}`, `{"subscriber": "u2", "token": "t3"}`)
			Expect(tokensOf("u1")).To(SatisfyAll(HaveLen(19), ContainElement("t3")))
		})
	})

	Describe("a suppression", func() {
		It("holds for every spelling, in one namespace", func() {
			must("PUT suppressions/sms/010-1234-5678", "")
			must("PUT suppressions/email/Kim@Example.com", `{"scope": "marketing"}`)
			Expect(get("suppressions/alimtalk/+821012345678")).To(SatisfyAll(beSuppressedAs("Manual"), answer(http.StatusOK, `"scope":"all"`)))
			Expect(get("suppressions/email/kim@example.com")).To(answer(http.StatusOK, `"scope":"marketing"`))
			Expect(call("PUT suppressions/email/kim", "")).To(blame("path.address"))
			Expect(call("PUT suppressions/fax/1", "")).To(blame("path.channel"))
			Expect(call("PUT suppressions/push/t", `{"scope": "some"}`)).To(blame("body.scope"))
			joinNewTeam()
			Expect(get("suppressions/email/kim@example.com")).To(beMissing())
		})

		It("is never narrowed by another reason, and each reason can be lifted", func() {
			item := func(reason string) string {
				return fmt.Sprintf(`{"channel": "email", "address": "kim@example.com", "reason": %q}`, reason)
			}
			Expect(bulk("POST suppressions", item("Bounced"), item("Bounced"), item("Tired"), item("Complained"), item("OptedOut")).Failed).
				To(HaveExactElements(failAt(2, "reason")))
			Expect(get("suppressions/email/kim@example.com")).To(beSuppressedAs("Bounced"))
			must("DELETE suppressions/email/kim@example.com?reason=Bounced", "")
			Expect(get("suppressions/email/kim@example.com")).To(beSuppressedAs("Complained"))
			bulk("POST suppressions/delete", item(""))
			Expect(get("suppressions/email/kim@example.com")).To(beMissing())
		})
	})

	Describe("consent", func() {
		const optOut = "suppressions/email/kim@example.com"
		say := func(consent string, args ...any) v1alpha1.Consent {
			GinkgoHelper()
			must("PUT subscribers/u1", `{"email": "kim@example.com", "consent": {"email": {%s}}}`, fmt.Sprintf(consent, args...))
			return person("u1").Consent[v1alpha1.ChannelEmail]
		}

		It("is dated when it changes, and not when it is repeated", func() {
			began := time.Now()
			first := say(`"marketing": true`)
			Expect(first.At.Time.Time).To(BeTemporally(">=", began.Truncate(time.Second)))
			Expect(say(`"marketing": true`)).To(Equal(first))
			Expect(say(`"marketing": false`).Marketing).To(BeFalse())
			Expect(say(`"marketing": true`).Marketing).To(BeTrue())
		})

		It("lifts an opt-out only if it says that it is later", func() {
			must("PUT "+optOut, `{"reason": "OptedOut", "at": %q}`, ago(time.Hour))
			Expect(say(`"marketing": true`).Marketing).To(BeFalse())
			Expect(say(`"marketing": true, "at": %q`, ago(2*time.Hour)).Marketing).To(BeFalse())
			Expect(bulk("PATCH subscribers", `{"id": "u1", "consent": {"email": {"marketing": true}}}`).StaleConsent).To(Equal(1))
			Expect(get(optOut)).To(beSuppressedAs("OptedOut"))

			must("PUT "+optOut, `{"reason": "Complained", "at": %q}`, ago(time.Hour))
			Expect(say(`"marketing": true, "at": %q`, ago(time.Minute)).Marketing).To(BeTrue())
			Expect(get(optOut)).To(SatisfyAll(beSuppressedAs("Complained"), HaveField("Body", Not(ContainSubstring("OptedOut")))))
		})

		It("does not take a date that it made up for a new decision", func() {
			say(`"marketing": true`)
			must("PUT "+optOut, `{"reason": "OptedOut", "at": %q}`, ago(time.Hour))
			must("PUT subscribers/u1", get("subscribers/u1").Body)
			Expect(get(optOut)).To(beSuppressedAs("OptedOut"))
		})

		It("stays withdrawn through stale data, and through the person's deletion", func() {
			say(`"marketing": true`)
			Expect(say(`"marketing": false, "at": %q`, ago(time.Hour)).Marketing).To(BeFalse())
			Expect(say(`"marketing": true`).Marketing).To(BeFalse())
			Expect(say(`"marketing": true, "at": %q`, ago(2*time.Hour)).Marketing).To(BeFalse())
			must("DELETE subscribers/u1", "")
			Expect(say(`"marketing": true`).Marketing).To(BeFalse())
			Expect(say(`"marketing": true, "at": %q`, ago(time.Minute)).Marketing).To(BeTrue())
		})
	})
})
