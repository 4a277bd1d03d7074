// Package doctor names what is wrong with an installation, and how to mend it. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/installation"
	"github.com/pabal-dev/pabal/internal/reach"
)

// Grade says how much a finding matters.
type Grade string

// The grades.
const (
	OK Grade = "ok"
	// Note is for something optional that is missing, and that nothing needs now.
	Note Grade = "note"
	// Unchecked is for what the caller may not see, or another problem hides.
	Unchecked Grade = "unchecked"
	Problem   Grade = "problem"
)

// Finding is the result of a check, or one of them.
type Finding struct {
	Grade   Grade
	Subject string
	What    string
	// Mend is empty if there is nothing to do.
	Mend string
}

// Options say which installation to examine.
type Options struct {
	OperatorNamespace string
	// Namespace, if set, is the only one whose objects are looked at.
	Namespace string
	// ServiceAccount is the operator's, for when it cannot say so itself.
	ServiceAccount string
	API            func(context.Context) (*reach.Client, error)
}

// examination is what the checks share.
type examination struct {
	Options
	kube client.Client
	// facts is nil unless the operator has told them.
	facts *installation.Facts
}

// Examine returns an error only if the cluster cannot be asked at all.
func Examine(ctx context.Context, config *rest.Config, options Options) ([]Finding, error) {
	kube, err := connect(config)
	if err != nil {
		return nil, fmt.Errorf("the cluster does not answer: %w", err)
	}
	e := &examination{Options: options, kube: kube}
	api := e.askOperator(ctx)

	checks := []func(context.Context) []Finding{
		e.checkCRDs, e.checkRights, e.checkLeases, func(context.Context) []Finding { return api },
		e.checkServed, e.checkDatabase, e.checkPublicURL, e.checkStore, e.checkPolicy, e.checkConfiguration, e.checkWaiting,
	}
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(findings...), ctx.Err()
}

func connect(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = answerWithin
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if _, err := server.ServerGroups(); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// namespaces are those to look in. An empty name stands for all.
func (e *examination) namespaces() []string {
	switch {
	case e.Namespace != "":
		return []string{e.Namespace}
	case e.facts != nil && len(e.facts.Namespaces) > 0:
		return e.facts.Namespaces
	default:
		return []string{""}
	}
}

// each visits the objects of a kind a page at a time. An object is good only during its visit.
func (e *examination) each(ctx context.Context, empty client.ObjectList, visit func(client.Object), options ...client.ListOption) error {
	const pageSize = 100
	for _, namespace := range e.namespaces() {
		for next, more := "", true; more; more = next != "" {
			page := empty.DeepCopyObject().(client.ObjectList)
			if err := e.kube.List(ctx, page, append(options, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))...); err != nil {
				return err
			}
			_ = meta.EachListItem(page, func(item runtime.Object) error { // It is a list, and no visit fails.
				visit(item.(client.Object))
				return nil
			})
			next = page.GetContinue()
		}
	}
	return nil
}

func one(grade Grade, subject, what, mend string) []Finding {
	return []Finding{{Grade: grade, Subject: subject, What: what, Mend: mend}}
}

// failedToCheck is a problem unless the caller's rights or a missing CRD explain it.
func failedToCheck(subject string, err error) []Finding {
	switch {
	case apierrors.IsForbidden(err):
		return one(Unchecked, subject, err.Error(), "")
	case meta.IsNoMatchError(err):
		return one(Unchecked, subject, "A CRD is missing.", "")
	default:
		return one(Problem, subject, "The cluster did not answer: "+err.Error(), "Try again, and see to the API server if it stays so.")
	}
}

// orOK stands for findings that are none.
func orOK(findings []Finding, subject, what string) []Finding {
	if len(findings) == 0 {
		return one(OK, subject, what, "")
	}
	return findings
}
