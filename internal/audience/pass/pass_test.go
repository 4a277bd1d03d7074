package pass_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/signing"
)

func TestPass(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pass")
}

var _ = Describe("a subscriber's token", func() {
	var issuer pass.Issuer
	var given pass.Pass
	BeforeEach(func() {
		issuer = pass.Issuer{Keyring: &signing.Keyring{}}
		issuer.Keyring.Set([]byte("key"))
		now := time.UnixMicro(time.Now().UnixMicro())
		given = pass.Pass{Namespace: "shop", NamespaceUID: uuid.New(), Subscriber: `김/"u.1"`, IssuedAt: now, ExpiresAt: now.Add(time.Hour)}
	})

	It("is read from the header or the query", func() {
		token := issuer.Issue(given)
		Expect(issuer.FromRequest(httptest.NewRequest(http.MethodGet, "/?token="+token, nil))).To(Equal(given))
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		Expect(issuer.FromRequest(request)).Error().To(MatchError(pass.ErrMissing))
		request.Header.Set("Authorization", "bearer "+token)
		Expect(issuer.FromRequest(request)).To(Equal(given))
	})

	It("ends when it expires", func() {
		Expect(issuer.Parse(issuer.Issue(given), given.ExpiresAt.Add(-time.Microsecond))).To(Equal(given))
		Expect(issuer.Parse(issuer.Issue(given), given.ExpiresAt)).Error().To(MatchError(pass.ErrExpired))
	})

	It("does not lend its signature to another subscriber", func() {
		_, signature, _ := strings.Cut(issuer.Issue(given), ".")
		given.Subscriber = "u2"
		body, _, _ := strings.Cut(issuer.Issue(given), ".")
		for _, token := range []string{body + "." + signature, body, body + ".", "."} {
			Expect(issuer.Parse(token, given.IssuedAt)).Error().To(MatchError(pass.ErrInvalid))
		}
	})

	It("does not cover a later subscriber of the same id", func() {
		Expect(given.Covers(given.IssuedAt)).To(BeTrue())
		Expect(given.Covers(given.IssuedAt.Add(time.Microsecond))).To(BeFalse())
	})
})
