package roster

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/recipients"
)

// FuzzSubscriberFiles holds that each row either fails alone, or becomes one item that cannot spoil its request.
func FuzzSubscriberFiles(f *testing.F) {
	f.Add([]byte("id,email,quiet_hours,SMS Consent,consent.sms.at,preferences.comment.push,topics,devices,Home Town\n" +
		"u1,kim@example.com,22:00-07:00,yes,2025-03-14,provider:a,a|b,[],Seoul\nu2,,9-5\n"))
	f.Add([]byte(`{"id": 7, "attributes": {"a": 1}, "consent.email": true, "vip": [1]}` + "\n{\"id\": null}\n{"))
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		file, err := recipients.Open("-", bytes.NewReader(text), recipients.Options{Subscribers: true})
		g.Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		reader, all, rows := &rowReader{zone: time.UTC}, &round{}, 0
		_ = file.EachFields(func(row recipients.Fields) error { // The rows before a fault count too.
			all.add(reader, &row)
			rows++
			return nil
		})
		items := 0
		for _, lane := range all.lanes {
			for _, item := range lane.Items {
				g.Expect(json.Valid(item) && item[0] == '{' && len(item) <= maxItemBytes).To(BeTrue(), string(item))
				items++
			}
		}
		g.Expect(items + len(all.failures)).To(Equal(rows))
	})
}
