package archive_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/store"
)

var _ = Describe("The keys of a new object", func() {
	bindNew := func(ctx context.Context, view *store.View, key string) ([]store.KeyOwner, error) {
		return leader.BindNew(ctx, team, view.UID, []archive.NewKey{{Key: key, OwnerID: view.Name, Fingerprint: view.Fingerprint(0)}})
	}

	It("are not bound again by its claim", func(ctx context.Context) {
		view := keyed("first", "k")
		Expect(bindNew(ctx, view, "k")).To(ConsistOf(view.KeyOwner(0)))
		execute(`DELETE FROM idempotency_keys`)
		Expect(leader.Bind(ctx, view, []int{0})).To(ConsistOf(view.KeyOwner(0)))
		Expect(column[string](`SELECT owner_id FROM idempotency_keys`)()).To(BeEmpty())
	})

	It("are bound again if one was lost, or is not the one that was stored", func(ctx context.Context) {
		first, loser, changed := keyed("first", "k"), keyed("loser", "k"), keyed("changed", "k")
		Expect(bindNew(ctx, first, "k")).To(ConsistOf(first.KeyOwner(0)))
		Expect(bindNew(ctx, loser, "k")).To(ConsistOf(first.KeyOwner(0)))
		Expect(bindNew(ctx, changed, "before admission")).To(ConsistOf(changed.KeyOwner(0)))
		for _, view := range []*store.View{loser, changed} {
			Expect(leader.Bind(ctx, view, []int{0})).To(ConsistOf(first.KeyOwner(0)))
		}
	})
})
