// Package signing makes the unforgeable tokens in public URLs.
package signing

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"sync"
	"sync/atomic"
)

const tokenBytes = 18

// Keyring signs with one key, and honours others too. It must be set before it is used.
type Keyring struct {
	// keys begins with the one that signs.
	keys atomic.Pointer[[]*key]
}

// key keeps its MACs for reuse: setting one up costs more than a signature does.
type key struct {
	secret  []byte
	signers sync.Pool
}

type signer struct {
	mac     hash.Hash
	scratch []byte
}

// Set replaces the keys, and reports whether the signing one changed. Empty ones among others are passed over.
func (k *Keyring) Set(signing []byte, others ...[]byte) bool {
	keys := []*key{{secret: signing}}
	for _, other := range others {
		keys = append(keys, &key{secret: other})
	}
	old := k.keys.Swap(&keys)
	return old == nil || !hmac.Equal((*old)[0].secret, signing)
}

// Sign returns a token that is valid for exactly this subject.
func (k *Keyring) Sign(subject ...string) string { return (*k.keys.Load())[0].token(subject) }

// Verify reports whether Sign made the token for this subject.
func (k *Keyring) Verify(candidate string, subject ...string) bool {
	for _, key := range *k.keys.Load() {
		if len(key.secret) > 0 && hmac.Equal([]byte(candidate), []byte(key.token(subject))) {
			return true
		}
	}
	return false
}

func (k *key) token(subject []string) string {
	s, reused := k.signers.Get().(*signer)
	if !reused {
		s = &signer{mac: hmac.New(sha256.New, k.secret)}
	}
	defer k.signers.Put(s)
	text := s.scratch[:0]
	for _, part := range subject {
		// A length before each part keeps ("ab", "c") apart from ("a", "bc").
		text = append(append(text, byte(len(part)>>8), byte(len(part))), part...)
	}
	s.mac.Reset()
	s.mac.Write(text)
	s.scratch = s.mac.Sum(text[:0])
	return base64.RawURLEncoding.EncodeToString(s.scratch[:tokenBytes])
}
