package directory

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// row is the text of a subscriber's columns, by their positions.
type row [colDevices]string

// record is a subscriber who is being changed.
type record struct {
	Person
	// consent stands in for the Person's own.
	consent map[v1alpha1.Channel]consent
	// stored is what the table has, and is zero for a new subscriber.
	stored row
}

func newRecord(id string) *record {
	return &record{Person: Person{Subscriber: v1alpha1.Subscriber{ID: id}}, consent: map[v1alpha1.Channel]consent{}}
}

func (r *record) row() (encoded row, err error) {
	encoded = row{
		colID: r.ID, colEmail: r.Email, colPhone: r.Phone, colLocale: r.Locale, colTimezone: r.Timezone,
		colChat: r.Addresses[v1alpha1.ChannelChat], colWebhook: r.Addresses[v1alpha1.ChannelWebhook], colConsent: encodeConsent(r.consent),
	}
	if r.QuietHours != nil {
		encoded[colQuietHours] = string(r.QuietHours.Start + "-" + r.QuietHours.End)
	}
	if r.Attributes != nil {
		encoded[colAttributes] = string(r.Attributes.Raw)
	}
	if len(r.Preferences) > 0 {
		var text []byte
		text, err = json.Marshal(r.Preferences)
		encoded[colPreferences] = string(text)
	}
	return encoded, err
}

// lock reads the subscribers that exist, and holds their rows.
func lock(ctx context.Context, tx pgx.Tx, uid uuid.UUID, ids []string, parts Parts) (map[string]*record, error) {
	records := make(map[string]*record, len(ids))
	var scan scanner
	return records, postgres.EachByIndex(ctx, tx, func(rows pgx.Rows) error {
		person, err := scan.person(rows)
		if err != nil {
			return err
		}
		r := &record{Person: *person, consent: map[v1alpha1.Channel]consent{}}
		for column := colID; column < len(r.stored); column++ {
			r.stored[column] = string(rows.RawValues()[column])
		}
		records[r.ID] = r
		return decodeConsent(r.stored[colConsent], func(channel v1alpha1.Channel, stored consent) { r.consent[channel] = stored })
	}, `SELECT `+columns(parts|WithAttributes)+` FROM unnest($2::text[]) AS wanted (id),
		LATERAL (SELECT * FROM subscribers WHERE namespace = $1 AND id = wanted.id FOR UPDATE) AS s`,
		postgres.UUID(uid), inLockOrder(ids))
}

// hold is lock for a caller who needs only that the subscribers stay. It gives ErrNotFound at the index of each that does not exist.
func hold(ctx context.Context, tx pgx.Tx, uid uuid.UUID, ids []string, strength string) ([]error, error) {
	found, err := texts(ctx, tx, `SELECT s.id FROM unnest($2::text[]) AS wanted (id),
		LATERAL (SELECT id FROM subscribers WHERE namespace = $1 AND id = wanted.id `+strength+`) AS s`, postgres.UUID(uid), inLockOrder(ids))
	exists, failures := sets.New(found...), make([]error, len(ids))
	for i, id := range ids {
		if !exists.Has(id) {
			failures[i] = ErrNotFound
		}
	}
	return failures, err
}

// inLockOrder is the order in which everybody takes rows, so that nobody waits in a circle.
func inLockOrder(ids []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(postgres.Storable(ids))))
}

const (
	insertRows = `INSERT INTO subscribers
		(namespace, created, id, email, phone, chat, webhook, locale, timezone, quiet_hours, preferences, consent, attributes)
		SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::text[], $10::text[], $11::text[], $12::text[], $13::text[])`
	updateRows = insertRows + ` ON CONFLICT (namespace, id) DO UPDATE SET email = excluded.email, phone = excluded.phone,
		chat = excluded.chat, webhook = excluded.webhook, locale = excluded.locale, timezone = excluded.timezone,
		quiet_hours = excluded.quiet_hours, preferences = excluded.preferences, consent = excluded.consent, attributes = excluded.attributes`
)

// save writes the records that differ from what is stored. It fails with a unique
// violation if somebody else has created one of the new subscribers meanwhile.
func save(ctx context.Context, tx pgx.Tx, uid uuid.UUID, records []*record, now time.Time) error {
	var created, changed []row
	for _, r := range records {
		switch encoded, err := r.row(); {
		case err != nil:
			return err
		case r.stored[colID] == "":
			created = append(created, encoded)
		case encoded != r.stored:
			changed = append(changed, encoded)
		}
	}
	if err := writeRows(ctx, tx, insertRows, uid, created, now); err != nil {
		return err
	}
	return writeRows(ctx, tx, updateRows, uid, changed, now)
}

func writeRows(ctx context.Context, tx pgx.Tx, sql string, uid uuid.UUID, rows []row, now time.Time) error {
	if len(rows) == 0 {
		return nil
	}
	args := []any{postgres.UUID(uid), now}
	for column := colID; column < len(row{}); column++ {
		values := make([]string, len(rows))
		for i := range rows {
			values[i] = rows[i][column]
		}
		args = append(args, values)
	}
	_, err := tx.Exec(ctx, sql, args...)
	return err
}

// Update makes a change that is the person's own, under a lock on the row: only consent
// with a later time widens what it sets. change sees the devices, but cannot alter
// them or the id, and must leave the rest valid. The error may be ErrNotFound.
func Update(ctx context.Context, tx pgx.Tx, uid uuid.UUID, id string, change func(*v1alpha1.Subscriber) error) error {
	records, err := lock(ctx, tx, uid, []string{id}, WithDevices)
	if err != nil {
		return err
	}
	r := records[id]
	if r == nil {
		return ErrNotFound
	}
	if err := change(&r.Subscriber); err != nil {
		return err
	}
	now, before := time.Now(), r.consent
	r.ID, r.consent = id, map[v1alpha1.Channel]consent{}
	for channel, given := range r.Consent {
		stored := before[channel]
		sameTime := given.At.Or(time.Time{}).Equal(stored.at)
		switch {
		case sameTime && !stored.at.IsZero() && levelOf(given) == stored.level:
			r.consent[channel] = stored
		case sameTime:
			r.consent[channel] = consent{level: levelOf(given), at: now, dated: true}
		default:
			r.consent[channel] = consent{level: levelOf(given), at: given.At.Or(now), dated: true}
		}
	}
	return save(ctx, tx, uid, []*record{r}, now)
}

// LockNamespace makes fan-outs and erasures in a namespace take turns, until the transaction ends.
func LockNamespace(ctx context.Context, tx pgx.Tx, uid uuid.UUID) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "audience "+uid.String())
	return err
}
