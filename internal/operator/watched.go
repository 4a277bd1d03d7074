package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/watched"
)

const retryClosedEvery = 5 * time.Second

// completeWatched adds the operator's own namespace, where the shared providers are.
func (o *Options) completeWatched() error {
	if o.WatchNamespaces == nil {
		return nil
	}
	if len(o.WatchNamespaces) == 0 {
		return fmt.Errorf("--watch-namespaces: name at least one, such as %s, or leave the flag out to serve all", o.Namespace)
	}
	names := []string{o.Namespace}
	for _, name := range o.WatchNamespaces {
		if name = strings.TrimSpace(name); len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("--watch-namespaces: %q is not the name of a namespace", name)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	o.WatchNamespaces = slices.Compact(names)
	return nil
}

// scope divides the named namespaces by whether the operator may read them. One that has
// been deleted, and its RoleBinding with it, would keep the cache from ever filling, and so stop all the others.
type scope struct {
	messages metadata.Getter
	open     watched.Namespaces
	closed   []string
}

func newScope(ctx context.Context, config *rest.Config, options *Options) (*scope, error) {
	kube, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &scope{messages: kube.Resource(v1alpha1.SchemeGroupVersion.WithResource("messages"))}
	for _, name := range options.WatchNamespaces {
		// Any other failure is not this namespace's, and shows when the manager starts.
		if err := s.try(ctx, name); apierrors.IsForbidden(err) && name != options.Namespace {
			ctrl.Log.Error(err, "Not serving a namespace until it has a RoleBinding to the ClusterRole pabal-operator", "namespace", name)
			s.closed = append(s.closed, name)
		} else {
			s.open = append(s.open, name)
		}
	}
	return s, nil
}

func (s *scope) try(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := s.messages.Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// cached is empty for all namespaces, as the cache expects.
func (s *scope) cached() map[string]cache.Config {
	if len(s.open) == 0 {
		return nil
	}
	namespaces := map[string]cache.Config{}
	for _, name := range s.open {
		namespaces[name] = cache.Config{}
	}
	return namespaces
}

func (*scope) NeedLeaderElection() bool { return false }

// Start ends the operator once a closed namespace opens, since a cache cannot take in another.
func (s *scope) Start(ctx context.Context) error {
	for len(s.closed) > 0 {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retryClosedEvery):
		}
		for _, name := range s.closed {
			if s.try(ctx, name) == nil {
				return fmt.Errorf("the namespace %s can be read now: stopping, to serve it from the next start", name)
			}
		}
	}
	return nil
}

func (o *operator) setupScope(context.Context) error { return o.manager.Add(o.scope) }
