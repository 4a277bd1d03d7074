package inventory

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// ProviderHealth is a ChannelProvider without its settings and its report URL.
type ProviderHealth struct {
	Name      string             `json:"name"`
	Shared    bool               `json:"shared,omitempty" doc:"It belongs to the operator's namespace, so its message and counts are left out."`
	Vendor    string             `json:"vendor,omitempty"`
	Channels  []v1alpha1.Channel `json:"channels"`
	Order     int32              `json:"order"`
	PerSecond int32              `json:"perSecond,omitempty"`
	Ready     bool               `json:"ready"`
	Reason    string             `json:"reason,omitempty" doc:"That of the Ready condition. It is empty until the operator has looked."`
	Message   string             `json:"message,omitempty"`
	Since     *metav1.Time       `json:"since,omitempty" doc:"When ready last changed."`
	Counts    *v1alpha1.Counts   `json:"counts,omitempty" doc:"Of the objects that exist now."`
}

// Providers lists those that a namespace may use, in the order in which they are tried.
func (i *Inventory) Providers(ctx context.Context, namespace string) ([]ProviderHealth, error) {
	var own, shared v1alpha1.ChannelProviderList
	var tenant corev1.Namespace
	err := cmp.Or(i.list(ctx, namespace, &own), i.list(ctx, i.operatorNamespace, &shared), i.cache.Get(ctx, client.ObjectKey{Name: namespace}, &tenant))
	found := []ProviderHealth{}
	if err != nil {
		return found, client.IgnoreNotFound(err)
	}
	for n := range own.Items {
		found = append(found, healthOf(&own.Items[n]))
	}
	for n := range shared.Items {
		provider := &shared.Items[n]
		if selector, err := metav1.LabelSelectorAsSelector(provider.Spec.SharedWith); err == nil && namespace != i.operatorNamespace && selector.Matches(labels.Set(tenant.Labels)) {
			health := healthOf(provider)
			health.Shared, health.Message, health.Counts = true, "", nil
			found = append(found, health)
		}
	}
	slices.SortFunc(found, func(a, b ProviderHealth) int {
		return cmp.Or(trueFirst(!a.Shared, !b.Shared), cmp.Compare(a.Order, b.Order), cmp.Compare(a.Name, b.Name))
	})
	return found, nil
}

func healthOf(provider *v1alpha1.ChannelProvider) ProviderHealth {
	health := ProviderHealth{
		Name: provider.Name, Vendor: provider.Status.Vendor, Channels: provider.Spec.Channels, Order: provider.Spec.Order, Counts: &provider.Status.Counts,
	}
	if limit := provider.Spec.RateLimit; limit != nil {
		health.PerSecond = limit.PerSecond
	}
	if ready := meta.FindStatusCondition(provider.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		health.Ready, health.Reason, health.Message, health.Since = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message, &ready.LastTransitionTime
	}
	return health
}

// TemplateOutline is a MessageTemplate without its text.
type TemplateOutline struct {
	Name     string             `json:"name"`
	Channels []v1alpha1.Channel `json:"channels"`
	Problem  string             `json:"problem,omitempty" doc:"Why it cannot be used."`
}

// Templates lists a namespace's by name.
func (i *Inventory) Templates(ctx context.Context, namespace string) ([]TemplateOutline, error) {
	var list v1alpha1.MessageTemplateList
	err := i.list(ctx, namespace, &list)
	found := make([]TemplateOutline, len(list.Items))
	for n := range list.Items {
		template := &list.Items[n]
		found[n].Name = template.Name
		for _, variant := range template.Spec.Variants {
			if !slices.Contains(found[n].Channels, variant.Channel) {
				found[n].Channels = append(found[n].Channels, variant.Channel)
			}
		}
		if ready := meta.FindStatusCondition(template.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
			found[n].Problem = ready.Message
		}
	}
	slices.SortFunc(found, func(a, b TemplateOutline) int { return cmp.Compare(a.Name, b.Name) })
	return found, err
}

// Template returns one template's spec.
func (i *Inventory) Template(ctx context.Context, namespace, name string) (v1alpha1.MessageTemplateSpec, error) {
	var template v1alpha1.MessageTemplate
	err := i.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &template)
	return template.Spec, err
}

// Types lists the names of a namespace's NotificationTypes.
func (i *Inventory) Types(ctx context.Context, namespace string) ([]string, error) {
	var list v1alpha1.NotificationTypeList
	err := i.list(ctx, namespace, &list)
	names := make([]string, len(list.Items))
	for n := range list.Items {
		names[n] = list.Items[n].Name
	}
	slices.Sort(names)
	return names, err
}
