package directory

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// MaxDevices is how many devices a subscriber has. One more replaces the one that has not registered for longest.
const MaxDevices = 20

// Registration is a device with its owner.
type Registration struct {
	Subscriber string `json:"subscriber"`
	v1alpha1.SubscriberDevice
}

// Register gives each token to its subscriber, whoever had it, and ends its suppression as
// a DeadToken. failures has an *InvalidError or ErrNotFound at the index of each that fails.
func Register(ctx context.Context, tx pgx.Tx, uid uuid.UUID, devices []Registration) (failures []error, err error) {
	ids := make([]string, len(devices))
	for i := range devices {
		ids[i] = devices[i].Subscriber
	}
	if failures, err = hold(ctx, tx, uid, ids, `FOR NO KEY UPDATE`); err != nil {
		return nil, err
	}
	var valid []Registration
	for i, device := range devices {
		var check checker
		if check.device(&device.SubscriberDevice, ""); check.err() != nil {
			failures[i] = check.err()
		} else if failures[i] == nil {
			valid = append(valid, device)
		}
	}
	return failures, register(ctx, tx, uid, valid)
}

func register(ctx context.Context, tx pgx.Tx, uid uuid.UUID, devices []Registration) error {
	if len(devices) == 0 {
		return nil
	}
	var addresses []suppression.Address
	var digests []pgtype.UUID
	var texts [7][]string
	for _, d := range devices {
		address := suppression.Address{Channel: ChannelOf(d.Platform), To: d.Token}
		addresses, digests = append(addresses, address), append(digests, address.Digest())
		for i, text := range [...]string{d.Subscriber, d.Token, string(d.Platform), d.App, d.DeviceType, d.OSVersion, d.AppVersion} {
			texts[i] = append(texts[i], text)
		}
	}
	var batch pgx.Batch
	// Of two items with one token, the later wins.
	batch.Queue(`INSERT INTO devices (namespace, digest, registered, subscriber, token, platform, app, device_type, os_version, app_version)
		SELECT DISTINCT ON (digest) $1, digest, statement_timestamp() + position * interval '1 microsecond',
			subscriber, token, platform, app, device_type, os_version, app_version
		FROM unnest($2::uuid[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[]) WITH ORDINALITY
			AS given (digest, subscriber, token, platform, app, device_type, os_version, app_version, position)
		ORDER BY digest, position DESC
		ON CONFLICT (digest, namespace) DO UPDATE SET registered = excluded.registered, subscriber = excluded.subscriber,
			token = excluded.token, platform = excluded.platform, app = excluded.app, device_type = excluded.device_type,
			os_version = excluded.os_version, app_version = excluded.app_version`,
		postgres.UUID(uid), digests, texts[0], texts[1], texts[2], texts[3], texts[4], texts[5], texts[6])
	batch.Queue(`DELETE FROM devices WHERE ctid = ANY (ARRAY(SELECT oldest.ctid FROM unnest($2::text[]) AS owner (id), LATERAL (
		SELECT ctid FROM devices WHERE subscriber = owner.id AND namespace = $1 ORDER BY registered DESC OFFSET $3) AS oldest))`,
		postgres.UUID(uid), slices.Compact(slices.Sorted(slices.Values(texts[0]))), MaxDevices)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return suppression.Lift(ctx, tx, uid, suppression.DeadToken, addresses)
}

// Unregister removes each token, unless it has passed to another subscriber. A browser's endpoint stands for its subscription.
func Unregister(ctx context.Context, tx pgx.Tx, uid uuid.UUID, devices []Registration) (failures []error, err error) {
	failures = make([]error, len(devices))
	var owners []string
	var digests []pgtype.UUID
	for i, device := range devices {
		var check checker
		check.passes(CheckName(device.Subscriber), "subscriber")
		token, err := NormalizeAddress(v1alpha1.ChannelWebPush, device.Token, "")
		check.passes(err, "token")
		if failures[i] = check.err(); failures[i] != nil {
			continue
		}
		for _, channel := range []v1alpha1.Channel{v1alpha1.ChannelPush, v1alpha1.ChannelWebPush} {
			owners, digests = append(owners, device.Subscriber), append(digests, suppression.Address{Channel: channel, To: token}.Digest())
		}
	}
	_, err = tx.Exec(ctx, `DELETE FROM devices USING unnest($2::uuid[], $3::text[]) AS given (digest, subscriber)
		WHERE devices.digest = given.digest AND devices.namespace = $1 AND devices.subscriber = given.subscriber`,
		postgres.UUID(uid), digests, owners)
	return failures, err
}
