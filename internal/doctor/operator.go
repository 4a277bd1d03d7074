package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/installation"
	"github.com/pabal-dev/pabal/internal/reach"
	"github.com/pabal-dev/pabal/internal/store"
)

// answerWithin is the patience with the operator, and with each request to the cluster.
const answerWithin = 30 * time.Second

// askOperator learns the facts that other checks go by.
func (e *examination) askOperator(ctx context.Context) []Finding {
	const subject = "API"
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	var facts installation.Facts
	api, err := e.API(ctx)
	if err == nil {
		err = api.DoAt(ctx, http.MethodGet, installation.Path, nil, &facts)
	}
	refusal, refused := errors.AsType[*reach.Problem](err)
	switch {
	case err == nil:
		e.facts = &facts
		return one(OK, subject, "It answers.", "")
	case refused && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusUnauthorized):
		return one(Unchecked, subject, "It answers, but "+refusal.Detail, "")
	case apierrors.IsForbidden(err):
		return one(Unchecked, subject, err.Error(), "")
	default:
		return one(Problem, subject, "It cannot be reached: "+err.Error(), "See whether a replica is ready, and what it logs: "+e.logs())
	}
}

func (e *examination) checkServed(context.Context) []Finding {
	if e.Namespace == "" || e.facts == nil || len(e.facts.Namespaces) == 0 || slices.Contains(e.facts.Namespaces, e.Namespace) {
		return nil
	}
	return one(Problem, "Namespace "+e.Namespace, "The operator does not serve it.", "Add it to --watch-namespaces, with a RoleBinding.")
}

func (e *examination) logs() string {
	return "kubectl -n " + e.OperatorNamespace + " logs -l app.kubernetes.io/name=pabal"
}

func withoutFacts(subject string) []Finding {
	return one(Unchecked, subject, "Only the API can tell.", "")
}

func (e *examination) checkDatabase(ctx context.Context) []Finding {
	const subject, mend = "Database", "Set the operator's PABAL_DATABASE_URL."
	switch {
	case e.facts == nil:
		return withoutFacts(subject)
	case e.facts.DatabaseUp:
		return one(OK, subject, "It is migrated, and takes writes.", "")
	case e.facts.HasDatabase:
		return one(Problem, subject, "It is down, full or read-only. Notifications, and messages with a key or a subscriber, wait.",
			"The operator logs the cause, and catches up by itself: "+e.logs())
	}
	switch user, err := e.firstType(ctx, func(*v1alpha1.NotificationTypeSpec) bool { return true }); {
	case err != nil:
		return failedToCheck(subject, err)
	case user != "":
		return one(Problem, subject, "There is none, and NotificationType "+user+" needs one.", mend)
	default:
		return one(Note, subject, "There is none, so there are no history, subscribers or Notifications.", mend)
	}
}

func (e *examination) checkPublicURL(ctx context.Context) []Finding {
	const subject, mend = "Public URL", "Expose the port public, and give its URL as the operator's --public-url."
	switch {
	case e.facts == nil:
		return withoutFacts(subject)
	case e.facts.PublicURL:
		return one(OK, subject, "It is set. Whether vendors reach it is not tried.", "")
	}
	switch user, err := e.firstType(ctx, needsLinks); {
	case err != nil:
		return failedToCheck(subject, err)
	case user != "":
		return one(Problem, subject, "There is none, and NotificationType "+user+" needs links for tracking or unsubscribing.", mend)
	default:
		return one(Note, subject, "There is none, so vendors' reports, tracking and unsubscribing have no address.", mend)
	}
}

func needsLinks(spec *v1alpha1.NotificationTypeSpec) bool {
	tracked := spec.Tracking != nil && (spec.Tracking.Opens || spec.Tracking.Clicks)
	return tracked || (spec.Purpose == v1alpha1.PurposeMarketing && slices.Contains(spec.Channels, v1alpha1.ChannelEmail))
}

// firstType names a NotificationType that matches, if there is one.
func (e *examination) firstType(ctx context.Context, matches func(*v1alpha1.NotificationTypeSpec) bool) (name string, err error) {
	err = e.each(ctx, &v1alpha1.NotificationTypeList{}, func(object client.Object) {
		if name == "" && matches(&object.(*v1alpha1.NotificationType).Spec) {
			name = client.ObjectKeyFromObject(object).String()
		}
	})
	return name, err
}

func (e *examination) checkStore(context.Context) []Finding {
	const subject = "Store budget"
	if e.facts == nil {
		return withoutFacts(subject)
	}
	percent := 100 * e.facts.StoreSpent / max(e.facts.StoreBudget, 1)
	spent := fmt.Sprintf("%d%% of %d MiB is spent", percent, e.facts.StoreBudget>>20)
	if percent < store.HoldsBackFrom {
		return one(OK, subject, spent+".", "")
	}
	return one(Problem, subject, spent+", so new messages are held back.",
		"Let what waits be sent or cancel it, shorten ttlAfterFinished, or raise --store-budget if etcd has the room.")
}
