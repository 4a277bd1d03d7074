package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/freeport"
	"github.com/pabal-dev/pabal/internal/localplane"
	"github.com/pabal-dev/pabal/internal/localpostgres"
)

const (
	// checkout is the top folder, as seen from hack/bench.
	checkout          = "../.."
	binaries          = checkout + "/bin"
	tenant            = metav1.NamespaceDefault
	operatorNamespace = "pabal-system"
	providerName      = "receiver"
)

// rig is a new control plane and receiver for one scenario, and whatever it starts beside them.
type rig struct {
	folder   string
	plane    *localplane.Plane
	kube     client.WithWatch
	receiver receiver

	// flags are given to each operator besides the defaults.
	flags        []string
	databaseURL  string
	operator     *exec.Cmd
	stopOperator func() error
	metricsURL   string
	apiURL       string

	// notes are added to the measurement's.
	notes    string
	cleanups []func() error
}

func buildPrograms(ctx context.Context) error {
	build := exec.CommandContext(ctx, "make", "--silent", "--no-print-directory", "-C", checkout, "controlplane", "postgres", "build")
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	return build.Run()
}

func withRig(ctx context.Context, run func(context.Context, *rig) (measurement, error)) (m measurement, err error) {
	r := &rig{}
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			err = errors.Join(err, cleanup())
		}
	}()
	if r.folder, err = os.MkdirTemp("", "pabal-bench-"); err != nil {
		return m, err
	}
	r.atEnd(func() error { return os.RemoveAll(r.folder) })
	if r.plane, err = localplane.Start(ctx, localplane.Options{Binaries: binaries + "/controlplane", Data: r.folder, Namespace: operatorNamespace}); err != nil {
		return m, err
	}
	r.atEnd(r.plane.Stop)
	if err := errors.Join(v1alpha1.AddToScheme(scheme.Scheme), r.startReceiver()); err != nil {
		return m, err
	}
	if r.kube, err = client.NewWithWatch(r.plane.Config, client.Options{}); err != nil {
		return m, err
	}
	m, err = run(ctx, r)
	m.notes += r.notes
	return m, err
}

func (r *rig) atEnd(cleanup func() error) { r.cleanups = append(r.cleanups, cleanup) }

// startPostgres starts a server of its own for each name, with PostgreSQL's defaults but for settings.
func (r *rig) startPostgres(ctx context.Context, name string, settings ...string) (*localpostgres.Server, error) {
	programs, err := localpostgres.Find(binaries)
	if err != nil {
		return nil, err
	}
	server, err := localpostgres.Start(ctx, localpostgres.Options{Binaries: programs, Data: filepath.Join(r.folder, name), Settings: settings})
	if err == nil {
		r.atEnd(server.Stop)
	}
	return server, err
}

func (r *rig) pabal(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, binaries+"/pabal", append(args, "--kubeconfig", r.plane.Kubeconfig)...)
}

// command runs one of pabal's in the tenant's namespace.
func (r *rig) command(ctx context.Context, args ...string) error {
	if output, err := r.pabal(ctx, append(args, "--namespace", tenant, "--api-url", r.apiURL)...).CombinedOutput(); err != nil {
		return fmt.Errorf("pabal %s: %w: %s", args[0], err, output)
	}
	return nil
}

// webhookProvider has the default concurrency for 0.
func (r *rig) webhookProvider(concurrency int32) v1alpha1.ChannelProviderSpec {
	return v1alpha1.ChannelProviderSpec{
		Concurrency:    concurrency,
		VendorSettings: v1alpha1.VendorSettings{Webhook: &v1alpha1.WebhookSettings{URL: v1alpha1.URL(r.receiver.sendURL())}},
	}
}

// startOperator adds a replica, which is then the one that the rig talks to.
func (r *rig) startOperator(ctx context.Context) error {
	metricsAddress, metricsErr := freeport.Address()
	apiAddress, apiErr := freeport.Address()
	public, publicErr := freeport.Address()
	if err := errors.Join(metricsErr, apiErr, publicErr); err != nil {
		return err
	}
	metrics, api := metricsAddress.String(), apiAddress.String()
	r.metricsURL, r.apiURL = "http://"+metrics+"/metrics", "http://"+api
	operator := r.pabal(ctx, "operator", "--allow-destinations=127.0.0.0/8", "--health-address=0",
		"--public-address="+public.String(), "--public-url=http://"+public.String(),
		"--metrics-address="+metrics, "--metrics-secure=false", "--api-address="+api, "--pprof-address="+*profile)
	operator.Args, r.operator = append(operator.Args, r.flags...), operator
	var log bytes.Buffer
	operator.Env, operator.Stderr = append(os.Environ(), "PABAL_DATABASE_URL="+r.databaseURL), &log
	if err := operator.Start(); err != nil {
		return err
	}
	r.stopOperator = sync.OnceValue(func() error {
		if err := errors.Join(operator.Process.Signal(syscall.SIGTERM), operator.Wait()); err != nil {
			return fmt.Errorf("the operator: %w\n%s", err, &log)
		}
		return nil
	})
	r.atEnd(r.stopOperator)
	return nil
}

// startPabal starts the operator with its default flags, and returns once it is ready to send through the provider: email, unless that names a channel.
func (r *rig) startPabal(ctx context.Context, spec v1alpha1.ChannelProviderSpec) error {
	if *withArchive {
		database, err := r.startPostgres(ctx, "archive")
		if err != nil {
			return err
		}
		r.databaseURL = database.URL
	}
	if err := r.startOperator(ctx); err != nil {
		return err
	}

	if spec.Channels == nil {
		spec.Channels = []v1alpha1.Channel{v1alpha1.ChannelEmail}
	}
	provider := &v1alpha1.ChannelProvider{ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: providerName}, Spec: spec}
	if spec.SharedWith != nil {
		provider.Namespace = operatorNamespace
	}
	if err := r.kube.Create(ctx, provider); err != nil {
		return err
	}
	return until(ctx, func(ctx context.Context) (bool, error) {
		err := r.kube.Get(ctx, client.ObjectKeyFromObject(provider), provider)
		return meta.IsStatusConditionTrue(provider.Status.Conditions, v1alpha1.ConditionReady), err
	})
}

// awaitRecorded returns once the operator has stored the end of count deliveries.
func (r *rig) awaitRecorded(ctx context.Context, count int) error {
	if err := r.receiver.await(ctx, count); err != nil {
		return err
	}
	return until(ctx, func(ctx context.Context) (bool, error) {
		finished, err := metric(ctx, r.metricsURL, "pabal_deliveries_finished_total")
		return int(finished) >= count, err
	})
}

const megabyte = 1e6

// etcdWrites says how much etcd has been given since it started.
func (r *rig) etcdWrites(ctx context.Context) (string, error) {
	url := r.plane.Environment.ControlPlane.Etcd.URL.String() + "/metrics"
	writes, writesErr := metric(ctx, url, "etcd_mvcc_put_total")
	size, sizeErr := metric(ctx, url, "etcd_debugging_mvcc_total_put_size_in_bytes")
	return fmt.Sprintf("etcd took %.0f MB in %.0f writes.", size/megabyte, writes), errors.Join(writesErr, sizeErr)
}

// operatorPeakBytes is the most memory that the operator has had resident. It needs Linux.
func (r *rig) operatorPeakBytes() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.operator.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes float64
	_, err = fmt.Sscan(string(peak), &kibibytes)
	return kibibytes * 1024, err
}
