package reporter

import (
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
)

func FuzzSearchPositions(f *testing.F) {
	f.Add(encodeCursor(archive.Position{Created: time.Unix(1_800_000_000, 0), UID: uuid.Max, Index: 999}))
	f.Add("AAAA")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		if position, err := decodeCursor(text); err != nil {
			g.Expect(err).To(BeAssignableToTypeOf(&FilterError{}))
		} else if text != "" {
			g.Expect(position.Index).To(BeNumerically("<", v1alpha1.MaxBatchEntries))
			g.Expect(decodeCursor(encodeCursor(*position))).To(Equal(position))
		}
	})
}
