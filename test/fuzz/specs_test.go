package fuzz_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/recipients"
)

// decode is for JSON that the test has made.
func decode[T any](text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		panic(err)
	}
	return value
}

var specs = []string{
	`{"channel": "sms", "to": "+821012345678", "template": "t", "variables": {"n": 12345678901234567890, "x": [1e-400, {"a": "\"1"}]}}`,
	`{"channel": "email", "to": "a@b.c", "content": {"html": "<p>", "data": {}}, "email": {"cc": ["d@e.f"], "attachments": [{"filename": "a", "data": "YQ=="}]}}`,
	`{"to": "x", "sendAt": "2027-03-01T09:00:00+09:00", "retry": {"backoff": "1.5s"}, "fallback": [{"channel": "sms", "after": "2m"}]}`,
	`{"type": "comment", "to": {"topic": "t", "except": ["u7"]}, "actor": {"id": "u7"}, "expiresAt": "9999-12-31T23:59:59-01:00"}`,
	`{"channel": "email", "entries": "{\"to\": \"a@b.c\"}\n", "cancelIndexes": [3]}`,
	`{"to": "x", "invalid": "cause"}`,
}

// FuzzSpecs holds that a body is refused as the caller's fault, or else can be stored and read again.
func FuzzSpecs(f *testing.F) {
	for _, spec := range specs {
		f.Add([]byte(spec))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		expectStorable[v1alpha1.MessageSpec](NewWithT(t), text)
		expectStorable[v1alpha1.MessageBatchSpec](NewWithT(t), text)
		expectStorable[v1alpha1.NotificationSpec](NewWithT(t), text)
	})
}

func expectStorable[S collector.Spec](g Gomega, text []byte) {
	spec, err := collector.Decode[S](text)
	if err != nil {
		g.Expect(errors.Is(err, collector.ErrMalformed) || second(errors.AsType[*collector.InvalidError](err))).To(BeTrue(), err.Error())
		return
	}
	stored, err := json.Marshal(spec)
	g.Expect(err).NotTo(HaveOccurred())
	again, err := collector.Decode[S](stored)
	g.Expect(err).NotTo(HaveOccurred(), string(stored))
	g.Expect(json.Marshal(again)).To(Equal(stored))
}

// FuzzEntries holds that a batch reads the same packed or not, and that erasing its text keeps each entry's place.
func FuzzEntries(f *testing.F) {
	f.Add([]byte("\ufeff" + strings.Join(specs, "\r\n\n")))
	f.Add(content.Compress([]byte(specs[0])))
	f.Fuzz(func(t *testing.T, text []byte) {
		g, defaults := NewWithT(t), v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelSMS, Template: "t"}
		for _, spec := range []*v1alpha1.MessageBatchSpec{{DeliverySpec: defaults, EntriesGzip: text}, {DeliverySpec: defaults, Entries: string(text)}} {
			entries := content.BatchEntries(spec)
			g.Expect(len(entries)).To(And(BeNumerically(">", 0), BeNumerically("<=", v1alpha1.MaxBatchEntries)))
			if spec.Entries != "" {
				g.Expect(content.BatchEntries(&v1alpha1.MessageBatchSpec{DeliverySpec: defaults, EntriesGzip: content.Compress(text)})).To(Equal(entries))
			}
			g.Expect(content.EraseBatchText(spec)).To(Succeed())
			g.Expect(content.BatchEntries(spec)).To(And(HaveLen(len(entries)), HaveEach(HaveField("Content", BeNil()))))
		}
	})
}

// FuzzAddresses holds that an address has one spelling, which cannot break out of a header.
func FuzzAddresses(f *testing.F) {
	for _, address := range []string{"Kim <Kim@Exämple.com>", "+82 010-1234-5678", "1012345678.0", "\u200b1588-1234", "tel:+1 (415) 555-2671", "#general"} {
		f.Add(address, true)
	}
	f.Fuzz(func(t *testing.T, address string, inKorea bool) {
		g, region := NewWithT(t), map[bool]string{true: content.RegionKorea}[inKorea]
		for channel, shape := range map[v1alpha1.Channel]string{
			v1alpha1.ChannelEmail: `^[!-?A-~]{1,64}@[a-z0-9_.-]+$`, v1alpha1.ChannelSMS: `^\+[1-9][0-9]{3,18}$`, v1alpha1.ChannelChat: `.`,
		} {
			if normal, err := content.NormalizeAddress(channel, address, region); err == nil {
				g.Expect(normal).To(MatchRegexp(shape))
				g.Expect(strings.ContainsFunc(normal, unicode.IsControl)).To(BeFalse())
				g.Expect(content.NormalizeAddress(channel, normal, "")).To(Equal(normal))
			}
		}
	})
}

// FuzzRecipientFiles holds that rows come in order, each as one line of JSON, and however the lines end.
func FuzzRecipientFiles(f *testing.F) {
	f.Add([]byte("June\nemail;locale;First Name\nkim@example.com;ko;\"K\"\"im\n\"\n\nlee@example.com;;=\"010\";\n"))
	f.Add([]byte("\ufeffto,total\nkim@example.com,2.02703E+13\n\"open"))
	f.Add([]byte("\xff\xfet\x00o\x00\n\x00a\x00"))
	f.Add([]byte("{\"to\": \"kim@example.com\", \"name\": \"Kim\"}\n" + specs[1] + "\n{"))
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		read := func(text []byte) (entries []string, err error) {
			file, err := recipients.Open("-", bytes.NewReader(text), recipients.Options{Channel: v1alpha1.ChannelEmail})
			g.Expect(err).NotTo(HaveOccurred())
			defer file.Close()
			last := 0
			err = file.Each(func(row recipients.Row) error {
				entry := row.AppendEntry(nil)
				g.Expect(json.Valid(entry) && bytes.Count(entry, []byte("\n")) == 1).To(BeTrue(), string(entry))
				g.Expect(row.Number).To(BeNumerically(">", last))
				entries, last = append(entries, string(entry)), row.Number
				return nil
			})
			return entries, err
		}
		entries, err := read(text)
		if isUTF16 := len(text) > 0 && text[0] >= 0xfe; err == nil && !isUTF16 && !bytes.Contains(text, []byte("\r")) {
			g.Expect(read(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))).To(Equal(entries))
		}
	})
}
