package content

import (
	"slices"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	// PackedTarget is stored as 32 KiB of base64. Every status write stores it again.
	PackedTarget = 24 << 10
	// maxUnpacked is what the operator holds in memory for a batch, less its last entry.
	maxUnpacked = MaxEntriesBytes / 4
)

// Packer cuts entries into batches. It learns from each how well they compress, so
// that most are compressed only once. A T tells the caller where an entry came from.
type Packer[T any] struct {
	// Lines is what the next entry is to be appended to.
	Lines []byte
	// ends has each entry's end in Lines.
	ends    []int
	origins []T
	// fits is how many bytes of lines are expected to compress to just under the target.
	fits, target int
}

// NewPacker returns an empty packer whose batches compress to at most target bytes.
func NewPacker[T any](target int) *Packer[T] { return &Packer[T]{target: target, fits: maxUnpacked} }

// Added takes Lines back, longer by one entry.
func (p *Packer[T]) Added(lines []byte, origin T) {
	p.Lines, p.ends, p.origins = lines, append(p.ends, len(lines)), append(p.origins, origin)
}

// Len is the number of entries that have not been cut off.
func (p *Packer[T]) Len() int { return len(p.ends) }

// Full reports whether there is enough for a batch.
func (p *Packer[T]) Full() bool {
	return len(p.ends) == v1alpha1.MaxBatchEntries || len(p.Lines) > p.fits
}

// Cut takes the next entriesGzip off the front: one entry, or as many as stay within the target.
func (p *Packer[T]) Cut() (packed []byte, origins []T) {
	count := len(p.ends)
	for {
		fitting, _ := slices.BinarySearch(p.ends[:count], p.fits+1)
		count = max(1, fitting)
		size := p.ends[count-1]
		packed = Compress(p.Lines[:size])
		aim := int64(p.target) * 95 / 100
		p.fits = int(min(maxUnpacked, int64(size)*aim/int64(len(packed))))
		if len(packed) > p.target && count > 1 {
			continue
		}

		origins = slices.Clone(p.origins[:count])
		p.Lines, p.ends, p.origins = slices.Delete(p.Lines, 0, size), slices.Delete(p.ends, 0, count), slices.Delete(p.origins, 0, count)
		for i := range p.ends {
			p.ends[i] -= size
		}
		return packed, origins
	}
}
