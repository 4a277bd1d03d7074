package signing_test

import (
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/signing"
)

var _ = Describe("a sealed token", func() {
	It("hides its text, and opens only unchanged, for its purpose and with a key that is honoured", func() {
		keyring := &signing.Keyring{}
		opened := func(purpose, token string) string {
			plain, _ := keyring.Open(purpose, token)
			return string(plain)
		}
		keyring.Set([]byte("first"))
		token := keyring.Seal("link", []byte("kim@example.com"))
		Expect(base64.RawURLEncoding.DecodeString(token)).NotTo(ContainSubstring("kim"))
		Expect(opened("link", token)).To(Equal("kim@example.com"))
		Expect(opened("other", token)).To(BeEmpty())
		for end := range token {
			Expect(opened("link", token[:end])).To(BeEmpty())
		}

		keyring.Set([]byte("second"), []byte("first"))
		Expect(opened("link", token)).To(Equal("kim@example.com"))
		keyring.Set([]byte("second"))
		Expect(opened("link", token)).To(BeEmpty())
	})
})
