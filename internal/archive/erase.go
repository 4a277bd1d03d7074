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
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// erasedLine takes the place of an erased entry, so that the others keep their indexes.
var erasedLine = []byte("{}")

const (
	selectOfSubscriber = `SELECT d.created, d.uid, d.index
		FROM (SELECT created, uid, index FROM deliveries WHERE ` + ofSubscriber + ` OFFSET 0) d, ` + objectOfD + ` ORDER BY d.uid`

	// An id, which is the address of the in-app channel, may be spelled like somebody else's email address.
	selectUnnamed = `SELECT DISTINCT d.created, d.uid, d.index FROM unnest(@terms::bigint[]) AS wanted,
		LATERAL (SELECT created, uid, index FROM terms WHERE term = wanted OFFSET 0) p,
		LATERAL (SELECT created, uid, index FROM deliveries WHERE created = p.created AND uid = p.uid AND index = p.index
			AND subscriber = '' AND (channel = 'inapp') = @inapp LIMIT 1) d, ` + objectOfD + ` ORDER BY d.uid`
)

// Erase takes a subscriber's id, addresses and text out of history. The deliveries stay,
// as nobody's, and so do the counts. It implements erasure.Eraser.
func (*Archive) Erase(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, subscriber string) error {
	err := eraseFound(ctx, tx, uid, selectOfSubscriber, pgx.NamedArgs{"tenant": Tenant(namespace), "subscriber": postgres.Text(subscriber)})
	if err != nil {
		return err
	}
	return eraseFound(ctx, tx, uid, selectUnnamed, pgx.NamedArgs{"terms": []int64{Term(namespace, FieldAddress, subscriber)}, "inapp": true})
}

// EraseAddresses is Erase for the deliveries to a person's addresses that name no subscriber.
func (a *Archive) EraseAddresses(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, addresses []suppression.Address) error {
	terms := make([]int64, len(addresses))
	for i, address := range addresses {
		terms[i] = Term(namespace, FieldAddress, content.SearchKey(address.Channel, address.To, a.options.DefaultRegion))
	}
	return eraseFound(ctx, tx, uid, selectUnnamed, pgx.NamedArgs{"terms": terms, "inapp": false})
}

func eraseFound(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, sql string, args pgx.NamedArgs) error {
	args["namespace"] = postgres.UUID(namespace)
	found, err := postgres.Collect(ctx, tx, func(p *Position) []any { return []any{&p.Created, (*[16]byte)(&p.UID), &p.Index} }, sql, args)
	for some := range slices.Chunk(found, maxDeliveries) {
		if err == nil {
			err = eraseDeliveries(ctx, tx, namespace, some)
		}
	}
	if err != nil {
		return fmt.Errorf("erasing a subscriber's history: %w", err)
	}
	return nil
}

func eraseDeliveries(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, deliveries []Position) error {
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
	var change rewrite
	byObject := map[uuid.UUID][]*deliveryRow{}
	for i, row := range rows {
		row.erased = true
		change.replace(namespace, &rows[i], row)
		byObject[row.UID] = append(byObject[row.UID], &rows[i])
	}
	for _, theirs := range byObject {
		if err := eraseKept(ctx, tx, theirs); err != nil {
			return err
		}
	}
	return change.apply(ctx, tx)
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

// eraseKept takes some deliveries of one subscriber out of their object's spec.
func eraseKept(ctx context.Context, tx pgx.Tx, rows []*deliveryRow) error {
	object := rows[0].Position
	kept, err := readKept(ctx, tx, object)
	if err != nil {
		return err
	}
	spec, lines, err := kept.open()
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row.Index < len(lines) {
			lines[row.Index] = erasedLine
		}
	}
	if kept.entries != nil {
		kept.entries = content.Compress(bytes.Join(lines, []byte("\n")))
	}
	// A batch's defaults are the person's own if they name them, or if nobody else shares them.
	named := spec.Subscriber != "" && spec.Subscriber == rows[0].subscriber
	if named || !slices.ContainsFunc(lines, func(line []byte) bool { return !bytes.Equal(line, erasedLine) }) {
		spec = v1alpha1.MessageSpec{DeliverySpec: v1alpha1.DeliverySpec{
			Channel: spec.Channel, Template: spec.Template, Priority: spec.Priority, Purpose: spec.Purpose,
			Category: spec.Category, NotificationType: spec.NotificationType, Sensitive: spec.Sensitive,
		}}
	}
	if kept.spec, err = json.Marshal(spec); err == nil {
		_, err = tx.Exec(ctx, `UPDATE objects SET spec = $3, entries = $4 WHERE created = $1 AND uid = $2`, object.Created, postgres.UUID(object.UID), kept.spec, kept.entries)
	}
	return err
}
