package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// awaitDeletion is how long a report waits for the leader to archive what its object said last.
const awaitDeletion = 2 * time.Second

var errNotArchivedYet = errors.New("the report's message was deleted, and its last version is not archived yet")

// TakeReports applies reports on objects that are gone to their rows, and returns once
// that is durable. A reference that matches no row is passed over.
func (a *Archive) TakeReports(ctx context.Context, from delivery.Origin, reports []delivery.Report) error {
	// Another system's reference may decode as one of ours, with any index at all.
	reports = slices.DeleteFunc(slices.Clone(reports), func(report delivery.Report) bool {
		return report.Reference.Index >= v1alpha1.MaxBatchEntries || a.pastRetention(report.Reference.Created)
	})
	for giveUpAt := time.Now().Add(awaitDeletion); len(reports) > 0; time.Sleep(gatherFor) {
		err := a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
			reports, err = a.takeReports(ctx, tx, from, reports)
			return err
		})
		switch {
		case err != nil:
			return fmt.Errorf("archiving a late report: %w", err)
		case len(reports) == 0:
			return nil
		case time.Now().After(giveUpAt):
			return errNotArchivedYet
		}
	}
	return nil
}

// takeReports returns the reports that are ahead of the archive.
func (a *Archive) takeReports(ctx context.Context, tx pgx.Tx, from delivery.Origin, reports []delivery.Report) (early []delivery.Report, err error) {
	var at positions
	byTarget := map[target][]delivery.Report{}
	for _, report := range reports {
		ref := report.Reference
		if _, owed := a.ledger.lookup(ref.UID); owed {
			early = append(early, report)
			continue
		}
		key := target{ref.UID, ref.Index}
		if byTarget[key] = append(byTarget[key], report); len(byTarget[key]) == 1 {
			at.add(Position{Created: ref.Created, UID: ref.UID, Index: ref.Index})
		}
	}
	objects, err := lockObjects(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	rows, err := deliveriesAt(ctx, tx, at)
	if err != nil {
		return nil, err
	}

	var change rewrite
	kept, dead := keptEntries{}, deadAddresses{}
	for i, row := range rows {
		news := byTarget[row.target()]
		object, locked := objects[row.UID]
		if !locked || object.open {
			early = append(early, news...)
			continue
		}
		// With the object gone, no retry or fallback can follow.
		policy := delivery.Policy{Cancelled: true}
		// Most reports give no reason, in which a code could be, and are spared unpacking a batch.
		if slices.ContainsFunc(news, func(report delivery.Report) bool { return report.Detail != "" }) {
			if policy.Sensitive, err = kept.isSensitive(ctx, tx, row.Position); err != nil {
				return nil, err
			}
		}
		if !row.take(news, &policy, object.namespaceName, from) {
			continue
		}
		change.replace(object.namespace, &rows[i], row)
		for _, attempt := range newlyDead(&rows[i].record, &row.record) {
			to, err := kept.addressOf(ctx, tx, &row, attempt.Step)
			if err != nil {
				return nil, err
			}
			dead.add(object.namespace, attempt, to)
		}
	}
	if err := change.apply(ctx, tx); err != nil {
		return nil, err
	}
	return early, dead.suppress(ctx, tx)
}

// take reports whether the row has changed.
func (r *deliveryRow) take(reports []delivery.Report, policy *delivery.Policy, namespace string, from delivery.Origin) bool {
	before, now := r.record, time.Now().Truncate(time.Millisecond)
	for _, report := range reports {
		r.record.TakeReport(policy, namespace, report, from, now)
	}
	if r.record.Equal(&before) {
		return false
	}
	r.reported = true
	r.addVendorTerms(namespace)
	return true
}
