package tracking

import (
	"encoding/base64"
	"strings"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/signing"
)

// The paths of the public URLs. A token follows each, and a click's target follows its token.
const (
	OpenPath    = "/open/"
	ClickPath   = "/click/"
	ReceiptPath = "/receipts/"
)

// referenceLength is how much of a token names the delivery. The signature is the rest.
const referenceLength = 32

// Links builds and checks the URLs that tell of one delivery. Each holds all that
// is needed to answer it, so that a link leads on without the database.
type Links signing.Links

func (l Links) link(path, reference, target string) string {
	return l.Base + path + reference + l.Keyring.Sign(path, reference, target)
}

func (l Links) open(reference string) string    { return l.link(OpenPath, reference, "") }
func (l Links) receipt(reference string) string { return l.link(ReceiptPath, reference, "") }

// click has its target in the path and in base64, which no mail program rewrites.
func (l Links) click(reference, target string) string {
	return l.link(ClickPath, reference, target) + "/" + base64.RawURLEncoding.EncodeToString([]byte(target))
}

// isOwn is true for a link to the operator, such as the one that unsubscribes.
func (l Links) isOwn(target string) bool {
	if len(target) < len(l.Base) || !strings.EqualFold(target[:len(l.Base)], l.Base) {
		return false
	}
	rest := target[len(l.Base):]
	return rest == "" || strings.IndexByte("/?#", rest[0]) >= 0
}

// VerifyOpen returns the delivery whose pixel has this token.
func (l Links) VerifyOpen(token string) (delivery.Reference, bool) {
	return l.verify(OpenPath, token, "")
}

// VerifyReceipt returns the delivery whose receipt URL has this token.
func (l Links) VerifyReceipt(token string) (delivery.Reference, bool) {
	return l.verify(ReceiptPath, token, "")
}

// VerifyClick returns the delivery and the target for which a link's token was made.
func (l Links) VerifyClick(token, encodedTarget string) (of delivery.Reference, target string, ok bool) {
	decoded, err := base64.RawURLEncoding.DecodeString(encodedTarget)
	if of, ok = l.verify(ClickPath, token, string(decoded)); err != nil || !ok {
		return delivery.Reference{}, "", false
	}
	return of, string(decoded), true
}

func (l Links) verify(path, token, target string) (delivery.Reference, bool) {
	if len(token) <= referenceLength {
		return delivery.Reference{}, false
	}
	text, signature := token[:referenceLength], token[referenceLength:]
	reference, err := delivery.ParseReference(text)
	return reference, err == nil && l.Keyring.Verify(signature, path, text, target)
}
