package main

import (
	"context"
	"crypto/md5"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
)

var historyRows = flag.Int("history-rows", 10_000_000, "archived deliveries in the scenarios history and stats")

// Limits, in milliseconds.
const (
	lookupLimit    = 20
	firstPageLimit = 200
)

// openHistory starts an archive with PostgreSQL's default settings, and fills it. It lasts until ctx ends.
func openHistory(ctx context.Context, r *rig, laid spread, notes io.Writer) (*archive.Archive, error) {
	database, err := r.startPostgres(ctx, "history", "max_wal_size=4GB") // Only the load is quicker for it.
	if err != nil {
		return nil, err
	}
	db, err := postgres.Open(database.URL, func(_ context.Context, name string) (uuid.UUID, error) { return md5.Sum([]byte(name)), nil }, logr.Discard())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, db.Close)
	archived := archive.New(db, archive.Options{Retention: archive.DefaultRetention})
	go db.Start(ctx) //nolint:errcheck // It never fails.
	err = until(ctx, func(ctx context.Context) (bool, error) {
		_, err := archived.Search(ctx, archive.Query{})
		return !errors.Is(err, postgres.ErrUnavailable), nil
	})
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := loadHistory(ctx, database.URL, laid); err != nil {
		return nil, err
	}
	fmt.Fprintf(notes, "%d rows, loaded in %.0f s.", laid.rounds*roundSize, time.Since(began).Seconds())
	return archived, nil
}

func historyRounds() int { return max(10, scaled(*historyRows)/roundSize) }

// history times lookups and first pages.
func history(ctx context.Context, r *rig) (m measurement, err error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	var notes strings.Builder
	rounds := historyRounds()
	archived, err := openHistory(ctx, r, spread{rounds: rounds, span: archive.DefaultRetention - 24*time.Hour, categories: 20}, &notes)
	if err != nil {
		return m, err
	}

	m.baseline = lookupLimit
	for _, lookup := range lookups(rounds) {
		times, err := timeSearches(ctx, archived, lookup, 1000)
		if err != nil {
			return m, err
		}
		m.pabal = max(m.pabal, percentile(times, 99))
		fmt.Fprintf(&notes, "\n  lookup by %s: p50 %.1f ms, p99 %.1f ms", lookup.name, percentile(times, 50), percentile(times, 99))
	}
	for _, page := range firstPages() {
		times, err := timeSearches(ctx, archived, page, 5)
		if err != nil {
			return m, err
		}
		fmt.Fprintf(&notes, "\n  first page of %s: p50 %.1f ms, at worst %.1f ms of %d", page.name, percentile(times, 50), percentile(times, 100), firstPageLimit)
	}
	m.notes = notes.String()
	return m, nil
}

// search is one kind of question.
type search struct {
	name  string
	query func() archive.Query
	// empty is true if nothing should match.
	empty bool
}

func timeSearches(ctx context.Context, archived *archive.Archive, s search, count int) (times []time.Duration, err error) {
	for range count {
		q := s.query()
		if q.Namespace == "" {
			q.Namespace = largeTenant
		}
		began := time.Now()
		if q.Filter.To != "" {
			q.Addresses = content.SearchKeys(q.Filter.To, "")
		}
		rows, err := archived.Search(ctx, q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		if (len(rows) == 0) != s.empty {
			return nil, fmt.Errorf("%s: %+v found %d rows", s.name, q.Filter, len(rows))
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}

type filter = v1alpha1.HistoryFilter

// lookups each ask for a delivery that is drawn anew.
func lookups(rounds int) []search {
	random := rand.New(rand.NewPCG(1, 1))
	batch := func() int { return random.IntN(rounds) * roundSize }
	entry := func() int { return batch() + random.IntN(batchSize) }
	// A round's first Message may be the small tenant's.
	message := func() int { return batch() + batchSize + 1 + random.IntN(roundSize-batchSize-1) }
	by := func(name string, draw func() filter) search {
		return search{name: name, query: func() archive.Query { return archive.Query{Filter: draw()} }}
	}
	return []search{
		by("a Message's id", func() filter { return filter{ID: fmt.Sprint("o-", message())} }),
		by("an entry's id", func() filter { return filter{ID: fmt.Sprintf("o-%d:%d", batch(), random.IntN(batchSize))} }),
		by("address", func() filter { return filter{To: strings.ToUpper(recipient(entry() * 7919 % people))} }),
		by("subscriber", func() filter { return filter{Subscriber: fmt.Sprint("u", entry()*7919%people)} }),
		by("key", func() filter { return filter{Key: fmt.Sprint("key-", message())} }),
		by("vendor's id", func() filter { return filter{ProviderMessageID: fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, entry())))} }),
	}
}

func firstPages() []search {
	const sent, failed, email, push = v1alpha1.PhaseSent, v1alpha1.PhaseFailed, v1alpha1.ChannelEmail, v1alpha1.ChannelPush
	daysAgo := func(days time.Duration) *v1alpha1.Time {
		return v1alpha1.NewTime(time.Now().Add(-days * 24 * time.Hour))
	}
	of := func(name string, q archive.Query) search {
		return search{name: name, query: func() archive.Query { return q }, empty: strings.HasSuffix(name, "no match")}
	}
	return []search{
		of("everything", archive.Query{}),
		of("everything, 1,000 rows", archive.Query{Limit: 1000}),
		of("a batch", archive.Query{Filter: filter{ID: "o-0"}}),
		of("a common phase", archive.Query{Filter: filter{Phase: sent}}),
		of("a rare phase", archive.Query{Filter: filter{Phase: failed}}),
		of("a phase with no match", archive.Query{Filter: filter{Phase: v1alpha1.PhasePending}}),
		of("a channel of batches", archive.Query{Filter: filter{Channel: push}}),
		of("a channel of batches, 1,000 rows", archive.Query{Filter: filter{Channel: push}, Limit: 1000}),
		of("a channel with no match", archive.Query{Filter: filter{Channel: v1alpha1.ChannelSMS}}),
		of("a common category", archive.Query{Filter: filter{Category: "c3"}}),
		of("a rare, old category", archive.Query{Filter: filter{Category: "rare"}}),
		of("a category with no match", archive.Query{Filter: filter{Category: "none"}}),
		of("category, channel and phase", archive.Query{Filter: filter{Category: "c3", Channel: push, Phase: failed}}),
		of("a common category and channel with no match", archive.Query{Filter: filter{Category: "c2", Channel: push}}),
		of("an old month's failures", archive.Query{Filter: filter{Since: daysAgo(150), Until: daysAgo(120), Phase: failed}}),
		of("a busy address", archive.Query{Filter: filter{To: chatRoom}}),
		of("a busy address and a channel with no match", archive.Query{Filter: filter{To: chatRoom, Channel: email}}),
		of("a busy address and a category with no match", archive.Query{Filter: filter{To: chatRoom, Category: "rare"}}),
		of("an address with no match", archive.Query{Filter: filter{To: "nobody@example.com"}}),
		of("the small tenant", archive.Query{Namespace: smallTenant}),
		of("the small tenant and a channel with no match", archive.Query{Namespace: smallTenant, Filter: filter{Channel: push}}),
	}
}
