package faults_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

// settle waits until all is done, or until nothing has moved for too long. The audit then tells which.
func (s *site) settle(ctx context.Context, l *load) {
	var last string
	for moved := time.Now(); time.Since(moved) < patience && ctx.Err() == nil; time.Sleep(time.Second) {
		// While the vendor is busy there is no need to list every object.
		requests := s.vendor.requests.Load()
		if time.Sleep(200 * time.Millisecond); s.vendor.requests.Load() > requests+100 {
			moved = time.Now()
			continue
		}
		objects, lag, err := s.unfinished(ctx)
		orders, reports := l.open.Load(), s.vendor.owed.Load()
		if err == nil && objects+lag+orders+reports == 0 {
			return
		}
		if left := fmt.Sprintf("%d orders, %d records, %d objects and %d reports are left (%v)", orders, lag, objects, reports, err); left != last {
			GinkgoWriter.Println(time.Now().Format(time.StampMilli), left)
			last, moved = left, time.Now()
		}
	}
}

func (s *site) unfinished(ctx context.Context) (objects, lag int64, err error) {
	for _, list := range []client.ObjectList{&v1alpha1.MessageList{}, &v1alpha1.MessageBatchList{}, &v1alpha1.NotificationList{}} {
		const open = "status.phase!=SENT,status.phase!=FAILED"
		err = errors.Join(err, s.List(ctx, list, client.InNamespace(s.Namespace), client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie(open)}))
		objects += int64(meta.LenList(list))
	}
	reader, failure := harness.Read[v1alpha1.MessageSource](s.Tenant, source)()
	if lag = 1; reader.Status.Lag != nil {
		lag = *reader.Status.Lag
	}
	return objects, lag, errors.Join(err, failure)
}

func (s *site) gather(ctx context.Context, l *load) (*evidence, error) {
	e := &evidence{orders: slices.Concat(l.orders...), notifications: map[string]v1alpha1.NotificationStatus{}}
	var notifications v1alpha1.NotificationList
	err := errors.Join(s.readStatuses(ctx, e), s.readArchive(ctx, e), s.List(ctx, &notifications, client.InNamespace(s.Namespace)))
	for _, notification := range notifications.Items {
		e.notifications[notification.Name] = notification.Status
	}
	report, failure := call[stats.Report, struct{}](ctx, l, http.MethodGet, "stats", nil)
	e.statistics = totals{pending: report.Total.Pending, failed: report.Total.Failed, delivered: report.Total.Delivered, duplicates: report.Total.Duplicates}
	for _, point := range report.Series {
		e.statistics.sent += point.Sent
	}
	e.ledger = s.vendor.copyOfLedger()
	return e, errors.Join(err, failure)
}

func (s *site) readStatuses(ctx context.Context, e *evidence) error {
	for _, list := range []client.ObjectList{&v1alpha1.MessageList{}, &v1alpha1.MessageBatchList{}} {
		if err := s.List(ctx, list, client.InNamespace(s.Namespace)); err != nil {
			return err
		}
		err := meta.EachListItem(list, func(object runtime.Object) error {
			view, err := store.Open(object.(client.Object))
			if err != nil {
				return err
			}
			for i := range view.Records {
				e.statuses = append(e.statuses, outcome{id: view.ID(i).String(), ending: endingOf(&view.Records[i])})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *site) readArchive(ctx context.Context, e *evidence) error {
	conn, err := pgx.Connect(ctx, s.database.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, `
		SELECT o.name, o.kind = 'MessageBatch', d.index, d.address, d.category, d.record
		FROM deliveries d JOIN objects o USING (created, uid)`) // The rows carry the error.
	var id delivery.ID
	var to, category string
	var packed []byte
	_, err = pgx.ForEachRow(rows, []any{&id.Name, &id.InBatch, &id.Index, &to, &category, &packed}, func() error {
		record, err := store.UnpackRecord(packed)
		e.archive = append(e.archive, outcome{id: id.String(), to: to, category: category, ending: endingOf(&record)})
		return err
	})
	return err
}

func endingOf(record *delivery.Record) ending {
	return ending{record.Phase, record.Reason, record.PossibleDuplicate}
}
