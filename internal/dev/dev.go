// Package dev runs all of Pabal on one machine, for `pabal dev`.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/pabal-dev/pabal/internal/localplane"
	"github.com/pabal-dev/pabal/internal/operator"
)

// Options are the flags of `pabal dev`.
type Options struct {
	Data     string
	Binaries string
	Operator operator.Options
	// LogTo sends the process's log to a file in the data folder.
	LogTo func(io.Writer)
}

// DefaultOptions keep every server on loopback, and let providers reach it.
func DefaultOptions() Options {
	options := Options{Data: ".pabal", Operator: operator.DefaultOptions()}
	// On macOS this is the link through which the program was started, if it was.
	executable, _ := os.Executable()
	if executable, err := filepath.EvalSymlinks(executable); err == nil {
		options.Binaries = filepath.Join(filepath.Dir(executable), "controlplane")
	}
	options.Operator.PublicAddress, options.Operator.APIAddress = "127.0.0.1:8082", "127.0.0.1:8080"
	options.Operator.HealthAddress, options.Operator.MetricsAddress = operator.Off, operator.Off
	options.Operator.MetricsSecure, options.Operator.LeaderElect = false, false
	options.Operator.AllowDestinations = []string{"127.0.0.0/8", "::1/128"}
	return options
}

// Run runs until ctx ends.
func Run(ctx context.Context, options Options) (err error) {
	say := func(format string, args ...any) { fmt.Fprintf(options.Operator.Output, format+"\n", args...) }
	if options.Data, err = filepath.Abs(options.Data); err != nil {
		return err
	}
	if err := os.MkdirAll(options.Data, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(options.Data, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(fmt.Errorf("another `pabal dev` is using %s: stop it, or give this one its own --data-dir", options.Data), err)
	}
	defer lock.Close()
	log, err := os.Create(filepath.Join(options.Data, "operator.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	options.LogTo(log)
	if options.Operator.PublicURL == "" && options.Operator.PublicAddress != operator.Off {
		options.Operator.PublicURL = "http://" + options.Operator.PublicAddress
	}

	say("Starting etcd and kube-apiserver, with their data in %s", options.Data)
	plane, err := localplane.Start(ctx, localplane.Options{Binaries: options.Binaries, Data: options.Data, Namespace: options.Operator.Namespace})
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() {
		say("Stopping. The data is kept for the next run.")
		err = errors.Join(err, plane.Stop())
	}()

	stopPostgres, err := startPostgres(ctx, &options, say)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() { err = errors.Join(err, stopPostgres()) }()

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return operator.Run(running, plane.Config, options.Operator) })
	group.Go(func() error {
		if err := sendSample(running, plane.Config, options.Operator.Namespace, say); err != nil {
			return err
		}
		say("\nPabal is running; its log is %s. In another terminal:\n", log.Name())
		say("  export KUBECONFIG=%s", plane.Kubeconfig)
		say("  %s send --channel sms --to +821012345678 --body 'Hello' --wait\n", os.Args[0])
		if err := showAPI(running, plane, &options, say); err != nil {
			return err
		}
		say("Press Ctrl-C to stop.")
		return nil
	})
	return unlessStopped(ctx, group.Wait())
}

// unlessStopped drops the error of a step that Ctrl-C cut short.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
