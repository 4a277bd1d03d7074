package archive

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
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

// deliveryRow is a row of the table deliveries.
type deliveryRow struct {
	Position
	channel, address, category, template, priority, key string

	record   delivery.Record
	reported bool
	terms    []int64
}

func newDeliveryRow(view *store.View, index int, record *delivery.Record, defaultRegion string) deliveryRow {
	entry := &view.Entries[index]
	step := entry.Step(record.Step)
	row := deliveryRow{
		Position: Position{Created: view.Created, UID: view.UID, Index: index},
		channel:  postgres.Text(string(step.Channel)), address: postgres.Text(step.To), category: postgres.Text(entry.Category),
		template: postgres.Text(entry.Template), priority: postgres.Text(string(entry.Priority)), key: postgres.Text(entry.IdempotencyKey),
		record: *record, terms: make([]int64, 0, 3),
	}
	for n := range record.Step + 1 {
		step := entry.Step(n)
		row.addTerm(view.Namespace, FieldAddress, content.SearchKey(step.Channel, step.To, defaultRegion))
	}
	row.addTerm(view.Namespace, FieldKey, entry.IdempotencyKey)
	row.addVendorTerms(view.Namespace)
	return row
}

func (r *deliveryRow) addVendorTerms(namespace string) {
	for i := range r.record.Attempts {
		r.addTerm(namespace, FieldVendorID, r.record.Attempts[i].VendorID)
	}
}

func (r *deliveryRow) addTerm(namespace string, field Field, value string) {
	if value == "" {
		return
	}
	if term := Term(namespace, field, value); !slices.Contains(r.terms, term) {
		r.terms = append(r.terms, term)
	}
}

var deliveryColumns = []string{
	"created", "uid", "index", "channel", "address", "category", "template", "priority", "idempotency_key", "record", "reported", "terms",
	"phase", "reason", "provider", "sent_at", "delivered_at",
}

// values go with deliveryColumns. The last five repeat the record, for SQL to read.
func (r *deliveryRow) values(into []any) []any {
	decisive, _ := r.record.Decisive()
	return append(into,
		postgres.Timestamp(r.Created), postgres.UUID(r.UID), int16(r.Index), r.channel, r.address, r.category, r.template, r.priority, r.key,
		store.PackRecord(&r.record), r.reported, r.terms,
		string(r.record.Phase), postgres.Text(string(r.record.Reason)), postgres.Text(decisive.Provider.Name),
		postgres.Timestamp(r.record.SentAt), postgres.Timestamp(r.record.DeliveredAt))
}

const selectDelivery = `d.created, d.uid, d.index, d.channel, d.address, d.category, d.template, d.priority, d.idempotency_key,
	d.record, d.reported, d.terms`

// fields go with selectDelivery.
func (r *deliveryRow) fields() []any {
	return []any{
		&r.Created, (*[16]byte)(&r.UID), &r.Index, &r.channel, &r.address, &r.category, &r.template, &r.priority, &r.key,
		recordScanner{&r.record}, &r.reported, &r.terms,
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
