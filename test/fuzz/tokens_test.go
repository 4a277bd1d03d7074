package fuzz_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"math/big"
	"path"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/reach/assertion"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/providers"
)

var (
	now       = time.Unix(1_800_000_000, 0)
	reference = delivery.Reference{UID: uuid.MustParse("7f1c2a9e-52b1-4c0e-9d53-0a6f3e1b8c44"), Created: now, Index: 7, Claim: 1}
	links     = func() signing.Links {
		keyring := &signing.Keyring{}
		keyring.Set([]byte("current"), nil, []byte("next"))
		return signing.Links{Base: "https://n.example.com", Keyring: keyring}
	}()
	tracker = &tracking.Tracker{Links: tracking.Links(links), Types: func(string) map[string]*v1alpha1.NotificationTypeSpec {
		return map[string]*v1alpha1.NotificationTypeSpec{"news": {Tracking: &v1alpha1.Tracking{Opens: true, Clicks: true}}}
	}}
)

func tracked(html string) string {
	request := &providers.Request{Channel: v1alpha1.ChannelEmail, Content: v1alpha1.Content{HTML: html}}
	tracker.Track(request, "shop", "news", reference)
	return request.Content.HTML
}

// signedToken is one that was handed out, and the check at the door that it opens.
type signedToken struct {
	kind, token string
	opens       func(token string) bool
}

func signedTokens() []signedToken {
	provider, issuer := types.NamespacedName{Namespace: "shop", Name: "agency"}, pass.Issuer{Keyring: links.Keyring}
	keeper := &session.Keeper{Keyring: links.Keyring, Clock: testingclock.NewFakePassiveClock(now)}
	mail := tracked(`<a href="https://shop.example/">`)
	click := clickLink.FindStringSubmatch(mail)
	push := &providers.Request{Channel: v1alpha1.ChannelPush, Content: v1alpha1.Content{Body: "Hello"}}
	tracker.Track(push, "shop", "", reference)

	tokens := []signedToken{
		{"report", path.Base(links.Report(provider, "")), func(token string) bool { return links.VerifyReport(token, provider, "") }},
		{"open", pixel.FindStringSubmatch(mail)[1], func(token string) bool { return second(tracker.Links.VerifyOpen(token)) }},
		{"receipt", path.Base(decode[map[string]string](push.Content.Data.Raw)["receiptURL"]), func(token string) bool {
			return second(tracker.Links.VerifyReceipt(token))
		}},
		{"click", click[1] + "/https://shop.example/", func(text string) bool {
			token, target, _ := strings.Cut(text, "/")
			_, _, ok := tracker.Links.VerifyClick(token, base64.RawURLEncoding.EncodeToString([]byte(target)))
			return ok
		}},
		{"inbox", issuer.Issue(pass.Pass{Namespace: "shop", Subscriber: "u1", IssuedAt: now, ExpiresAt: now.Add(time.Hour)}), func(token string) bool {
			return second(issuer.Parse(token, now)) == nil
		}},
	}
	for _, purpose := range []session.Purpose{"console-session", "console-ticket"} {
		tokens = append(tokens, signedToken{string(purpose), session.Seal(keeper, purpose, "kim", time.Hour), func(token string) bool {
			return second(session.Open[string](keeper, purpose, token)) == nil
		}})
	}
	return tokens
}

func second[A, B any](_ A, b B) B { return b }

// FuzzSignedTokens tries each text at every door. Each opens to its own token, and to nothing else.
func FuzzSignedTokens(f *testing.F) {
	doors := signedTokens()
	for _, door := range doors {
		f.Add(door.token)
		f.Add(door.token[:len(door.token)-1])
	}
	f.Fuzz(func(t *testing.T, token string) {
		for _, door := range doors {
			NewWithT(t).Expect(door.opens(token)).To(Equal(token == door.token), door.kind)
		}
	})
}

// FuzzUnsubscribeLink edits a token, since each is sealed with a nonce of its own.
func FuzzUnsubscribeLink(f *testing.F) {
	f.Add("u1", uint8(0), uint8(0), "")
	f.Add("김\n철수", uint8(40), uint8(1), "A")
	f.Add("", uint8(5), uint8(255), "")
	f.Fuzz(func(t *testing.T, subscriber string, at, cut uint8, insert string) {
		g := NewWithT(t)
		link := &marketing.Link{
			Namespace: "shop", NamespaceUID: reference.UID, Delivery: reference, Language: marketing.Korean,
			Address: "kim@example.com", Subscriber: subscriber, SubscriberSince: now,
		}
		token := path.Base(link.URLs(links).Unsubscribe)
		start := min(int(at), len(token))
		edited := token[:start] + insert + token[min(start+int(cut), len(token)):]
		opened, ok := marketing.ParseLink(links.Keyring, edited)
		g.Expect(ok).To(Equal(strings.NewReplacer("\r", "", "\n", "").Replace(edited) == token), "base64 passes over line breaks alone")
		if ok {
			g.Expect(opened).To(Equal(link))
		}
	})
}

func FuzzInboxPass(f *testing.F) {
	f.Add("shop", "u1", int32(3600))
	f.Add("a.b", `김"\`, int32(0))
	f.Fuzz(func(t *testing.T, namespace, subscriber string, seconds int32) {
		if !utf8.ValidString(namespace) || !utf8.ValidString(subscriber) {
			return // No such namespace or subscriber can exist.
		}
		issuer := pass.Issuer{Keyring: links.Keyring}
		issued := pass.Pass{Namespace: namespace, Subscriber: subscriber, IssuedAt: now, ExpiresAt: now.Add(time.Duration(seconds) * time.Second)}
		if opened, err := issuer.Parse(issuer.Issue(issued), now); seconds > 0 {
			NewWithT(t).Expect(opened, err).To(Equal(issued))
		} else {
			NewWithT(t).Expect(err).To(MatchError(pass.ErrExpired))
		}
	})
}

// FuzzCertificateAssertion holds that only what the key signed speaks for its certificate.
func FuzzCertificateAssertion(f *testing.F) {
	g, key := NewWithT(f), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: now, NotAfter: now.Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	g.Expect(err).NotTo(HaveOccurred())
	genuine, err := assertion.Sign(&tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, now)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(assertion.Verify(genuine, now)).To(HaveLen(1))

	parts, encode := strings.Split(genuine, "."), base64.RawURLEncoding.EncodeToString
	var plain [3][]byte
	for i := range plain {
		plain[i], err = base64.RawURLEncoding.DecodeString(parts[i])
		g.Expect(err).NotTo(HaveOccurred())
	}
	f.Add(plain[0], plain[1], plain[2])
	f.Add([]byte(strings.Replace(string(plain[0]), "EdDSA", "none", 1)), plain[1], []byte{})
	f.Add([]byte(strings.Replace(string(plain[0]), "EdDSA", "HS256", 1)), plain[1], plain[2])
	f.Fuzz(func(t *testing.T, header, claims, signature []byte) {
		text := encode(header) + "." + encode(claims) + "." + encode(signature)
		chain, err := assertion.Verify(text, now)
		speaksForKey := err == nil && key.Public().(ed25519.PublicKey).Equal(chain[0].PublicKey)
		NewWithT(t).Expect(speaksForKey).To(Equal(text == genuine))
	})
}
