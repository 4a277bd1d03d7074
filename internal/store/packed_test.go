package store_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

func randomRecords(random *rand.Rand, count, attempts, textLength int) []delivery.Record {
	text := func() string {
		letters := make([]byte, random.IntN(2)*textLength)
		for i := range letters {
			letters[i] = byte('!' + random.IntN(90))
		}
		return string(letters)
	}
	moment := func() time.Time {
		if random.IntN(3) == 0 {
			return time.Time{}
		}
		return time.UnixMilli(1_800_000_000_000 + random.Int64N(1e9))
	}
	records := make([]delivery.Record, count)
	for i := range records {
		records[i] = delivery.Record{
			Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonRejected, Detail: text(), Claimant: fmt.Sprint(random.IntN(2)),
			PossibleDuplicate: random.IntN(2) == 0, Claims: random.Int32(), Step: random.Int32N(4), Spent: random.Int32N(20), Refunds: random.Int32N(99),
			NextAttemptAt: moment(), Deadline: moment(), BlockedSince: moment(), SentAt: moment(), DeliveredAt: moment(), FinishedAt: moment(),
		}
		for range random.IntN(attempts + 1) {
			records[i].Attempts = append(records[i].Attempts, delivery.Attempt{
				Claim: random.Int32N(99), Time: moment(), Channel: v1alpha1.Channels()[random.IntN(3)], Step: random.Int32N(4),
				Provider: delivery.ProviderID{Name: fmt.Sprint("agency-", random.IntN(2)), Shared: random.IntN(2) == 0},
				Outcome:  v1alpha1.OutcomeRejected, Code: fmt.Sprint(random.IntN(3)), VendorID: text(),
			})
		}
	}
	return records
}

var _ = Describe("packed records", func() {
	var random *rand.Rand
	BeforeEach(func() { random = rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)) })

	It("come back as they were", func() {
		for range 200 {
			records := randomRecords(random, 1+random.IntN(20), 10, 12)
			Expect(store.UnpackRecords(store.PackRecords(records))).To(Equal(records))
		}
	})

	It("that were stored in format 1 open whole", func() {
		stored, err := os.ReadFile("testdata/records-v1.txt")
		Expect(err).NotTo(HaveOccurred())
		at := func(ms int64) time.Time { return time.UnixMilli(1_800_000_000_000 + ms) }
		Expect(store.UnpackRecords(strings.TrimSpace(string(stored)))).To(Equal([]delivery.Record{
			delivery.New(),
			{
				Phase: v1alpha1.PhaseSending, Reason: v1alpha1.ReasonAwaitingReport, Detail: "수신 거부", PossibleDuplicate: true,
				Claims: 5, Claimant: "process", Step: 1, Spent: 2, Refunds: 3, DeferredSeconds: 4,
				NextAttemptAt: at(1), Deadline: at(2), BlockedSince: at(3), SentAt: at(4), DeliveredAt: at(5), FinishedAt: at(6),
				Attempts: []delivery.Attempt{
					{Claim: 4, Time: at(7), Channel: v1alpha1.ChannelAlimtalk, Provider: delivery.ProviderID{Name: "agency", Shared: true}, Outcome: v1alpha1.OutcomeUnknown, Code: "504"},
					{Claim: 5, Time: at(8), Channel: v1alpha1.ChannelSMS, Step: 1, Provider: delivery.ProviderID{Name: "agency"}, VendorID: "M4V"},
				},
			},
			delivery.New(),
		}))
	})

	It("fit beside the largest spec whatever the vendors say, and keep every outcome", func() {
		records := randomRecords(random, v1alpha1.MaxBatchEntries, 10, 300)
		packed := store.PackRecords(records)
		Expect(len(packed) + store.MaxSpecBytes + validation.TotalAnnotationSizeLimitB).To(BeNumerically("<", 1500<<10))
		unpacked, err := store.UnpackRecords(packed)
		Expect(err).NotTo(HaveOccurred())
		for i := range records {
			Expect(unpacked[i]).To(SatisfyAll(HaveField("Reason", records[i].Reason), HaveField("Attempts", HaveLen(len(records[i].Attempts)))))
		}
		Expect(records).To(ContainElement(HaveField("Detail", Not(BeEmpty()))), "the caller's records are left alone")
	})

	It("are refused when they are cut short or of another format", func() {
		reader, _ := zstd.NewReader(nil)
		writer, _ := zstd.NewWriter(nil)
		frame, _ := base64.RawStdEncoding.DecodeString(strings.TrimPrefix(store.PackRecords(randomRecords(random, 3, 3, 5)), "v1:"))
		whole, err := reader.DecodeAll(frame, nil)
		Expect(err).NotTo(HaveOccurred())
		for length := range whole {
			cut := "v1:" + base64.RawStdEncoding.EncodeToString(writer.EncodeAll(whole[:length], nil))
			Expect(store.UnpackRecords(cut)).Error().To(MatchError(ContainSubstring("damaged")))
		}
		Expect(store.UnpackRecords("v2:AAAA")).Error().To(MatchError(ContainSubstring("does not know")))
	})
})
