package feedback

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// archivedWithin is how long a message that was deleted at once may take to reach the archive.
const archivedWithin = time.Minute

var effects = map[delivery.Objection]struct {
	reason suppression.Reason
	event  archive.Event
}{
	delivery.Complained:   {suppression.Complained, archive.Complained},
	delivery.Unsubscribed: {suppression.OptedOut, archive.OptedOut},
	// There is no event, which would count the delivery as one that arrived.
	delivery.Refused: {reason: suppression.OptedOut},
}

// Reports stands before the store, and gives effect to the objections among a vendor's reports.
type Reports struct {
	Store *store.Store
	// DB and Archive are nil without a database. Objections are then passed over.
	DB      *postgres.DB
	Archive *archive.Archive
	// Region says where the national phone numbers belong that a provider sends to.
	Region func(from delivery.Origin) string
}

// TakeReports returns once the reports are durable. Outcomes are stored even while Postgres is down.
func (r *Reports) TakeReports(ctx context.Context, from delivery.Origin, reports []delivery.Report) error {
	outcomes := make([]delivery.Report, 0, len(reports))
	for _, report := range reports {
		if report.Outcome != "" {
			outcomes = append(outcomes, report)
		}
	}
	err := r.Store.TakeReports(ctx, from, outcomes)
	for _, report := range reports {
		if report.Objected() != "" && r.DB != nil {
			if failure := r.take(ctx, from, report); failure != nil {
				return errors.Join(err, fmt.Errorf("storing a complaint or opt-out: %w", failure))
			}
		}
	}
	return err
}

// objector is who objected.
type objector struct {
	namespace, subscriber string
	address               suppression.Address
}

func (r *Reports) take(ctx context.Context, from delivery.Origin, report delivery.Report) (err error) {
	effect := effects[report.Objected()]
	who := &objector{namespace: from.Namespace, address: suppression.Address{Channel: v1alpha1.ChannelSMS, To: report.To}}
	if report.To == "" {
		if who, err = r.recipientOf(ctx, from, report.Reference); who == nil {
			return err
		}
	}
	uid, err := r.DB.NamespaceUID(ctx, who.namespace)
	if errors.Is(err, postgres.ErrNoNamespace) {
		return nil
	} else if err != nil {
		return err
	}
	return r.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		if report.Objected() == delivery.Refused {
			if first, err := noteRefusal(ctx, tx, report.Reference); !first {
				return err
			}
		} else if report.To == "" {
			if err := archive.Engage(ctx, tx, []archive.Engagement{{Delivery: positionOf(report.Reference), Event: effect.event}}); err != nil {
				return err
			}
		}
		return marketing.OptOut(ctx, tx, uid, who.subscriber, who.address, effect.reason)
	})
}

// recipientOf returns nil unless the reference names an attempt that went through the provider that reports.
func (r *Reports) recipientOf(ctx context.Context, from delivery.Origin, ref delivery.Reference) (*objector, error) {
	view, err := r.Store.Referred(ctx, ref)
	switch {
	case errors.Is(err, store.ErrGone):
		namespace, entry, record, err := r.Archive.Entry(ctx, positionOf(ref))
		if errors.Is(err, archive.ErrNotArchived) && time.Since(ref.Created).Abs() > archivedWithin {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return r.recipient(from, ref, namespace, &entry, &record), nil
	case err != nil || ref.Index >= len(view.Records):
		return nil, err
	default:
		return r.recipient(from, ref, view.Namespace, &view.Entries[ref.Index], &view.Records[ref.Index]), nil
	}
}

func (r *Reports) recipient(from delivery.Origin, ref delivery.Reference, namespace string, entry *content.Entry, record *delivery.Record) *objector {
	attempt, claimed := record.Reported(namespace, ref, from)
	if !claimed {
		return nil
	}
	to, err := content.NormalizeAddress(attempt.Channel, entry.Step(attempt.Step).To, r.Region(from))
	if err != nil {
		return nil
	}
	return &objector{namespace: namespace, subscriber: entry.Subscriber, address: suppression.Address{Channel: attempt.Channel, To: to}}
}
