package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/pflag"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// +kubebuilder:rbac:groups=pabal.dev,resources=messages;messagebatches,verbs=create;get;patch

// APIOptions are the flags of the REST API.
type APIOptions struct {
	APIAddress      string
	APICertFile     string
	APIKeyFile      string
	APITrustNetwork bool
	ConsoleOptions
}

func (o *APIOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.APIAddress, "api-address", o.APIAddress, "address of the REST API, or 0 for none")
	flags.StringVar(&o.APICertFile, "api-tls-cert-file", o.APICertFile, "certificate with which the REST API serves HTTPS; it is reread when it changes")
	flags.StringVar(&o.APIKeyFile, "api-tls-key-file", o.APIKeyFile, "private key of that certificate")
	flags.BoolVar(&o.APITrustNetwork, "api-trust-network", o.APITrustNetwork,
		"accept tokens for the Kubernetes API over plain HTTP, where something else encrypts it; otherwise their audience must be "+restapi.Audience)
	o.ConsoleOptions.addFlags(flags)
}

// setupAPI opens the two ways to the reporter, and the way to the collector.
func (o *operator) setupAPI(ctx context.Context) error {
	answers := &reporter.Reporter{Store: o.store, Archive: o.archive, DefaultRegion: o.DefaultRegion}
	if o.fanout != nil {
		answers.Held = o.fanout.Held
	}
	queries := &controllers.HistoryQueries{
		Client: o.manager.GetClient(), Reporter: answers, Budget: o.store.Budget(), Loader: o.loader, Clock: clock.RealClock{},
	}
	if err := queries.Setup(ctx, o.manager); err != nil || o.APIAddress == Off {
		return err
	}

	guard, err := restapi.NewGuard(o.manager.GetConfig(), o.APITrustNetwork)
	if err != nil {
		return err
	}
	guard.Watched = o.scope.open
	api := &restapi.Server{
		Collector: o.newCollector(collector.NearClaimer{ShardedClaimer: o.sender}), Reporter: answers, Guard: guard, Loaded: o.loader.Wait, Log: ctrl.Log.WithName("api"),
	}
	server := newServer("api", o.APIAddress, nil)
	if server.Listener, err = net.Listen("tcp", o.APIAddress); err != nil {
		return fmt.Errorf("--api-address: %w", err)
	}
	if server.Server.Handler, err = o.front(ctx, api, server.Listener.Addr()); err != nil {
		return err
	}
	return errors.Join(o.secure(server), o.manager.Add(server))
}

// secure makes a server speak TLS, if there is a certificate.
func (o *operator) secure(server *manager.Server) error {
	if (o.APICertFile == "") != (o.APIKeyFile == "") {
		return errors.New("give both --api-tls-cert-file and --api-tls-key-file, or neither")
	}
	if o.APICertFile == "" {
		return nil
	}
	watcher, err := certwatcher.New(o.APICertFile, o.APIKeyFile)
	if err != nil {
		return fmt.Errorf("--api-tls-cert-file and --api-tls-key-file: %w", err)
	}
	server.Listener = tls.NewListener(server.Listener, &tls.Config{GetCertificate: watcher.GetCertificate, NextProtos: []string{"h2", "http/1.1"}})
	return o.manager.Add(watcher)
}
