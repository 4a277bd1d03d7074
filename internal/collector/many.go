package collector

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/tracing"
)

const (
	// chunkBytes of entries mostly compress to groupBytes. A chunk that does not is split as it is written.
	chunkBytes = 8 * groupBytes
	// chunksInFlight lets one chunk be checked while another is written.
	chunksInFlight = 3
)

// Order is one of many messages.
type Order struct {
	Spec   *v1alpha1.MessageSpec
	Intake tracing.Intake
}

// Outcome is what became of one of many messages.
type Outcome struct {
	// ID is the message's, or the one that its key was first used for.
	ID string
	// Repeated is true in the latter case.
	Repeated bool
	Err      error
}

// SendAll is Send for many messages that are at hand together, and stores them in as few
// writes as it can. Of several with one key, the first gets it.
func (c *Collector) SendAll(ctx context.Context, namespace string, orders []Order) []Outcome {
	// Once a write has gone unanswered, the others are not each left to wait as long.
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	outcomes, requests := make([]Outcome, len(orders)), make([]*request, len(orders))
	var firsts, repeats []*request
	seen := make(map[string]bool, len(orders))
	for i, order := range orders {
		r, err := messageRequest(order.Intake.Context(ctx), namespace, order.Spec)
		switch requests[i], outcomes[i].Err = r, err; {
		case err != nil:
		case r.key != "" && seen[r.key]:
			repeats = append(repeats, r)
		default:
			seen[r.key], firsts = true, append(firsts, r)
		}
	}
	c.commitAll(firsts, giveUp)
	c.commitAll(repeats, giveUp)
	for i, r := range requests {
		if r != nil {
			outcomes[i] = Outcome{ID: r.id, Repeated: r.repeated, Err: r.err}
		}
	}
	return outcomes
}

func (c *Collector) commitAll(requests []*request, giveUp func()) {
	var shared, single errgroup.Group
	shared.SetLimit(chunksInFlight)
	single.SetLimit(maxWrites / 2)
	for _, chunk := range c.chunks(requests) {
		writers := &shared
		if len(chunk.requests) == 1 {
			writers = &single
		}
		writers.Go(func() error {
			if c.commitGroup(chunk); errors.Is(chunk.requests[0].err, ErrUnconfirmed) {
				giveUp()
			}
			return nil
		})
	}
	_, _ = shared.Wait(), single.Wait() // Each request has its own error.
}

// chunks sorts requests into the groups that may share a write, the critical ones first.
func (c *Collector) chunks(requests []*request) []*group {
	var critical, others []*group
	filling := map[queueKey]*group{}
	for _, r := range requests {
		key, shares := r.queueKey(), c.mayShare(r)
		g := filling[key]
		if !shares || g == nil || !g.hasRoom(r, chunkBytes) {
			if g = (&group{}); shares {
				filling[key] = g
			}
			if key.critical {
				critical = append(critical, g)
			} else {
				others = append(others, g)
			}
		}
		g.add(r)
	}
	return slices.Concat(critical, others)
}
