package inbox

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/postgres"
)

const changesChannel = "pabal_inbox"

// tag stands for an inbox in an announcement. It is short, so that a whole write
// fits into the 8,000 bytes of one NOTIFY. Inboxes that share one cost each other only a read.
type tag uint32

const tagBytes = 4

func tagOf(uid uuid.UUID, subscriber string) tag {
	return tag(crc32.Update(binary.BigEndian.Uint32(uid[:]), crc32.IEEETable, []byte(subscriber)))
}

// announce has every replica told, once the transaction commits, that these inboxes have changed.
func announce(batch *pgx.Batch, uid uuid.UUID, subscribers ...string) {
	tags := make([]byte, 0, tagBytes*len(subscribers))
	for _, subscriber := range subscribers {
		tags = binary.BigEndian.AppendUint32(tags, uint32(tagOf(uid, subscriber)))
	}
	batch.Queue(`SELECT pg_notify($1, $2)`, changesChannel, base64.StdEncoding.EncodeToString(tags))
}

func announced(payload string) (tags []tag) {
	packed, _ := base64.StdEncoding.DecodeString(payload) // Whatever else uses the channel wakes nobody.
	for ; len(packed) >= tagBytes; packed = packed[tagBytes:] {
		tags = append(tags, tag(binary.BigEndian.Uint32(packed)))
	}
	return tags
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Store) NeedLeaderElection() bool { return false }

// Start passes announcements on to the watches, through every outage, and ends them all when ctx ends.
func (s *Store) Start(ctx context.Context) error {
	defer s.watchers.end()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		s.log.V(1).Info("Not listening for changes", "cause", s.listen(ctx).Error())
	}, postgres.ReconnectEvery)
	return nil
}

// listen returns when its connection fails.
func (s *Store) listen(ctx context.Context) error {
	var conn *pgx.Conn
	err := s.db.Call(ctx, postgres.CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) (err error) {
		conn, err = pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
		return err
	})
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := subscribe(ctx, conn); err != nil {
		return err
	}
	s.watchers.wakeAll() // Anything may have changed while nobody listened.

	for err == nil {
		quiet, cancel := context.WithTimeout(ctx, 2*postgres.CallTimeout)
		var notification *pgconn.Notification
		if notification, err = conn.WaitForNotification(quiet); notification != nil {
			s.watchers.wake(announced(notification.Payload))
		} else if quiet.Err() != nil {
			// Silence may be a server that has vanished.
			err = subscribe(ctx, conn)
		}
		cancel()
	}
	return err
}

func subscribe(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, postgres.CallTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, "LISTEN "+changesChannel)
	return err
}
