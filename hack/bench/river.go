package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// letterArgs holds only what differs between recipients, as Pabal's entries do.
type letterArgs struct {
	To   string `json:"to"`
	Name string `json:"name"`
	Code string `json:"code"`
	// Text is set for a single send, which brings its own.
	Text string `json:"text,omitempty"`
}

func (letterArgs) Kind() string { return "letter" }

type letterWorker struct {
	river.WorkerDefaults[letterArgs]
	client *http.Client
	url    string
}

func (w *letterWorker) Work(ctx context.Context, job *river.Job[letterArgs]) error {
	text := job.Args.Text
	if text == "" {
		text = letter(job.Args.Name, job.Args.Code)
	}
	body, err := json.Marshal(struct {
		To      string `json:"to"`
		Subject string `json:"subject"`
		Body    string `json:"body"`
	}{job.Args.To, subject, text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	_, err = exchange(w.client, request)
	return err
}

// riverTuning is the best that was found for one kind of load.
type riverTuning struct {
	workers, pool  int
	cooldown, poll time.Duration
	// delay is how long the receiver takes.
	delay time.Duration
}

type riverClient = river.Client[pgx.Tx]

// riverRate times insert, and River's working of the jobs, until the receiver has them all.
func (r *rig) riverRate(ctx context.Context, tuning riverTuning, count int, insert func(*riverClient) error) (float64, error) {
	database, err := r.startPostgres(ctx, "river")
	if err != nil {
		return 0, err
	}
	// Its vacuuming must not run beside Pabal's turn.
	defer database.Stop() //nolint:errcheck // The rig stops it again, and reports that.
	config, err := pgxpool.ParseConfig(database.URL)
	if err != nil {
		return 0, err
	}
	config.MaxConns = int32(tuning.pool)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer pool.Close()

	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return 0, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return 0, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: tuning.workers}
	defer transport.CloseIdleConnections()
	workers := river.NewWorkers()
	river.AddWorker(workers, &letterWorker{client: &http.Client{Transport: transport}, url: r.receiver.slowURL(tuning.delay)})
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: tuning.workers}},
		FetchCooldown: tuning.cooldown, FetchPollInterval: tuning.poll, Workers: workers, Logger: quiet,
	})
	if err != nil {
		return 0, err
	}
	if err := client.Start(ctx); err != nil {
		return 0, err
	}
	rate, err := r.receiver.rate(ctx, count, func() error { return insert(client) })
	return rate, errors.Join(err, client.Stop(ctx))
}

func (r *rig) riverBulkRate(ctx context.Context, count int) (float64, error) {
	return r.riverBulkRateWith(ctx, count, 500, 0)
}

func (r *rig) riverBulkRateWith(ctx context.Context, count, workers int, delay time.Duration) (float64, error) {
	const perInsert = 10_000
	tuning := riverTuning{workers: workers, pool: 20, cooldown: 2 * time.Millisecond, poll: 20 * time.Millisecond, delay: delay}
	return r.riverRate(ctx, tuning, count, func(client *riverClient) error {
		for first := 0; first < count; first += perInsert {
			var jobs []river.InsertManyParams
			for n := first; n < min(first+perInsert, count); n++ {
				name, code := person(n)
				jobs = append(jobs, river.InsertManyParams{Args: letterArgs{To: recipient(n), Name: name, Code: code}})
			}
			if _, err := client.InsertManyFast(ctx, jobs); err != nil {
				return err
			}
		}
		return nil
	})
}
