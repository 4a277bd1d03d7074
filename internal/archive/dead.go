package archive

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/providers/email"
)

// foundDead reports whether an attempt ended as it does when an address or a device is gone.
func foundDead(attempt delivery.Attempt) bool {
	return (attempt.Outcome == v1alpha1.OutcomeBadAddress || attempt.Outcome == v1alpha1.OutcomeBounced) &&
		(attempt.Channel == v1alpha1.ChannelEmail || attempt.Channel == v1alpha1.ChannelPush || attempt.Channel == v1alpha1.ChannelWebPush)
}

// newlyDead returns the attempts that found an address dead since an earlier record. Each
// counts once, so that a suppression which somebody lifts stays lifted.
func newlyDead(before, after *delivery.Record) (attempts []delivery.Attempt) {
	for i, attempt := range after.Attempts {
		if !foundDead(attempt) {
			continue
		}
		words := attempt.Code
		if i == len(after.Attempts)-1 {
			words += " " + after.Detail
		}
		// A webhook's receiver passes on whatever its mail server called a bounce.
		spared := attempt.Channel == v1alpha1.ChannelEmail && email.SparesAddress(words)
		if earlier, _ := before.Attempt(attempt.Claim); !foundDead(earlier) && !spared {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func countDead(records []delivery.Record) (dead int) {
	for i := range records {
		for _, attempt := range records[i].Attempts {
			if foundDead(attempt) {
				dead++
			}
		}
	}
	return dead
}

// deadAddress is an address with the time of the attempt that found it dead.
type deadAddress struct {
	suppression.Address
	attempted time.Time
}

// deadAddresses are those of each namespace that a transaction suppresses.
type deadAddresses map[uuid.UUID][]deadAddress

func (d deadAddresses) add(namespace uuid.UUID, attempt delivery.Attempt, to string) {
	if normal, err := content.NormalizeAddress(attempt.Channel, to, ""); err == nil {
		d[namespace] = append(d[namespace], deadAddress{suppression.Address{Channel: attempt.Channel, To: normal}, attempt.Time})
	}
}

// A device that another transaction holds is being registered or removed. That one
// may wait for an object that this one has locked, so it is not waited for.
const selectRevived = `SELECT position FROM unnest($2::uuid[], $3::timestamptz[]) WITH ORDINALITY AS dead (digest, attempted, position)
	WHERE (SELECT true FROM devices WHERE digest = dead.digest AND namespace = $1)
	AND (SELECT registered <= dead.attempted FROM devices WHERE digest = dead.digest AND namespace = $1 FOR UPDATE SKIP LOCKED) IS NOT TRUE`

func (d deadAddresses) suppress(ctx context.Context, tx pgx.Tx) error {
	for namespace, addresses := range d {
		items, err := stillDead(ctx, tx, namespace, addresses)
		if err == nil {
			err = suppression.Put(ctx, tx, namespace, items)
		}
		if err != nil {
			return fmt.Errorf("suppressing dead addresses: %w", err)
		}
	}
	return nil
}

// stillDead leaves out the devices that were registered again after their attempts.
func stillDead(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, addresses []deadAddress) (items []suppression.Item, err error) {
	digests, times := make([]pgtype.UUID, len(addresses)), make([]time.Time, len(addresses))
	for i, address := range addresses {
		digests[i], times[i] = address.Digest(), address.attempted
	}
	positions, err := postgres.Collect(ctx, tx, func(n *int) []any { return []any{n} }, selectRevived, postgres.UUID(namespace), digests, times)
	revived := make([]bool, len(addresses))
	for _, position := range positions {
		revived[position-1] = true
	}
	for i, address := range addresses {
		reason := suppression.DeadToken
		if address.Channel == v1alpha1.ChannelEmail {
			reason = suppression.Bounced
		}
		if !revived[i] {
			items = append(items, suppression.Item{Address: address.Address, Entry: suppression.Entry{Reason: reason, Scope: reason.Scope(), At: time.Now()}})
		}
	}
	return items, err
}
