package operator

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/internal/audience/fanout"
	"github.com/pabal-dev/pabal/internal/installation"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// setupMonitoring adds the metrics that belong to no other step, and what `pabal doctor` asks.
func (o *operator) setupMonitoring(ctx context.Context) error {
	census := fanout.NewCensus()
	notifications, err := o.manager.GetCache().GetInformer(ctx, &v1alpha1.Notification{})
	if err == nil {
		_, err = notifications.AddEventHandler(census)
	}
	if err != nil {
		return fmt.Errorf("counting Notifications: %w", err)
	}
	metrics.Registry.MustRegister(census, restapi.Refusals,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "pabal_leader", Help: "1 on the replica that leads."}, func() float64 {
			select {
			case <-o.manager.Elected():
				return 1
			default:
				return 0
			}
		}))
	if o.fanout != nil {
		metrics.Registry.MustRegister(o.fanout.Collectors()...)
	}
	o.routes = append(o.routes, restapi.InstallationRoutes(o.Namespace, o.facts))
	return nil
}

func (o *operator) facts(ctx context.Context) (facts installation.Facts, err error) {
	limit, spent := o.store.Budget().Usage()
	facts = installation.Facts{
		Namespaces: o.WatchNamespaces, Leases: o.LeaderElect, PublicURL: o.PublicURL != "", HasDatabase: o.db != nil, DatabaseUp: o.db != nil && o.db.Up(),
		StoreBudget: limit, StoreSpent: spent.Live + spent.History,
	}
	if facts.CRDs, err = config.Digests(); err != nil {
		return facts, err
	}
	authentication, err := authenticationclient.NewForConfigAndClient(o.manager.GetConfig(), o.manager.GetHTTPClient())
	if err != nil {
		return facts, err
	}
	self, err := authentication.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return facts, fmt.Errorf("asking who the operator is: %w", err)
	}
	facts.User, facts.Groups = self.Status.UserInfo.Username, self.Status.UserInfo.Groups
	return facts, nil
}
