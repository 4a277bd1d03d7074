package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const defaultLimit = 50

// Query asks for one page of a namespace's archived deliveries.
type Query struct {
	Namespace string
	// Filter's To, After and Limit are ignored, for the fields below.
	Filter v1alpha1.HistoryFilter
	// Addresses, if there are any, are the content.SearchKeys of which a delivery must have one.
	Addresses []string
	// After is the last position of the page before.
	After *Position
	// Limit is the most rows to return. The default is 50.
	Limit int
}

// Row is an archived delivery.
type Row struct {
	Position
	v1alpha1.Delivery
}

// Search returns the deliveries that match, newest first.
func (a *Archive) Search(ctx context.Context, q Query) ([]Row, error) {
	namespace, err := a.db.NamespaceUID(ctx, q.Namespace)
	if errors.Is(err, postgres.ErrNoNamespace) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	sql, args, err := searchStatement(&q, namespace, a.cutoff())
	if err != nil {
		return nil, err
	}

	var matches []match
	err = a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) (err error) {
		matches, err = postgres.Collect(ctx, tx, (*match).fields, sql, args)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("searching the archive: %w", err)
	}
	rows := make([]Row, len(matches))
	for i := range matches {
		rows[i] = matches[i].row()
	}
	return rows, nil
}

// match is a delivery with the name of its object.
type match struct {
	deliveryRow
	kind, name string
}

func (m *match) fields() []any { return append(m.deliveryRow.fields(), &m.kind, &m.name) }

func (m *match) row() Row {
	id, status := delivery.ID{Name: m.name, InBatch: store.Kind(m.kind) == store.KindBatch, Index: m.Index}, m.record.Status()
	status.Progress = nil
	return Row{Position: m.Position, Delivery: v1alpha1.Delivery{
		ID: id.String(), CreatedAt: metav1.NewTime(m.Created), Channel: v1alpha1.Channel(m.channel), To: m.address, Subscriber: m.subscriber,
		Template: m.template, Priority: v1alpha1.Priority(m.priority), Category: m.category, IdempotencyKey: m.key,
		DeliveryStatus: status, Engagement: ptr.Deref(m.engagement, v1alpha1.Engagement{}),
	}}
}
