package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// Deleter deletes subscribers. It runs on every replica.
type Deleter struct {
	// DB is nil without a database.
	DB      *postgres.DB
	Erasers []Eraser
	// History is one of the Erasers.
	History History
}

// Delete removes subscribers, whose ids have passed directory.CheckName, and leaves a note of each for the
// Sweeper. An id that the directory does not have is erased all the same, since Messages may have named it.
func (d *Deleter) Delete(ctx context.Context, namespace string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var at time.Time
	err := d.DB.WriteIn(ctx, namespace, func(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
		if err := directory.LockNamespace(ctx, tx, uid); err != nil {
			return err
		}
		people, err := directory.Load(ctx, tx, uid, ids, directory.WithDevices)
		if err != nil {
			return err
		}
		if err := directory.Remove(ctx, tx, uid, ids); err != nil {
			return err
		}
		for _, id := range ids {
			if err := erase(ctx, tx, d.Erasers, namespace, uid, id); err != nil {
				return err
			}
		}
		if err := d.eraseAddresses(ctx, tx, namespace, uid, people); err != nil {
			return err
		}
		at = time.Now()
		_, err = tx.Exec(ctx, `INSERT INTO erasures (namespace, namespace_name, at, subscriber)
			SELECT $1, $2, $3, id FROM (SELECT DISTINCT unnest($4::text[])) AS given (id)
			ON CONFLICT (namespace, subscriber) DO UPDATE SET at = excluded.at, settled = NULL`, postgres.UUID(uid), namespace, at, ids)
		return err
	})
	if err == nil {
		// An object's time of creation has whole seconds. What the caller sends next must not look older than the deletion.
		time.Sleep(time.Until(at.Truncate(time.Second).Add(time.Second)))
	}
	return err
}

// personal leaves out chat and webhook, whose addresses are often a whole team's.
var personal = []v1alpha1.Channel{v1alpha1.ChannelEmail, v1alpha1.ChannelSMS, v1alpha1.ChannelPush, v1alpha1.ChannelWebPush}

// eraseAddresses takes the addresses of people who were just removed out of history, unless another subscriber has them too.
func (d *Deleter) eraseAddresses(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, people map[string]*directory.Person) error {
	var own []suppression.Address
	for _, channel := range personal {
		var addresses []string
		for _, person := range people {
			addresses = append(addresses, directory.AddressesOn(&person.Subscriber, channel)...)
		}
		others, err := directory.Holders(ctx, tx, uid, channel, addresses)
		if err != nil {
			return err
		}
		for _, to := range addresses {
			if len(others[to]) == 0 {
				own = append(own, suppression.Address{Channel: channel, To: to})
			}
		}
	}
	if len(own) == 0 {
		return nil
	}
	return d.History.EraseAddresses(ctx, tx, namespace, uid, own)
}

func erase(ctx context.Context, tx pgx.Tx, erasers []Eraser, namespace string, uid uuid.UUID, id string) error {
	for _, eraser := range erasers {
		if err := eraser.Erase(ctx, tx, namespace, uid, id); err != nil {
			return err
		}
	}
	return nil
}
