// Package accounts turns ChannelProviders and their Secrets into providers that
// can be called, and says which of them a namespace may use.
package accounts

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/internal/signing"
	"github.com/pabal-dev/pabal/providers"
)

// closeAfter outlasts a claim's deadline, so that sends on a replaced account can finish.
const closeAfter = 30 * time.Second

// Options are the same for every provider.
type Options struct {
	// Namespace is the operator's own.
	Namespace string
	Guard     destination.Guard
	Links     signing.Links
	// Output is where sandboxes print.
	Output io.Writer
	// Inbox is nil without a database.
	Inbox providers.Inbox
	// Vendor finds the vendor whose block the settings hold.
	Vendor func(*v1alpha1.VendorSettings) (providers.Vendor, bool)
}

// Directory holds every provider. It runs on every replica.
type Directory struct {
	options Options
	// builtIn serves the namespaces that have no other in-app provider. It is nil without an Inbox.
	builtIn *Provider

	mu              sync.RWMutex
	providers       map[string]map[string]*Provider
	namespaceLabels map[string]labels.Set
	watchers        []func()
}

// NewDirectory returns a directory that holds only what is built in.
func NewDirectory(options Options) *Directory {
	d := &Directory{options: options, providers: map[string]map[string]*Provider{}, namespaceLabels: map[string]labels.Set{}}
	if options.Inbox != nil {
		d.addBuiltIn()
	}
	return d
}

// Watch calls notify after every change.
func (d *Directory) Watch(notify func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers = append(d.watchers, notify)
}

func (d *Directory) change(apply func()) {
	d.mu.Lock()
	apply()
	watchers := d.watchers
	d.mu.Unlock()
	for _, notify := range watchers {
		notify()
	}
}

// Put adds or replaces a provider. secret is nil if it names none, or if there is no such labelled Secret.
func (d *Directory) Put(object *v1alpha1.ChannelProvider, secret *corev1.Secret) {
	key := client.ObjectKeyFromObject(object)
	provider := &Provider{
		Key: key, Spec: &object.Spec,
		inOperatorNamespace: key.Namespace == d.options.Namespace,
		inputs:              inputs{uid: object.UID, generation: object.Generation, reportURL: d.options.Links.Report(key, "")},
	}
	if secret != nil {
		provider.inputs.secretVersion = secret.ResourceVersion
	}
	old := d.Lookup(key)
	if old != nil && old.inputs == provider.inputs {
		return
	}
	provider.Fault = d.build(provider, secret)
	d.change(func() {
		if d.providers[key.Namespace] == nil {
			d.providers[key.Namespace] = map[string]*Provider{}
		}
		d.providers[key.Namespace][key.Name] = provider
	})
	retire(old)
}

func (d *Directory) build(provider *Provider, secret *corev1.Secret) *Fault {
	invalid := func(message string) *Fault { return &Fault{Reason: ReasonInvalidSettings, Message: message} }
	spec := provider.Spec
	vendor, known := d.options.Vendor(&spec.VendorSettings)
	if !known {
		return invalid("this release of the operator does not know the vendor block")
	}
	provider.VendorName = vendor.Name

	if spec.SharedWith != nil {
		if !provider.inOperatorNamespace {
			return invalid(fmt.Sprintf("sharedWith is valid only in the operator's namespace, %s: remove it", d.options.Namespace))
		}
		selector, err := metav1.LabelSelectorAsSelector(spec.SharedWith)
		if err != nil {
			return invalid("sharedWith: " + err.Error())
		}
		provider.sharedWith = selector
	}

	trust := destination.Tenant
	if provider.inOperatorNamespace {
		trust = destination.Operator
	}
	config := providers.Config{
		Name: provider.Key.Name, Spec: spec, InOperatorNamespace: provider.inOperatorNamespace,
		ReportURL:     provider.inputs.reportURL,
		Dial:          d.options.Guard.Dialer(trust).DialContext,
		DialUntrusted: d.options.Guard.Dialer(destination.Tenant).DialContext,
		Output:        d.options.Output,
		Inbox:         d.options.Inbox,
	}
	if spec.SecretRef != nil {
		if secret == nil || secret.Labels[v1alpha1.CredentialsLabel] != "true" {
			return &Fault{Reason: ReasonSecretNotFound, Message: fmt.Sprintf(
				`there is no Secret %s with the label %s: "true" in this namespace`, spec.SecretRef.Name, v1alpha1.CredentialsLabel)}
		}
		config.Secret = providers.Secret{}
		maps.Copy(config.Secret, secret.Data)
	}

	var err error
	if provider.Account, err = vendor.Open(config); err != nil {
		return invalid(err.Error())
	}
	return nil
}

// Delete removes a provider.
func (d *Directory) Delete(key types.NamespacedName) {
	old := d.Lookup(key)
	d.change(func() {
		if delete(d.providers[key.Namespace], key.Name); len(d.providers[key.Namespace]) == 0 {
			delete(d.providers, key.Namespace)
		}
	})
	retire(old)
}

func retire(old *Provider) {
	if old != nil && old.Account != nil {
		time.AfterFunc(closeAfter+old.Account.Config.Timeout(), func() { _ = old.Account.Close() })
	}
}

// LabelNamespace notes the labels that sharedWith selects by. Nil forgets the namespace.
func (d *Directory) LabelNamespace(name string, set labels.Set) {
	d.change(func() {
		if d.namespaceLabels[name] = set; set == nil {
			delete(d.namespaceLabels, name)
		}
	})
}

// Lookup returns a provider, or nil.
func (d *Directory) Lookup(key types.NamespacedName) *Provider {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.providers[key.Namespace][key.Name]
}

// KeyOf is the provider that a record in a namespace names.
func (d *Directory) KeyOf(namespace string, id delivery.ProviderID) types.NamespacedName {
	if id.Shared {
		namespace = d.options.Namespace
	}
	return types.NamespacedName{Namespace: namespace, Name: id.Name}
}

// All returns every provider.
func (d *Directory) All() []*Provider {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var all []*Provider
	for _, byName := range d.providers {
		all = slices.AppendSeq(all, maps.Values(byName))
	}
	return all
}

// Candidates returns the providers that meet a need, best rank first, whether or not they can send now.
func (d *Directory) Candidates(need Need) []*Provider {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var found []*Provider
	for _, provider := range d.providers[need.Namespace] {
		if provider != d.builtIn && provider.meets(need) {
			found = append(found, provider)
		}
	}
	// A name means the tenant's own provider if it has one. And a namespace whose
	// labels have not been seen yet is selected by nothing.
	set, seen := d.namespaceLabels[need.Namespace]
	if seen && need.Namespace != d.options.Namespace && (need.Provider == "" || len(found) == 0) {
		for _, provider := range d.providers[d.options.Namespace] {
			if provider.sharedWith != nil && provider.sharedWith.Matches(set) && provider.meets(need) {
				found = append(found, provider)
			}
		}
	}
	if seen && len(found) == 0 && d.builtIn != nil && d.builtIn.meets(need) {
		return []*Provider{d.builtIn}
	}
	slices.SortFunc(found, func(a, b *Provider) int {
		return cmp.Or(CompareRank(need.Namespace, a, b), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return found
}
