package session_test

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/signing"
)

func TestSession(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Session")
}

var _ = It("opens what was sealed only whole, in time, for its purpose, and under a key that is still known", func() {
	clock := clocktesting.NewFakePassiveClock(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC))
	keeper := &session.Keeper{Keyring: &signing.Keyring{}, Clock: clock}
	keeper.Keyring.Set([]byte("first"))
	sealed := session.Seal(keeper, "test", "mina", time.Minute)
	Expect(session.Open[string](keeper, "test", sealed)).To(Equal("mina"))
	Expect(session.Open[string](keeper, "other", sealed)).Error().To(MatchError(session.ErrEnded))

	payload, _, _ := strings.Cut(session.Seal(keeper, "test", "admin", time.Minute), ".")
	_, signature, _ := strings.Cut(sealed, ".")
	for _, forged := range []string{"", ".", payload, payload + ".", payload + "." + signature} {
		Expect(session.Open[string](keeper, "test", forged)).Error().To(MatchError(session.ErrEnded))
	}

	keeper.Keyring.Set([]byte("second"))
	Expect(session.Open[string](keeper, "test", sealed)).Error().To(MatchError(session.ErrEnded))
	keeper.Keyring.Set([]byte("second"), []byte("first"))
	Expect(session.Open[string](keeper, "test", sealed)).To(Equal("mina"))
	clock.SetTime(clock.Now().Add(time.Minute))
	Expect(session.Open[string](keeper, "test", sealed)).Error().To(MatchError(session.ErrEnded))
})

var _ = It("knows the end of any JWT that states one, and of no other token", func() {
	token := func(algorithm string, claims jwt.MapClaims) string {
		unsigned, err := (&jwt.Token{Header: map[string]any{"alg": algorithm}, Claims: claims}).SigningString()
		Expect(err).NotTo(HaveOccurred())
		return unsigned + ".c2lnbmF0dXJl"
	}
	end := time.Date(2027, 3, 1, 0, 5, 0, 0, time.UTC)
	for _, algorithm := range []string{"RS256", "ES256K"} {
		Expect(session.EndOfToken(token(algorithm, jwt.MapClaims{"sub": "mina", "exp": end.Unix()}))).To(BeTemporally("==", end))
	}
	for _, endless := range []string{token("RS256", jwt.MapClaims{"sub": "mina"}), "07401b.f395accd246ae52d", "a.b.c"} {
		Expect(session.EndOfToken(endless)).To(BeZero())
	}
})
