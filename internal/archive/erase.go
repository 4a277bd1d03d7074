package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// erasedLine takes the place of an erased entry, so that the others keep their indexes.
var erasedLine = []byte("{}")

const (
	selectOfSubscriber = `SELECT d.created, d.uid, d.index
		FROM (SELECT created, uid, index FROM deliveries WHERE ` + ofSubscriber + ` OFFSET 0) d, ` + objectOfD + ` ORDER BY d.uid`

	// An id, which is the address of the in-app channel, may be spelled like somebody else's email address.
	selectInApp = `SELECT d.created, d.uid, d.index FROM (SELECT created, uid, index FROM terms WHERE term = @term OFFSET 0) p,
		` + unnamedAtP + ` AND channel = 'inapp' LIMIT 1) d, ` + objectOfD + ` ORDER BY d.uid`

	unnamedAtP = `LATERAL (SELECT created, uid, index FROM deliveries WHERE created = p.created AND uid = p.uid AND index = p.index AND subscriber = ''`
)

// Erase takes a subscriber's id, addresses and text out of history. The deliveries stay,
// as nobody's, and so do the counts. It implements erasure.Eraser.
func (*Archive) Erase(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, subscriber string) error {
	err := eraseFound(ctx, tx, uid, selectOfSubscriber, pgx.NamedArgs{"tenant": Tenant(namespace), "subscriber": postgres.Text(subscriber)}, eraseDeliveries)
	if err != nil {
		return err
	}
	return eraseFound(ctx, tx, uid, selectInApp, pgx.NamedArgs{"term": Term(namespace, FieldAddress, subscriber)}, eraseDeliveries)
}

// objectEraser changes the rows of one object, which is locked, and what is kept of its spec.
type objectEraser func(rows []deliveryRow, spec *v1alpha1.MessageSpec, lines [][]byte) error

func eraseFound(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, sql string, args pgx.NamedArgs, erase objectEraser) error {
	args["namespace"] = postgres.UUID(namespace)
	found, err := postgres.Collect(ctx, tx, func(p *Position) []any { return []any{&p.Created, (*[16]byte)(&p.UID), &p.Index} }, sql, args)
	for some := range slices.Chunk(found, maxDeliveries) {
		if err == nil {
			err = eraseAt(ctx, tx, namespace, some, erase)
		}
	}
	if err != nil {
		return fmt.Errorf("erasing a subscriber's history: %w", err)
	}
	return nil
}

func eraseAt(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, deliveries []Position, erase objectEraser) error {
	var at positions
	for _, position := range deliveries {
		at.add(position)
	}
	if _, err := lockObjects(ctx, tx, at); err != nil {
		return err
	}
	rows, err := deliveriesAt(ctx, tx, at)
	if err != nil {
		return err
	}
	byObject := map[uuid.UUID][]deliveryRow{}
	for _, row := range rows {
		byObject[row.UID] = append(byObject[row.UID], row)
	}
	var change rewrite
	for _, before := range byObject {
		after := slices.Clone(before)
		if err := eraseObject(ctx, tx, after, erase); err != nil {
			return err
		}
		for i := range after {
			change.replace(namespace, &before[i], after[i])
		}
	}
	return change.apply(ctx, tx)
}

func eraseObject(ctx context.Context, tx pgx.Tx, rows []deliveryRow, erase objectEraser) error {
	object := rows[0].Position
	kept, err := readKept(ctx, tx, object)
	if err != nil {
		return err
	}
	spec, lines, err := kept.open()
	if err == nil {
		err = erase(rows, &spec, lines)
	}
	if err != nil {
		return err
	}
	if kept.entries != nil {
		kept.entries = content.Compress(bytes.Join(lines, []byte("\n")))
	}
	if kept.spec, err = json.Marshal(spec); err == nil {
		_, err = tx.Exec(ctx, `UPDATE objects SET spec = $3, entries = $4 WHERE created = $1 AND uid = $2`, object.Created, postgres.UUID(object.UID), kept.spec, kept.entries)
	}
	return err
}

// erase leaves what is counted. A vendor's words may quote the address, and its id leads to it.
func (r *deliveryRow) erase() {
	r.erased, r.subscriber, r.address, r.key, r.terms = true, "", "", "", []int64{}
	r.record.Detail, r.record.Attempts = "", slices.Clone(r.record.Attempts)
	for i := range r.record.Attempts {
		r.record.Attempts[i].VendorID = ""
	}
	if r.engagement != nil {
		did := *r.engagement
		did.Action, did.DeviceType, did.OSVersion, did.AppVersion = "", "", "", ""
		r.engagement = &did
	}
}

// eraseDeliveries is the objectEraser for deliveries that were one subscriber's.
func eraseDeliveries(rows []deliveryRow, spec *v1alpha1.MessageSpec, lines [][]byte) error {
	for i := range rows {
		if rows[i].erased = true; rows[i].Index < len(lines) {
			lines[rows[i].Index] = erasedLine
		}
	}
	// A batch's defaults are the person's own if they name them, or if nobody else shares them.
	named := spec.Subscriber != "" && spec.Subscriber == rows[0].subscriber
	if named || !slices.ContainsFunc(lines, func(line []byte) bool { return !bytes.Equal(line, erasedLine) }) {
		*spec = v1alpha1.MessageSpec{DeliverySpec: v1alpha1.DeliverySpec{
			Channel: spec.Channel, Template: spec.Template, Priority: spec.Priority, Purpose: spec.Purpose,
			Category: spec.Category, NotificationType: spec.NotificationType, Sensitive: spec.Sensitive,
		}}
	}
	return nil
}
