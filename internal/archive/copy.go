package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	// The last five columns repeat the record, for SQL to read.
	copyIntoDeliveries = `COPY deliveries (created, uid, index, tenant, signals, reported, erased,
		channel, address, subscriber, category, template, priority, idempotency_key, record, terms, engagement,
		phase, reason, provider, sent_at, delivered_at) FROM STDIN (FORMAT binary)`
	deliveryColumns = 22

	copyIntoTerms = `COPY terms (created, uid, index, term, facets) FROM STDIN (FORMAT binary)`
	termColumns   = 5
)

func copyDeliveries(ctx context.Context, tx pgx.Tx, rows []deliveryRow) error {
	const usualBytes = 320
	out := newCopyData(len(rows) * usualBytes)
	for i := range rows {
		r := &rows[i]
		var engagement []byte
		if r.engagement != nil {
			const jsonbVersion = 1
			encoded, err := json.Marshal(r.engagement)
			if err != nil {
				return err
			}
			engagement = append([]byte{jsonbVersion}, encoded...)
		}
		decisive, _ := r.record.Decisive()
		out = out.row(deliveryColumns).position(r.Position).int32(r.tenant).int16(int16(r.signals)).flag(r.reported).flag(r.erased).
			text(r.channel).text(r.address).text(r.subscriber).text(r.category).text(r.template).text(r.priority).text(r.key).
			bytes(store.PackRecord(&r.record)).int64s(r.terms).bytes(engagement).
			text(string(r.record.Phase)).text(postgres.Text(string(r.record.Reason))).text(postgres.Text(decisive.Provider.Name)).
			time(r.record.SentAt).time(r.record.DeliveredAt)
	}
	return out.send(ctx, tx, copyIntoDeliveries)
}

func copyTerms(ctx context.Context, tx pgx.Tx, rows []deliveryRow) error {
	const usualBytes = 128
	out := newCopyData(len(rows) * usualBytes)
	for i := range rows {
		r := &rows[i]
		facets, _ := Facets(r.category, v1alpha1.Channel(r.channel), r.record.Phase)
		for _, term := range r.terms {
			out = out.row(termColumns).position(r.Position).int64(term).int32(facets)
		}
	}
	return out.send(ctx, tx, copyIntoTerms)
}

// copyData is rows in COPY's binary format: each value follows its size. pgx would box
// every value and look up its encoder, which was a quarter of the writer's time.
type copyData []byte

func newCopyData(size int) copyData {
	const signatureAndNoOptions = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
	return append(make(copyData, 0, size), signatureAndNoOptions...)
}

func (d copyData) send(ctx context.Context, tx pgx.Tx, statement string) error {
	const end = -1
	_, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(d.row(end)), statement)
	return err
}

func (d copyData) row(columns int16) copyData {
	return binary.BigEndian.AppendUint16(d, uint16(columns))
}
func (d copyData) word(n int) copyData { return binary.BigEndian.AppendUint32(d, uint32(n)) }
func (d copyData) null() copyData      { return d.word(-1) }

func (d copyData) int16(n int16) copyData    { return binary.BigEndian.AppendUint16(d.word(2), uint16(n)) }
func (d copyData) int32(n int32) copyData    { return d.word(4).word(int(n)) }
func (d copyData) int64(n int64) copyData    { return binary.BigEndian.AppendUint64(d.word(8), uint64(n)) }
func (d copyData) text(text string) copyData { return append(d.word(len(text)), text...) }

func (d copyData) flag(set bool) copyData {
	if set {
		return d.text("\x01")
	}
	return d.text("\x00")
}

// bytes is NULL for nil.
func (d copyData) bytes(value []byte) copyData {
	if value == nil {
		return d.null()
	}
	return append(d.word(len(value)), value...)
}

// time is NULL for the zero time.
func (d copyData) time(t time.Time) copyData {
	const year2000 = 946_684_800_000_000 // in Unix microseconds
	if t.IsZero() {
		return d.null()
	}
	return d.int64(t.UnixMicro() - year2000)
}

func (d copyData) position(at Position) copyData {
	return d.time(at.Created).bytes(at.UID[:]).int16(int16(at.Index))
}

func (d copyData) int64s(values []int64) copyData {
	const headerBytes, elementBytes, dimensions, noNulls, firstIndex = 20, 12, 1, 0, 1
	d = d.word(headerBytes + elementBytes*len(values)).word(dimensions).word(noNulls).word(pgtype.Int8OID).word(len(values)).word(firstIndex)
	for _, value := range values {
		d = d.int64(value)
	}
	return d
}
