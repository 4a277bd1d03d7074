package archive

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const (
	askAboutRestoredEvery = time.Second
	// askAgainAfter is how soon the adoption of a namespace is noticed.
	askAgainAfter = 15 * time.Second
)

// settleRestored gives each object from a backup the outcome of its earlier self, if the archive has it.
func (a *Archive) settleRestored(ctx context.Context) {
	askedAt := map[uuid.UUID]time.Time{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		stillWaiting := map[uuid.UUID]time.Time{}
		for _, object := range a.ledger.undecided() {
			if stillWaiting[object.UID] = askedAt[object.UID]; time.Since(askedAt[object.UID]) < askAgainAfter {
				continue
			}
			err := a.inherit(ctx, object)
			if errors.Is(err, postgres.ErrUnavailable) || ctx.Err() != nil {
				return
			}
			if err != nil && !errors.Is(err, store.ErrGone) {
				a.options.Log.Error(err, "Could not look for a restored object in the archive", "namespace", object.Namespace, "name", object.Name)
			}
			stillWaiting[object.UID] = time.Now()
		}
		askedAt = stillWaiting
	}, askAboutRestoredEvery)
}

func (a *Archive) inherit(ctx context.Context, object *store.Object) error {
	namespace, err := a.db.NamespaceUID(ctx, object.Namespace)
	if err != nil {
		return err
	}
	view, err := object.View()
	if err != nil {
		return err
	}
	var earlier []deliveryRow
	err = a.db.Transact(ctx, postgres.WriteTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		earlier, err = earlierSelf(ctx, tx, namespace, view)
		return err
	})
	if err != nil || len(earlier) == 0 {
		return err
	}
	return object.Commit(ctx, store.Change{Urgency: store.Background, Apply: func(draft *store.Draft) {
		// A person may have released it meanwhile.
		if draft.Restored && len(draft.Records) == len(earlier) && !slices.ContainsFunc(draft.Records, claimed) {
			for i := range earlier {
				draft.Records[i] = earlier[i].record
			}
		}
	}})
}

func claimed(record delivery.Record) bool { return record.Claims > 0 }

// hasInherited reports whether an object's attempts are the very ones that its earlier self made.
// The label alone proves nothing: anybody may put it on an object that has been sent.
func (s *snapshot) hasInherited(ctx context.Context, tx pgx.Tx, own []deliveryRow) (bool, error) {
	if !s.view.Restored || !slices.ContainsFunc(s.view.Records, claimed) ||
		slices.ContainsFunc(own, func(row deliveryRow) bool { return claimed(row.record) }) {
		return false, nil
	}
	earlier, err := earlierSelf(ctx, tx, s.namespace, s.view)
	// A late report may have changed an attempt's outcome since, but never its time.
	return slices.EqualFunc(s.view.Records, earlier, func(record delivery.Record, row deliveryRow) bool {
		return slices.EqualFunc(record.Attempts, row.record.Attempts, func(a, b delivery.Attempt) bool { return a.Time.Equal(b.Time) })
	}), err
}

// earlierSelf returns the rows of the last object of this name, if it asked for the same and finished.
func earlierSelf(ctx context.Context, tx pgx.Tx, namespace uuid.UUID, view *store.View) ([]deliveryRow, error) {
	type namesake struct {
		Position
		keptSpec
		finished bool
	}
	// Older ones of the name were other messages, however alike, and say nothing of this one.
	namesakes, err := postgres.Collect(ctx, tx, func(n *namesake) []any {
		return []any{&n.Created, (*[16]byte)(&n.UID), &n.spec, &n.entries, &n.finished}
	}, `SELECT created, uid, spec, entries, NOT open AND NOT abandoned FROM objects
		WHERE namespace = $1 AND name = $2 AND kind = $3 AND uid <> $4 AND NOT restored
		ORDER BY created DESC, version DESC LIMIT 1`, postgres.UUID(namespace), view.Name, string(view.Kind), postgres.UUID(view.UID))
	if err != nil || len(namesakes) == 0 || !namesakes[0].finished {
		return nil, err
	}
	if same, err := sameRequest(view, namesakes[0].keptSpec); !same {
		return nil, err
	}
	return deliveriesOfOne(ctx, tx, namesakes[0].Position)
}

// sameRequest compares what the archive would keep of a view with what it kept of another.
func sameRequest(view *store.View, archived keptSpec) (bool, error) {
	kept, err := keepSpec(view)
	if err != nil {
		return false, err
	}
	ours, oursErr := kept.resolve()
	theirs, theirsErr := archived.resolve()
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return false, err
	}
	return slices.EqualFunc(ours, theirs, func(a, b content.Entry) bool {
		return bytes.Equal(content.Fingerprint(&a), content.Fingerprint(&b))
	}), nil
}
