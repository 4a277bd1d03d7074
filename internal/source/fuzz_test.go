package source

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/store"
)

// FuzzRecords holds that a record has one order and a key, or else leaves remains that can be stored.
func FuzzRecords(f *testing.F) {
	const spec = `{"channel": "sms", "to": "+821012345678", "template": "t"}`
	const event = `{"specversion": "1.0", "source": "/shop", "id": "7f3a", "type": "x", `
	for _, body := range []string{
		spec, `{"type": "comment", "to": {"subscribers": ["u1"]}, "idempotencyKey": "k"}`, "\xff{",
		event + `"data": ` + spec + "}", event + `"data": "{\"to\": \"x\"}"}`, event + `"data_base64": "eyJ0byI6IngifQ=="}`,
	} {
		f.Add([]byte(body), "ce_id", "7f\x003a")
	}
	f.Fuzz(func(t *testing.T, body []byte, header, value string) {
		g, record := NewWithT(t), &Record{ID: "kafka:1", Body: body, Event: Event{Source: "/shop"}}
		record.Event.ReadHeader(header, value)
		if o, err := decode(record); err == nil {
			g.Expect(o.message == nil).NotTo(Equal(o.notification == nil))
			g.Expect(o.key).To(And(Not(BeEmpty()), Satisfy(utf8.ValidString)))
			g.Expect(decode(record)).To(Equal(o))
			return
		}
		remains := remainsOf(record)
		g.Expect(len(remains.IdempotencyKey)).To(BeNumerically("<=", longestKey))
		stored, err := json.Marshal(remains)
		g.Expect(len(stored), err).To(BeNumerically("<", store.MaxSpecBytes))
	})
}
