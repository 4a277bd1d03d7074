package archive

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"strings"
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
	var packed []byte
	return copyIn(ctx, tx, copyIntoDeliveries, rows, func(out copyData, r *deliveryRow) copyData {
		var engagement []byte
		if r.engagement != nil {
			const jsonbVersion = 1
			encoded, _ := json.Marshal(r.engagement) // It holds nothing that can fail to encode.
			engagement = append([]byte{jsonbVersion}, encoded...)
		}
		decisive, _ := r.record.Decisive()
		packed = store.AppendRecord(packed[:0], &r.record)
		return out.row(deliveryColumns).position(r.Position).int32(r.tenant).int16(int16(r.signals)).flag(r.reported).flag(r.erased).
			text(r.channel).text(r.address).text(r.subscriber).text(r.category).text(r.template).text(r.priority).text(r.key).
			bytes(packed).int64s(r.terms).bytes(engagement).
			text(string(r.record.Phase)).text(postgres.Text(string(r.record.Reason))).text(postgres.Text(decisive.Provider.Name)).
			time(r.record.SentAt).time(r.record.DeliveredAt)
	})
}

func copyTerms(ctx context.Context, tx pgx.Tx, rows []deliveryRow) error {
	return copyIn(ctx, tx, copyIntoTerms, rows, func(out copyData, r *deliveryRow) copyData {
		facets, _ := Facets(r.category, v1alpha1.Channel(r.channel), r.record.Phase)
		for _, term := range r.terms {
			out = out.row(termColumns).position(r.Position).int64(term).int32(facets)
		}
		return out
	})
}

func copyIn(ctx context.Context, tx pgx.Tx, statement string, rows []deliveryRow, encode func(copyData, *deliveryRow) copyData) error {
	const signatureAndNoOptions = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
	const end = "\xff\xff"
	data := io.MultiReader(strings.NewReader(signatureAndNoOptions), &copyReader{rows: rows, encode: encode}, strings.NewReader(end))
	_, err := tx.Conn().PgConn().CopyFrom(ctx, data, statement)
	return err
}

// copyReader encodes rows as they are asked for, since those of a full transaction take megabytes.
type copyReader struct {
	rows         []deliveryRow
	encode       func(copyData, *deliveryRow) copyData
	room, unread copyData
}

func (r *copyReader) Read(into []byte) (n int, err error) {
	for n < len(into) {
		if len(r.unread) == 0 {
			if len(r.rows) == 0 {
				return n, io.EOF
			}
			r.room, r.rows = r.encode(r.room[:0], &r.rows[0]), r.rows[1:]
			r.unread = r.room
		}
		copied := copy(into[n:], r.unread)
		n, r.unread = n+copied, r.unread[copied:]
	}
	return n, nil
}

// copyData is rows in COPY's binary format: each value follows its size. pgx would box
// every value and look up its encoder, which was a quarter of the writer's time.
type copyData []byte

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
