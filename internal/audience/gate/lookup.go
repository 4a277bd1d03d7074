package gate

import (
	"context"

	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
)

type suppressed = map[suppression.Address]suppression.Entry

// facts are what the database has on the recipients of a run.
type facts struct {
	uid        uuid.UUID
	suppressed suppressed
	people
	// err is why some of them are missing.
	err error
}

type people struct {
	deleted   map[string]erasure.Deletion
	byID      map[string]*directory.Person
	byAddress map[string][]*directory.Person
}

// recipients are those whose wishes count: the delivery's subscriber, or else whoever has its address.
func (f *facts) recipients(c *candidate) []*directory.Person {
	if c.subscriber == "" {
		return f.byAddress[c.To]
	}
	if person := f.byID[c.subscriber]; person != nil {
		return []*directory.Person{person}
	}
	return nil
}

// lookUp takes one round trip for a run of plain messages, and up to three more for people.
func (g *Gate) lookUp(ctx context.Context, namespace string, candidates []candidate) *facts {
	known := &facts{}
	if g.DB == nil {
		known.err = postgres.ErrNotConfigured
		return known
	}
	if known.uid, known.err = g.DB.NamespaceUID(ctx, namespace); known.err != nil {
		return known
	}
	known.suppressed, known.err = g.shared.find(known.uid, addressesOf(candidates), func(addresses []suppression.Address) (suppressed, error) {
		return ask(ctx, g.DB, &g.suppressions, func(ctx context.Context, q postgres.Querier) (suppressed, error) {
			return suppression.Find(ctx, q, known.uid, addresses)
		})
	})
	if query := queryFor(known.uid, candidates); known.err == nil && len(query.named)+len(query.addresses) > 0 {
		known.people, known.err = ask(ctx, g.DB, &g.people, query.run)
	}
	return known
}

func addressesOf(candidates []candidate) []suppression.Address {
	addresses := make([]suppression.Address, 0, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		addresses = append(addresses, suppression.Address{Channel: c.Channel, To: c.To})
		if c.Email != nil {
			for _, cc := range c.Email.CC {
				addresses = append(addresses, suppression.Address{Channel: c.Channel, To: cc})
			}
		}
	}
	return addresses
}

// peopleQuery is what a run needs to know of subscribers.
type peopleQuery struct {
	uid uuid.UUID
	// named may have been deleted, and consulted are those of them whose wishes count.
	named, consulted []string
	// addresses are those of marketing that names no subscriber. A run has one channel.
	channel   v1alpha1.Channel
	addresses []string
}

func queryFor(uid uuid.UUID, candidates []candidate) *peopleQuery {
	query := &peopleQuery{uid: uid, channel: candidates[0].Channel}
	for i := range candidates {
		switch c := &candidates[i]; {
		case c.subscriber != "" && c.needsPerson():
			query.named, query.consulted = append(query.named, c.subscriber), append(query.consulted, c.subscriber)
		case c.subscriber != "":
			query.named = append(query.named, c.subscriber)
		case c.needsPerson():
			query.addresses = append(query.addresses, c.To)
		}
	}
	return query
}

func (p *peopleQuery) run(ctx context.Context, q postgres.Querier) (found people, err error) {
	if len(p.consulted) > 0 {
		found.byID, err = directory.Load(ctx, q, p.uid, p.consulted, 0)
	}
	// Deletions are read second, so that somebody who has just gone is found in one or the other.
	if err == nil && len(p.named) > 0 {
		found.deleted, err = erasure.Pending(ctx, q, p.uid, p.named)
	}
	if err == nil && len(p.addresses) > 0 {
		found.byAddress, err = directory.Holders(ctx, q, p.uid, p.channel, p.addresses)
	}
	return found, err
}
