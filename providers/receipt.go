package providers

import (
	"bytes"
	"encoding/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// ReceiptKey is where an app finds the receipt URL, beside the keys of content.data.
const ReceiptKey = "receiptURL"

// receipt remembers what a request's data was before AddReceipt.
type receipt struct {
	added   bool
	ownData *v1alpha1.Values
}

// AddReceipt puts a receipt URL into the request's data. Data that has the key
// already keeps its own value, and content that says nothing stays empty.
func (r *Request) AddReceipt(url string) {
	var members []byte
	if data := r.Content.Data; data != nil && len(data.Raw) > 0 {
		members = bytes.TrimSpace(data.Raw)
		members = bytes.TrimSpace(members[1 : len(members)-1])
	}
	if empty := r.Content.Subject == "" && r.Content.Body == "" && r.Content.URL == "" && len(members) == 0; empty || hasReceiptKey(r.Content.Data) {
		return
	}
	quoted, _ := json.Marshal(url) // A string always encodes.
	const opening = `{"` + ReceiptKey + `":`
	raw := append(append(make([]byte, 0, len(opening)+len(quoted)+len(members)+2), opening...), quoted...)
	if len(members) > 0 {
		raw = append(append(raw, ','), members...)
	}
	r.receipt = receipt{added: true, ownData: r.Content.Data}
	r.Content.Data = &v1alpha1.Values{Raw: append(raw, '}')}
}

func hasReceiptKey(data *v1alpha1.Values) bool {
	if data == nil || !bytes.Contains(data.Raw, []byte(ReceiptKey)) {
		return false
	}
	var members map[string]json.RawMessage
	return json.Unmarshal(data.Raw, &members) != nil || members[ReceiptKey] != nil
}

// HasReceipt reports whether AddReceipt changed the request.
func (r *Request) HasReceipt() bool { return r.receipt.added }

// WithoutReceipt returns the request as it was before AddReceipt, for a payload that has no room for one.
func (r *Request) WithoutReceipt() *Request {
	bare := *r
	if r.receipt.added {
		bare.Content.Data, bare.receipt = r.receipt.ownData, receipt{}
	}
	return &bare
}
