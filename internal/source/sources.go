package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/accounts"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/providers"
)

// Options are the same for every source.
type Options struct {
	// Namespace is the operator's own.
	Namespace string
	Guard     destination.Guard
	Kinds     []Kind
	Collector *collector.Collector
	Log       logr.Logger
}

// Sources runs a reader for each MessageSource. Only the leader has any, so one process
// knows a source's counts and writes its status.
type Sources struct {
	options Options
	readers sync.WaitGroup

	mu      sync.Mutex
	running map[types.NamespacedName]*running
	stopped bool
}

// running is one version of a source and its Secret.
type running struct {
	*tally
	uid           types.UID
	generation    int64
	secretVersion string

	stop context.CancelFunc
	// begun is closed once the health is this version's, and done once its reader has ended.
	begun, done chan struct{}
}

// New returns Sources that read nothing yet.
func New(options Options) *Sources {
	return &Sources{options: options, running: map[types.NamespacedName]*running{}}
}

// Put starts to read a source, or starts again if it or its Secret has changed. It does not wait.
// secret is nil if the source names none, or if there is no such labelled Secret.
func (s *Sources) Put(object *v1alpha1.MessageSource, secret *corev1.Secret) {
	key := client.ObjectKeyFromObject(object)
	next := &running{
		tally: &tally{health: Health{RecordCounts: object.Status.RecordCounts, LastRejection: object.Status.LastRejection}},
		uid:   object.UID, generation: object.Generation, begun: make(chan struct{}), done: make(chan struct{}),
	}
	if secret != nil {
		next.secretVersion = secret.ResourceVersion
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.running[key]
	isSameSource := last != nil && last.uid == next.uid
	if s.stopped || (isSameSource && last.generation == next.generation && last.secretVersion == next.secretVersion) {
		return
	}
	if isSameSource {
		next.tally = last.tally
	}
	var ctx context.Context
	ctx, next.stop = context.WithCancel(context.Background())
	s.running[key] = next
	s.readers.Go(func() {
		defer close(next.done)
		if last != nil {
			last.stop()
			<-last.done
		}
		s.read(ctx, next, object, secret)
	})
}

func (s *Sources) read(ctx context.Context, version *running, object *v1alpha1.MessageSource, secret *corev1.Secret) {
	r := &reader{
		tally: version.tally, namespace: object.Namespace, collector: s.options.Collector,
		log: s.options.Log.WithValues("namespace", object.Namespace, "name", object.Name),
	}
	kind, fault := s.open(r, object, secret)
	r.update(func(h *Health) {
		if h.Broker, h.Outage, h.Pause, h.Lag = kind, fault, nil, nil; fault == nil {
			h.Outage = &Fault{ReasonConnecting, "The source is connecting to its broker."}
		}
	})
	if close(version.begun); fault == nil {
		r.run(ctx)
	}
}

// open gives a reader its broker, or says why it is not to read.
func (s *Sources) open(r *reader, object *v1alpha1.MessageSource, secret *corev1.Secret) (kindName string, fault *Fault) {
	spec := &object.Spec
	i := slices.IndexFunc(s.options.Kinds, func(kind Kind) bool { return kind.Selected(spec) })
	if i < 0 {
		return "", &Fault{accounts.ReasonInvalidSettings, "this release of the operator does not know the broker's block"}
	}
	kind := s.options.Kinds[i]
	switch {
	case spec.Suspend:
		return kind.Name, &Fault{ReasonSuspended, "The source is suspended, and its records wait at the broker."}
	case spec.SecretRef == nil:
	case secret == nil:
		return kind.Name, &Fault{accounts.ReasonSecretNotFound, fmt.Sprintf(
			`there is no Secret %s with the label %s: "true" in this namespace`, spec.SecretRef.Name, v1alpha1.CredentialsLabel)}
	default:
		r.secret = providers.Secret{}
		maps.Copy(r.secret, secret.Data)
	}

	trust := destination.Tenant
	if object.Namespace == s.options.Namespace {
		trust = destination.Operator
	}
	var err error
	r.broker, err = kind.Open(Config{
		NamespacedName: client.ObjectKeyFromObject(object), UID: object.UID, Spec: spec, Secret: r.secret,
		InOperatorNamespace: trust == destination.Operator, Dial: s.options.Guard.Dialer(trust).DialContext,
	})
	if err != nil {
		return kind.Name, &Fault{accounts.ReasonInvalidSettings, r.describe(err)}
	}
	return kind.Name, nil
}

// Delete stops reading a source.
func (s *Sources) Delete(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.running[key]; last != nil {
		last.stop()
		delete(s.running, key)
	}
}

// Health returns how a source fares, unless its present spec has not been taken up yet.
func (s *Sources) Health(object *v1alpha1.MessageSource) (health Health, known bool) {
	s.mu.Lock()
	version := s.running[client.ObjectKeyFromObject(object)]
	s.mu.Unlock()
	if version == nil || version.uid != object.UID || version.generation != object.Generation {
		return Health{}, false
	}
	select {
	case <-version.begun:
		return version.read(), true
	default:
		return Health{}, false
	}
}

// Stop returns once what was stored is acknowledged, and every connection is closed.
func (s *Sources) Stop() {
	s.mu.Lock()
	s.stopped = true
	for _, version := range s.running {
		version.stop()
	}
	s.mu.Unlock()
	s.readers.Wait()
}
