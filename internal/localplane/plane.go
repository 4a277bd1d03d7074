// Package localplane runs a real kube-apiserver and etcd on loopback, for
// `pabal dev`, the tests and the benchmarks.
package localplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/pabal-dev/pabal/config"
)

// Options say where a control plane's programs and data are.
type Options struct {
	// Binaries is the folder that holds etcd and kube-apiserver.
	Binaries string
	// Data is the folder for etcd's data, the logs and the kubeconfig. What it holds is kept.
	Data string
	// Namespace is the operator's, which is created along with the CRDs. Without one, nothing is installed.
	Namespace string
	// ServerFlags are further flags of kube-apiserver, without their dashes.
	ServerFlags map[string]string
}

// Plane is a running control plane with Pabal's CRDs.
type Plane struct {
	// Config and the file Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string
	// Environment gives tests the processes, and users with fewer rights.
	Environment *envtest.Environment

	log *os.File
}

// Start starts a control plane. Its writes are synced to disk, as a cluster's are.
func Start(ctx context.Context, options Options) (*Plane, error) {
	for _, program := range []string{"etcd", "kube-apiserver"} {
		if _, err := os.Stat(filepath.Join(options.Binaries, program)); err != nil {
			return nil, fmt.Errorf("there is no %s in %s: a release's archive has it, `make controlplane` builds it, and --control-plane names another folder",
				program, options.Binaries)
		}
	}
	// Each start makes new certificates, which then last through restarts of the API server.
	etcdData, certificates := filepath.Join(options.Data, "etcd"), filepath.Join(options.Data, "certificates")
	if err := errors.Join(os.MkdirAll(etcdData, 0o700), os.RemoveAll(certificates), os.Mkdir(certificates, 0o700)); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(options.Data, "controlplane.log"))
	if err != nil {
		return nil, err
	}

	const patience = 2 * time.Minute
	etcd := &envtest.Etcd{Path: filepath.Join(options.Binaries, "etcd"), DataDir: etcdData, Out: log, Err: log}
	etcd.Configure().Disable("unsafe-no-fsync")
	server := &envtest.APIServer{Path: filepath.Join(options.Binaries, "kube-apiserver"), CertDir: certificates, Out: log, Err: log}
	// With no endpoints to keep, it starts on a machine that has no route but loopback.
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s")
	for name, value := range options.ServerFlags {
		server.Configure().Set(name, value)
	}
	plane := &Plane{
		Kubeconfig: filepath.Join(options.Data, "kubeconfig"),
		log:        log,
		Environment: &envtest.Environment{
			ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: server},
			UseExistingCluster:       new(false),
			ControlPlaneStartTimeout: patience,
			ControlPlaneStopTimeout:  patience,
		},
	}
	if plane.Config, err = plane.Environment.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane (see %s): %w", log.Name(), err), plane.Stop())
	}
	plane.Config.QPS = -1
	if err = os.WriteFile(plane.Kubeconfig, plane.Environment.KubeConfig, 0o600); err == nil && options.Namespace != "" {
		_, err = config.Install(ctx, plane.Config, options.Namespace)
	}
	if err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	return plane, nil
}

// Stop stops both programs.
func (p *Plane) Stop() error { return errors.Join(p.Environment.Stop(), p.log.Close()) }
