package archive

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/store"
)

// Position is where a delivery stands in history. Searches go newest first: by
// Created, then by the bytes of UID, then by Index, all descending.
type Position struct {
	// Created and UID are those of the Message or MessageBatch.
	Created time.Time
	UID     uuid.UUID
	Index   int
}

// target is a position as the key of a map, which a time does not suit.
type target struct {
	uid   uuid.UUID
	index int
}

func (p Position) target() target { return target{p.UID, p.Index} }

// longestSubscriber is the bytes that the 255 characters of an id can take.
const longestSubscriber = 255 * utf8.UTFMax

// deliveryRow is a row of the table deliveries.
type deliveryRow struct {
	Position
	channel, address, subscriber, category, template, priority, key string

	tenant           int32
	signals          stats.Signals
	record           delivery.Record
	reported, erased bool
	terms            []int64
	// engagement is nil until the recipient does something. What it points to is never changed.
	engagement *v1alpha1.Engagement
}

func (a *Archive) newDeliveryRow(namespace string, at Position, entry *content.Entry, record *delivery.Record) deliveryRow {
	step := entry.Step(record.Step)
	row := deliveryRow{
		Position: at, tenant: Tenant(namespace),
		channel: postgres.Text(string(step.Channel)), address: postgres.Text(step.To), category: postgres.Text(entry.Category),
		template: postgres.Text(entry.Template), priority: postgres.Text(string(entry.Priority)), key: postgres.Text(entry.IdempotencyKey),
		record: *record, terms: make([]int64, 0, 3),
	}
	// An invalid entry's subscriber may be of any length, and an index takes none.
	if len(entry.Subscriber) <= longestSubscriber {
		row.subscriber = postgres.Text(entry.Subscriber)
	}
	if a.options.Signals != nil && len(record.Attempts) > 0 {
		row.signals = a.options.Signals(namespace, entry, step.Channel)
	}
	for n := range record.Step + 1 {
		step := entry.Step(n)
		row.addTerm(namespace, FieldAddress, content.SearchKey(step.Channel, step.To, a.options.DefaultRegion))
	}
	if entry.Email != nil {
		for _, address := range entry.Email.CC {
			row.index(copyTerm(a.AddressTerm(namespace, v1alpha1.ChannelEmail, address)))
		}
	}
	row.addTerm(namespace, FieldKey, entry.IdempotencyKey)
	row.addVendorTerms(namespace)
	return row
}

func (r *deliveryRow) addVendorTerms(namespace string) {
	for i := range r.record.Attempts {
		r.addTerm(namespace, FieldVendorID, r.record.Attempts[i].VendorID)
	}
}

func (r *deliveryRow) addTerm(namespace string, field Field, value string) {
	if value != "" {
		r.index(Term(namespace, field, value))
	}
}

func (r *deliveryRow) index(term int64) {
	if !slices.Contains(r.terms, term) {
		r.terms = append(r.terms, term)
	}
}

const selectDelivery = `d.created, d.uid, d.index, d.channel, d.address, d.category, d.template, d.priority, d.idempotency_key,
	d.record, d.reported, d.terms, d.tenant, d.subscriber, d.signals, d.erased, d.engagement`

// fields go with selectDelivery.
func (r *deliveryRow) fields() []any {
	return []any{
		&r.Created, (*[16]byte)(&r.UID), &r.Index, &r.channel, &r.address, &r.category, &r.template, &r.priority, &r.key,
		recordScanner{&r.record}, &r.reported, &r.terms, &r.tenant, &r.subscriber, &r.signals, &r.erased, &r.engagement,
	}
}

type recordScanner struct{ into *delivery.Record }

// ScanBytes implements pgtype.BytesScanner.
func (s recordScanner) ScanBytes(packed []byte) (err error) {
	if *s.into, err = store.UnpackRecord(packed); err != nil {
		return fmt.Errorf("reading an archived delivery: %w", err)
	}
	return nil
}

// positions are the three arrays by which a statement is told of many objects or deliveries.
type positions struct {
	created []time.Time
	uids    []pgtype.UUID
	indexes []int16
}

func (p *positions) add(at Position) {
	p.created, p.uids, p.indexes = append(p.created, at.Created), append(p.uids, postgres.UUID(at.UID)), append(p.indexes, int16(at.Index))
}
