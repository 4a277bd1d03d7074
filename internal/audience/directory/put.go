package directory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/audience/suppression"
)

// Outcome is what became of a list of changes.
type Outcome struct {
	// Failures has an *InvalidError at the index of each change that was not made.
	Failures []error
	// StaleConsent counts the grants of consent that gave way to a withdrawal or an opt-out.
	StaleConsent int
}

// Prepared is a list of changes that were checked, so that no transaction waits for that.
type Prepared struct {
	changes  []Change
	failures []error
	mode     Mode
}

// Prepare checks and normalises changes, in place. region is where national phone numbers belong.
func Prepare(changes []Change, mode Mode, region string) *Prepared {
	prepared, now := &Prepared{changes: changes, failures: make([]error, len(changes)), mode: mode}, time.Now()
	for i := range changes {
		prepared.failures[i] = changes[i].normalize(region, now)
	}
	return prepared
}

// Put creates or changes the subscribers, in the order given. A bad change fails alone. Call it within postgres.DB.WriteIn.
func (p *Prepared) Put(ctx context.Context, tx pgx.Tx, uid uuid.UUID) (Outcome, error) {
	changes, now, outcome := p.changes, time.Now().Truncate(time.Microsecond), Outcome{Failures: slices.Clone(p.failures)}
	var ids []string
	var parts Parts
	for i := range changes {
		if outcome.Failures[i] == nil {
			ids, parts = append(ids, changes[i].ID), parts|partsToConsent(&changes[i])
		}
	}
	records, err := lock(ctx, tx, uid, ids, parts)
	if err != nil {
		return outcome, err
	}

	var made []*Change
	for i := range changes {
		if outcome.Failures[i] == nil {
			outcome.Failures[i] = apply(records, &changes[i], p.mode)
		}
		if outcome.Failures[i] == nil {
			made = append(made, &changes[i])
		}
	}
	if outcome.StaleConsent, err = applyConsent(ctx, tx, uid, records, made, now); err != nil {
		return outcome, err
	}
	sorted := make([]*record, 0, len(records))
	for _, id := range slices.Sorted(maps.Keys(records)) {
		sorted = append(sorted, records[id])
	}
	if err := save(ctx, tx, uid, sorted, now); err != nil {
		return outcome, err
	}
	return outcome, attach(ctx, tx, uid, made)
}

func apply(records map[string]*record, change *Change, mode Mode) error {
	r := records[change.ID]
	if r == nil {
		r = newRecord(change.ID)
	}
	subscriber, err := change.appliedTo(r.Subscriber, mode)
	if err == nil {
		subscriber.Devices = append(subscriber.Devices, change.Devices...)
		r.Subscriber, records[change.ID] = subscriber, r
	}
	return err
}

// attach adds the devices and topics of subscribers whose rows are held.
func attach(ctx context.Context, tx pgx.Tx, uid uuid.UUID, changes []*Change) error {
	var devices []Registration
	var topics, members []string
	for _, change := range changes {
		for _, device := range change.Devices {
			devices = append(devices, Registration{change.ID, device})
		}
		for _, topic := range change.Topics {
			topics, members = append(topics, topic), append(members, change.ID)
		}
	}
	if err := register(ctx, tx, uid, devices); err != nil {
		return err
	}
	return join(ctx, tx, uid, topics, members)
}

// Remove deletes subscribers with their devices and memberships. Consent that one has
// refused stays behind as an opt-out, so that losing the record does not count as consent.
func Remove(ctx context.Context, tx pgx.Tx, uid uuid.UUID, ids []string) error {
	records, err := lock(ctx, tx, uid, ids, 0)
	if err != nil {
		return err
	}
	var refusals []suppression.Item
	for _, r := range records {
		for channel, stored := range r.consent {
			if stored.level != agreedToNothing {
				continue
			}
			for _, address := range r.addressesOn(channel) {
				entry := suppression.Entry{Reason: suppression.OptedOut, Scope: suppression.ScopeMarketing, At: stored.at}
				refusals = append(refusals, suppression.Item{Address: address, Entry: entry})
			}
		}
	}
	var batch pgx.Batch
	for id := range records {
		batch.Queue(`DELETE FROM subscribers WHERE namespace = $1 AND id = $2`, uid, id)
		batch.Queue(`DELETE FROM devices WHERE namespace = $1 AND subscriber = $2`, uid, id)
		batch.Queue(`DELETE FROM members WHERE ctid = ANY (ARRAY(SELECT ctid FROM `+membershipsOf+`))`, uid, id)
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return suppression.Put(ctx, tx, uid, refusals)
}
