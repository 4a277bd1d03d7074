package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/restapi"
	"github.com/pabal-dev/pabal/internal/sender"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get,roleName=pabal-operator-cluster

// ArchiveOptions are the flags of the archive.
type ArchiveOptions struct {
	// DatabaseURL holds a password, so it is never logged.
	DatabaseURL      string
	HistoryRetention time.Duration
}

func (o *ArchiveOptions) addFlags(flags *pflag.FlagSet) {
	// The environment is read later, since help shows a flag's default.
	flags.StringVar(&o.DatabaseURL, "database-url", "", "URL of the PostgreSQL database for history and idempotency keys; or set PABAL_DATABASE_URL")
	flags.Var((*model.Duration)(&o.HistoryRetention), "history-retention", "how long the database keeps a delivery, such as 90d or 2y")
}

// Database is the URL from the flag or the environment, or empty if there is none.
func (o *ArchiveOptions) Database() string {
	return cmp.Or(o.DatabaseURL, os.Getenv("PABAL_DATABASE_URL"))
}

// setupArchive comes before the other steps, which find o.db and o.archive nil without a database.
func (o *operator) setupArchive(context.Context) (err error) {
	// A key names its delivery for 24 hours, and must not outlive it.
	if o.HistoryRetention < 24*time.Hour {
		return errors.New("--history-retention: give at least 1d")
	}
	o.routes = append(o.routes, restapi.StatsRoutes)
	if o.Database() == "" {
		return nil
	}
	if o.db, err = postgres.Open(o.Database(), o.namespaceUID, ctrl.Log.WithName("database")); err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	o.db.Watched = o.scope.open
	o.archive = archive.New(o.db, archive.Options{
		Retention: o.HistoryRetention, DefaultRegion: o.DefaultRegion, Signals: o.signals, Log: ctrl.Log.WithName("archive"),
	})
	o.erasers = append(o.erasers, o.archive)
	o.store.LateReports = o.archive
	metrics.Registry.MustRegister(o.archive.Collectors()...)
	return errors.Join(o.manager.Add(o.db), o.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if o.loader.Wait(ctx) == nil {
			o.archive.Follow(ctx, o.store)
		}
		return nil
	})))
}

// keys and keeper give an interface that is nil without a database, as a nil pointer in one would not be.

func (o *operator) keys() sender.Keys {
	if o.archive == nil {
		return nil
	}
	return o.archive
}

func (o *operator) keeper() controllers.Archive {
	if o.archive == nil {
		return nil
	}
	return o.archive
}

// namespaceUID asks the API server only where the cache may be behind: about a
// namespace that is new, or that may have been deleted and created again.
func (o *operator) namespaceUID(ctx context.Context, name string) (uuid.UUID, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	key := client.ObjectKey{Name: name}
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	err := o.manager.GetCache().Get(ctx, key, namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		err = o.manager.GetAPIReader().Get(ctx, key, namespace)
	}
	if apierrors.IsNotFound(err) {
		return uuid.Nil, postgres.ErrNoNamespace
	} else if err != nil {
		return uuid.Nil, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return uuid.Parse(string(namespace.UID))
}
