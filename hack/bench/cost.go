package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// costedPrograms are named as the system names their processes.
var costedPrograms = []string{"pabal", "kube-apiserver", "etcd", "postgres"}

// spending is what has been used so far. Sizes are in bytes.
type spending struct {
	etcdWrites, etcd, live, budget, postgres, wal float64
	cpu                                           map[string]time.Duration
}

// way is one way to send messages.
type way struct {
	name  string
	count int
	send  func() error
}

// cost measures one message's whole life, from its creation to its deletion from etcd, for each way in.
func cost(ctx context.Context, r *rig) (m measurement, err error) {
	if !*withArchive {
		return m, errors.New("it measures the archive too: remove -archive=false")
	}
	singles, grouped, batched := scaled(3000), scaled(30_000), scaled(100_000)
	sendFile, err := r.prepareBulk(ctx, r.webhookProvider(bulkConnections), batched)
	if err != nil {
		return m, err
	}
	post, err := r.restCaller(ctx)
	if err != nil {
		return m, err
	}
	create := func(_, n int) error { return r.kube.Create(ctx, newMessage(n, "")) }

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "\nFor one message\tetcd writes\tB to etcd\tB live\tB of budget\tB in Postgres\tB of WAL\tµs operator\tµs API server\tµs etcd\tµs Postgres\t\n")
	var cpu []float64
	for _, w := range []way{
		{"Message", singles, func() error { return inParallel(ctx, clients, singles, create) }},
		{"REST, grouped", grouped, func() error { return inParallel(ctx, clients, grouped, post) }},
		{"batch", batched, sendFile},
	} {
		before, finished, after, err := r.follow(ctx, w)
		if err != nil {
			return m, fmt.Errorf("%s: %w", w.name, err)
		}
		n, total := float64(w.count), 0.0
		fmt.Fprintf(table, "%s\t%.3f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t", w.name, (after.etcdWrites-before.etcdWrites)/n, (after.etcd-before.etcd)/n,
			finished.live/n, (after.budget-before.budget)/n, (after.postgres-before.postgres)/n, (after.wal-before.wal)/n)
		for _, program := range costedPrograms {
			spent := float64((after.cpu[program] - before.cpu[program]).Microseconds()) / n
			total += spent
			fmt.Fprintf(table, "%.1f\t", spent)
		}
		fmt.Fprintln(table)
		cpu = append(cpu, total)
	}
	err = table.Flush()
	return measurement{pabal: cpu[len(cpu)-1], baseline: cpu[0], notes: strings.TrimRight(text.String(), "\n")}, err
}

// follow reads what is spent before some messages are sent, once they are archived, and once they are deleted.
func (r *rig) follow(ctx context.Context, w way) (before, finished, after spending, err error) {
	if before, err = r.spent(ctx); err != nil {
		return before, finished, after, err
	}
	earlier, err := metric(ctx, r.metricsURL, "pabal_deliveries_finished_total")
	for _, step := range []func() error{
		func() error { return err },
		w.send,
		func() error { return r.receiver.await(ctx, w.count) },
		func() error { return r.awaitMetric(ctx, "pabal_deliveries_finished_total", earlier+float64(w.count)) },
		func() error { return r.awaitMetric(ctx, archiveBacklog, 0) },
		func() error { finished, err = r.spent(ctx); return err },
		func() error { return errors.Join(r.deleteEach(ctx, "Message"), r.deleteEach(ctx, "MessageBatch")) },
		func() error { return r.awaitMetric(ctx, "pabal_store_live_bytes", 0) },
		func() error { return r.awaitMetric(ctx, archiveBacklog, 0) },
		func() error { after, err = r.spent(ctx); return err },
		func() error { _, err = r.receiver.take(ctx, w.count); return err },
	} {
		if err := step(); err != nil {
			return before, finished, after, err
		}
	}
	return before, finished, after, nil
}

const archiveBacklog = "pabal_archive_backlog_objects"

// awaitMetric asks seldom, since the answers are part of what is measured.
func (r *rig) awaitMetric(ctx context.Context, name string, wanted float64) error {
	return until(ctx, func(ctx context.Context) (bool, error) {
		time.Sleep(250 * time.Millisecond)
		value, err := metric(ctx, r.metricsURL, name)
		return value == wanted, err
	})
}

// deleteEach makes the requests that the operator makes when a TTL ends.
func (r *rig) deleteEach(ctx context.Context, kind string) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(kind + "List"))
	if err := r.kube.List(ctx, &list, client.InNamespace(tenant)); err != nil {
		return err
	}
	return inParallel(ctx, clients, len(list.Items), func(_, n int) error {
		list.Items[n].SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(kind))
		return r.kube.Delete(ctx, &list.Items[n])
	})
}

func (r *rig) spent(ctx context.Context) (s spending, err error) {
	read := func(url, name string) float64 {
		value, failure := metric(ctx, url, name)
		err = errors.Join(err, failure)
		return value
	}
	etcd := r.plane.Environment.ControlPlane.Etcd.URL.String() + "/metrics"
	s.etcdWrites = read(etcd, "etcd_mvcc_put_total") + read(etcd, "etcd_mvcc_delete_total")
	s.etcd, s.live = read(etcd, "etcd_debugging_mvcc_total_put_size_in_bytes"), read(r.metricsURL, "pabal_store_live_bytes")
	s.budget, s.cpu = s.live+read(r.metricsURL, "pabal_store_history_bytes"), cpuByProgram()
	for _, program := range costedPrograms {
		if _, found := s.cpu[program]; !found {
			err = errors.Join(err, fmt.Errorf("there is no process %s in /proc", program))
		}
	}
	if err != nil {
		return s, err
	}
	database, err := pgx.Connect(ctx, r.databaseURL)
	if err != nil {
		return s, err
	}
	defer database.Close(ctx)
	err = database.QueryRow(ctx, `SELECT pg_database_size(current_database())::float8, (pg_current_wal_lsn() - '0/0')::float8`).Scan(&s.postgres, &s.wal)
	return s, err
}
