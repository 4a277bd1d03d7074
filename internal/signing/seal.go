package signing

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"

	"golang.org/x/crypto/chacha20poly1305"
)

// Seal returns a token that only Open can read, and only for the same purpose. It is safe in a URL.
func (k *Keyring) Seal(purpose string, plain []byte) string {
	nonce := make([]byte, chacha20poly1305.NonceSizeX, chacha20poly1305.NonceSizeX+len(plain)+chacha20poly1305.Overhead)
	_, _ = rand.Read(nonce) // It never fails.
	return base64.RawURLEncoding.EncodeToString((*k.keys.Load())[0].cipher(purpose).Seal(nonce, nonce, plain, nil))
}

// Open returns what Seal was given, or false if it did not make the token.
func (k *Keyring) Open(purpose, token string) ([]byte, bool) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(sealed) < chacha20poly1305.NonceSizeX {
		return nil, false
	}
	nonce, text := sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:]
	for _, key := range *k.keys.Load() {
		if plain, err := key.cipher(purpose).Open(nil, nonce, text, nil); err == nil && len(key.secret) > 0 {
			return plain, true
		}
	}
	return nil, false
}

// cipher takes its key from a signature that is never handed out.
func (k *key) cipher(purpose string) cipher.AEAD {
	derived := sha256.Sum256([]byte(k.token([]string{"seal", purpose})))
	aead, _ := chacha20poly1305.NewX(derived[:]) // Only another length of key can fail.
	return aead
}
