package bulk

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/recipients"
	"github.com/pabal-dev/pabal/internal/store"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)) }

func noise(random *rand.Rand, length int) string {
	raw := make([]byte, length)
	for i := range raw {
		raw[i] = byte(random.Uint32())
	}
	return base64.StdEncoding.EncodeToString(raw)[:length]
}

var _ = Describe("Packing", func() {
	It("keeps every entry, in order, within the limits, however the rows compress", func() {
		random, p := seeded(), content.NewPacker[int](content.PackedTarget)
		var in, out [][]byte
		var rows []int
		cut := func() {
			packed, cutRows := p.Cut()
			lines, err := content.Lines(&v1alpha1.MessageBatchSpec{EntriesGzip: packed})
			Expect(err).NotTo(HaveOccurred())
			Expect(lines).To(HaveLen(len(cutRows)))
			if len(lines) > 1 {
				Expect(len(packed)).To(BeNumerically("<=", content.PackedTarget))
			}
			out, rows = append(out, lines...), append(rows, cutRows...)
		}
		stretches := []struct {
			rows int
			text func() string
		}{
			{2500, func() string { return "" }},
			{300, func() string { return noise(random, 1000) }},
			{3, func() string { return noise(random, 100<<10) }},
			{40, func() string { return strings.Repeat("a", 300<<10) }},
		}
		for _, n := range append(random.Perm(len(stretches)), random.Perm(len(stretches))...) {
			for range 1 + random.IntN(stretches[n].rows) {
				line := fmt.Appendf(nil, `{"to":"%d%s"}`, len(in), stretches[n].text())
				p.Added(append(append(p.Lines, line...), '\n'), len(in))
				for in = append(in, line); p.Full(); {
					cut()
				}
			}
		}
		for p.Len() > 0 {
			cut()
		}

		Expect(out).To(HaveLen(len(in)))
		for i := range in {
			Expect(rows[i] == i && bytes.Equal(out[i], in[i])).To(BeTrue(), "entry %d", i)
		}
	})

	It("fits the longest entry beside long defaults, and fails a longer one alone", func() {
		request := Request{Defaults: v1alpha1.DeliverySpec{Content: &v1alpha1.Content{HTML: strings.Repeat("a", 500<<10)}}}
		limit, err := entryLimit(&request.Defaults)
		Expect(err).NotTo(HaveOccurred())

		line := request.entry(nil, &recipients.Row{To: noise(seeded(), limit-len(`{"to":""}`+"\n"))}, limit)
		Expect(line).To(HaveLen(limit))
		spec, err := json.Marshal(v1alpha1.MessageBatchSpec{DeliverySpec: request.Defaults, EntriesGzip: content.Compress(line)})
		Expect(err).NotTo(HaveOccurred())
		Expect(len(spec)).To(BeNumerically("<", store.MaxSpecBytes))

		line = request.entry(nil, &recipients.Row{To: strings.Repeat("1", limit)}, limit)
		Expect(content.ResolveLine(&request.Defaults, line).Err).To(MatchError(HavePrefix("the row is past the limit")))
	})
})

var _ = Describe("Ranges", func() {
	It("give back any rising numbers", func() {
		random := seeded()
		for range 100 {
			numbers := []int{random.IntN(3)}
			for range random.IntN(v1alpha1.MaxBatchEntries) {
				numbers = append(numbers, numbers[len(numbers)-1]+1+random.IntN(4)/3)
			}
			Expect(ParseRanges(FormatRanges(numbers))).To(Equal(numbers))
		}
	})

	It("are short for a run, and refuse what no batch can hold", func() {
		Expect(FormatRanges([]int{2, 3, 4, 7})).To(Equal("2-4,7"))
		for _, text := range []string{"", "x", "5-2", "0-1000", "1-600,700-1300", "0-9223372036854775807"} {
			Expect(ParseRanges(text)).To(BeNil(), text)
		}
	})
})

var _ = Describe("A summary of failures", func() {
	It("stays small and counts them all when every one is worded differently", func() {
		var failures Failures
		for row := range 5000 {
			failures.add(Failure{Reason: v1alpha1.ReasonRejected, Message: fmt.Sprint("refused ", row), Count: 1, Rows: []int{row}})
		}
		Expect(failures).To(HaveLen(maxCauses + 1))
		Expect(failures[maxCauses].Rows).To(HaveLen(maxExamples))
		Expect(failures.Count(v1alpha1.ReasonRejected)).To(Equal(5000))
	})
})
