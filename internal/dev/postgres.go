package dev

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/pabal-dev/pabal/internal/localpostgres"
)

// startPostgres gives the operator a database, unless it has one or PostgreSQL is not installed.
func startPostgres(ctx context.Context, options *Options, say func(string, ...any)) (stop func() error, err error) {
	nothingToStop := func() error { return nil }
	if options.Operator.Database() != "" {
		return nothingToStop, nil
	}
	binaries, err := localpostgres.Find(filepath.Dir(options.Binaries))
	if errors.Is(err, localpostgres.ErrNotInstalled) {
		say("Running without PostgreSQL: a message's history and idempotency key last only as long as its object. Install version 15 or later to have it.")
		return nothingToStop, nil
	} else if err != nil {
		return nil, err
	}
	say("Starting PostgreSQL")
	server, err := localpostgres.Start(ctx, localpostgres.Options{Binaries: binaries, Data: options.Data})
	if err != nil {
		return nil, err
	}
	options.Operator.DatabaseURL = server.URL
	return server.Stop, nil
}
