package fanout

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

var defaultPushCaps = []v1alpha1.Cap{{Channel: v1alpha1.ChannelPush, Limit: 20, Per: *v1alpha1.NewDuration(time.Hour)}}

// capsOf returns a type's caps on a channel.
func capsOf(spec *v1alpha1.NotificationTypeSpec, channel v1alpha1.Channel) (caps []v1alpha1.Cap) {
	for _, limit := range spec.Caps {
		if limit.Channel == channel {
			caps = append(caps, limit)
		}
	}
	if caps == nil && channel == v1alpha1.ChannelPush {
		return defaultPushCaps
	}
	return caps
}

// debit is what one subscriber has had on one channel, of all types.
type debit struct {
	// times are Unix milliseconds, oldest first.
	times []int64
	// overflowing is true while something may be waiting for room.
	overflowing bool
	changed     bool
	// served is the type that took a place in this pass.
	served string
}

// giveWay outlasts the pause between two looks at what is due.
const giveWay = 2 * releaseEvery

// roomAt is when every cap allows one more, or zero if they do now. What is new
// queues behind the overflow, which would otherwise lose every free place to it.
func (d *debit) roomAt(caps []v1alpha1.Cap, isNew bool, now time.Time) (at time.Time) {
	if d == nil || len(caps) == 0 {
		return at
	}
	if isNew && d.overflowing {
		at = now
	}
	for _, limit := range caps {
		if past := len(d.times) - int(limit.Limit); past >= 0 {
			if free := time.UnixMilli(d.times[past]).Add(limit.Per.Or(0)); free.After(now) && free.After(at) {
				at = free
			}
		}
	}
	return at
}

type debitKey struct {
	subscriber string
	channel    v1alpha1.Channel
}

// debits are those of a pass's subscribers, on the channels that any type caps.
type debits struct {
	// widest has, for each such channel, the highest limit and the longest time of its caps.
	widest map[v1alpha1.Channel]v1alpha1.Cap
	byKey  map[debitKey]*debit
}

func widestCaps(types map[string]*v1alpha1.NotificationTypeSpec) map[v1alpha1.Channel]v1alpha1.Cap {
	widest := map[v1alpha1.Channel]v1alpha1.Cap{}
	for _, spec := range types {
		for _, limit := range slices.Concat(spec.Caps, capsOf(spec, v1alpha1.ChannelPush)) {
			known := widest[limit.Channel]
			widest[limit.Channel] = v1alpha1.Cap{Limit: max(known.Limit, limit.Limit), Per: *v1alpha1.NewDuration(max(known.Per.Or(0), limit.Per.Or(0)))}
		}
	}
	return widest
}

func loadDebits(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, types map[string]*v1alpha1.NotificationTypeSpec, offers []offer) (debits, error) {
	all := debits{widest: widestCaps(types), byKey: map[debitKey]*debit{}}
	var subscribers, channels []string
	for channel := range all.widest {
		for i := range offers {
			if o := &offers[i]; o.person != nil && o.kind.usage.Serves(channel) && (o.released == "" || o.released == channel) {
				subscribers, channels = append(subscribers, o.subscriber), append(channels, string(channel))
			}
		}
	}
	if len(subscribers) == 0 {
		return all, nil
	}
	rows, _ := tx.Query(ctx, `SELECT d.* FROM unnest($2::text[], $3::text[]) AS wanted (subscriber, channel),
		LATERAL (SELECT subscriber, channel, overflowing, times FROM debits
			WHERE namespace = $1 AND subscriber = wanted.subscriber AND channel = wanted.channel LIMIT 1) d`,
		postgres.UUID(namespace), subscribers, channels)
	var key debitKey
	var overflowing bool
	var packed []byte
	_, err := pgx.ForEachRow(rows, []any{&key.subscriber, (*string)(&key.channel), &overflowing, &packed}, func() error {
		d := &debit{overflowing: overflowing, times: make([]int64, len(packed)/8)}
		all.byKey[key] = d
		_, err := binary.Decode(packed, binary.BigEndian, d.times)
		return err
	})
	// What is released now is the overflow. Should it still find no room, it says so again.
	for i := range offers {
		if d := all.of(offers[i].subscriber, offers[i].released); d != nil && d.overflowing {
			d.overflowing, d.changed = false, true
		}
	}
	return all, err
}

func (all debits) of(subscriber string, channel v1alpha1.Channel) *debit {
	return all.byKey[debitKey{subscriber, channel}]
}

// charge notes a message, and forgets those that no cap looks back to.
func (all debits) charge(subscriber string, channel v1alpha1.Channel, typeName string, now time.Time) {
	widest, capped := all.widest[channel]
	if !capped {
		return
	}
	d := all.of(subscriber, channel)
	if d == nil {
		d = &debit{}
		all.byKey[debitKey{subscriber, channel}] = d
	}
	d.times, d.served, d.changed = append(d.times, now.UnixMilli()), typeName, true
	slices.Sort(d.times) // Another replica's clock may be ahead.
	tooOld, _ := slices.BinarySearch(d.times, now.Add(-widest.Per.Or(0)).UnixMilli())
	d.times = d.times[max(tooOld, len(d.times)-int(widest.Limit)):]
}

// overflow notes that an offer waits for room, and returns how much later than that it comes back.
// What is new, or of the type that has just had a place, leaves the next to the types that have waited for one.
func (all debits) overflow(o *offer, channel v1alpha1.Channel) (delay time.Duration) {
	d := all.of(o.subscriber, channel)
	if d.served == o.kind.name || (o.released == "" && d.overflowing) {
		delay = giveWay
	}
	if !d.overflowing {
		d.overflowing, d.changed = true, true
	}
	return delay
}

func (all debits) queueSave(statements *pgx.Batch, namespace uuid.UUID) {
	var subscribers, channels []string
	var overflowing []bool
	var times [][]byte
	for key, d := range all.byKey {
		if d.changed {
			packed, _ := binary.Append(nil, binary.BigEndian, d.times) // Numbers have a fixed size.
			subscribers, channels = append(subscribers, key.subscriber), append(channels, string(key.channel))
			overflowing, times = append(overflowing, d.overflowing), append(times, packed)
		}
	}
	if len(subscribers) > 0 {
		statements.Queue(`INSERT INTO debits (namespace, subscriber, channel, overflowing, times)
			SELECT $1, * FROM unnest($2::text[], $3::text[], $4::boolean[], $5::bytea[])
			ON CONFLICT (namespace, subscriber, channel) DO UPDATE SET overflowing = excluded.overflowing, times = excluded.times`,
			postgres.UUID(namespace), subscribers, channels, overflowing, times)
	}
}
