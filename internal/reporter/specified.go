package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
)

// Specified is a delivery with its spec, and so with its text.
type Specified struct {
	Namespace string
	ID        delivery.ID
	// UID is that of the object which holds or held it. Object is nil once that is gone.
	UID    uuid.UUID
	Object client.Object
	Entry  content.Entry
	Record delivery.Record
}

// NeverWritten reports whether a Notification ended for this person before it became a
// delivery. The archive then has its template's name, and none of the variables.
func (s *Specified) NeverWritten() bool {
	return s.Object == nil && s.Entry.NotificationType != "" && len(s.Record.Attempts) == 0 && s.Entry.Variables == nil && s.Entry.DefaultVariables == nil
}

// Specified is Lookup for a caller that may see the spec.
func (r *Reporter) Specified(ctx context.Context, namespace string, id delivery.ID) (*Specified, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	// It may be about to be sent again, so the watch's version will not do.
	switch view, err := r.Store.Fetch(ctx, store.KeyFor(namespace, id)); {
	case err == nil && id.Index < len(view.Records):
		return &Specified{namespace, id, view.UID, view.Object(), view.Entries[id.Index], view.Records[id.Index]}, nil
	case err != nil && !errors.Is(err, store.ErrGone):
		return nil, fmt.Errorf("reading the object: %w", err)
	}
	rows := r.archived(archive.Query{Namespace: namespace, Filter: v1alpha1.HistoryFilter{ID: id.String()}, Limit: defaultLimit})
	for {
		row, err := rows.next(ctx)
		if err != nil || row == nil {
			return nil, cmp.Or(err, ErrNotFound)
		}
		if row.ID == id.String() {
			_, entry, record, err := r.Archive.Entry(ctx, row.Position)
			if errors.Is(err, archive.ErrNotArchived) {
				return nil, ErrNotFound // It was erased with its subscriber.
			}
			return &Specified{namespace, id, row.UID, nil, entry, record}, incompleteIfDown(err)
		}
	}
}
