package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// personal leaves out chat and webhook, whose addresses are often a whole team's.
var personal = []v1alpha1.Channel{v1alpha1.ChannelEmail, v1alpha1.ChannelSMS, v1alpha1.ChannelPush, v1alpha1.ChannelWebPush}

// tenure is an address, and until when a subscriber had it.
type tenure struct {
	subscriber string
	channel    v1alpha1.Channel
	address    string
	until      time.Time
}

// takeAddresses forgets the earlier addresses of people who were just removed. It returns, by id, those and
// their last, each for as long as no other subscriber had it. What is shared is left to the last of its holders.
func (d *Deleter) takeAddresses(
	ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, ids []string, people map[string]*directory.Person, at time.Time,
) (map[string][]archive.OwnAddress, error) {
	// The database's clock may be ahead, and what is registered after the deletion is spared.
	past, err := postgres.Collect(ctx, tx, func(t *tenure) []any { return []any{&t.subscriber, (*string)(&t.channel), &t.address, &t.until} },
		`WITH taken AS (DELETE FROM past_addresses WHERE subscriber = ANY ($2) AND namespace = $1 RETURNING *)
		SELECT subscriber, channel, address, least(max(until), $3) FROM taken GROUP BY 1, 2, 3`, postgres.UUID(uid), ids, at)
	if err != nil {
		return nil, err
	}
	own := map[string][]archive.OwnAddress{}
	for _, channel := range personal {
		tenures := tenuresOn(channel, past, people, at)
		addresses := make([]string, len(tenures))
		for i, t := range tenures {
			addresses[i] = t.address
		}
		others, err := directory.Holders(ctx, tx, uid, channel, addresses)
		if err != nil {
			return nil, err
		}
		since, err := lastGivenUp(ctx, tx, uid, channel, addresses)
		if err != nil {
			return nil, err
		}
		for i, t := range tenures {
			if len(others[t.address]) == 0 {
				own[t.subscriber] = append(own[t.subscriber], archive.OwnAddress{
					Channel: channel, Term: d.History.AddressTerm(namespace, channel, t.address), Since: since[i], Until: t.until,
				})
			}
		}
	}
	return own, nil
}

func tenuresOn(channel v1alpha1.Channel, past []tenure, people map[string]*directory.Person, at time.Time) (tenures []tenure) {
	for _, t := range past {
		if t.channel == channel {
			tenures = append(tenures, t)
		}
	}
	for id, person := range people {
		for _, address := range directory.AddressesOn(&person.Subscriber, channel) {
			tenures = append(tenures, tenure{id, channel, address, at})
		}
	}
	return tenures
}

// lastGivenUp says, for each address, until when a subscriber had it who has it no longer. That is 1970 if none did.
func lastGivenUp(ctx context.Context, tx pgx.Tx, uid uuid.UUID, channel v1alpha1.Channel, addresses []string) ([]time.Time, error) {
	return postgres.Collect(ctx, tx, func(until *time.Time) []any { return []any{until} },
		`SELECT (SELECT coalesce(max(until), 'epoch') FROM past_addresses
			WHERE lower(address) = lower(wanted.address COLLATE "C") AND namespace = $1 AND channel = $2)
		FROM unnest($3::text[]) WITH ORDINALITY AS wanted (address, position) ORDER BY position`, postgres.UUID(uid), string(channel), addresses)
}

// forgetPastAddresses drops those that were given up before history begins.
func (s *Sweeper) forgetPastAddresses(ctx context.Context) error {
	_, err := s.DB.Exec(ctx, `DELETE FROM past_addresses WHERE until < $1`, time.Now().Add(-s.Retention))
	return err
}
