package fanout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// event is a row of the table notifications.
type event struct {
	uid            uuid.UUID
	name, typeName string
	created        time.Time
	version        int64
	expiresAt      time.Time
	finishedAt     time.Time
	actor          *v1alpha1.Actor
	audience       int32
	progress

	// variables is a JSON object of size bytes. It is read only for events that are shown.
	variables []byte
	size      int

	// fingerprint is set on a row that is new, and key on one that also owns it.
	fingerprint []byte
	key         ownedKey
	// stored is the progress as it was read, or nil for a row that is new.
	stored *progress
	// asked is true if the Notification itself takes part in the pass.
	asked bool
	// justFinished is true if it is this pass that ends it.
	justFinished bool
}

// progress is stored as JSON.
type progress struct {
	// Generation is that of the spec which Suspended and Cancelled are from.
	Generation int64 `json:"generation"`
	Suspended  bool  `json:"suspended,omitzero"`
	Cancelled  bool  `json:"cancelled,omitzero"`
	// Inherited is true once an object from a backup has taken the row over.
	Inherited bool `json:"inherited,omitzero"`

	// Cursor is the id of the last subscriber who was handled, and Walked true once all are.
	Cursor   string `json:"cursor,omitzero"`
	Walked   bool   `json:"walked,omitzero"`
	WalkedAt int64  `json:"walkedAt,omitzero"`
	// Channels has a bit for each of v1alpha1.Channels on which the walk has sent.
	Channels uint32 `json:"channels,omitzero"`

	Handled int32 `json:"handled,omitzero"`
	Held    int32 `json:"held,omitzero"`
	LeftOut int32 `json:"leftOut,omitzero"`
	// Open counts the deliveries in batches that have not been counted as Sent or Failed.
	Open   int32 `json:"open,omitzero"`
	Sent   int32 `json:"sent,omitzero"`
	Failed int32 `json:"failed,omitzero"`

	// Traceparent is the Notification's, and Traced counts the deliveries that were given it.
	Traceparent string `json:"traceparent,omitzero"`
	Traced      int    `json:"traced,omitzero"`

	// HeldFor and Ending are the latest reasons to hold something, and not to send it.
	HeldFor cause `json:"heldFor,omitzero"`
	Ending  cause `json:"ending,omitzero"`
}

// cause is a reason, and its sentence if that is not the usual one.
type cause struct {
	Reason v1alpha1.Reason `json:"reason"`
	Detail string          `json:"detail,omitzero"`
}

func channelBit(channel v1alpha1.Channel) uint32 { return 1 << slices.Index(allChannels, channel) }

var allChannels = v1alpha1.Channels()

func (e *event) changed() bool { return e.stored == nil || *e.stored != e.progress }

// mayHaveBeenSuspended is false for most, which spares them the look for what is to be resumed.
func (e *event) mayHaveBeenSuspended() bool { return e.Generation > 1 || e.Inherited }

func (e *event) expired(now time.Time) bool { return !e.expiresAt.IsZero() && !now.Before(e.expiresAt) }

// fail counts n that were not sent. A failure says more than that somebody was left out, so its reason stays.
func (e *event) fail(n int32, why cause) {
	if !why.Reason.LeftOut() {
		e.Failed, e.Ending = e.Failed+n, why
	} else if e.LeftOut += n; e.Failed == 0 {
		e.Ending = why
	}
}

func compareEvents(a, b *event) int { return cmp.Compare(a.version, b.version) }

const selectEvent = `uid, name, type, created, version, expires_at, finished_at, actor, audience, progress, coalesce(octet_length(variables), 0)`

func (e *event) fields() []any {
	return []any{
		(*[16]byte)(&e.uid), &e.name, &e.typeName, &e.created, &e.version, (*zeronull.Timestamptz)(&e.expiresAt),
		(*zeronull.Timestamptz)(&e.finishedAt), &e.actor, &e.audience, &e.progress, &e.size,
	}
}

// loadEvents reads those of the rows that the pass does not have yet.
func (p *pass) loadEvents(ctx context.Context, uids []uuid.UUID) error {
	var missing [][16]byte
	asked := map[uuid.UUID]bool{}
	for _, uid := range uids {
		if p.events[uid] == nil && !asked[uid] {
			asked[uid], missing = true, append(missing, uid)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	rows, err := postgres.Collect(ctx, p.tx, (*event).fields, `SELECT `+selectEvent+` FROM notifications WHERE uid = ANY ($1)`, missing)
	for i := range rows {
		rows[i].stored = new(rows[i].progress)
		p.events[rows[i].uid] = &rows[i]
	}
	return err
}

// loadVariables reads the variables that some events lack.
func (p *pass) loadVariables(ctx context.Context, events map[*event]bool) error {
	var missing [][16]byte
	for e := range events {
		if e.variables == nil && e.size > 0 {
			missing = append(missing, e.uid)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	rows, err := postgres.Collect(ctx, p.tx, func(e *event) []any { return []any{(*[16]byte)(&e.uid), &e.variables} },
		`SELECT uid, variables FROM notifications WHERE uid = ANY ($1)`, missing)
	for i := range rows {
		p.events[rows[i].uid].variables = rows[i].variables
	}
	return err
}

func (e *event) queueSave(statements *pgx.Batch, p *pass) {
	if e.stored == nil {
		statements.Queue(`INSERT INTO notifications (uid, namespace, namespace_name, name, type, created, version, expires_at,
				key, key_expires_at, fingerprint, actor, variables, progress) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
			postgres.UUID(e.uid), postgres.UUID(p.namespaceUID), p.namespace, e.name, e.typeName, e.created, e.version, postgres.Timestamp(e.expiresAt),
			e.key.hash, postgres.Timestamp(e.key.expiresAt), e.fingerprint, e.actor, e.variables, e.progress)
	}
	e.queueUpdate(statements)
}

func (e *event) queueUpdate(statements *pgx.Batch) {
	uid := postgres.UUID(e.uid)
	if e.stored != nil && e.changed() {
		statements.Queue(`UPDATE notifications SET progress = $2 WHERE uid = $1`, uid, e.progress)
	}
	if e.justFinished {
		statements.Queue(`UPDATE notifications SET finished_at = $2, actor = NULL, variables = NULL WHERE uid = $1`, uid, e.finishedAt)
	}
}
