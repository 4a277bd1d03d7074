package fuzz_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

func FuzzIDs(f *testing.F) {
	for _, text := range []string{reference.String(), "order-1234", "promo.0:999", "a:1000", "a:-1", ":0", "42", "9223372036854775808"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		if id, err := delivery.ParseID(text); err == nil {
			g.Expect(id.Index).To(And(BeNumerically(">=", 0), BeNumerically("<", v1alpha1.MaxBatchEntries)))
			g.Expect(delivery.ParseID(id.String())).To(Equal(id))
		}
		if parsed, err := delivery.ParseReference(text); err == nil {
			g.Expect(parsed.String()).To(MatchRegexp(`^[\w-]{32}$`))
			g.Expect(delivery.ParseReference(parsed.String())).To(Equal(parsed))
		}
		if id, err := inbox.ParseID(text); err == nil {
			g.Expect(id).To(BeNumerically(">=", 0))
			g.Expect(inbox.ParseID(id.String())).To(Equal(id))
		}
	})
}

// FuzzPackedRecords takes the bytes as a batch's frame, as what is in that frame, and as an archived record.
func FuzzPackedRecords(f *testing.F) {
	g := NewWithT(f)
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	g.Expect(err).NotTo(HaveOccurred())
	decompressor, err := zstd.NewReader(nil)
	g.Expect(err).NotTo(HaveOccurred())
	f.Cleanup(decompressor.Close)

	sent := delivery.Record{Phase: v1alpha1.PhaseSent, Reason: v1alpha1.ReasonAccepted, Claims: 1, SentAt: now, Attempts: []delivery.Attempt{
		{Claim: 1, Time: now, Channel: v1alpha1.ChannelSMS, Outcome: v1alpha1.OutcomeAccepted, VendorID: "M4V"},
	}}
	frame, err := base64.RawStdEncoding.DecodeString(strings.TrimPrefix(store.PackRecords([]delivery.Record{delivery.New(), sent, sent}), "v1:"))
	g.Expect(err).NotTo(HaveOccurred())
	inside, err := decompressor.DecodeAll(frame, nil)
	g.Expect(err).NotTo(HaveOccurred())
	f.Add(frame)
	f.Add(inside)
	f.Add(store.AppendRecord(nil, &sent))

	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		for _, frame := range [][]byte{data, compressor.EncodeAll(data, nil)} {
			if records, err := store.UnpackRecords("v1:" + base64.RawStdEncoding.EncodeToString(frame)); err == nil {
				g.Expect(len(records)).To(BeNumerically("<=", v1alpha1.MaxBatchEntries))
				packed := store.PackRecords(records)
				g.Expect(store.UnpackRecords(packed)).To(WithTransform(store.PackRecords, Equal(packed)))
			}
		}
		if record, err := store.UnpackRecord(data); err == nil {
			again, err := store.UnpackRecord(store.AppendRecord(nil, &record))
			g.Expect(again.Equal(&record), err).To(BeTrue())
			g.Expect(record.Status().Attempts).To(HaveLen(len(record.Attempts)))
		}
	})
}
