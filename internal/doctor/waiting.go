package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
)

// blocking are the reasons to wait that time does not end, with what does.
var blocking = map[v1alpha1.Reason]string{
	v1alpha1.ReasonNoProvider:          "Add a ChannelProvider for the channel, or share one of the operator's namespace.",
	v1alpha1.ReasonProviderUnavailable: "Mend or unsuspend the channel's provider, or add another.",
	v1alpha1.ReasonNoTemplate:          "Create or correct the MessageTemplate.",
	v1alpha1.ReasonNoType:              "Create or correct the NotificationType.",
	v1alpha1.ReasonNotConfigured:       "Give the setting that this names.",
	v1alpha1.ReasonDatabaseUnavailable: "See to the database.",
	v1alpha1.ReasonRestored:            "Annotate what is to be sent with " + v1alpha1.RestoredAnnotation + "=" + v1alpha1.RestoredSend + ", and cancel the rest.",
}

// blockage is what waits alike.
type blockage struct {
	namespace string
	// of is "Notifications", or the deliveries of a channel.
	of     string
	reason v1alpha1.Reason
}

type blocked struct {
	count int
	// id and message are those of the first.
	id, message string
}

type blockages map[blockage]blocked

func (b blockages) add(key blockage, id, message string) {
	if blocking[key.reason] != "" {
		found := b[key]
		b[key] = blocked{count: found.count + 1, id: cmp.Or(found.id, id), message: cmp.Or(found.message, message)}
	}
}

func (b blockages) addDeliveries(object client.Object) {
	view, err := store.Open(object)
	if err != nil {
		return // The operator logs it, and nothing of it waits.
	}
	for i := range view.Records {
		if record := &view.Records[i]; record.Phase == v1alpha1.PhasePending && blocking[record.Reason] != "" {
			d := view.Delivery(i)
			b.add(blockage{view.Namespace, "Deliveries by " + string(d.Channel), d.Reason}, d.ID, d.Message)
		}
	}
}

func (b blockages) addNotification(object client.Object) {
	status := &object.(*v1alpha1.Notification).Status
	b.add(blockage{object.GetNamespace(), "Notifications", status.Reason}, object.GetName(), status.Message)
}

func (e *examination) checkWaiting(ctx context.Context) (findings []Finding) {
	const subject = "Waiting"
	open := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(v1alpha1.PhaseSent)),
		fields.OneTermNotEqualSelector("status.phase", string(v1alpha1.PhaseFailed)),
	)}
	// Without a reason a Message is merely queued, as a great many may be.
	explained := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermEqualSelector("status.phase", string(v1alpha1.PhasePending)),
		fields.OneTermNotEqualSelector("status.reason", ""),
		fields.OneTermNotEqualSelector("status.reason", string(v1alpha1.ReasonScheduled)),
	)}
	found := blockages{}
	err := cmp.Or(
		e.each(ctx, &v1alpha1.MessageList{}, found.addDeliveries, explained),
		e.each(ctx, &v1alpha1.MessageBatchList{}, found.addDeliveries, open),
		e.each(ctx, &v1alpha1.NotificationList{}, found.addNotification, open),
	)
	for _, key := range slices.SortedFunc(maps.Keys(found), func(a, b blockage) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.of, b.of), cmp.Compare(a.reason, b.reason))
	}) {
		what := fmt.Sprintf("%d wait as %s, such as %s: %s", found[key].count, key.reason, found[key].id, found[key].message)
		findings = append(findings, Finding{Problem, key.of + " in " + key.namespace, what, blocking[key.reason]})
	}
	if err != nil {
		findings = append(findings, failedToCheck(subject, err)...)
	}
	return orOK(findings, subject, "Nothing waits for a provider, a template, a setting or a decision.")
}
